// Builds tile arithmetic and shape ops from shapes, folding as it goes.

#ifndef TILE_TRANSFORMS_TILEBUILDER_H
#define TILE_TRANSFORMS_TILEBUILDER_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

inline ArrayRef<int64_t> getShapeOf(Value value) {
  return getTileShape(value.getType());
}

class TileBuilder : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its location. A pattern passes its rewriter's
  /// listener.
  explicit TileBuilder(Operation *op, Listener *listener = nullptr)
      : ImplicitLocOpBuilder(op->getLoc(), op, listener) {}

  /// A scalar or tile that is filled with `element`.
  Value splat(Type type, TypedAttr element);
  /// An integer scalar or tile that is filled with `value`, wrapped.
  Value fill(Type type, int64_t value);
  /// The scalar or tile with no bit set: zeros or null pointers.
  Value zero(Type type);
  /// A token that follows all of `tokens`, which may be none or null.
  Value join(ValueRange tokens);

  Value reshape(Value value, ArrayRef<int64_t> shape);
  Value broadcast(Value value, ArrayRef<int64_t> shape);
  /// Each element's coordinate on `axis`.
  Value coordinates(ArrayRef<int64_t> shape, int64_t axis, Type element);
  /// True where the coordinate on `axis`, divided by `sliceSide`, is `index`.
  Value isSlice(ArrayRef<int64_t> shape, int64_t axis, int64_t sliceSide,
                Value index);
  /// Lays copies of `value` side by side until they fill `shape`.
  Value repeatTile(Value value, ArrayRef<int64_t> shape);
  /// Repeats each element until the tile has `shape`.
  Value repeatElements(Value value, ArrayRef<int64_t> shape);

  /// Truncates or extends integers.
  Value resize(Value value, Type element, Signedness signedness);
  /// `number`, read as unsigned, with `width` bits.
  Value toUnsigned(OpFoldResult number, unsigned width);
  /// The bits of numbers or pointers, as integers.
  Value toBits(Value value);
  Value fromBits(Value bits, Type element);
  /// Splits or joins integers that are neighbours along `axis`, low bits first,
  /// into ones of `width` bits.
  Value regroupBits(Value bits, int64_t axis, unsigned width);
  /// Drops `axis` with a bitwise or.
  Value reduceOr(Value bits, int64_t axis);

private:
  Value repeat(Value value, ArrayRef<int64_t> shape, bool copiesAreInner);
};

/// The scalar that fills `tile`, or null.
Value getSplatValue(TileBuilder &builder, Value tile);

/// Whether `loop` makes at least one trip.
Value buildHasTrips(OpBuilder &builder, scf::ForOp loop);

/// `shape` with `axis` split into `outer` slices, and one slice's side.
SmallVector<int64_t> splitAxis(ArrayRef<int64_t> shape, int64_t axis,
                               int64_t outer);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_TILEBUILDER_H
