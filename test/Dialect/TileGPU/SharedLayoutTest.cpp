// Panels and descriptors against the addresses that TMA and wgmma compute.

#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "gtest/gtest.h"
#include <set>

using namespace mlir;
using namespace mlir::tile_gpu;

/// PTX ISA, "Swizzling Modes": the number of a 16-byte piece is XORed with that
/// of its 128-byte line, modulo the pieces in a row.
static int64_t swizzled(int64_t address, int64_t swizzleBytes) {
  return swizzleBytes == 0
             ? address
             : address ^ (address / 128 % (swizzleBytes / 16) * 16);
}

static void expectTmaOrder(ArrayRef<int64_t> shape, int64_t inner,
                           int64_t bytes) {
  const Panels panels(shape, inner, bytes);
  const IndexSpace space(shape);
  ASSERT_EQ(panels.axes.front(), inner);
  std::set<Bits> places;
  for (Bits index = 0; index <= space.getMask(); ++index) {
    // TMA writes a box densely, innermost axis first, from the box's address.
    Bits corner = 0;
    int64_t within = 0;
    int64_t stride = bytes;
    for (int64_t axis : panels.axes) {
      const int64_t at = space.getCoordinate(index, axis);
      corner |= space.at(axis, at - at % panels.box[axis]);
      within += at % panels.box[axis] * stride;
      stride *= panels.box[axis];
      ASSERT_LE(panels.box[axis], 256);
    }
    ASSERT_EQ(panels.offsets(index),
              swizzled(panels.offsets(corner) + within, panels.swizzleBytes));
    places.insert(panels.offsets(index));
  }
  EXPECT_EQ(places.size(), space.getMask() + 1);
  EXPECT_EQ(*places.rbegin(), space.getMask() * bytes);
}

TEST(Panels, AreWhatTmaWrites) {
  for (int64_t bytes : {1, 2, 8}) {
    for (int64_t columns : {4, 32, 128})
      for (int64_t inner : {1, 2})
        expectTmaOrder({2, 8, columns}, inner, bytes);
    expectTmaOrder({2, 512, 4}, 2, bytes);
    expectTmaOrder({2, 512}, 1, bytes);
  }
}

TEST(Panels, SwizzleAsWideAsTheirRows) {
  EXPECT_EQ(Panels({64, 256}, 1, 2).swizzleBytes, 128);
  EXPECT_EQ(Panels({64, 32}, 1, 2).swizzleBytes, 64);
  EXPECT_EQ(Panels({64, 16}, 1, 2).swizzleBytes, 32);
  EXPECT_EQ(Panels({64, 8}, 1, 2).swizzleBytes, 0);
  EXPECT_EQ(Panels({4, 256}, 1, 2).swizzleBytes, 0);
}

/// PTX ISA, "Strides" of the shared memory matrix layouts: where an instruction
/// finds row `mn` at depth `k`, before swizzling.
static int64_t locate(const MatrixDescriptor &fields, int64_t mn, int64_t k,
                      int64_t bytes) {
  if (!fields.mnMajor)
    return mn / 8 * fields.strideBytes + mn % 8 * fields.swizzleBytes +
           k * bytes;
  const int64_t perRow = fields.swizzleBytes / bytes;
  return mn / perRow * fields.leadingBytes + mn % perRow * bytes +
         k / 8 * fields.strideBytes + k % 8 * fields.swizzleBytes;
}

static void expectReadable(int64_t rows, int64_t depth, int64_t inner,
                           int64_t bytes) {
  const Panels panels({rows, depth}, inner, bytes);
  const std::optional<MatrixDescriptor> fields =
      MatrixDescriptor::derive(panels.offsets, {rows, depth}, 1, bytes);
  if (!fields)
    FAIL() << "no descriptor for " << rows << "x" << depth;
  EXPECT_EQ(fields->mnMajor, inner == 0);
  const int64_t step = 32 / bytes;
  for (Bits index = 0; index < rows * depth; ++index) {
    const int64_t k = index % depth;
    const int64_t address = fields->starts(k - k % step) +
                            locate(*fields, index / depth, k % step, bytes);
    ASSERT_EQ(panels.offsets(index), swizzled(address, fields->swizzleBytes));
  }
}

TEST(MatrixDescriptor, FindsEveryElement) {
  for (int64_t depthBytes : {32, 64, 256}) {
    for (int64_t bytes : {1, 2, 4})
      for (int64_t rows : {8, 64})
        expectReadable(rows, depthBytes / bytes, 1, bytes);
    for (int64_t rows : {16, 32, 128})
      expectReadable(rows, depthBytes / 2, 0, 2);
  }
}

TEST(MatrixDescriptor, RefusesWhatWgmmaCannotRead) {
  for (int64_t bytes : {1, 4})
    EXPECT_FALSE(MatrixDescriptor::derive(Panels({64, 64}, 0, bytes).offsets,
                                          {64, 64}, 1, bytes));
  EXPECT_FALSE(
      MatrixDescriptor::derive(getDenseOffsets(12, 2), {64, 64}, 1, 2));
}
