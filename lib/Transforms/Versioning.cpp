#include "Transforms/Versioning.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

scf::IfOp tile::versionFrom(Operation *first, Value condition) {
  Operation *end = first->getBlock()->getTerminator();
  SetVector<Value> results;
  for (Value value : end->getOperands())
    if (Operation *op = value.getDefiningOp();
        op && op->getBlock() == end->getBlock() && !op->isBeforeInBlock(first))
      results.insert(value);

  ImplicitLocOpBuilder b(first->getLoc(), first);
  auto branch = scf::IfOp::create(
      b, ValueRange(results.getArrayRef()).getTypes(), condition,
      /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (auto [value, result] : llvm::zip(results, branch.getResults()))
    end->replaceUsesOfWith(value, result);

  Block *usual = branch.thenBlock();
  usual->getOperations().splice(usual->end(), end->getBlock()->getOperations(),
                                first->getIterator(), end->getIterator());
  b.setInsertionPointToEnd(usual);
  scf::YieldOp::create(b, results.getArrayRef());
  IRMapping copies;
  b.setInsertionPointToEnd(branch.elseBlock());
  for (Operation &op : *usual)
    b.clone(op, copies);
  return branch;
}
