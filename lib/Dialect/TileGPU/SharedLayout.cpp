#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "TileDialect/Dialect/TileGPU/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t kMaxBoxSide = 256;

/// XORs address bits 7 and up into bits 4 and up. It is its own inverse.
static LinearMap swizzle(LinearMap offsets, int64_t swizzleBytes) {
  if (swizzleBytes != 0)
    for (Bits &base : offsets.bases)
      base ^= (base >> 3) & (swizzleBytes - kMaxAccessBytes);
  return offsets;
}

Panels::Panels(ArrayRef<int64_t> shape, int64_t innerAxis, int64_t elementBytes)
    : axes{innerAxis}, box(shape.size(), 1) {
  IndexSpace space(shape);
  int64_t rows = (int64_t{space.getMask()} + 1) / shape[innerAxis];
  int64_t rowBytes =
      std::min(shape[innerAxis] * elementBytes, kMaxSwizzleBytes);
  if (rows >= kSwizzleRows && rowBytes > kMaxAccessBytes)
    swizzleBytes = rowBytes;
  box[innerAxis] = swizzleBytes ? swizzleBytes / elementBytes
                                : std::min(shape[innerAxis], kMaxBoxSide);

  bool contiguous = true;
  for (int64_t axis : llvm::reverse(llvm::seq(space.getRank()))) {
    if (axis == innerAxis)
      continue;
    axes.push_back(axis);
    if (contiguous)
      box[axis] = std::min(shape[axis], kMaxBoxSide);
    contiguous &= shape[axis] <= kMaxBoxSide;
  }

  Bits row = space.at(innerAxis, box[innerAxis] - 1);
  LinearMap order{splitBits(row)};
  order.bases.append(splitBits(space.getMask() & ~space.getMask(innerAxis)));
  order.bases.append(splitBits(space.getMask(innerAxis) & ~row));
  offsets = swizzle(
      order.invert().then(getDenseOffsets(order.getNumBits(), elementBytes)),
      swizzleBytes);
}

/// Bits 0-13: start, 16-29: leading offset, 32-45: stride, all in units of 16
/// bytes. Bits 62-63: 1, 2 or 3 for a swizzle of 128, 64 or 32 bytes.
int64_t MatrixDescriptor::getFixedBits() const {
  uint64_t mode = 1 + llvm::Log2_64(kMaxSwizzleBytes / swizzleBytes);
  return leadingBytes >> 4 << 16 | strideBytes >> 4 << 32 |
         static_cast<int64_t>(mode << 62);
}

std::optional<MatrixDescriptor>
MatrixDescriptor::derive(const LinearMap &offsets, ArrayRef<int64_t> shape,
                         int64_t depthAxis, int64_t elementBytes,
                         bool transposesBytes) {
  IndexSpace space(shape);
  int64_t otherAxis = 2 * space.getRank() - 3 - depthAxis;
  int64_t depth = fragments::kDepthBytes / elementBytes;

  for (int64_t rowBytes : {128, 64, 32}) {
    LinearMap plain = swizzle(offsets, rowBytes);
    if (!llvm::all_of(plain.bases, llvm::isPowerOf2_32))
      continue;
    auto offset = [&](int64_t axis, int64_t coordinate) -> int64_t {
      return coordinate < shape[axis] ? plain(space.at(axis, coordinate)) : 0;
    };
    // Whether multiples of `from` below `to` lie `bytes` apart along `axis`.
    auto isEven = [&](int64_t axis, int64_t from, int64_t to, int64_t bytes) {
      for (int64_t step = from; step < to; step *= 2)
        if (offset(axis, step) != step / from * bytes)
          return false;
      return true;
    };
    int64_t extent = shape[otherAxis];

    int64_t stride = offset(otherAxis, kSwizzleRows);
    if (isEven(depthAxis, 1, depth, elementBytes) &&
        isEven(otherAxis, 1, kSwizzleRows, rowBytes) &&
        isEven(otherAxis, kSwizzleRows, extent, stride))
      return MatrixDescriptor{false, rowBytes, kMaxAccessBytes, stride, plain};

    int64_t rowLength = rowBytes / elementBytes;
    int64_t leading = offset(otherAxis, rowLength);
    stride = offset(depthAxis, kSwizzleRows);
    if ((elementBytes == 2 || (elementBytes == 1 && transposesBytes)) &&
        isEven(otherAxis, 1, rowLength, elementBytes) &&
        isEven(otherAxis, rowLength, extent, leading) &&
        isEven(depthAxis, 1, kSwizzleRows, rowBytes) &&
        isEven(depthAxis, kSwizzleRows, depth, stride))
      return MatrixDescriptor{true, rowBytes, leading, stride, plain};
  }
  return std::nullopt;
}
