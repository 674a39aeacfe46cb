#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<int64_t> tile::splitAxis(ArrayRef<int64_t> shape, int64_t axis,
                                     int64_t outer) {
  SmallVector<int64_t> split(shape);
  split[axis] /= outer;
  split.insert(split.begin() + axis, outer);
  return split;
}

Value TileBuilder::splat(Type type, TypedAttr element) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    element = DenseElementsAttr::get(tensor, Attribute(element));
  return arith::ConstantOp::create(*this, element);
}

Value TileBuilder::fill(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  return splat(type, getIntegerAttr(element, APInt(64, value).sextOrTrunc(
                                                 getValueBits(element))));
}

Value TileBuilder::zero(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (element.isIntOrIndex())
    return fill(type, 0);
  // f8E8M0FNU has no zero, so floats too are made from their bits.
  Type bits = withElementType(type, getIntegerType(getValueBits(element)));
  return fromBits(fill(bits, 0), element);
}

Value TileBuilder::join(ValueRange tokens) {
  SetVector<Value> distinct(tokens.begin(), tokens.end());
  distinct.remove(Value());
  if (distinct.empty())
    return MakeTokenOp::create(*this);
  return createOrFold<JoinTokensOp>(distinct.getArrayRef());
}

Value TileBuilder::reshape(Value value, ArrayRef<int64_t> shape) {
  return createOrFold<ReshapeOp>(
      getTileType(shape, getElementTypeOrSelf(value)), value);
}

Value TileBuilder::broadcast(Value value, ArrayRef<int64_t> shape) {
  return createOrFold<BroadcastOp>(
      getTileType(shape, getElementTypeOrSelf(value)), value);
}

Value TileBuilder::coordinates(ArrayRef<int64_t> shape, int64_t axis,
                               Type element) {
  SmallVector<int64_t> line(shape.size(), 1);
  line[axis] = shape[axis];
  Value iota = createOrFold<IotaOp>(getTileType(shape[axis], element));
  return broadcast(reshape(iota, line), shape);
}

Value TileBuilder::isSlice(ArrayRef<int64_t> shape, int64_t axis,
                           int64_t sliceSide, Value index) {
  SmallVector<int64_t> slices(shape.size(), 1);
  slices[axis] = shape[axis] / sliceSide;
  Value isChosen = createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::eq, coordinates(slices, axis, index.getType()),
      broadcast(index, slices));
  return repeatElements(isChosen, shape);
}

Value TileBuilder::repeat(Value value, ArrayRef<int64_t> shape,
                          bool copiesAreInner) {
  SmallVector<int64_t> narrow;
  SmallVector<int64_t> wide;
  for (auto [side, fullSide] : llvm::zip_equal(getShapeOf(value), shape)) {
    if (side == 1 || side == fullSide) {
      narrow.push_back(side);
      wide.push_back(fullSide);
    } else if (copiesAreInner) {
      narrow.append({side, 1});
      wide.append({side, fullSide / side});
    } else {
      narrow.append({1, side});
      wide.append({fullSide / side, side});
    }
  }
  return reshape(broadcast(reshape(value, narrow), wide), shape);
}

Value TileBuilder::repeatTile(Value value, ArrayRef<int64_t> shape) {
  return repeat(value, shape, /*copiesAreInner=*/false);
}

Value TileBuilder::repeatElements(Value value, ArrayRef<int64_t> shape) {
  return repeat(value, shape, /*copiesAreInner=*/true);
}

Value TileBuilder::resize(Value value, Type element, Signedness signedness) {
  Type source = getElementTypeOrSelf(value);
  Type type = withElementType(value.getType(), element);
  bool isSigned = signedness == Signedness::Signed;
  if (source == element)
    return value;
  if (source.isIndex() || element.isIndex())
    return isSigned ? createOrFold<arith::IndexCastOp>(type, value)
                    : createOrFold<arith::IndexCastUIOp>(type, value);
  if (getValueBits(source) > getValueBits(element))
    return createOrFold<arith::TruncIOp>(type, value);
  return isSigned ? createOrFold<arith::ExtSIOp>(type, value)
                  : createOrFold<arith::ExtUIOp>(type, value);
}

Value TileBuilder::toUnsigned(OpFoldResult number, unsigned width) {
  Type element = getIntegerType(width);
  if (auto value = dyn_cast<Value>(number))
    return resize(value, element, Signedness::Unsigned);
  return fill(element, cast<IntegerAttr>(cast<Attribute>(number)).getInt());
}

Value TileBuilder::toBits(Value value) {
  Type element = getElementTypeOrSelf(value);
  Type type =
      withElementType(value.getType(), getIntegerType(getValueBits(element)));
  if (isa<PointerType>(element))
    return createOrFold<PtrToIntOp>(type, value);
  if (element.isIndex())
    return resize(value, getI64Type(), Signedness::Signed);
  return createOrFold<BitcastOp>(type, value);
}

Value TileBuilder::fromBits(Value bits, Type element) {
  Type type = withElementType(bits.getType(), element);
  if (isa<PointerType>(element))
    return createOrFold<IntToPtrOp>(type, bits);
  if (element.isIndex())
    return resize(bits, element, Signedness::Signed);
  return createOrFold<BitcastOp>(type, bits);
}

Value TileBuilder::regroupBits(Value bits, int64_t axis, unsigned width) {
  unsigned sourceWidth = getValueBits(getElementTypeOrSelf(bits));
  if (sourceWidth == width)
    return bits;
  auto [narrowWidth, wideWidth] = std::minmax(sourceWidth, width);
  SmallVector<int64_t> shape(getShapeOf(bits));
  int64_t groups = shape[axis] * sourceWidth / wideWidth;
  shape[axis] = groups * wideWidth / narrowWidth;
  SmallVector<int64_t> grouped = splitAxis(shape, axis, groups);

  Type wide = getIntegerType(wideWidth);
  Value shifts =
      arith::MulIOp::create(*this, coordinates(grouped, axis + 1, wide),
                            fill(getTileType(grouped, wide), narrowWidth));
  if (width > sourceWidth) {
    Value parts = resize(reshape(bits, grouped), wide, Signedness::Unsigned);
    return reduceOr(arith::ShLIOp::create(*this, parts, shifts), axis + 1);
  }
  Value copies = reshape(repeatElements(bits, shape), grouped);
  Value parts = resize(arith::ShRUIOp::create(*this, copies, shifts),
                       getIntegerType(width), Signedness::Unsigned);
  return reshape(parts, shape);
}

Value TileBuilder::reduceOr(Value bits, int64_t axis) {
  Type element = getElementTypeOrSelf(bits);
  SmallVector<int64_t> shape(getShapeOf(bits));
  shape.erase(shape.begin() + axis);
  auto reduce = ReduceOp::create(*this, getTileType(shape, element), bits, axis,
                                 getArrayAttr(getZeroAttr(element)));
  InsertionGuard guard(*this);
  Block *body = createBlock(&reduce.getCombiner(), {}, {element, element},
                            {getLoc(), getLoc()});
  Value both =
      arith::OrIOp::create(*this, body->getArgument(0), body->getArgument(1));
  YieldOp::create(*this, both);
  return reduce.getResult(0);
}

Value tile::getSplatValue(TileBuilder &builder, Value tile) {
  while (isa_and_present<BroadcastOp, ReshapeOp, tensor::SplatOp>(
      tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  if (SplatElementsAttr splat; matchPattern(tile, m_Constant(&splat)))
    return arith::ConstantOp::create(builder, splat.getSplatValue<TypedAttr>());
  return getElementCount(tile.getType()) == 1 ? builder.reshape(tile, {})
                                              : Value();
}

Value tile::buildHasTrips(OpBuilder &builder, scf::ForOp loop) {
  return arith::CmpIOp::create(builder, loop.getLoc(),
                               loop.getUnsignedCmp()
                                   ? arith::CmpIPredicate::ult
                                   : arith::CmpIPredicate::slt,
                               loop.getLowerBound(), loop.getUpperBound());
}
