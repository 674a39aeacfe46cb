// How threads lay an MMA's operand out in shared memory.

#ifndef TILE_CONVERSION_TILETOGPU_STAGING_H
#define TILE_CONVERSION_TILETOGPU_STAGING_H

#include "Analysis/GPU/MmaOperands.h"
#include "TileDialect/Analysis/AxisInfo.h"

namespace mlir::tile_gpu {

/// The axis along which threads hold runs of the tile that `operand`
/// rearranges, if a load decides that.
std::optional<int64_t> findLoadedAxis(Value operand,
                                      const tile::AxisInfoAnalysis &facts);

struct Staging {
  /// The tile keeps its own rows if `path` can read those, as they are what its
  /// threads hold.
  Staging(MmaPath path, OpOperand &operand, std::optional<int64_t> loadedAxis);

  /// The tile that the operand rearranges, which is the one to write.
  Value root;
  /// The same memory as it is written, and as the MMA reads it.
  BufferType written;
  BufferType read;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOGPU_STAGING_H
