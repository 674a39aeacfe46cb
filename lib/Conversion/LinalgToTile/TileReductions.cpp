// Computes a tile of an op that has reduction loops: as MMAs, as partial
// results in any order, or else one iteration after another.

#include "Conversion/LinalgToTile/Tiler.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

static SmallVector<unsigned> getReductionLoops(linalg::GenericOp op) {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  return loops;
}

/// Whether the last tile of a reduction loop may cross the edge.
static bool isRagged(const Span &span) {
  std::optional<int64_t> extent = getConstantIntValue(span.extent);
  return span.size > 1 && (!extent || *extent % span.size != 0);
}

Tiler::Tiles Tiler::emitLoops(Iterations &tile, ArrayRef<unsigned> loops,
                              ValueRange initial, Step step) {
  if (loops.empty())
    return step(initial);
  Span &span = tile.loops[loops.front()];
  auto loop = scf::ForOp::create(b, kernel.getConstant(0),
                                 countTiles(span.extent, span.size),
                                 kernel.getConstant(1), initial);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  span = makeSpan(loop.getInductionVar(), span.size, span.extent);
  scf::YieldOp::create(
      b, emitLoops(tile, loops.drop_front(), loop.getRegionIterArgs(), step));
  return loop.getResults();
}

Tiler::Tiles Tiler::getInitialTiles(const Iterations &tile,
                                    ArrayRef<unsigned> axes) {
  linalg::GenericOp op = tile.op;
  Tiles tiles;
  for (OpOperand &init : op.getOutputsMutable())
    tiles.push_back(getOperandTile(tile, init, axes));
  return tiles;
}

static Value convertFloats(TileBuilder &b, Value value, Type element) {
  if (getElementTypeOrSelf(value) == element)
    return value;
  return b.createOrFold<FToFOp>(withElementType(value.getType(), element),
                                value);
}

Value Tiler::emitContraction(Iterations &tile, const Contraction &contraction) {
  linalg::GenericOp op = tile.op;
  SmallVector<unsigned> parallel = getParallelLoops(op);
  auto batch = llvm::filter_to_vector(parallel, [&](unsigned loop) {
    return loop != contraction.m && loop != contraction.n &&
           tile.loops[loop].size > 1;
  });
  auto getAxes = [&](unsigned rows, unsigned columns) {
    SmallVector<unsigned> axes(batch);
    axes.append({rows, columns});
    return axes;
  };
  // MMA ops have at most one batch axis.
  auto toMatrices = [&](Value value) {
    ArrayRef<int64_t> shape = getShapeOf(value);
    if (batch.size() < 2)
      return value;
    return b.reshape(value, {ShapedType::getNumElements(shape.drop_back(2)),
                             shape.end()[-2], shape.back()});
  };
  auto getFactor = [&](Value factor, ArrayRef<unsigned> axes) {
    Value value = evaluate(tile, factor, axes)[0];
    auto element = dyn_cast<BlockArgument>(factor);
    bool isLoaded =
        element && isa<BlockArgument>(op.getMatchingOpOperand(element)->get());
    // A load is padded with zeros already.
    if (!isLoaded && isRagged(tile.loops[contraction.k]))
      value = mask(value, b.zero(value.getType()), tile, contraction.k, axes);
    return toMatrices(value);
  };

  SmallVector<unsigned> resultAxes = getAxes(contraction.m, contraction.n);
  Value initial = toMatrices(convertFloats(
      b, getInitialTiles(tile, resultAxes)[0], contraction.accumulator));
  Value sum = emitLoops(
      tile, getReductionLoops(op), initial, [&](ValueRange soFar) -> Tiles {
        Value lhs =
            getFactor(contraction.lhs, getAxes(contraction.m, contraction.k));
        Value rhs =
            getFactor(contraction.rhs, getAxes(contraction.k, contraction.n));
        if (contraction.accumulator.isInteger())
          return {MmaIOp::create(b, lhs, rhs, soFar[0],
                                 contraction.lhsSignedness,
                                 contraction.rhsSignedness)};
        return {MmaFOp::create(b, lhs, rhs, soFar[0])};
      })[0];
  sum = convertFloats(b, sum, getElementTypeOrSelf(op.getResult(0)));
  return arrange(b.reshape(sum, tile.getShape(resultAxes)), resultAxes, tile,
                 parallel);
}

/// Without the op's flags, which need not hold in another order or of padding.
static Value combine(TileBuilder &b, const Combiner &combiner, Value lhs,
                     Value rhs) {
  return b
      .create(OperationState(b.getLoc(), combiner.op->getName(), {lhs, rhs},
                             lhs.getType(), {}))
      ->getResult(0);
}

static Value reduceAxis(TileBuilder &b, const Combiner &combiner, Value value,
                        int64_t axis) {
  Type element = combiner.neutral.getType();
  SmallVector<int64_t> shape(getShapeOf(value));
  shape.erase(shape.begin() + axis);
  auto reduce = ReduceOp::create(b, getTileType(shape, element), value, axis,
                                 b.getArrayAttr(combiner.neutral));
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&reduce.getCombiner(), {}, {element, element},
                              {b.getLoc(), b.getLoc()});
  YieldOp::create(
      b, combine(b, combiner, body->getArgument(0), body->getArgument(1)));
  return reduce.getResult(0);
}

/// Each element of a tile of iterations keeps a partial result, so threads
/// exchange values only once, after the loops.
Tiler::Tiles Tiler::emitUnordered(Iterations &tile,
                                  ArrayRef<Combiner> combiners) {
  SmallVector<unsigned> axes =
      llvm::to_vector(llvm::seq<unsigned>(tile.loops.size()));
  SmallVector<unsigned> reduced = getReductionLoops(tile.op);
  auto ragged = llvm::filter_to_vector(
      reduced, [&](unsigned loop) { return isRagged(tile.loops[loop]); });
  Tiles neutrals;
  SmallVector<Value> terms;
  for (const Combiner &combiner : combiners) {
    neutrals.push_back(
        b.splat(getTileType(tile.getShape(axes), combiner.neutral.getType()),
                combiner.neutral));
    terms.push_back(combiner.term);
  }
  Tiles partials = emitLoops(tile, reduced, neutrals, [&](ValueRange soFar) {
    Tiles next = evaluate(tile, terms, axes);
    for (auto [value, combiner, neutral, before] :
         llvm::zip_equal(next, combiners, neutrals, soFar)) {
      value = convertFloats(b, value, combiner.neutral.getType());
      value = combine(b, combiner, before,
                      mask(value, neutral, tile, ragged, axes));
    }
    return next;
  });

  Tiles results = getInitialTiles(tile, getParallelLoops(tile.op));
  for (auto [result, partial, combiner] :
       llvm::zip_equal(results, partials, combiners)) {
    for (unsigned loop : llvm::reverse(reduced))
      partial = reduceAxis(b, combiner, partial, loop);
    result = convertFloats(b, result, combiner.neutral.getType());
    result = convertFloats(b, combine(b, combiner, result, partial),
                           combiner.term.getType());
  }
  return results;
}

/// Whether a loop around the builder repeats the same work on `spans`.
static bool isRepeated(Block *block, const Spans &spans) {
  for (auto loop = dyn_cast<scf::ForOp>(block->getParentOp()); loop;
       loop = dyn_cast<scf::ForOp>(loop->getParentOp()))
    if (llvm::none_of(spans, [&](Span span) {
          return span.index && span.index.getParentBlock() == loop.getBody();
        }))
      return true;
  return false;
}

Tiler::Tiles Tiler::emitReduction(Iterations &tile) {
  linalg::GenericOp op = tile.op;
  SmallVector<unsigned> reduced = getReductionLoops(op);
  SmallVector<int64_t> sizes =
      tile.getShape(llvm::to_vector(llvm::seq(op.getNumLoops())));
  for (unsigned loop : reduced)
    sizes[loop] = op == tiling.mainOp ? tiling.mainSizes[loop] : 0;
  completeSizes(op, sizes);
  SmallVector<Range> domain =
      cast<TilingInterface>(op.getOperation()).getIterationDomain(scratch);
  for (unsigned loop : reduced) {
    tile.loops[loop].size = sizes[loop];
    tile.loops[loop].extent = kernel.getSize(domain[loop].size);
  }
  if (isRepeated(b.getBlock(), tile.loops))
    remarkMissed(op, kPassName, "fusion",
                 "the reduction is computed again for each tile that reads "
                 "it; a function of its own would compute it once");

  if (std::optional<Contraction> contraction = matchContraction(op))
    return {emitContraction(tile, *contraction)};
  if (SmallVector<Combiner> combiners = matchCombiners(op); !combiners.empty())
    return emitUnordered(tile, combiners);
  remarkMissed(op, kPassName, "reduction",
               "the reduction takes one element at a time, since its results "
               "are not each one sum, product, minimum, maximum or bitwise op");
  SmallVector<unsigned> parallel = getParallelLoops(op);
  return emitLoops(
      tile, reduced, getInitialTiles(tile, parallel), [&](ValueRange soFar) {
        return evaluate(tile, op.getBody()->getTerminator()->getOperands(),
                        parallel, soFar);
      });
}
