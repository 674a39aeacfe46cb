#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Scratch.h"
#include "Analysis/LoopInvariance.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Passes.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_MERGEREDUCTIONSPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::ReduceOp;

/// All the inputs of a reduction are in registers at once.
static constexpr unsigned kMaxInputs = 4;

/// A combiner that commutes has a cheaper tree, which it should not lose.
static bool areAlike(ReduceOp first, ReduceOp second) {
  return first.getDim() == second.getDim() &&
         tile::getTileShape(first->getOperand(0).getType()) ==
             tile::getTileShape(second->getOperand(0).getType()) &&
         first->getNumOperands() + second->getNumOperands() <= kMaxInputs &&
         isCommutative(first.getCombiner()) &&
         isCommutative(second.getCombiner());
}

/// Moves the ops that `second` needs above `first`, unless one of them needs
/// `first` or has an effect.
static LogicalResult liftInputs(ReduceOp second, ReduceOp first) {
  SetVector<Operation *> ops;
  ops.insert(second);
  for (size_t next = 0; next < ops.size(); ++next) {
    for (Value operand : ops[next]->getOperands()) {
      Operation *op = operand.getDefiningOp();
      if (!op || op->getBlock() != first->getBlock() ||
          op->isBeforeInBlock(first))
        continue;
      if (op->getNumRegions() != 0 || !tile::isSafeToSpeculate(op))
        return failure();
      ops.insert(op);
    }
  }
  for (Operation *op : topologicalSort(ops))
    op->moveBefore(first);
  return success();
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

static void mergeNeighbours(Block *block) {
  ReduceOp last;
  for (ReduceOp next : llvm::to_vector(block->getOps<ReduceOp>())) {
    if (last && areAlike(last, next) && succeeded(liftInputs(next, last))) {
      tile::remarkPassed(next, "tile-gpu-merge-reductions", "merge",
                         "the reduction shares a barrier with the one before");
      next = merge(last, next);
    }
    last = next;
  }
}

namespace {
struct MergeReductions final
    : tile_gpu::impl::MergeReductionsPassBase<MergeReductions> {
  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    tile::EntryOp kernel = getOperation();
    if (!getPlan<ResourcesAttr>(kernel) &&
        !tile::holds<tile::MmaFOp, tile::MmaIOp>(kernel))
      kernel.walk(mergeNeighbours);
  }
};
} // namespace
