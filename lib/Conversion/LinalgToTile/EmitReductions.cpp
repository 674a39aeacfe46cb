// The nodes that bind loops: MMAs, reductions in any order, attention, and
// reductions that take one step after another.

#include "Conversion/LinalgToTile/Emitter.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// The steps of a 3 x 3 window.
constexpr int64_t kMaxUnrolled = 9;

static Value apply(TileBuilder &b, OperationName name, Value lhs, Value rhs) {
  return b
      .create(OperationState(b.getLoc(), name, {lhs, rhs}, lhs.getType(), {}))
      ->getResult(0);
}

Value Emitter::emitReduce(const Tile &tile, Expr loop, OperationName combiner) {
  int64_t axis = llvm::find(tile.axes, loop) - tile.axes.begin();
  if (axis == std::ssize(tile.axes))
    return tile.value;
  Type element = getElementTypeOrSelf(tile.value);
  SmallVector<int64_t> shape = getShape(tile.axes);
  shape.erase(shape.begin() + axis);
  auto reduce =
      ReduceOp::create(b, getTileType(shape, element), tile.value, axis,
                       b.getArrayAttr(getNeutral(combiner, element)));
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&reduce.getCombiner(), {}, {element, element},
                              {b.getLoc(), b.getLoc()});
  YieldOp::create(
      b, apply(b, combiner, body->getArgument(0), body->getArgument(1)));
  return reduce.getResult(0);
}

Emitter::Tile Emitter::getFactor(Expr factor, ArrayRef<Expr> summed) {
  // A load is padded with zeros already.
  auto unpadded = llvm::filter_to_vector(summed, [&](Expr loop) {
    return factor->kind != Node::Load || !factor->dependsOn(loop);
  });
  return mask(emit(factor),
              cast<TypedAttr>(graph.zero(factor->type)->attribute), unpadded);
}

Value Emitter::emitMma(Tile lhs, Tile rhs, ArrayRef<Expr> summed,
                       const Tile &sum, unsigned unsignedBits) {
  auto has = [](const Tile &tile, Expr loop) {
    return llvm::is_contained(tile.axes, loop);
  };
  bool isUnsigned[] = {(unsignedBits & 1) != 0, (unsignedBits & 2) != 0};
  if (!sum.axes.empty() && !has(rhs, sum.axes.back())) {
    std::swap(lhs, rhs);
    std::swap(isUnsigned[0], isUnsigned[1]);
  }
  Exprs batch, rows, columns;
  for (Expr loop : sum.axes)
    (!has(rhs, loop) ? rows : has(lhs, loop) ? batch : columns).push_back(loop);
  Exprs depth = tiling.getAxes(summed);

  auto getAxes = [&](const Exprs &first, const Exprs &second) {
    return llvm::to_vector_of<Expr, 4>(
        llvm::concat<const Expr>(batch, first, second));
  };
  auto toMatrices = [&](const Tile &tile, const Exprs &first,
                        const Exprs &second) {
    SmallVector<int64_t> shape;
    for (const Exprs *side : {&std::as_const(batch), &first, &second})
      if (side != &batch || !batch.empty())
        shape.push_back(ShapedType::getNumElements(getShape(*side)));
    return b.reshape(arrange(tile, getAxes(first, second)), shape);
  };
  Value left = toMatrices(lhs, rows, depth);
  Value right = toMatrices(rhs, depth, columns);
  Value total = toMatrices(sum, rows, columns);
  auto getSignedness = [&](unsigned side) {
    return isUnsigned[side] ? Signedness::Unsigned : Signedness::Signed;
  };
  if (getElementTypeOrSelf(total).isInteger())
    total = MmaIOp::create(b, left, right, total, getSignedness(0),
                           getSignedness(1));
  else
    total = MmaFOp::create(b, left, right, total);
  Exprs axes = getAxes(rows, columns);
  return arrange({b.reshape(total, getShape(axes)), axes}, sum.axes);
}

/// `reduction`, and the others that can share its loop and so its loads.
Exprs Emitter::findSiblings(Expr reduction) {
  Exprs siblings{reduction};
  auto isKnown = [&](Expr loop) {
    return tiling.isWhole(loop) || findHome(loop) > 0;
  };
  for (Expr other : reductions)
    if (other != reduction && other->loops == reduction->loops &&
        depths.lookup(other) == depths.lookup(reduction) &&
        llvm::all_of(other->free, isKnown) &&
        findHome(other->free) == scopes.size() - 1 &&
        !scopes.back().known.contains(other))
      siblings.push_back(other);
  return siblings;
}

/// Each element of a tile of steps keeps a partial result, so threads exchange
/// values only once, after the loop.
Emitter::Tile Emitter::emitReductions(Expr reduction) {
  const Exprs &loops = reduction->loops;
  bool hasLoop =
      !llvm::all_of(loops, [&](Expr x) { return tiling.isWhole(x); });
  Exprs all = hasLoop ? findSiblings(reduction) : Exprs{reduction};
  SmallVector<Exprs> axes;
  Values initial;
  for (Expr node : all) {
    bool isMma = node->kind == Node::Mma;
    axes.push_back(join(node->free, isMma ? Exprs() : loops));
    Type type = getTileType(getShape(axes.back()), node->type);
    initial.push_back(
        node->operands.size() > 2
            ? emit(node->operands[2], axes.back())
            : b.splat(type, isMma ? b.getZeroAttr(node->type)
                                  : getNeutral(*node->name, node->type)));
  }
  auto step = [&](const Values &soFar) {
    Values next;
    for (auto [node, partial, own] : llvm::zip_equal(all, soFar, axes)) {
      if (node->kind == Node::Mma) {
        Tile lhs = getFactor(node->operands[0], loops);
        Tile rhs = getFactor(node->operands[1], loops);
        next.push_back(emitMma(lhs, rhs, loops, {partial, own}, node->number));
        continue;
      }
      Value term = arrange(mask(emit(node->operands[0]),
                                getNeutral(*node->name, node->type), loops),
                           own);
      next.push_back(hasLoop ? apply(b, *node->name, partial, term) : term);
    }
    return next;
  };
  bool isWindow = tiling.getAxes(loops).empty() && !holds(all, Node::Mma) &&
                  depths.lookup(reduction) == 1;
  Values partials =
      emitLoops(loops, initial, step, isWindow ? kMaxUnrolled : 1);

  for (auto [node, partial, own] : llvm::zip_equal(all, partials, axes)) {
    for (Expr loop : node->kind == Node::Mma ? Exprs() : loops) {
      partial = emitReduce({partial, own}, loop, *node->name);
      llvm::erase(own, loop);
    }
    scopes.back().known[node] = {{partial, own}};
  }
  return {partials[0], axes[0]};
}

/// The tiles of keys that some query of this tile can see. An end is null where
/// it is the loop's own.
std::pair<Value, Value> Emitter::emitKeyRange(Expr attention) {
  Expr keys = attention->loops[0];
  auto getTile = [&](const Index &edge, bool isLast) {
    Value key = b.fill(b.getI64Type(), isLast ? tiling.getSize(keys) : 0);
    for (const Index::Term &term : edge.getTerms()) {
      Expr loop = term.atoms.empty() || term.atoms[0]->free.empty()
                      ? nullptr
                      : term.atoms[0];
      Value part = loop ? getTileIndex(loop) : getUniform(Index(term), 1);
      part = b.resize(part, key.getType(), Signedness::Signed);
      if (int64_t size = loop ? tiling.getSize(loop) : 0)
        part = b.createOrFold<arith::AddIOp>(
            b.createOrFold<arith::MulIOp>(
                part, b.fill(key.getType(), size * term.coefficient)),
            b.fill(key.getType(), isLast ? (size - 1) * term.coefficient : 0));
      key = b.createOrFold<arith::AddIOp>(part, key);
    }
    key = b.createOrFold<arith::MaxSIOp>(key, b.fill(key.getType(), 0));
    key = b.createOrFold<arith::DivUIOp>(
        key, b.fill(key.getType(), tiling.getSize(keys)));
    key = b.createOrFold<arith::MinSIOp>(
        key, b.resize(countTiles(keys), key.getType(), Signedness::Signed));
    return b.resize(key, b.getI32Type(), Signedness::Signed);
  };
  Index first = Index::of(attention->operands[2]);
  Index last = Index::of(attention->operands[3]);
  return {first == 0 ? Value() : getTile(first, /*isLast=*/false),
          last == keys->index - 1 ? Value() : getTile(last, /*isLast=*/true)};
}

Emitter::Tiles Emitter::emitAttention(Expr attention) {
  Expr keys = attention->loops[0];
  Expr scores = attention->operands[0];
  Expr values = attention->operands[1];
  Exprs square = tiling.getAxes(scores->free);
  Exprs rows = square;
  llvm::erase(rows, keys);
  Exprs block = tiling.getAxes(attention->free);
  auto fill = [&](const Exprs &axes, double number) {
    return b.splat(getTileType(getShape(axes), b.getF32Type()),
                   b.getF32FloatAttr(static_cast<float>(number)));
  };
  auto exp2 = [&](Value x) -> Value {
    return Exp2Op::create(b, x, Rounding::Full, true);
  };
  double scale = cast<FloatAttr>(attention->attribute).getValueAsDouble() *
                 std::numbers::log2e;
  // Scaling before the subtraction saves an instruction, but is not exact for
  // the huge scores that a bias can make.
  Expr product = scores;
  while (product->is<arith::SelectOp>() &&
         llvm::any_of(product->operands,
                      [](Expr x) { return getReal(x) == -INFINITY; }))
    product =
        product->operands[product->operands[1]->kind == Node::Constant ? 2 : 1];
  bool scalesFirst = product->kind == Node::Mma && usesTensorCores(attention);

  auto step = [&](const Values &soFar) -> Values {
    Value tile =
        arrange(mask(emit(scores), b.getF32FloatAttr(-INFINITY), keys), square);
    Value top = arith::MaximumFOp::create(
        b, soFar[0],
        emitReduce({tile, square}, keys, graph.getName<arith::MaximumFOp>()));
    // A row that has seen no key yet must not subtract -inf from -inf.
    Value shift = arith::SelectOp::create(
        b,
        arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, top,
                              fill(rows, -INFINITY)),
        fill(rows, 0), top);
    if (scalesFirst)
      tile = math::FmaOp::create(
          b, tile, fill(square, scale),
          arrange({arith::MulFOp::create(b, shift, fill(rows, -scale)), rows},
                  square));
    else
      tile = arith::MulFOp::create(
          b, arith::SubFOp::create(b, tile, arrange({shift, rows}, square)),
          fill(square, scale));
    Value weights = exp2(tile);
    Value decay = exp2(arith::MulFOp::create(
        b, arith::SubFOp::create(b, soFar[0], shift), fill(rows, scale)));
    Value total = math::FmaOp::create(
        b, soFar[1], decay,
        emitReduce({weights, square}, keys, graph.getName<arith::AddFOp>()));
    if (!values->type.isF32())
      weights = FToFOp::create(
          b, withElementType(weights.getType(), values->type), weights);
    Tile rhs = getFactor(values, keys);
    Tile mixed = combine<arith::MulFOp>({soFar[2], block}, {decay, rows});
    return {top, total, emitMma({weights, square}, rhs, keys, mixed, 0)};
  };
  Values results =
      emitLoops(keys, {fill(rows, -INFINITY), fill(rows, 0), fill(block, 0)},
                step, 1, emitKeyRange(attention));
  return {{results[0], rows}, {results[1], rows}, {results[2], block}};
}

Emitter::Tiles Emitter::emitFold(Expr fold) {
  size_t count = fold->operands.size() / 3;
  Exprs axes = tiling.getAxes(fold->free);
  auto emitPart = [&](size_t part) {
    return llvm::map_to_vector<6>(
        ArrayRef(fold->operands).slice(part * count, count),
        [&](Expr node) { return emit(node, axes); });
  };
  Values results =
      emitLoops(fold->loops, emitPart(0), [&](const Values &soFar) {
        for (auto [state, value] :
             llvm::zip(ArrayRef(fold->operands).drop_front(count), soFar))
          scopes[findHome(state->free)].known[state] = {{value, axes}};
        return emitPart(2);
      });
  return llvm::map_to_vector<1>(
      results, [&](Value result) { return Tile{result, axes}; });
}
