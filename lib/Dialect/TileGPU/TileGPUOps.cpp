#include "Dialect/TileGPU/TileGPU.h"

using namespace mlir;
using namespace mlir::tile_gpu;

#define GET_OP_CLASSES
#include "Dialect/TileGPU/TileGPUOps.cpp.inc"

void TileGPUDialect::registerOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/TileGPU/TileGPUOps.cpp.inc"
      >();
}

static LogicalResult verifySlice(Operation *op, RankedTensorType slice,
                                 RankedTensorType whole) {
  if (tile::isScalarOrTile(slice) && tile::isScalarOrTile(whole) &&
      slice.getElementType() == whole.getElementType() &&
      slice.getRank() == whole.getRank() &&
      llvm::all_of_zip(slice.getShape(), whole.getShape(), std::less_equal()))
    return success();
  return op->emitOpError() << slice << " is not a slice of " << whole;
}

LogicalResult StageOp::verify() {
  return verifySlice(*this, getType().getTile(), getSource().getType());
}

LogicalResult LoadSharedOp::verify() {
  return verifySlice(*this, getType(), getSource().getType().getTile());
}

LogicalResult TensorMapsOp::verify() {
  auto describes = [](Type mapType, Type viewType) {
    auto map = cast<TensorMapType>(mapType);
    auto axes = llvm::seq(cast<tile::TensorViewType>(viewType).getRank());
    return map.getBox().size() == axes.size() &&
           std::is_permutation(axes.begin(), axes.end(), map.getAxes().begin(),
                               map.getAxes().end());
  };
  if (llvm::all_of_zip(getResultTypes(), getOperandTypes(), describes))
    return success();
  return emitOpError("needs one map for each view, with the view's axes");
}

template <typename Op>
static LogicalResult verifyTmaAddress(Op op, RankedTensorType tile,
                                      size_t origins = 1) {
  auto axes = llvm::seq(tile.getRank());
  if (!axes.empty() && op.getOrigin().size() == origins * axes.size() &&
      op.getMap().getType().getBox().size() == axes.size() &&
      std::is_permutation(axes.begin(), axes.end(), op.getTileAxes().begin(),
                          op.getTileAxes().end()))
    return success();
  return op.emitOpError() << "needs a map, "
                          << (origins == 1 ? "an origin" : "two origins")
                          << " and tile axes of rank " << axes.size();
}

LogicalResult TmaLoadOp::verify() {
  auto ring = getRing().getDefiningOp<RingOp>();
  return verifyTmaAddress(*this, getRing().getType().getBuffer().getTile(),
                          ring && ring.getMulticast() ? 2 : 1);
}

LogicalResult TmaStoreOp::verify() {
  return verifyTmaAddress(*this, getTile().getType());
}

static LogicalResult verifyMma(Operation *op, int64_t minRows) {
  Type lhsType = op->getOperand(0).getType();
  ArrayRef<int64_t> lhs = tile::getTileShape(getHeldTile(lhsType));
  ArrayRef<int64_t> rhs =
      tile::getTileShape(getHeldTile(op->getOperand(1).getType()));
  ArrayRef<int64_t> acc = tile::getTileShape(op->getOperand(2).getType());
  size_t rank = acc.size();
  if (rank < 2 || lhs.size() != rank || rhs.size() != rank ||
      lhs.drop_back() != acc.drop_back() || rhs.back() != acc.back() ||
      lhs.back() != rhs[rank - 2])
    return op->emitOpError(
        "operand shapes do not make a matrix multiplication");
  if (acc[rank - 2] < minRows || acc.back() < fragments::kColumns ||
      lhs.back() * getElementBytes(lhsType) < fragments::kDepthBytes)
    return op->emitOpError("is smaller than its instruction");
  return success();
}

LogicalResult MmaSyncOp::verify() { return verifyMma(*this, fragments::kRows); }

LogicalResult WgmmaOp::verify() {
  return verifyMma(*this, fragments::kGroupRows);
}
