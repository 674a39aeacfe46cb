// Runs the scalar body of a `linalg.generic` on tiles.

#include "Conversion/LinalgToTile/Tiler.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// In place of a loop, for an axis that has a constant index.
constexpr unsigned kNoLoop = ~0U;

/// Any of `from` that `axes` lacks has size 1.
Value Tiler::arrange(Value value, ArrayRef<unsigned> from,
                     const Iterations &tile, ArrayRef<unsigned> axes) {
  auto kept = llvm::filter_to_vector(
      from, [&](unsigned loop) { return llvm::is_contained(axes, loop); });
  SmallVector<int32_t> permutation;
  SmallVector<int64_t> narrow(axes.size(), 1);
  for (auto [axis, loop] : llvm::enumerate(axes))
    if (auto *found = llvm::find(kept, loop); found != kept.end()) {
      permutation.push_back(static_cast<int32_t>(found - kept.begin()));
      narrow[axis] = tile.loops[loop].size;
    }
  value = b.reshape(value, tile.getShape(kept));
  if (!llvm::is_sorted(permutation)) {
    SmallVector<int64_t> shape = llvm::map_to_vector(
        permutation, [&](int32_t axis) { return getShapeOf(value)[axis]; });
    value = PermuteOp::create(
        b, getTileType(shape, getElementTypeOrSelf(value)), value, permutation);
  }
  if (!kept.empty())
    value = b.reshape(value, narrow);
  return b.broadcast(value, tile.getShape(axes));
}

Value Tiler::getOperandTile(const Iterations &tile, OpOperand &operand,
                            ArrayRef<unsigned> axes) {
  if (!isa<TensorType>(operand.get().getType()))
    return b.broadcast(kernel.getScalar(operand.get()), tile.getShape(axes));
  linalg::GenericOp op = tile.op;
  SmallVector<unsigned> from = llvm::map_to_vector(
      op.getMatchingIndexingMap(&operand).getResults(), [](AffineExpr index) {
        auto loop = dyn_cast<AffineDimExpr>(index);
        return loop ? loop.getPosition() : kNoLoop;
      });
  return arrange(getTile(operand.get(), getOperandSpans(tile, operand)), from,
                 tile, axes);
}

Value Tiler::getCoordinates(const Iterations &tile, unsigned loop,
                            ArrayRef<unsigned> axes) {
  const Span &span = tile.loops[loop];
  Value first =
      b.createOrFold<arith::MulIOp>(span.index, kernel.getConstant(span.size));
  Value line =
      arith::AddIOp::create(b, b.broadcast(first, span.size),
                            b.coordinates(span.size, 0, b.getI32Type()));
  return arrange(line, loop, tile, axes);
}

Value Tiler::mask(Value value, Value otherwise, const Iterations &tile,
                  ArrayRef<unsigned> loops, ArrayRef<unsigned> axes) {
  for (unsigned loop : loops) {
    Value isInside = arith::CmpIOp::create(
        b, arith::CmpIPredicate::ult, getCoordinates(tile, loop, axes),
        b.broadcast(tile.loops[loop].extent, getShapeOf(value)));
    value = arith::SelectOp::create(b, isInside, value, otherwise);
  }
  return value;
}

static bool isIntegerDivision(Operation &op) {
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
             arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op);
}

Tiler::Tiles Tiler::evaluate(const Iterations &tile, ValueRange wanted,
                             ArrayRef<unsigned> axes, ValueRange soFar) {
  linalg::GenericOp op = tile.op;
  SmallVector<int64_t> shape = tile.getShape(axes);
  DenseSet<Value> needed = getBodySlice(op, wanted);
  IRMapping tiles;
  tiles.map(op.getRegionOutputArgs().take_front(soFar.size()), soFar);
  for (BlockArgument element : op.getBody()->getArguments())
    if (needed.contains(element) && !tiles.contains(element))
      tiles.map(element,
                getOperandTile(tile, *op.getMatchingOpOperand(element), axes));
  auto lookUp = [&](Value value) {
    if (!tiles.contains(value))
      tiles.map(value, b.broadcast(kernel.getScalar(value), shape));
    return tiles.lookup(value);
  };

  for (Operation &scalar : op.getBody()->without_terminator()) {
    if (llvm::none_of(scalar.getResults(),
                      [&](Value result) { return needed.contains(result); }))
      continue;
    b.setLoc(scalar.getLoc());
    if (auto index = dyn_cast<linalg::IndexOp>(scalar)) {
      tiles.map(index, b.resize(getCoordinates(tile, index.getDim(), axes),
                                b.getIndexType(), Signedness::Unsigned));
    } else if (auto constant = dyn_cast<arith::ConstantOp>(scalar)) {
      tiles.map(constant, b.splat(getTileType(shape, constant.getType()),
                                  constant.getValue()));
    } else {
      Tiles operands = llvm::map_to_vector(scalar.getOperands(), lookUp);
      if (isIntegerDivision(scalar))
        operands[1] = mask(operands[1], b.fill(operands[1].getType(), 1), tile,
                           llvm::to_vector(llvm::seq(op.getNumLoops())), axes);
      Operation *whole = b.clone(scalar, tiles);
      whole->setOperands(operands);
      for (Value result : whole->getResults())
        result.setType(getTileType(shape, result.getType()));
    }
  }
  b.setLoc(op.getLoc());
  return llvm::map_to_vector(wanted, lookUp);
}
