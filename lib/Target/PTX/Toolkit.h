// Finds the two files that Tile needs from NVIDIA.

#ifndef TILE_TARGET_PTX_TOOLKIT_H
#define TILE_TARGET_PTX_TOOLKIT_H

#include "mlir/IR/Location.h"

#include <string>

namespace mlir::tile {

/// The folder with the `bin`, `lib` and `libexec` that this code came from.
std::string getInstallPrefix();

/// Each gives a path, or reports at `loc` where it looked and what to install.
FailureOr<std::string> findPtxas(Location loc);
FailureOr<std::string> findLibdevice(Location loc);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_TOOLKIT_H
