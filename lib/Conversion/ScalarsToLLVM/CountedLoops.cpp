#include "Conversion/ScalarsToLLVM/CountedLoops.h"
#include "Dialect/Tile/WhileLoops.h"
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

void scalars::rewriteLoopsThatMayWrap(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](scf::ForOp loop) {
    if (mayWrap(loop))
      rewriteAsWhile(rewriter, loop);
  });
}
