// JAX counts the steps of a loop in a tensor of rank 0. As a scalar, the host
// can count by itself, and need not wait for the GPU after each step.

#include "Conversion/LinalgToTile/Program.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

static bool isCounter(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() == 0 && type.getElementType().isIntOrIndex();
}

static bool wrapsScalar(Value tensor) {
  return !isa<TensorType>(tensor.getType()) || getSplat(tensor) ||
         isa_and_present<tensor::FromElementsOp, tensor::EmptyOp>(
             tensor.getDefiningOp());
}

static bool isCounterArithmetic(linalg::GenericOp op) {
  return op && op.getNumLoops() == 0 && op.getNumResults() == 1 &&
         isCounter(op.getResult(0)) &&
         llvm::all_of(op.getBody()->without_terminator(), [](Operation &inner) {
           return isa<arith::ArithDialect>(inner.getDialect());
         });
}

static LogicalResult unwrapArithmetic(linalg::GenericOp op,
                                      PatternRewriter &rewriter) {
  if (!isCounterArithmetic(op) || !llvm::all_of(op->getOperands(), wrapsScalar))
    return rewriter.notifyMatchFailure(op, "it needs more than scalars");
  GenericBuilder b(op, rewriter.getListener());
  IRMapping known;
  Value scalar = b.inlineBody(op, {}, known)[0];
  rewriter.replaceOpWithNewOp<tensor::FromElementsOp>(op, op.getType(0),
                                                      scalar);
  return success();
}

static bool dependsOnlyOn(Value next, Value counter) {
  SetVector<Value> sources;
  sources.insert(next);
  for (size_t number = 0; number < sources.size(); ++number) {
    auto op = sources[number].getDefiningOp<linalg::GenericOp>();
    if (isCounterArithmetic(op))
      sources.insert_range(op->getOperands());
    else if (sources[number] != counter && !getSplat(sources[number]) &&
             !sources[number].getDefiningOp<tensor::EmptyOp>())
      return false;
  }
  return true;
}

static LogicalResult unwrapCounter(scf::WhileOp loop,
                                   PatternRewriter &rewriter) {
  for (auto [number, passed] :
       llvm::enumerate(loop.getConditionOp().getArgsMutable())) {
    auto before = dyn_cast<BlockArgument>(passed.get());
    if (!before || before.getOwner() != loop.getBeforeBody() ||
        !isCounter(before))
      continue;
    Value after = loop.getAfterArguments()[number];
    OpOperand &initial = loop->getOpOperand(before.getArgNumber());
    OpOperand &next = loop.getYieldOp()->getOpOperand(before.getArgNumber());
    if (!wrapsScalar(initial.get()) || !dependsOnlyOn(next.get(), after))
      continue;
    Type tensor = before.getType();
    rewriter.startOpModification(loop);
    for (Value value : {Value(before), after, Value(loop.getResult(number))}) {
      value.setType(getElementTypeOrSelf(tensor));
      rewriter.setInsertionPointAfterValue(value);
      auto wrapped = tensor::FromElementsOp::create(rewriter, loop.getLoc(),
                                                    tensor, value);
      rewriter.replaceAllUsesExcept(value, wrapped, wrapped);
    }
    for (OpOperand *use : {&initial, &passed, &next})
      use->set(GenericBuilder(use->getOwner(), rewriter.getListener())
                   .extract(use->get(), {}));
    rewriter.finalizeOpModification(loop);
    return success();
  }
  return rewriter.notifyMatchFailure(loop, "it carries no counter");
}

void from_linalg::populateCounterPatterns(RewritePatternSet &patterns) {
  patterns.add(unwrapArithmetic);
  patterns.add(unwrapCounter);
}
