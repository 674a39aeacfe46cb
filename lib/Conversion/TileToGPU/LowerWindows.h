// Moves TMA's accesses onto the windows of Analysis/GPU/Window.h.

#ifndef TILE_CONVERSION_TILETOGPU_LOWERWINDOWS_H
#define TILE_CONVERSION_TILETOGPU_LOWERWINDOWS_H

#include "TileDialect/Analysis/AxisInfo.h"

namespace mlir::tile_gpu {

/// Replaces those of `accesses` that need a window. The plan gives all of them
/// to TMA. Reports one that no window can serve.
LogicalResult lowerToWindows(ArrayRef<Operation *> accesses,
                             const tile::AxisInfoAnalysis &facts);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOGPU_LOWERWINDOWS_H
