// How tiles lie in tensor memory, and how threads reach them there.
//
// Tensor memory is 128 lanes of 512 words. The offsets of its buffers count
// bytes, as though the lanes lay one after the other. A warp can reach only the
// quarter of the lanes that has its number within its group.

#ifndef TILEDIALECT_DIALECT_TILEGPU_TENSORMEMORY_H
#define TILEDIALECT_DIALECT_TILEGPU_TENSORMEMORY_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu::tmem {

constexpr Bits kColumnBytes = 4;
constexpr Bits kLaneBytes = kColumnBytes * tile::kTensorMemoryColumns;
/// The least that a block can allocate.
constexpr int64_t kMinColumns = 32;
/// The sides of one instruction's sums, in one block.
constexpr int64_t kMinRows = 64, kMaxRows = 128, kMinSums = 16, kMaxSums = 256;
/// So many scales of one row share a word.
constexpr int64_t kScalesPerWord = 4;

/// With a copying warp, the warps that issue MMAs fill one group at most.
constexpr int64_t kMaxIssuers = 3;

/// Names the AllocationAttr of a ring in tensor memory, which counts columns.
constexpr StringLiteral kColumnsKey = "tile_gpu.columns";

/// A buffer for sums or a left operand: each row has a lane (PTX ISA, "Data
/// Path Layout Organization"). Null if tensor memory cannot hold `tile` so.
BufferType getMatrixBuffer(Type tile);

/// The same for scales, which every quarter holds in full: 32 rows to a column
/// (PTX ISA, "Scale Factor A ID"). It takes 128 rows and 4 columns at least.
BufferType getScaleBuffer(Type tile);

/// Whether `offsets` are those of one of these two.
bool isLayoutOf(Type tile, ArrayRef<Bits> offsets);

bool holdsScales(BufferType buffer);
int64_t countColumns(BufferType buffer);

/// What an offset adds to an address of tensor memory.
constexpr Bits toAddress(Bits offset) {
  return offset / kLaneBytes << 16 | offset % kLaneBytes / kColumnBytes;
}

/// Whether so many warps can read and write buffers.
constexpr bool suitsWarps(int64_t numWarps) {
  return numWarps == tile::kWarpsPerGroup ||
         numWarps == 2 * tile::kWarpsPerGroup;
}

/// What a thread takes of a row of a matrix at a time: two sums, or one word of
/// narrower elements.
inline Bits getRunBytes(BufferType buffer) {
  return kColumnBytes * (getElementBytes(buffer) == kColumnBytes ? 2 : 1);
}

/// The layout in which warps do that. For a matrix, the lanes are those of the
/// fragments of `mma.sync`.
Layout getRegisterLayout(BufferType buffer, int64_t numWarps);

} // namespace mlir::tile_gpu::tmem

#endif // TILEDIALECT_DIALECT_TILEGPU_TENSORMEMORY_H
