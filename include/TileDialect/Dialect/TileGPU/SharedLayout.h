// The shared-memory layouts that TMA writes and `wgmma` reads. A shared layout
// is a LinearMap from an element's row-major index to its byte offset.

#ifndef TILEDIALECT_DIALECT_TILEGPU_SHAREDLAYOUT_H
#define TILEDIALECT_DIALECT_TILEGPU_SHAREDLAYOUT_H

#include "TileDialect/Dialect/TileGPU/LinearMap.h"

#include <optional>

namespace mlir::tile_gpu {

/// A swizzle repeats every eight rows, and its widest row is 128 bytes.
constexpr int64_t kSwizzleRows = 8;
constexpr int64_t kMaxSwizzleBytes = 128;

/// A tile cut along `innerAxis` into panels whose rows are at most 128 bytes.
/// Panels lie one after the other, and within each the 16-byte pieces of a row
/// are permuted by the row's number (PTX ISA, "Swizzling Modes").
struct Panels {
  Panels(ArrayRef<int64_t> shape, int64_t innerAxis, int64_t elementBytes);

  LinearMap offsets;
  /// 32, 64 or 128; 0 for a tile too narrow or too short to swizzle.
  int64_t swizzleBytes = 0;
  /// Tile axes, innermost first.
  SmallVector<int64_t> axes;
  /// The shape of the largest piece that one TMA instruction can copy.
  SmallVector<int64_t> box;
};

/// The fields of a `wgmma` matrix descriptor (PTX ISA, "Matrix Descriptor
/// Format"), in bytes.
struct MatrixDescriptor {
  /// Whether M or N, not K, is contiguous.
  bool mnMajor;
  int64_t swizzleBytes;
  int64_t leadingBytes;
  int64_t strideBytes;
  /// From the index of an instruction's first element to its start address.
  LinearMap starts;

  /// All but the start address, which goes in the low 14 bits.
  int64_t getFixedBits() const;

  /// Describes the operand of a batch of matrices, if `wgmma` can read it. That
  /// transposes only 16-bit elements, while `tcgen05` also `transposesBytes`.
  static std::optional<MatrixDescriptor>
  derive(const LinearMap &offsets, ArrayRef<int64_t> shape, int64_t depthAxis,
         int64_t elementBytes, bool transposesBytes = false);
};

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_DIALECT_TILEGPU_SHAREDLAYOUT_H
