#include "Conversion/ScalarsToLLVM/CountedLoops.h"
#include "Dialect/Tile/WhileLoops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

static bool mayWrap(scf::ForOp loop) {
  APInt step;
  APInt bound;
  if (!matchPattern(loop.getStep(), m_ConstantInt(&step)))
    return true;
  if (!matchPattern(loop.getUpperBound(), m_ConstantInt(&bound)))
    return !step.isOne();
  bool wraps = false;
  (void)(loop.getUnsignedCmp() ? bound.uadd_ov(step - 1, wraps)
                               : bound.sadd_ov(step - 1, wraps));
  return wraps;
}

/// Whether the index may go over half of its type's range in constant steps.
/// LLVM then tests a counter that starts above its bound and wraps, which ptxas
/// 13.0 can take for a loop of one trip.
static bool mayBeMiscounted(scf::ForOp loop) {
  // Loops of smaller steps are too common to change on suspicion.
  constexpr unsigned kLargeStepBits = 16;
  APInt step;
  APInt lower;
  APInt upper;
  if (!matchPattern(loop.getStep(), m_ConstantInt(&step)) || step.ule(1))
    return false;
  if (matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) &&
      matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)) &&
      (upper - lower).isNegative())
    return true;
  return step.getActiveBits() > kLargeStepBits;
}

/// Makes the loop count its trips from 0, and compute its index.
static void countFromZero(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value lower = loop.getLowerBound();
  Value upper = loop.getUpperBound();
  Value step = loop.getStep();
  Value zero =
      arith::ConstantOp::create(b, b.getIntegerAttr(step.getType(), 0));
  Value one = arith::ConstantOp::create(b, b.getIntegerAttr(step.getType(), 1));
  Value runs =
      arith::CmpIOp::create(b,
                            loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                  : arith::CmpIPredicate::slt,
                            lower, upper);
  Value last =
      arith::SubIOp::create(b, arith::SubIOp::create(b, upper, lower), one);
  Value trips =
      arith::AddIOp::create(b, arith::DivUIOp::create(b, last, step), one);
  loop.setLowerBound(zero);
  loop.setUpperBound(arith::SelectOp::create(b, runs, trips, zero));
  loop.setStep(one);
  loop.setUnsignedCmp(true);

  b.setInsertionPointToStart(loop.getBody());
  Value counter = loop.getInductionVar();
  auto distance = arith::MulIOp::create(b, counter, step);
  counter.replaceAllUsesExcept(arith::AddIOp::create(b, lower, distance),
                               distance);
}

void scalars::rewriteLoopsThatMayWrap(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](scf::ForOp loop) {
    if (mayBeMiscounted(loop))
      countFromZero(loop);
    else if (mayWrap(loop))
      rewriteAsWhile(rewriter, loop);
  });
}
