// Writes output files whole or not at all.

#ifndef TILE_SUPPORT_FILES_H
#define TILE_SUPPORT_FILES_H

#include "mlir/IR/Location.h"

namespace mlir::tile {

/// Writes `contents` to `path`, or to standard output for "-", and reports a
/// failure at `loc`. A regular file is replaced in one step.
LogicalResult replaceFile(StringRef path, StringRef contents, Location loc);

} // namespace mlir::tile

#endif // TILE_SUPPORT_FILES_H
