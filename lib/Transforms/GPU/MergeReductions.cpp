#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Scratch.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_MERGEREDUCTIONSPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::ReduceOp;

static constexpr StringLiteral kPass = "tile-gpu-merge-reductions";
/// All the inputs of a reduction are in registers at once.
static constexpr unsigned kMaxInputs = 4;

static bool areAlike(ReduceOp first, ReduceOp second) {
  return first.getDim() == second.getDim() &&
         tile::getTileShape(first->getOperand(0).getType()) ==
             tile::getTileShape(second->getOperand(0).getType());
}

/// `second`, and the ops from `first` on that it needs.
static SetVector<Operation *> findNeeded(ReduceOp second, ReduceOp first) {
  SetVector<Operation *> ops;
  ops.insert(second);
  for (size_t next = 0; next < ops.size(); ++next) {
    for (Value input : tile::getInputs(ops[next])) {
      Operation *op = input.getDefiningOp();
      if (op && op->getBlock() == first->getBlock() &&
          !op->isBeforeInBlock(first))
        ops.insert(op);
    }
  }
  return ops;
}

/// Why two reductions that are alike and independent must stay apart.
static std::optional<std::string> findObstacle(ReduceOp first, ReduceOp second,
                                               ArrayRef<Operation *> inputs) {
  if (first->getNumOperands() + second->getNumOperands() > kMaxInputs)
    return ("together they have over " + Twine(kMaxInputs) + " inputs").str();
  // A combiner that commutes has a cheaper tree, which it should not lose.
  if (!isCommutative(first.getCombiner()) ||
      !isCommutative(second.getCombiner()))
    return "a combiner is not known to commute";
  for (Operation *op : inputs)
    if (op->getNumRegions() != 0 || !tile::isSafeToSpeculate(op))
      return ("it needs the " + op->getName().getStringRef() + " between them")
          .str();
  return std::nullopt;
}

static ReduceOp merge(ReduceOp first, ReduceOp second) {
  SmallVector<Value> inputs;
  SmallVector<Type> types;
  SmallVector<Attribute> identities;
  for (ReduceOp part : {first, second}) {
    llvm::append_range(inputs, part.getInputs());
    llvm::append_range(types, part.getResultTypes());
    llvm::append_range(identities, part.getIdentities());
  }
  ImplicitLocOpBuilder b(first.getLoc(), first);
  auto merged = ReduceOp::create(b, types, inputs, first.getDim(),
                                 b.getArrayAttr(identities));
  Block *combiner = b.createBlock(&merged.getCombiner());
  SmallVector<Value> yielded;
  ValueRange results = merged.getResults();
  for (ReduceOp part : {first, second}) {
    Block &body = part.getCombiner().front();
    IRMapping mapping;
    for (BlockArgument argument : body.getArguments())
      mapping.map(argument,
                  combiner->addArgument(argument.getType(), argument.getLoc()));
    for (Operation &op : body.without_terminator())
      b.clone(op, mapping);
    for (Value value : body.getTerminator()->getOperands())
      yielded.push_back(mapping.lookup(value));
    part->replaceAllUsesWith(results.take_front(part.getNumResults()));
    results = results.drop_front(part.getNumResults());
    part.erase();
  }
  tile::YieldOp::create(b, yielded);
  return merged;
}

/// Gives the reduction that now does the work of `second`.
static ReduceOp mergeIfPossible(ReduceOp first, ReduceOp second, bool hasMmas) {
  if (!areAlike(first, second))
    return second;
  SetVector<Operation *> needed = findNeeded(second, first);
  if (needed.contains(first))
    return second;
  if (std::optional<std::string> obstacle =
          hasMmas ? "the kernel has MMAs"
                  : findObstacle(first, second,
                                 needed.getArrayRef().drop_front())) {
    tile::remarkMissed(second, kPass, "merge",
                       "the reduction is not merged with the one before: " +
                           *obstacle);
    return second;
  }
  for (Operation *op : topologicalSort(needed))
    op->moveBefore(first);
  tile::remarkPassed(second, kPass, "merge",
                     "the reduction shares a barrier with the one before");
  return merge(first, second);
}

namespace {
struct MergeReductions final
    : tile_gpu::impl::MergeReductionsPassBase<MergeReductions> {
  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    tile::EntryOp kernel = getOperation();
    if (getPlan<ResourcesAttr>(kernel))
      return;
    bool hasMmas = tile::holds<tile::MmaOpInterface>(kernel);
    kernel.walk([&](Block *block) {
      ReduceOp last;
      for (ReduceOp next : llvm::to_vector(block->getOps<ReduceOp>()))
        last = last ? mergeIfPossible(last, next, hasMmas) : next;
    });
  }
};
} // namespace
