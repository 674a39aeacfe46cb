#include "Conversion/ScalarsToLLVM/DiscardedElements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

static void avoidZeroDivisor(Operation *division) {
  const Value divisor = division->getOperand(1);
  if (matchPattern(divisor, m_NonZero()))
    return;
  ImplicitLocOpBuilder b(division->getLoc(), division);
  const Value one = arith::ConstantIntOp::create(b, divisor.getType(), 1);
  division->setOperand(1, arith::MaxUIOp::create(b, divisor, one));
}

static void freezeShift(Operation *shift) {
  APInt amount;
  if (matchPattern(shift->getOperand(1), m_ConstantInt(&amount)) &&
      amount.ult(amount.getBitWidth()))
    return;
  OpBuilder b(shift->getBlock(), std::next(shift->getIterator()));
  Value result = shift->getResult(0);
  auto frozen = LLVM::FreezeOp::create(b, shift->getLoc(), result);
  result.replaceAllUsesExcept(frozen, frozen);
}

void tile::scalars::defineIntegerOpsEverywhere(Operation *root) {
  using namespace arith;
  root->walk([](Operation *op) {
    if (op->getNumResults() != 1 || !op->getResult(0).getType().isInteger())
      return;
    if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, FloorDivSIOp, CeilDivSIOp,
            CeilDivUIOp>(op))
      avoidZeroDivisor(op);
    else if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op))
      freezeShift(op);
  });
}
