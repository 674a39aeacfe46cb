// Takes views apart into scalars and puts them together.

#ifndef TILE_TRANSFORMS_VIEWS_H
#define TILE_TRANSFORMS_VIEWS_H

#include "Transforms/TileBuilder.h"

namespace mlir::tile {

inline bool isView(Type type) {
  return isa<TensorViewType, TileViewType>(type);
}

/// The parts of a view are its base, its dynamic sizes and its dynamic strides.
/// These types can hold those of any view of `type`.
SmallVector<Type> getViewPartTypes(Type type);

/// A tensor view or tile view of `type`.
Value buildView(TileBuilder &builder, Type type, ValueRange parts);

/// The view of `type` on a tensor view.
Value buildTileView(TileBuilder &builder, TileViewType type, Value tensorView);

/// A view like `type` but on `array`, whose tile side and step on `axis` are
/// divided by `divisor`.
TileViewType divideTiles(TileViewType type, TensorViewType array, int64_t axis,
                         int64_t divisor);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_VIEWS_H
