// Ops that make and rearrange tiles.

#include "Target/Triton/Conversions.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

Values triton::deal(TileBuilder &b, Value value, int64_t count) {
  if (count == 1)
    return {value};
  const int64_t size = getElementCount(value.getType());
  const int64_t rounds = llvm::divideCeilSigned(size, count);
  Value table = b.reshape(b.repeatTile(b.reshape(value, size), rounds * count),
                          {rounds, count});
  Type column = getTileType({rounds, 1}, getElementTypeOrSelf(value));
  Values hands;
  for (int64_t number : llvm::seq(count)) {
    Values indices{b.zero(b.getI32Type()), b.fill(b.getI32Type(), number)};
    hands.push_back(
        b.reshape(ExtractOp::create(b, column, table, indices), rounds));
  }
  return hands;
}

/// Sets tiles of one type side by side, along a new last axis.
static Value stack(TileBuilder &b, ValueRange tiles) {
  SmallVector<int64_t> shape(getShapeOf(tiles.front()));
  shape.push_back(std::ssize(tiles));
  if (tiles.size() == 1)
    return b.reshape(tiles.front(), shape);
  Value first = stack(b, tiles.take_front(tiles.size() / 2));
  Value second = stack(b, tiles.drop_front(tiles.size() / 2));
  return CatOp::create(b, getTileType(shape, getElementTypeOrSelf(first)),
                       first, second, shape.size() - 1);
}

Value triton::collect(TileBuilder &b, ValueRange hands,
                      ArrayRef<int64_t> shape) {
  if (hands.size() == 1)
    return hands.front();
  const size_t size = ShapedType::getNumElements(shape);
  return b.reshape(stack(b, hands.take_front(size)), shape);
}

static Replacement convertRange(TileBuilder &b, tt::RangeOp op) {
  const int64_t start = op.getStartAttr().getInt();
  if (op.getEndAttr().getInt() - start != getElementCount(op.getType()))
    return op.emitOpError("has another length than its type");
  Value iota = IotaOp::create(b, op.getType());
  if (start == 0)
    return iota;
  return Value(arith::AddIOp::create(b, iota, b.fill(op.getType(), start)));
}

template <typename From, typename To>
static Replacement convertShape(TileBuilder &b, From op) {
  return Value(To::create(b, op.getType(), op.getSrc()));
}

static Replacement convertTrans(TileBuilder &b, tt::TransOp op) {
  return Value(
      PermuteOp::create(b, op.getType(), op.getSrc(), op.getOrderAttr()));
}

static Replacement convertCat(TileBuilder &b, tt::CatOp op) {
  return Value(CatOp::create(b, op.getType(), op.getSrc(), op.getSecond(), 0));
}

static Replacement convertJoin(TileBuilder &b, tt::JoinOp op) {
  return stack(b, op->getOperands());
}

static Replacement convertSplit(TileBuilder &b, tt::SplitOp op) {
  SmallVector<int64_t> shape(getShapeOf(op.getSrc()));
  if (std::exchange(shape.back(), 1) != 2)
    return op.emitOpError("needs a last side of 2");
  Type half = getTileType(shape, getElementTypeOrSelf(op.getSrc()));
  Values indices(shape.size(), b.zero(b.getI32Type()));
  Values halves;
  for (int64_t number : {0, 1}) {
    indices.back() = b.fill(b.getI32Type(), number);
    halves.push_back(b.reshape(ExtractOp::create(b, half, op.getSrc(), indices),
                               ArrayRef(shape).drop_back()));
  }
  return halves;
}

void triton::addShapeOps(Conversions &conversions) {
  conversions.add(convertShape<tt::BroadcastOp, BroadcastOp>);
  conversions.add(convertShape<tt::ExpandDimsOp, ReshapeOp>);
  conversions.add(convertShape<tt::ReshapeOp, ReshapeOp>);
  conversions.add(convertShape<tt::SplatOp, BroadcastOp>);
  conversions.add(convertShape<tt::UnsplatOp, ReshapeOp>);
  conversions.add(convertCat);
  conversions.add(convertJoin);
  conversions.add(convertRange);
  conversions.add(convertSplit);
  conversions.add(convertTrans);
}
