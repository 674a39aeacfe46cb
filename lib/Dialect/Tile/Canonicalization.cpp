// Patterns that come before those of upstream's that would change the meaning
// of a tile program, and leave them nothing to match.

#include "Dialect/Tile/Canonicalization.h"
#include "Dialect/Tile/WhileLoops.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned kBeforeUpstream = 100;

/// `ub - lb` if that is positive, else 0; none if it is not known.
static std::optional<APInt> getDistance(scf::ForOp loop) {
  APInt lower;
  APInt upper;
  if (!matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) ||
      !matchPattern(loop.getUpperBound(), m_ConstantInt(&upper))) {
    auto sum = loop.getUpperBound().getDefiningOp<arith::AddIOp>();
    if (!sum || sum.getLhs() != loop.getLowerBound() ||
        !matchPattern(sum.getRhs(), m_ConstantInt(&upper)))
      return std::nullopt;
    lower = APInt::getZero(upper.getBitWidth());
  }
  bool hasTrips = loop.getUnsignedCmp() ? lower.ult(upper) : lower.slt(upper);
  return hasTrips ? upper - lower : APInt::getZero(upper.getBitWidth());
}

/// Upstream's trip count overflows where the bounds are far apart.
static LogicalResult keepTrips(scf::ForOp loop, PatternRewriter &rewriter) {
  std::optional<APInt> counted = loop.getStaticTripCount();
  std::optional<APInt> distance = getDistance(loop);
  if (!counted || !distance)
    return rewriter.notifyMatchFailure(loop, "the trips are not counted");
  APInt step;
  bool isRight = distance->isZero() && counted->isZero();
  if (matchPattern(loop.getStep(), m_ConstantInt(&step)) && !step.isZero())
    isRight = APInt::isSameValue(
        *counted,
        llvm::APIntOps::RoundingUDiv(*distance, step, APInt::Rounding::UP));
  if (isRight)
    return rewriter.notifyMatchFailure(loop, "the trips are counted right");
  rewriteAsWhile(rewriter, loop);
  return success();
}

Rounding tile::getRounding(arith::TruncFOp op) {
  switch (op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even)) {
  case arith::RoundingMode::to_nearest_even:
    return Rounding::NearestEven;
  case arith::RoundingMode::downward:
    return Rounding::Down;
  case arith::RoundingMode::upward:
    return Rounding::Up;
  case arith::RoundingMode::toward_zero:
    return Rounding::Zero;
  case arith::RoundingMode::to_nearest_away:
    return Rounding::NearestAway;
  }
  llvm_unreachable("all modes are covered");
}

/// Whether `op` is a kernel, or a function that one could call.
static bool mayHoldTileOps(Operation *op) {
  if (!isa_and_present<FunctionOpInterface>(op) || isa<EntryOp>(op))
    return isa_and_present<EntryOp>(op);
  auto module = op->getParentOfType<ModuleOp>();
  const WalkResult walk = op->walk([](Operation *other) {
    return WalkResult(
        success(other->getName().getDialectNamespace() != "linalg"));
  });
  return !walk.wasInterrupted() && module && !module.getOps<EntryOp>().empty();
}

static void replaceWithTileCast(RewriterBase &rewriter, arith::TruncFOp op) {
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<FToFOp>(op, op.getType(), op.getIn(),
                                      getRounding(op));
}

void tile::pinSaturatingCasts(Operation *root) {
  IRRewriter rewriter(root->getContext());
  DenseMap<Operation *, bool> isTileProgram;
  root->walk([&](arith::TruncFOp op) {
    if (!isa<Float8E5M2Type, Float8E8M0FNUType>(getElementTypeOrSelf(op)))
      return;
    Operation *function = op->getParentOfType<FunctionOpInterface>();
    auto [known, isNew] = isTileProgram.try_emplace(function);
    if (isNew)
      known->second = mayHoldTileOps(function);
    if (known->second)
      replaceWithTileCast(rewriter, op);
  });
}

/// Upstream merges a conversion to a float with the narrowing that follows it,
/// which loses one of two roundings.
static LogicalResult keepRounding(arith::TruncFOp op,
                                  PatternRewriter &rewriter) {
  if (!isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(
          op.getIn().getDefiningOp()) ||
      !mayHoldTileOps(op->getParentOfType<FunctionOpInterface>()))
    return rewriter.notifyMatchFailure(op, "upstream leaves it alone");
  replaceWithTileCast(rewriter, op);
  return success();
}

void TileDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add(keepTrips, kBeforeUpstream);
  patterns.add(keepRounding, kBeforeUpstream);
}
