#include "Dialect/Tile/Checks.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned kMaxElementsLog2 = 24;

static LogicalResult verifyNumberType(EmitError emitError, Type type) {
  bool isKnownInteger = type.isSignlessInteger() &&
                        llvm::is_contained({1U, 4U, 8U, 16U, 32U, 64U},
                                           type.getIntOrFloatBitWidth());
  if (isKnownInteger ||
      isa<Float16Type, BFloat16Type, FloatTF32Type, Float32Type, Float64Type,
          Float8E4M3FNType, Float8E5M2Type, Float8E8M0FNUType,
          Float4E2M1FNType>(type))
    return success();
  return emitError() << "a number must be i1, i4, i8, i16, i32, i64, f16, "
                        "bf16, tf32, f32, f64, f8E4M3FN, f8E5M2, f8E8M0FNU or "
                        "f4E2M1FN, but is "
                     << type;
}

static LogicalResult verifyTileShape(EmitError emitError,
                                     ArrayRef<int64_t> shape) {
  // Counting in exponents cannot overflow.
  uint64_t elementsLog2 = 0;
  for (int64_t side : shape) {
    if (ShapedType::isDynamic(side))
      return emitError() << "each side of a tile must be static, but one is ?";
    if (side <= 0 || !llvm::isPowerOf2_64(side))
      return emitError()
             << "each side of a tile must be a power of two, but one is "
             << side;
    elementsLog2 += llvm::Log2_64(side);
  }
  if (elementsLog2 > kMaxElementsLog2)
    return emitError() << "a tile may have at most 2^" << kMaxElementsLog2
                       << " elements, but " << describeList(shape) << " has 2^"
                       << elementsLog2;
  return success();
}

LogicalResult tile::verifyTileType(EmitError emitError, Type type) {
  if (failed(verifyTileShape(emitError, getTileShape(type))))
    return failure();
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    type = tensor.getElementType();
  if (isa<PointerType, IndexType>(type))
    return success();
  return verifyNumberType(emitError, type);
}

LogicalResult PointerType::verify(EmitError emitError, Type pointee) {
  return verifyNumberType(emitError, pointee);
}

LogicalResult TensorViewType::verify(EmitError emitError,
                                     ArrayRef<int64_t> shape, Type elementType,
                                     ArrayRef<int64_t> strides) {
  if (strides.size() != shape.size())
    return emitError() << "a view of rank " << shape.size()
                       << " needs as many strides, but has " << strides.size();
  for (int64_t value : llvm::concat<const int64_t>(shape, strides))
    if (value < 0 && !ShapedType::isDynamic(value))
      return emitError() << "sizes and strides must be at least 0, but one is "
                         << value;
  return verifyNumberType(emitError, elementType);
}

static LogicalResult verifyView(EmitError emitError,
                                ArrayRef<int64_t> tileShape,
                                TensorViewType tensorView,
                                std::optional<Padding> padding) {
  if (std::ssize(tileShape) != tensorView.getRank())
    return emitError() << "the tile must have the rank of the tensor view, "
                       << tensorView.getRank() << ", but has rank "
                       << tileShape.size();
  Type element = tensorView.getElementType();
  if (padding && padding != Padding::Zero && !isa<FloatType>(element))
    return emitError() << "padding of " << element << " must be zero, but is "
                       << stringifyPadding(*padding);
  return verifyTileShape(emitError, tileShape);
}

LogicalResult PartitionViewType::verify(EmitError emitError,
                                        ArrayRef<int64_t> tileShape,
                                        TensorViewType tensorView,
                                        std::optional<Padding> padding,
                                        ArrayRef<int64_t> dimMap) {
  if (failed(verifyView(emitError, tileShape, tensorView, padding)))
    return failure();
  return verifyPermutation(emitError, "dim_map", dimMap, tileShape.size());
}

LogicalResult StridedViewType::verify(EmitError emitError,
                                      ArrayRef<int64_t> tileShape,
                                      TensorViewType tensorView,
                                      std::optional<Padding> padding,
                                      ArrayRef<int64_t> dimMap,
                                      ArrayRef<int64_t> steps) {
  if (failed(PartitionViewType::verify(emitError, tileShape, tensorView,
                                       padding, dimMap)))
    return failure();
  if (steps.size() != tileShape.size() ||
      llvm::any_of(steps, [](int64_t step) { return step <= 0; }))
    return emitError() << "steps must be " << tileShape.size()
                       << " positive constants, but are "
                       << describeList(steps);
  return success();
}

LogicalResult GatherScatterViewType::verify(EmitError emitError,
                                            ArrayRef<int64_t> tileShape,
                                            TensorViewType tensorView,
                                            std::optional<Padding> padding,
                                            int64_t sparseDim) {
  if (failed(verifyView(emitError, tileShape, tensorView, padding)))
    return failure();
  return verifyAxis(emitError, sparseDim, tileShape.size());
}
