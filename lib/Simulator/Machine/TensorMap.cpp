#include "Simulator/Machine/TensorMap.h"
#include "Simulator/Machine/Fault.h"

#include <algorithm>

using namespace mlir::tile::sim;

// The limits that the driver documents for cuTensorMapEncodeTiled.
static constexpr uint32_t kMaxBoxSize = 256, kMaxElementStride = 8;
static constexpr uint64_t kStrideLimit = uint64_t{1} << 40;

uint64_t TensorMap::getElementBytes() const {
  // u8 u16 u32 s32 u64 s64 f16 f32 f32.ftz f64 bf16 tf32 tf32.ftz
  static constexpr std::array<uint8_t, 13> kSizes = {1, 2, 4, 4, 8, 8, 2,
                                                     4, 4, 8, 2, 4, 4};
  return elementType < kSizes.size() ? kSizes[elementType] : 0;
}

uint64_t TensorMap::getBoxBytes() const {
  uint64_t bytes = getElementBytes();
  for (unsigned axis = 0; axis <= rankLessOne; ++axis)
    bytes *= boxSizes[axis];
  return bytes;
}

template <typename... Values>
static void require(bool holds, const char *format, Values... values) {
  if (!holds)
    fail("bad tensor map: {0}", llvm::formatv(format, values...).str());
}

void TensorMap::verify(unsigned instructionRank,
                       const Coordinates &corner) const {
  require(!reserved, "it was not built on zeroed bytes");
  require(rankLessOne + 1 == instructionRank,
          "its rank is {0}, but the copy has {1} coordinates", rankLessOne + 1,
          instructionRank);
  require(getElementBytes(), "element type {0} is unknown", elementType);
  require(swizzleMode <= 3, "swizzle mode {0} is unknown", swizzleMode);
  require(globalAddress % kChunkBytes == 0,
          "its address is {0} bytes past a multiple of 16",
          globalAddress % kChunkBytes);
  for (unsigned axis = 0; axis <= rankLessOne; ++axis) {
    require(globalSizes[axis], "axis {0} has size 0", axis);
    require(boxSizes[axis] && boxSizes[axis] <= kMaxBoxSize,
            "axis {0} has a box of {1}, not 1 to {2}", axis, boxSizes[axis],
            kMaxBoxSize);
    require(elementStrides[axis] && elementStrides[axis] <= kMaxElementStride,
            "axis {0} has an element stride of {1}, not 1 to {2}", axis,
            elementStrides[axis], kMaxElementStride);
    if (elementStrides[axis] != 1)
      fail("the simulator does not model element strides other than 1");
    uint64_t stride = axis ? globalStrides[axis - 1] : 0;
    require(
        stride % kChunkBytes == 0 && stride < kStrideLimit,
        "axis {0} has a stride of {1} bytes, not a multiple of 16 below 2^40",
        axis, stride);
  }

  uint64_t rowBytes = boxSizes[0] * getElementBytes();
  require(rowBytes % kChunkBytes == 0,
          "a row of its box has {0} bytes, not a multiple of 16", rowBytes);
  require(!swizzleMode || rowBytes <= getSwizzleBytes(),
          "a row of its box has {0} bytes, more than its swizzle's {1}",
          rowBytes, getSwizzleBytes());
  if (swizzleMode && rowBytes != getSwizzleBytes())
    fail(
        "the simulator does not model a box that is narrower than its swizzle");
  if (interleave || fillMode)
    fail("the simulator does not model interleaved or NaN-filled tensor maps");
  if (corner[0] * getElementBytes() % kChunkBytes)
    fail(
        "misaligned: the box starts at element {0} of a row, which is not at a "
        "multiple of 16 bytes",
        corner[0]);
}

void TensorMap::forEachRow(const Coordinates &corner,
                           llvm::function_ref<void(const Row &)> visit) const {
  uint64_t elementBytes = getElementBytes();
  uint64_t rowBytes = boxSizes[0] * elementBytes;
  auto clampToRow = [&](int64_t element) {
    return std::clamp<int64_t>(element - corner[0], 0, boxSizes[0]) *
           elementBytes;
  };
  for (uint64_t offset = 0, end = getBoxBytes(); offset < end;
       offset += rowBytes) {
    Row row{offset, rowBytes, clampToRow(0), clampToRow(globalSizes[0]),
            globalAddress + std::max(corner[0], 0) * elementBytes};
    uint64_t rest = offset / rowBytes;
    for (unsigned axis = 1; axis <= rankLessOne; ++axis) {
      int64_t index =
          corner[axis] + static_cast<int64_t>(rest % boxSizes[axis]);
      rest /= boxSizes[axis];
      if (index < 0 || index >= globalSizes[axis])
        row.endInside = row.firstInside;
      row.address += index * globalStrides[axis - 1];
    }
    visit(row);
  }
}
