#include "Analysis/LoopInvariance.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;

static bool mayTrapOrLoop(Operation *op) {
  if (isa<arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp>(op)) {
    APInt divisor;
    return !matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) ||
           divisor.isZero() || divisor.isAllOnes();
  }
  return isa<LoopLikeOpInterface>(op);
}

bool tile::containsOp(Operation *root, function_ref<bool(Operation *)> test) {
  return root
      ->walk([&](Operation *op) {
        return test(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool tile::isSafeToSpeculate(Operation *op) {
  return isPure(op) && !containsOp(op, mayTrapOrLoop);
}

SmallVector<Value> tile::getInputs(Operation *op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  SmallVector<Value> inputs(op->getOperands());
  llvm::append_range(inputs, captured);
  return inputs;
}

InvariantValues::InvariantValues(Operation *loop) : loop(loop) {
  loop->walk([&](Operation *op) {
    if (op->getNumRegions() == 0 &&
        (isa<AssumeOp>(op) || isSafeToSpeculate(op)) &&
        llvm::all_of(op->getOperands(),
                     [&](Value operand) { return contains(operand); }))
      positions.try_emplace(op, positions.size());
  });
}

bool InvariantValues::contains(Value value) const {
  return positions.contains(value.getDefiningOp()) ||
         !loop->isAncestor(value.getParentRegion()->getParentOp());
}

SmallVector<Operation *> InvariantValues::getSlice(Value value) const {
  SetVector<Operation *> found;
  auto add = [&](Value input) {
    if (positions.contains(input.getDefiningOp()))
      found.insert(input.getDefiningOp());
  };
  add(value);
  for (size_t next = 0; next < found.size(); ++next)
    llvm::for_each(found[next]->getOperands(), add);
  auto slice = llvm::to_vector(found);
  llvm::sort(slice, [&](Operation *a, Operation *b) {
    return positions.at(a) < positions.at(b);
  });
  return slice;
}
