// Takes views apart into scalars and puts them together.

#ifndef TILE_TRANSFORMS_VIEWS_H
#define TILE_TRANSFORMS_VIEWS_H

#include "Analysis/Origins.h"
#include "Transforms/TileBuilder.h"

namespace mlir::tile {

/// The parts of a view are its base, its dynamic sizes and its dynamic strides.
/// These types can hold those of any view of `type`.
SmallVector<Type> getViewPartTypes(Type type);

/// A tensor view or tile view of `type`.
Value buildView(TileBuilder &builder, Type type, ValueRange parts);

/// The view of `type` on a tensor view.
Value buildTileView(TileBuilder &builder, TileViewType type, Value tensorView);

/// A view of the kind of `type`. Only a strided view is free to choose `steps`.
TileViewType retileView(TileViewType type, TensorViewType array,
                        ArrayRef<int64_t> tileShape, ArrayRef<int64_t> steps);

SmallVector<int64_t> getSteps(TileViewType type);

/// The element that a load gives outside the array.
TypedAttr getPaddingValue(TileViewType type);

/// The first coordinate of the tile at `index` on `axis`, as i64. Where that of
/// the tile's last element would wrap, it stays past the end of any array.
Value buildTileStart(TileBuilder &builder, TileViewType type, int64_t axis,
                     Value index);

// The array of a view that `resolveViews` has resolved.
MakeTensorViewOp getArray(Value view);
SmallVector<OpFoldResult> getSizes(Value view);
SmallVector<OpFoldResult> getStrides(Value view);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_VIEWS_H
