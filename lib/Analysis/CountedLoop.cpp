#include "Analysis/CountedLoop.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;

unsigned tile::getIntegerWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? IndexType::kInternalStorageBitWidth
                           : element.getIntOrFloatBitWidth();
}

bool CountedLoop::classof(Operation *op) {
  return isa<scf::ForOp, affine::AffineForOp>(op);
}

bool CountedLoop::isSigned() {
  auto loop = dyn_cast<scf::ForOp>(getOperation());
  return !loop || !loop.getUnsignedCmp();
}

ValueRange CountedLoop::getUpperBoundOperands() {
  if (auto loop = dyn_cast<scf::ForOp>(getOperation()))
    return MutableOperandRange(loop.getUpperBoundMutable()).getAsOperandRange();
  return cast<affine::AffineForOp>(getOperation()).getUpperBoundOperands();
}

ConstantRange CountedLoop::getIndices() {
  return restrict(ConstantRange::getFull(getIntegerWidth(getIndex().getType())),
                  getSingleLowerBound().value_or(OpFoldResult()),
                  getSingleUpperBound().value_or(OpFoldResult()));
}

ConstantRange CountedLoop::restrict(const ConstantRange &indices,
                                    OpFoldResult begin, OpFoldResult end) {
  auto read = [](OpFoldResult bound, APInt unknown) {
    if (auto value = dyn_cast_if_present<Value>(bound))
      matchPattern(value, m_ConstantInt(&unknown));
    else if (bound)
      matchPattern(cast<Attribute>(bound), m_ConstantInt(&unknown));
    return unknown;
  };
  unsigned width = indices.getBitWidth();
  if (width == 0)
    return indices;
  APInt least =
      isSigned() ? APInt::getSignedMinValue(width) : APInt::getZero(width);
  APInt from = read(begin, least), to = read(end, least - 1);
  if (isSigned() ? from.sge(to) : from.uge(to))
    return ConstantRange::getEmpty(width);
  return indices.intersectWith({from, to});
}

CountedLoop tile::getLoopOfIndex(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getArgNumber() != 0)
    return {};
  return dyn_cast<CountedLoop>(argument.getOwner()->getParentOp());
}
