// Restates the less common ops of upstream as `linalg.generic`s.

#include "Conversion/LinalgToTile/LinalgPatterns.h"
#include "Conversion/LinalgToTile/Program.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

void from_linalg::replaceWithCasts(RewriterBase &rewriter, Operation *op,
                                   ValueRange results) {
  rewriter.setInsertionPoint(op);
  Values cast;
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
    cast.push_back(
        rewriter.createOrFold<tensor::CastOp>(op->getLoc(), type, result));
  rewriter.replaceOp(op, cast);
}

static LogicalResult replaceByElements(PatternRewriter &rewriter,
                                       GenericBuilder &b, Operation *op,
                                       const Sizes &sizes,
                                       function_ref<Value(Values)> element) {
  replaceWithCasts(
      rewriter, op,
      b.generate(sizes, getElementTypeOrSelf(op->getResult(0)), element));
  return success();
}

static LogicalResult decomposeSplat(tensor::SplatOp op,
                                    PatternRewriter &rewriter) {
  GenericBuilder b(op, rewriter.getListener());
  return replaceByElements(
      rewriter, b, op,
      getMixedValues(op.getType().getShape(), op.getDynamicSizes(), b),
      [&](auto &&) { return op.getInput(); });
}

static LogicalResult decomposeGenerate(tensor::GenerateOp op,
                                       PatternRewriter &rewriter) {
  GenericBuilder b(op, rewriter.getListener());
  return replaceByElements(
      rewriter, b, op,
      getMixedValues(op.getType().getShape(), op.getDynamicExtents(), b),
      [&](const Values &at) {
        return b.inlineBody(op.getBody().front(), at)[0];
      });
}

static LogicalResult decomposeBitcast(tensor::BitcastOp op,
                                      PatternRewriter &rewriter) {
  GenericBuilder b(op, rewriter.getListener());
  return replaceByElements(
      rewriter, b, op, b.getSizes(op.getSource()), [&](const Values &at) {
        return b.createOrFold<arith::BitcastOp>(op.getType().getElementType(),
                                                b.extract(op.getSource(), at));
      });
}

static LogicalResult decomposeGather(tensor::GatherOp op,
                                     PatternRewriter &rewriter) {
  GenericBuilder b(op, rewriter.getListener());
  unsigned batch = getRank(op.getIndices()) - 1;
  bool keepsAxes = getRank(op) == batch + getRank(op.getSource());
  Sizes sizes = b.getSizes(op.getIndices());
  sizes.pop_back();
  for (auto [axis, size] : llvm::enumerate(b.getSizes(op.getSource())))
    if (!llvm::is_contained(op.getGatherDims(), axis))
      sizes.push_back(size);
    else if (keepsAxes)
      sizes.push_back(b.getIndexAttr(1));
  return replaceByElements(rewriter, b, op, sizes, [&](const Values &at) {
    Values from(ArrayRef(at).drop_front(batch));
    for (auto [column, axis] : llvm::enumerate(op.getGatherDims())) {
      Values place(ArrayRef(at).take_front(batch));
      place.push_back(b.index(static_cast<int64_t>(column)));
      if (!keepsAxes)
        from.insert(from.begin() + axis, Value());
      from[axis] =
          b.convert(b.extract(op.getIndices(), place), b.getIndexType());
    }
    return b.extract(op.getSource(), from);
  });
}

static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  if (!isa<FloatType>(op.getInputOperandType().getElementType()))
    return rewriter.notifyMatchFailure(op, "its elements are no floats");
  FailureOr<Values> results = op.decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

static LogicalResult replacePoison(ub::PoisonOp op, PatternRewriter &rewriter) {
  TypedAttr zero = rewriter.getZeroAttr(getElementTypeOrSelf(op.getType()));
  if (auto type = dyn_cast<ShapedType>(op.getType()))
    zero = type.hasStaticShape() ? DenseElementsAttr::get(type, Attribute(zero))
                                 : nullptr;
  if (zero)
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, zero);
  return success(zero);
}

/// Makes the loops that index the results the parallel ones. A result with any
/// other map, as in `out[2 * i + k] += ...`, looks for the steps that reach it.
static LogicalResult indexResultsByLoops(linalg::GenericOp op,
                                         PatternRewriter &rewriter) {
  if (op.getNumResults() == 0)
    return rewriter.notifyMatchFailure(op, "it has no result");
  OpOperand &init = op.getOutputsMutable()[0];
  if (std::optional<SmallVector<unsigned>> loops = getResultLoops(op, init)) {
    SmallVector<Attribute> kinds;
    for (unsigned loop : llvm::seq(op.getNumLoops()))
      kinds.push_back(rewriter.getAttr<linalg::IteratorTypeAttr>(
          llvm::is_contained(*loops, loop) ? utils::IteratorType::parallel
                                           : utils::IteratorType::reduction));
    if (op.getIteratorTypes() == rewriter.getArrayAttr(kinds))
      return rewriter.notifyMatchFailure(op, "it has that form");
    rewriter.modifyOpInPlace(
        op, [&] { op.setIteratorTypesAttr(rewriter.getArrayAttr(kinds)); });
    return success();
  }
  if (op.getNumResults() > 1)
    return rewriter.notifyMatchFailure(op,
                                       "its results may depend on each other");
  GenericBuilder b(op, rewriter.getListener());
  rewriter.replaceOp(
      op, b.fold(init.get(), b.getExtents(op),
                 [&](const Values &at, const Values &loops, Value soFar) {
                   Value isHere = b.constant(b.getBoolAttr(true));
                   for (auto [index, expr] : llvm::zip_equal(
                            at, op.getMatchingIndexingMap(&init).getResults()))
                     isHere = arith::AndIOp::create(
                         b, isHere,
                         arith::CmpIOp::create(
                             b, arith::CmpIPredicate::eq, index,
                             affine::expandAffineExpr(b, b.getLoc(), expr,
                                                      loops, {})));
                   IRMapping known;
                   known.map(op.getMatchingBlockArgument(&init), soFar);
                   return b.when(
                       isHere,
                       [&] { return b.inlineBody(op, loops, known)[0]; },
                       soFar);
                 }));
  return success();
}

void from_linalg::populateDecompositions(RewritePatternSet &patterns) {
  patterns.add(decomposeSplat);
  patterns.add(decomposeGenerate);
  patterns.add(decomposeBitcast);
  patterns.add(decomposeGather);
  patterns.add(decomposeSoftmax);
  patterns.add(replacePoison);
  patterns.add(indexResultsByLoops);
  tile_linalg::populateLinalgPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  scf::IfOp::getCanonicalizationPatterns(patterns, patterns.getContext());
  scf::WhileOp::getCanonicalizationPatterns(patterns, patterns.getContext());
  scf::ExecuteRegionOp::getCanonicalizationPatterns(patterns,
                                                    patterns.getContext());
}
