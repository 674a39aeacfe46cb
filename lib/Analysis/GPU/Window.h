// How a descriptor that is built when its role starts serves an array that is
// made later: a slice at a loaded offset, or an entry of a list.
//
// The descriptor does not describe that array but a window of the tile's shape.
// Two more axes, with strides of 16 and 2^34 bytes, put the window at any
// address. Where the array has only `left` of a tile's 128 rows, the copy
// starts at the window's row `128 - left`, and the window lies that many rows
// before the tile. So it ends where the array does, and TMA clips the copy.
//
// Only new strides need the descriptor to be rewritten. Where they are
// arguments, the launcher can build it.

#ifndef TILE_ANALYSIS_GPU_WINDOW_H
#define TILE_ANALYSIS_GPU_WINDOW_H

#include "Analysis/GPU/GlobalAccess.h"

namespace mlir::tile_gpu {

/// What a window makes of one axis of the tile.
enum class WindowAxis : uint8_t {
  /// It has the array's size, and the access's index.
  Kept,
  /// It has the tile's side, and ends where the array does.
  Slides,
  /// The tile's side is 1, and the index only moves the window.
  Collapsed
};

/// Whether the role that makes a view access can know `number` when it starts.
bool isFixed(OpFoldResult number, Operation *access);

/// The tile axes of a view access whose stride matters and is not fixed.
SmallVector<int64_t> findMovingStrides(Operation *access);

/// Whether a descriptor of the array itself would not do.
bool needsWindow(Operation *access, const tile::AxisInfoAnalysis &facts);

SmallVector<WindowAxis> getWindowAxes(Operation *access, int64_t innerAxis,
                                      const tile::AxisInfoAnalysis &facts);

/// Why a window would not do either, if it would not.
std::optional<StringRef>
findWindowObstacle(Operation *access, int64_t innerAxis,
                   const tile::AxisInfoAnalysis &facts);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_WINDOW_H
