#include "Transforms/LongAxis.h"
#include "Support/Assertions.h"
#include "TileDialect/Analysis/TokenOrder.h"

using namespace mlir;
using namespace mlir::tile;

/// Each block gets every block's partial results, one word at a time.
static constexpr int64_t kMaxPartials = 64;

static int64_t countElements(Value value) {
  return ShapedType::getNumElements(getShapeOf(value));
}

int64_t tile::getLargestTile(EntryOp kernel) {
  int64_t largest = 1;
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      largest = std::max(largest, countElements(result));
  });
  return largest;
}

static LogicalResult checkReduction(ReduceOp reduce, CutAxis &axis) {
  if (countElements(reduce.getResult(0)) * reduce.getNumResults() >
      kMaxPartials)
    return axis.refuse(reduce, "has too many results to send to other blocks");
  // The partial results are combined as tiles.
  if (!llvm::all_of(reduce.getCombiner().front().without_terminator(),
                    [](Operation &op) {
                      return op.hasTrait<OpTrait::ConstantLike>() ||
                             (op.hasTrait<OpTrait::Elementwise>() &&
                              isMemoryEffectFree(&op));
                    }))
    return axis.refuse(reduce, "has a combiner that is not element-wise");
  return success();
}

static LogicalResult check(Operation *op, CutAxis &axis) {
  bool isOnAxis = axis.ops.contains(op);
  if (auto reduce = dyn_cast<ReduceOp>(op);
      reduce && isOnAxis && axis.ops[op].back() == kNoAxis)
    return checkReduction(reduce, axis);
  if (isa<MmaOpInterface>(op))
    return axis.refuse(op, "is cut by the rules for MMAs");
  if (hasChannels(op) || isMemoryEffectFree(op) || isSilentAssertion(op) ||
      op->hasTrait<OpTrait::IsTerminator>())
    return success();
  if (isWeakLoad(op)) {
    for (OpOperand *follower : getFollowers(op->getResults().back()))
      if (!axis.isInPlace(follower->getOwner(), op))
        return axis.refuse(op, "is ordered before a write");
    return success();
  }
  std::optional<MemoryOrder> order = getMemoryOrder(op);
  if (!order || isLoad(op) || order > MemoryOrder::Relaxed ||
      (!isOnAxis && !op->use_empty()))
    return axis.refuse(op, "must run once for the whole tile block");
  if (!op->getResults().back().use_empty())
    return axis.refuse(op, "is ordered before another access");
  return success();
}

LogicalResult tile::followLongAxis(EntryOp kernel, CutAxis &axis) {
  int64_t largest = getLargestTile(kernel);
  WalkResult followed = kernel.walk([&](Operation *op) -> WalkResult {
    if (axis.ops.contains(op) || !(getMemoryOrder(op) || isa<ReduceOp>(op)))
      return success();
    SmallVector<Value> tiles(op->getOperands());
    llvm::append_range(tiles, op->getResults());
    for (auto [place, tile] : llvm::enumerate(tiles))
      if (ArrayRef<int64_t> shape = getShapeOf(tile);
          !shape.empty() && countElements(tile) == largest)
        return axis.follow(op, place, llvm::max_element(shape) - shape.begin());
    return success();
  });
  if (followed.wasInterrupted())
    return failure();
  if (axis.ops.empty())
    return axis.refuse(kernel, "neither accesses nor reduces its largest tile");
  return failure(
      kernel.getBody()
          .walk([&](Operation *op) -> WalkResult { return check(op, axis); })
          .wasInterrupted());
}

LogicalResult tile::followRows(EntryOp kernel, CutAxis &axis) {
  WalkResult followed = kernel.walk([&](MmaOpInterface mma) -> WalkResult {
    return axis.follow(mma, mma->getNumOperands(),
                       std::ssize(getShapeOf(mma.getAcc())) - 2);
  });
  return failure(followed.wasInterrupted() ||
                 kernel.getBody()
                     .walk([&](Operation *op) -> WalkResult {
                       return isa<MmaOpInterface>(op) ? success()
                                                      : check(op, axis);
                     })
                     .wasInterrupted());
}
