// Shorthand for building tile arithmetic.

#ifndef TILE_CONVERSION_TILETOGPU_TILEBUILDER_H
#define TILE_CONVERSION_TILETOGPU_TILEBUILDER_H

#include "Conversion/TileToGPU/Passes.h"
#include "mlir/IR/Iterators.h"

namespace mlir::tile_gpu {

class TileBuilder : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, with its location.
  explicit TileBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// A scalar or tile of `type` filled with `element`.
  Value splat(Type type, TypedAttr element) {
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      element = DenseElementsAttr::get(tensor, element);
    return arith::ConstantOp::create(*this, element);
  }
  Value zero(Type type) {
    return splat(type, getZeroAttr(getElementTypeOrSelf(type)));
  }
  Value integer(Type type, int64_t value) {
    return splat(type, getIntegerAttr(getElementTypeOrSelf(type), value));
  }

  /// `number`, read as unsigned, with `width` bits.
  Value resize(OpFoldResult number, unsigned width) {
    Type element = getIntegerType(width);
    auto value = dyn_cast<Value>(number);
    if (!value)
      return integer(element,
                     cast<IntegerAttr>(cast<Attribute>(number)).getInt());
    Type type = tile::withElementType(value.getType(), element);
    unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
    if (from < width)
      return arith::ExtUIOp::create(*this, type, value);
    return from == width ? value : arith::TruncIOp::create(*this, type, value);
  }

  Value broadcast(Value value, ArrayRef<int64_t> shape) {
    return toShape<tile::BroadcastOp>(value, shape);
  }
  Value reshape(Value value, ArrayRef<int64_t> shape) {
    return toShape<tile::ReshapeOp>(value, shape);
  }

private:
  template <typename Op>
  Value toShape(Value value, ArrayRef<int64_t> shape) {
    Type type = tile::getTileType(shape, getElementTypeOrSelf(value));
    return type == value.getType() ? value : Op::create(*this, type, value);
  }
};

/// Erases the effect-free ops and reads of shared memory that nothing uses.
inline void eraseDeadOps(tile::EntryOp kernel) {
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOGPU_TILEBUILDER_H
