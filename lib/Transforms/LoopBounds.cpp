#include "Transforms/LoopBounds.h"
#include "Analysis/LoopInvariance.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::affine;
using namespace mlir::tile;

template <typename ExtremumOp>
static Value buildBound(OpBuilder &builder, Location loc, AffineMap map,
                        ValueRange operands) {
  if (map.isSingleConstant())
    return arith::ConstantIndexOp::create(builder, loc,
                                          map.getSingleConstantResult());
  if (map.getNumResults() == 1)
    return builder.createOrFold<AffineApplyOp>(loc, map, operands);
  return builder.createOrFold<ExtremumOp>(loc, map, operands);
}

LoopBounds tile::buildBounds(OpBuilder &builder, CountedLoop counted) {
  if (auto loop = dyn_cast<scf::ForOp>(*counted))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  auto loop = cast<AffineForOp>(*counted);
  Location loc = loop.getLoc();
  return {buildBound<AffineMaxOp>(builder, loc, loop.getLowerBoundMap(),
                                  loop.getLowerBoundOperands()),
          buildBound<AffineMinOp>(builder, loc, loop.getUpperBoundMap(),
                                  loop.getUpperBoundOperands()),
          arith::ConstantIndexOp::create(builder, loc, loop.getStepAsInt())};
}

bool tile::hasExclusiveBounds(Operation *loop) {
  return isa<CountedLoop, scf::ParallelOp, scf::ForallOp>(loop);
}

Value tile::buildEntryTest(OpBuilder &builder, LoopLikeOpInterface loop) {
  if (auto plain = dyn_cast<scf::ForOp>(*loop))
    return buildHasTrips(builder, plain);
  Location loc = loop.getLoc();
  auto isBelow = [&](OpFoldResult lower, OpFoldResult upper) {
    Value first = getValueOrCreateConstantIndexOp(builder, loc, lower);
    Value end = getValueOrCreateConstantIndexOp(builder, loc, upper);
    return builder.createOrFold<arith::CmpIOp>(loc, arith::CmpIPredicate::slt,
                                               first, end);
  };
  if (auto counted = dyn_cast<CountedLoop>(*loop)) {
    LoopBounds bounds = buildBounds(builder, counted);
    bounds.step.getDefiningOp()->erase();
    return isBelow(bounds.lower, bounds.upper);
  }
  Value all;
  SmallVector<OpFoldResult> lowers = *loop.getLoopLowerBounds();
  SmallVector<OpFoldResult> uppers = *loop.getLoopUpperBounds();
  for (auto [lower, upper] : llvm::zip_equal(lowers, uppers)) {
    Value runs = isBelow(lower, upper);
    all = all ? builder.createOrFold<arith::AndIOp>(loc, all, runs) : runs;
  }
  return all;
}

void tile::setBounds(CountedLoop counted, Value lower, Value upper) {
  if (auto loop = dyn_cast<scf::ForOp>(*counted)) {
    if (lower)
      loop.setLowerBound(lower);
    if (upper)
      loop.setUpperBound(upper);
    return;
  }
  auto loop = cast<AffineForOp>(*counted);
  auto set = [&](Value bound, auto setter) {
    if (!bound)
      return;
    AffineMap map = Builder(loop).getSymbolIdentityMap();
    SmallVector<Value> operands{bound};
    canonicalizeMapAndOperands(&map, &operands);
    (loop.*setter)(operands, map);
  };
  set(lower, &AffineForOp::setLowerBound);
  set(upper, &AffineForOp::setUpperBound);
}

bool tile::canLowerToScf(CountedLoop loop) {
  auto resists = [](Operation *op) {
    return needsAffineOperands(op) &&
           (!isa<AffineForOp, AffineIfOp, AffineLoadOp, AffineStoreOp,
                 AffinePrefetchOp, AffineDmaStartOp, AffineDmaWaitOp>(op) ||
            mayDivideByZeroInMap(op));
  };
  return isa<scf::ForOp>(*loop) || !containsOp(loop, resists);
}

CountedLoop tile::lowerToScf(CountedLoop loop, LoopBounds bounds) {
  IRRewriter rewriter(loop);
  auto lowered = scf::ForOp::create(rewriter, loop.getLoc(), bounds.lower,
                                    bounds.upper, bounds.step, loop.getInits());
  lowered->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  lowered.getRegion().takeBody(loop->getRegion(0));
  rewriter.replaceOp(loop, lowered);

  ConversionTarget target(*lowered.getContext());
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) { return !needsAffineOperands(op); });
  target.addIllegalOp<AffineYieldOp>();
  RewritePatternSet patterns(lowered.getContext());
  populateAffineToStdConversionPatterns(patterns);
  if (failed(applyPartialConversion(lowered, target, std::move(patterns))))
    llvm::reportFatalInternalError("canLowerToScf was not asked");
  return lowered.getOperation();
}
