#include "Analysis/GPU/Variation.h"
#include "mlir/Analysis/TopologicalSortUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// The operands that say how often the regions of `op` run, if operands do.
static std::optional<ValueRange> getControl(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return loop->getOperands().take_front(loop.getNumControlOperands());
  if (isa<scf::IfOp>(op))
    return op->getOperands();
  return std::nullopt;
}

Variation::Variation(Value source) : scope(source.getParentRegion()) {
  auto mark = [&](ValueRange values, Kind kind) {
    for (Value value : values)
      if (kind != None && value != source)
        kinds[value] = kind;
  };
  kinds[source] = Computed;
  if (auto argument = dyn_cast<BlockArgument>(source))
    mark(argument.getOwner()->getArguments(), Unknown);
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isFunction = op->getNumRegions() == 0 && isMemoryEffectFree(op);
    mark(op->getResults(), isFunction ? of(op->getOperands()) : Unknown);
    for (Region &region : op->getRegions())
      mark(region.getArguments(), Unknown);
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && of(*getControl(op)) == None)
      kinds.erase(loop.getInductionVar());
  });
}

Variation::Kind Variation::of(ValueRange values) const {
  Kind kind = None;
  for (Value value : values)
    kind = std::max(kind, kinds.lookup(value));
  return kind;
}

bool Variation::hasSteadyControl(Operation *op) const {
  for (; op->getParentRegion() != scope; op = op->getParentOp()) {
    std::optional<ValueRange> control = getControl(op->getParentOp());
    if (!control || of(*control) != None)
      return false;
  }
  return true;
}

SmallVector<Operation *> Variation::getSlice(ValueRange values) const {
  SetVector<Operation *> ops;
  auto add = [&](ValueRange operands) {
    for (Value value : operands)
      if (Operation *op = value.getDefiningOp();
          op && of(value) == Computed && of(op->getOperands()) == Computed)
        ops.insert(op);
  };
  add(values);
  for (size_t next = 0; next < ops.size(); ++next)
    add(ops[next]->getOperands());
  return topologicalSort(ops).takeVector();
}

scf::ForOp tile_gpu::getTileBlockLoop(Operation *op) {
  auto loop = op->getParentOfType<scf::ForOp>();
  while (loop && !loop.getLowerBound().getDefiningOp<LogicalGridOp>())
    loop = loop->getParentOfType<scf::ForOp>();
  return loop;
}
