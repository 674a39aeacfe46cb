#include "Conversion/ScalarsToLLVM/CountedLoops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

static void rewriteAsWhile(scf::ForOp loop) {
  using enum arith::CmpIPredicate;
  OpBuilder builder(loop);
  const Location loc = loop.getLoc();
  const Value bound = loop.getUpperBound();
  const Value step = loop.getStep();
  const Value hasTrips =
      arith::CmpIOp::create(builder, loc, loop.getUnsignedCmp() ? ult : slt,
                            loop.getLowerBound(), bound);
  SmallVector<Value> initial{hasTrips, loop.getLowerBound()};
  llvm::append_range(initial, loop.getInitArgs());
  auto replacement = scf::WhileOp::create(
      builder, loc, loop.getBody()->getArgumentTypes(), initial,
      [](OpBuilder &header, Location at, ValueRange state) {
        scf::ConditionOp::create(header, at, state.front(), state.drop_front());
      },
      nullptr);

  Operation *yield = loop.getBody()->getTerminator();
  const Value index = loop.getInductionVar();
  builder.setInsertionPoint(yield);
  const Value room = arith::SubIOp::create(builder, loc, bound, index);
  const Value goesOn = arith::CmpIOp::create(builder, loc, ult, step, room);
  const Value next = arith::AddIOp::create(builder, loc, index, step);
  yield->insertOperands(0, {goesOn, next});
  replacement.getAfter().takeBody(loop.getRegion());
  loop.replaceAllUsesWith(replacement.getResults().drop_front());
  loop.erase();
}

void scalars::rewriteLoopsThatMayWrap(ModuleOp module) {
  module.walk([](scf::ForOp loop) {
    if (mayWrap(loop))
      rewriteAsWhile(loop);
  });
}
