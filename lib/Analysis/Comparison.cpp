#include "Analysis/Comparison.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/IR/IntegerSet.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Comparison, 4> Comparison::getAll(Operation *op) {
  unsigned count = isa<arith::CmpIOp, index::CmpOp>(op) ? 1 : 0;
  if (auto branch = dyn_cast<affine::AffineIfOp>(op))
    count = branch.getIntegerSet().getNumConstraints();
  return llvm::map_to_vector<4>(llvm::seq(count), [&](unsigned constraint) {
    return Comparison{op, constraint};
  });
}

arith::CmpIPredicate Comparison::getPredicate() const {
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return test.getPredicate();
  if (auto test = dyn_cast<index::CmpOp>(op))
    return *arith::symbolizeCmpIPredicate(stringifyEnum(test.getPred()));
  return cast<affine::AffineIfOp>(op).getIntegerSet().isEq(constraint)
             ? arith::CmpIPredicate::eq
             : arith::CmpIPredicate::sge;
}

AffineMap Comparison::getExpression() const {
  auto branch = dyn_cast<affine::AffineIfOp>(op);
  if (!branch)
    return {};
  IntegerSet set = branch.getIntegerSet();
  return AffineMap::get(set.getNumDims(), set.getNumSymbols(),
                        set.getConstraint(constraint));
}

bool Comparison::hasSameSides(Comparison other) const {
  return llvm::equal(op->getOperands(), other.op->getOperands()) &&
         getExpression() == other.getExpression();
}

std::optional<Extremum> Extremum::match(Operation *op) {
  using namespace arith;
  using namespace index;
  if (auto least = dyn_cast<affine::AffineMinOp>(op))
    return Extremum{false, true, least.getMap()};
  if (auto greatest = dyn_cast<affine::AffineMaxOp>(op))
    return Extremum{true, true, greatest.getMap()};
  bool isMaximum = isa<MaxSIOp, MaxUIOp, MaxSOp, MaxUOp>(op);
  if ((!isMaximum && !isa<MinSIOp, MinUIOp, MinSOp, MinUOp>(op)) ||
      isa<ShapedType>(op->getResultTypes()[0]))
    return std::nullopt;
  return Extremum{isMaximum, isa<MaxSIOp, MinSIOp, MaxSOp, MinSOp>(op)};
}
