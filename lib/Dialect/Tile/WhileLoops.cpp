#include "Dialect/Tile/WhileLoops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

void tile::rewriteAsWhile(RewriterBase &rewriter, scf::ForOp loop) {
  using enum arith::CmpIPredicate;
  rewriter.setInsertionPoint(loop);
  const Location loc = loop.getLoc();
  const Value bound = loop.getUpperBound();
  const Value step = loop.getStep();
  const Value hasTrips =
      arith::CmpIOp::create(rewriter, loc, loop.getUnsignedCmp() ? ult : slt,
                            loop.getLowerBound(), bound);
  SmallVector<Value> initial{hasTrips, loop.getLowerBound()};
  llvm::append_range(initial, loop.getInitArgs());
  auto replacement = scf::WhileOp::create(
      rewriter, loc, loop.getBody()->getArgumentTypes(), initial,
      [](OpBuilder &header, Location at, ValueRange state) {
        scf::ConditionOp::create(header, at, state.front(), state.drop_front());
      },
      nullptr);

  Operation *yield = loop.getBody()->getTerminator();
  const Value index = loop.getInductionVar();
  rewriter.setInsertionPoint(yield);
  const Value room = arith::SubIOp::create(rewriter, loc, bound, index);
  const Value goesOn = arith::CmpIOp::create(rewriter, loc, ult, step, room);
  const Value next = arith::AddIOp::create(rewriter, loc, index, step);
  rewriter.modifyOpInPlace(yield,
                           [&] { yield->insertOperands(0, {goesOn, next}); });
  rewriter.mergeBlocks(loop.getBody(), replacement.getAfterBody(),
                       replacement.getAfterArguments());
  rewriter.replaceOp(loop, replacement.getResults().drop_front());
}
