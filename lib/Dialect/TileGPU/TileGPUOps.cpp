#include "TileDialect/Dialect/TileGPU/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;

#define GET_OP_CLASSES
#include "TileDialect/Dialect/TileGPU/TileGPUOps.cpp.inc"

void TileGPUDialect::registerOps() {
  addOperations<
#define GET_OP_LIST
#include "TileDialect/Dialect/TileGPU/TileGPUOps.cpp.inc"
      >();
}

int64_t RolesOp::getFirstWarp(size_t role) {
  int64_t first = 0;
  std::optional<ArrayRef<int64_t>> registers = getRegisters();
  for (auto [number, warps] : llvm::enumerate(getWarps().take_front(role))) {
    first += warps;
    // setmaxnreg acts on whole groups of warps.
    if (registers && (number + 1 >= registers->size() ||
                      (*registers)[number] != (*registers)[number + 1]))
      first = llvm::divideCeilSigned(first, tile::kWarpsPerGroup) *
              tile::kWarpsPerGroup;
  }
  return first;
}

LogicalResult RolesOp::verify() {
  size_t count = getRoles().size();
  if (count < 2 || count > kMaxRoles || getWarps().size() != count ||
      (getRegisters() && getRegisters()->size() != count))
    return emitOpError() << "needs 2 to " << kMaxRoles
                         << " roles, and a count for each";
  for (auto [role, warps] : llvm::enumerate(getWarps()))
    if (warps > tile::kMaxWarps || warps < 1 || !llvm::isPowerOf2_64(warps) ||
        getFirstWarp(role + 1) > tile::kMaxWarps)
      return emitOpError() << "needs powers of two of warps, at most "
                           << tile::kMaxWarps << " together";
  for (int64_t registers : getRegisters().value_or(ArrayRef<int64_t>()))
    if (registers < 24 || registers > 256 || registers % 8 != 0)
      return emitOpError("needs registers in multiples of 8, from 24 to 256");
  return success();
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

LogicalResult RestrideOp::verify() {
  int64_t rank = std::ssize(getMap().getType().getAxes());
  auto isOuter = [&](int64_t axis) { return axis > 0 && axis < rank; };
  if (getStrides().size() == getAxes().size() && rank <= 5 &&
      std::ssize(getAxes()) < rank && llvm::all_of(getAxes(), isOuter))
    return success();
  return emitOpError("needs one stride for each axis, which is not the "
                     "innermost of a map of rank 5 at most");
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
                          << (origins == 1
                                  ? "an origin"
                                  : std::to_string(origins) + " origins")
                          << " and tile axes of rank " << axes.size();
}

RankedTensorType TmaLoadOp::getTile() {
  RankedTensorType all = getBuffer().getType().getTile();
  return all.getRank() > std::ssize(getTileAxes())
             ? all.clone(all.getShape().drop_front())
             : all;
}

int64_t TmaLoadOp::getNumParts() {
  return getNumElements(getBuffer().getType()) / getNumElements(getTile());
}

LogicalResult TmaLoadOp::verify() {
  int64_t parts = getNumParts();
  return verifyTmaAddress(*this, getTile(),
                          parts == 1 && isMulticast() ? 2 : parts);
}

LogicalResult AllGatherOp::verify() {
  size_t count = getNumOperands();
  if (count != 0 && getNumResults() != 0 && getNumResults() % count == 0 &&
      llvm::all_of(getResults(), [&](OpResult result) {
        Type sent = getOperand(result.getResultNumber() % count).getType();
        return result.getType() == sent &&
               getNumElements(sent) == getNumElements(getOperand(0).getType());
      }))
    return success();
  return emitOpError("needs tiles of one length, and results of their types "
                     "for each block");
}

template <typename Op>
static LogicalResult verifyFills(Op op) {
  if (op.getTile().getType().dropEncoding() ==
      op.getBuffer().getType().getTile())
    return success();
  return op.emitOpError("needs a buffer of its tile's type");
}

LogicalResult SendOp::verify() { return verifyFills(*this); }

LogicalResult StoreSharedOp::verify() { return verifyFills(*this); }

LogicalResult TmemLoadOp::verify() { return verifyFills(*this); }

LogicalResult TmemStoreOp::verify() { return verifyFills(*this); }

LogicalResult TmemAllocOp::verify() {
  if (getColumns() >= tmem::kMinColumns &&
      getColumns() <= tile::kTensorMemoryColumns &&
      llvm::isPowerOf2_32(getColumns()))
    return success();
  return emitOpError() << "needs a power of two of columns, from "
                       << tmem::kMinColumns << " to "
                       << tile::kTensorMemoryColumns;
}

LogicalResult TmaStoreOp::verify() {
  return verifyTmaAddress(*this, getTile().getType());
}

static LogicalResult verifyMma(Operation *op, int64_t minRows,
                               int64_t blocks = 1) {
  Type lhsType = op->getOperand(0).getType();
  ArrayRef<int64_t> lhs = tile::getTileShape(getHeldTile(lhsType));
  ArrayRef<int64_t> rhs =
      tile::getTileShape(getHeldTile(op->getOperand(1).getType()));
  ArrayRef<int64_t> acc =
      tile::getTileShape(getHeldTile(op->getOperand(2).getType()));
  size_t rank = acc.size();
  if (rank < 2 || lhs.size() != rank || rhs.size() != rank ||
      lhs.drop_back() != acc.drop_back() || rhs.back() * blocks != acc.back() ||
      lhs.back() != rhs[rank - 2])
    return op->emitOpError(
        "operand shapes do not make a matrix multiplication");
  if (acc[rank - 2] < minRows || acc.back() < fragments::kColumns ||
      lhs.back() * getElementBytes(lhsType) < fragments::kDepthBytes)
    return op->emitOpError("is smaller than its instruction");
  return success();
}

/// The scales are the operands from the fourth on.
static LogicalResult verifyScales(Operation *op) {
  Type lhs = getHeldTile(op->getOperand(0).getType());
  Type rhs = getHeldTile(op->getOperand(1).getType());
  auto isFp8 = [](Type tile) {
    return isa<Float8E4M3FNType, Float8E5M2Type>(getElementTypeOrSelf(tile));
  };
  bool isPacked = getElementTypeOrSelf(lhs).isInteger(8) &&
                  getElementTypeOrSelf(rhs).isInteger(8);
  Type scale = getElementTypeOrSelf(op->getOperands().back());
  bool isE4M3 = isa<Float8E4M3FNType>(scale);
  int64_t runs = tile::getTileShape(lhs).back() / fragments::kDepthBytes *
                 (isPacked ? (isE4M3 ? 4 : 2) : 1);
  auto scales = [&](unsigned number) {
    Type type = op->getOperand(3 + number).getType();
    SmallVector<int64_t> shape(tile::getTileShape(number == 0 ? lhs : rhs));
    shape[shape.size() - 1 - number] = runs;
    return getElementTypeOrSelf(type) == scale &&
           tile::getTileShape(type) == ArrayRef(shape);
  };
  if (op->getNumOperands() == 5 && (isPacked || (isFp8(lhs) && isFp8(rhs))) &&
      (isa<Float8E8M0FNUType>(scale) || (isPacked && isE4M3)) &&
      getElementTypeOrSelf(op->getResult(0)).isF32() && scales(0) && scales(1))
    return success();
  return op->emitOpError("has operands and scales that no instruction takes");
}

LogicalResult ScaledMmaOp::verify() {
  return failed(verifyMma(*this, 1)) ? failure() : verifyScales(*this);
}

LogicalResult MmaSyncOp::verify() {
  if (failed(verifyMma(*this, fragments::kRows)))
    return failure();
  if (getPromotes() && !getType().getElementType().isF32())
    return emitOpError("promotes only sums of floats");
  return getScales().empty() ? success() : verifyScales(*this);
}

LogicalResult WgmmaOp::verify() {
  return verifyMma(*this, fragments::kGroupRows);
}

LogicalResult PairMmaOp::verify() {
  return verifyMma(*this, tmem::kMaxRows, /*blocks=*/2);
}

LogicalResult Tcgen05MmaOp::verify() {
  BufferType rhs = getRhs().getType(), acc = getAcc().getType();
  bool isPair = getIndexSpace(rhs).getRank() >= 2 &&
                rhs.getShape().back() < acc.getShape().back();
  bool isScaled = !getScales().empty();
  if (failed(verifyMma(*this,
                       isPair || isScaled ? tmem::kMaxRows : tmem::kMinRows,
                       isPair ? 2 : 1)))
    return failure();
  if (rhs.isInTensorMemory() || getElementBytes(acc) != tmem::kColumnBytes ||
      getElementBytes(rhs) > tmem::kColumnBytes ||
      getElementBytes(rhs) != getElementBytes(getLhs().getType()))
    return emitOpError("needs 32-bit sums, operands of one width up to that, "
                       "and its right operand in shared memory");
  if (isScaled && (getScales().size() != 2 || getElementBytes(rhs) != 1 ||
                   !llvm::is_contained({16U, 32U}, getScaleRun()) ||
                   llvm::any_of(getScales().getTypes(), [&](Type type) {
                     auto scales = cast<BufferType>(type);
                     return !tmem::holdsScales(scales) ||
                            scales.getShape().size() != acc.getShape().size();
                   })))
    return emitOpError("needs scales for both operands, which are bytes, in "
                       "runs of 16 or 32");
  return success();
}

LogicalResult PrefetchOp::verify() {
  RankedTensorType type = getPtr().getType();
  if (!isa<tile::PointerType>(type.getElementType()) ||
      (getMask() &&
       getMask().getType() != type.clone(IntegerType::get(getContext(), 1))))
    return emitOpError("needs a tile of pointers, and a mask like it");
  if (getAxis() >= type.getRank() || !llvm::isPowerOf2_32(getWidth()))
    return emitOpError(
        "needs an axis of its tile, and a power of two as its width");
  return success();
}
