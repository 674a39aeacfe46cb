#include "Transforms/Pointers/UnusedElements.h"
#include "Analysis/Channels.h"
#include "Analysis/LoopInvariance.h"
#include "Transforms/Pointers/Evaluator.h"

using namespace mlir;
using namespace mlir::tile;

/// The axis of the results of `use`'s op that `axis` of the operand decides, if
/// each slice along it reaches only the same slice of those.
static std::optional<int64_t> followAxis(OpOperand &use, int64_t axis) {
  Operation *op = use.getOwner();
  if (std::optional<SmallVector<int64_t>> moves = getAxisMoves(op))
    return (*moves)[axis];
  if (isa<MmaFOp, MmaIOp>(op)) {
    int64_t rank = std::ssize(getShapeOf(use.get()));
    unsigned operand = use.getOperandNumber();
    if (operand < 2 && axis == rank - 1 - operand)
      return std::nullopt;
    return axis;
  }
  // A division, for one, may be undefined for the new values.
  if (!isSafeToSpeculate(op))
    return std::nullopt;
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    auto dropped = static_cast<int64_t>(reduce.getDim());
    if (axis == dropped)
      return std::nullopt;
    return axis > dropped ? axis - 1 : axis;
  }
  if (op->hasTrait<OpTrait::Elementwise>())
    return axis;
  return std::nullopt;
}

/// The mask of the store or update that writes `use`, if its op is one.
static Value getMaskOfWrite(OpOperand &use) {
  if (auto store = dyn_cast<StorePtrOp>(use.getOwner()))
    return &use == &store.getValueMutable() ? store.getMask() : Value();
  auto update = dyn_cast<AtomicRMWOp>(use.getOwner());
  return update && &use == &update.getValueMutable() ? update.getMask()
                                                     : Value();
}

std::optional<Inequalities> tile::findWhenUnused(Value tile, int64_t axis,
                                                 const Polynomial &gap,
                                                 IndexReader &reader) {
  Inequalities conditions;
  SetVector<Operation *> carriers;
  SetVector<std::pair<Value, int64_t>> reached;
  reached.insert({tile, axis});
  for (size_t next = 0; next < reached.size(); ++next) {
    auto [value, along] = reached[next];
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (std::optional<Channel> channel = getChannelFrom(use)) {
        if (user->hasTrait<OpTrait::IsTerminator>() &&
            !isa<scf::IfOp>(user->getParentOp()))
          carriers.insert(user->getParentOp());
        for (Value sink : channel->sinks)
          reached.insert({sink, along});
      } else if (Value written = getMaskOfWrite(use)) {
        Reading mask = reader.read(written);
        SmallVector<int64_t> moves(axis + 1, along);
        if (!mask.unwrapped.empty() ||
            !mask.bounds.implies(gap.moveAxes(moves)))
          return std::nullopt;
        conditions.add(mask.conditions);
      } else if (std::optional<int64_t> moved = followAxis(use, along)) {
        for (Value result : user->getResults())
          reached.insert({result, *moved});
      } else {
        return std::nullopt;
      }
    }
  }
  // A symbol must mean the same at the store as it did some steps earlier.
  for (Operation *loop : carriers) {
    Evaluator before(loop);
    if (!before.knows(gap) || !before.canTest(conditions) ||
        llvm::any_of(conditions, [&](const Polynomial &condition) {
          return condition.mentions([&](const Symbol &symbol) {
            return symbol.value && symbol.kind != Symbol::Scalar &&
                   symbol.getLoop() == loop;
          });
        }))
      return std::nullopt;
  }
  return conditions;
}
