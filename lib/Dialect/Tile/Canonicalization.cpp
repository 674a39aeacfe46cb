// Patterns that come before those of upstream's that would change the meaning
// of a tile program, and leave them nothing to match.

#include "Dialect/Tile/WhileLoops.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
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

/// Whether `op` is in a kernel, or in a function that a kernel could call.
static bool mayHoldTileOps(Operation *op) {
  if (op->getParentOfType<EntryOp>())
    return true;
  auto module = op->getParentOfType<ModuleOp>();
  auto function = op->getParentOfType<FunctionOpInterface>();
  if (!module || !function || module.getOps<EntryOp>().empty())
    return false;
  const WalkResult walk = function->walk([](Operation *other) {
    return WalkResult(
        success(other->getName().getDialectNamespace() != "linalg"));
  });
  return !walk.wasInterrupted();
}

/// Upstream merges a conversion to a float with the narrowing that follows it,
/// which loses one of two roundings.
static LogicalResult keepRounding(arith::TruncFOp op,
                                  PatternRewriter &rewriter) {
  if (!isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(
          op.getIn().getDefiningOp()) ||
      op.getRoundingmode() || !mayHoldTileOps(op))
    return rewriter.notifyMatchFailure(op, "upstream leaves it alone");
  rewriter.replaceOpWithNewOp<FToFOp>(op, op.getType(), op.getIn());
  return success();
}

void TileDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add(keepTrips, kBeforeUpstream);
  patterns.add(keepRounding, kBeforeUpstream);
}
