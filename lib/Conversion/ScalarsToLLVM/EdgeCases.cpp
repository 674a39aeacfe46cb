#include "Conversion/ScalarsToLLVM/EdgeCases.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

/// A divisor of 0 becomes 1, as does -1 where the quotient would overflow.
static void avoidUndefinedDivision(Operation *division) {
  using enum arith::CmpIPredicate;
  Value divisor = division->getOperand(1);
  const Type type = divisor.getType();
  const bool isSigned =
      !isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(division);
  APInt known;
  if (matchPattern(divisor, m_ConstantInt(&known)) && !known.isZero() &&
      !(isSigned && known.isAllOnes()))
    return;
  ImplicitLocOpBuilder b(division->getLoc(), division);
  const Value one = arith::ConstantIntOp::create(b, type, 1);
  if (isSigned) {
    const unsigned width = type.getIntOrFloatBitWidth();
    auto is = [&](Value value, const APInt &number) -> Value {
      return arith::CmpIOp::create(
          b, eq, value, arith::ConstantIntOp::create(b, type, number));
    };
    const Value isLowest =
        is(division->getOperand(0), APInt::getSignedMinValue(width));
    const Value overflows = arith::AndIOp::create(
        b, isLowest, is(divisor, APInt::getAllOnes(width)));
    divisor = arith::SelectOp::create(b, overflows, one, divisor);
  }
  division->setOperand(1, arith::MaxUIOp::create(b, divisor, one));
}

/// As PTX's shifts do, a shift by the width or more moves every bit out.
static void clampShift(Operation *shift) {
  const Value amount = shift->getOperand(1);
  const Type type = amount.getType();
  const int64_t last = type.getIntOrFloatBitWidth() - 1;
  APInt known;
  if (matchPattern(amount, m_ConstantInt(&known)) && known.ule(last))
    return;
  ImplicitLocOpBuilder b(shift->getLoc(), shift);
  const Value limit = arith::ConstantIntOp::create(b, type, last);
  if (isa<arith::ShRSIOp>(shift))
    return shift->setOperand(1, arith::MinUIOp::create(b, amount, limit));
  const Value zero = arith::ConstantIntOp::create(b, type, 0);
  const Value isPast =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ugt, amount, limit);
  // NVPTX would drop the select for PTX's own clamp, and the amount's high half
  // with it.
  if (last >= 32)
    shift->setOperand(1, arith::AndIOp::create(b, amount, limit));
  b.setInsertionPointAfter(shift);
  Value result = shift->getResult(0);
  auto clamped = arith::SelectOp::create(b, isPast, zero, result);
  result.replaceAllUsesExcept(clamped, clamped);
}

void tile::scalars::defineEdgeCases(Operation *root) {
  using namespace arith;
  root->walk([](Operation *op) {
    if (op->getNumResults() != 1 || !op->getResult(0).getType().isInteger())
      return;
    if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, FloorDivSIOp, CeilDivSIOp,
            CeilDivUIOp>(op))
      avoidUndefinedDivision(op);
    else if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op))
      clampShift(op);
  });
}
