// The `tile` dialect, its attributes and its types.

#ifndef TILEDIALECT_DIALECT_TILE_TILETYPES_H
#define TILEDIALECT_DIALECT_TILE_TILETYPES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"

#include "TileDialect/Dialect/Tile/TileDialect.h.inc"
#include "TileDialect/Dialect/Tile/TileEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "TileDialect/Dialect/Tile/TileAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "TileDialect/Dialect/Tile/TileTypes.h.inc"

namespace mlir::tile {

/// A partition, strided or gather/scatter view: a way to address a tensor view
/// by tiles. Tile axis `i` and index `i` run along tensor axis
/// `getTensorAxis(i)`, where the tile starts at element `index * getStep(i)`.
class TileViewType : public Type {
public:
  using Type::Type;
  static bool classof(Type type) {
    return llvm::isa<PartitionViewType, StridedViewType, GatherScatterViewType>(
        type);
  }

  ArrayRef<int64_t> getTileShape() const;
  TensorViewType getTensorView() const;
  /// What a load gives past the edge; none leaves it unspecified.
  std::optional<Padding> getPadding() const;
  int64_t getTensorAxis(int64_t axis) const;
  int64_t getStep(int64_t axis) const;
  /// The number of tiles along `axis`, or `ShapedType::kDynamic`.
  int64_t getTileCount(int64_t axis) const;
  /// The axis whose index is a rank-1 tile, with one coordinate per element.
  std::optional<int64_t> getSparseAxis() const;
};

/// Whether `type` is a number, a pointer, or a tensor of them whose sides are
/// static powers of two.
bool isScalarOrTile(Type type);

/// Checks that `type` is a scalar or a tile, that its element is a type that
/// Tile knows, and that it has at most 2^24 elements.
LogicalResult verifyTileType(function_ref<InFlightDiagnostic()> emitError,
                             Type type);

/// The shape of a tile; empty for a scalar.
ArrayRef<int64_t> getTileShape(Type type);

/// The number of elements of a tile; 1 for a scalar.
int64_t getElementCount(Type type);

/// A tile of this shape, or `element` itself if the shape is empty.
Type getTileType(ArrayRef<int64_t> shape, Type element);

/// The scalar or tile `type` with another element type.
Type withElementType(Type type, Type element);

/// What a load through a pointer, or a tile of pointers, gives.
Type getPointeeTile(Type pointers);

/// The i1 scalar or tile with the shape of `type`.
Type getMaskType(Type type);

/// The bits that one element takes in memory: 8 for i1, 32 for tf32, 64 for a
/// pointer or an index.
unsigned getStorageBits(Type element);

/// The bits of an element as `tile.bitcast` sees them: those it takes in
/// memory, but 1 for i1.
unsigned getValueBits(Type element);

} // namespace mlir::tile

#endif // TILEDIALECT_DIALECT_TILE_TILETYPES_H
