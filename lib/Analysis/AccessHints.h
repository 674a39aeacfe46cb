// Hints that an importer leaves on ops. A pass may drop them.

#ifndef TILE_ANALYSIS_ACCESSHINTS_H
#define TILE_ANALYSIS_ACCESSHINTS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// A unit attribute on a load or store through pointers: its data is not needed
/// again soon, and should leave the caches first.
constexpr llvm::StringLiteral kStreamingAttr = "tile.streaming";

/// A unit attribute on a reduction: its elements may be combined in any order.
constexpr llvm::StringLiteral kAnyOrderAttr = "tile.any_order";

} // namespace mlir::tile

#endif // TILE_ANALYSIS_ACCESSHINTS_H
