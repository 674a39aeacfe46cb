// Where addresses come from.

#ifndef TILE_ANALYSIS_ORIGINS_H
#define TILE_ANALYSIS_ORIGINS_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile {

inline bool isView(Type type) {
  return isa<TensorViewType, TileViewType>(type);
}

/// A view, a pointer or a tile of pointers.
bool isAddress(Value value);

/// The values that `addresses` may be computed from, and that are not computed
/// from an address themselves: parameters, allocas, globals, and those of
/// hidden origin, such as a pointer made from an integer.
SmallVector<Value> findAddressRoots(ArrayRef<Value> addresses);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_ORIGINS_H
