#include "Dialect/Tile/Checks.h"

using namespace mlir;
using namespace mlir::tile;

Value OffsetOp::getViewSource() { return getPtr(); }
Value PtrToPtrOp::getViewSource() { return getSource(); }
Value MakeTensorViewOp::getViewSource() { return getBase(); }
Value MakePartitionViewOp::getViewSource() { return getTensorView(); }
Value MakeStridedViewOp::getViewSource() { return getTensorView(); }
Value MakeGatherScatterViewOp::getViewSource() { return getTensorView(); }

LogicalResult OffsetOp::verify() {
  return verifyShape(*this, "the offset", getOffset().getType(),
                     getTileShape(getType()));
}

LogicalResult AllocaOp::verify() {
  int64_t count = getCountAttr().getInt();
  if (count < 0)
    return emitOpError() << "the count must be at least 0, but is " << count;
  return verifyAlignment(*this, getAlignmentAttr().getInt(),
                         getPointeeTile(getType()));
}

LogicalResult MakeTensorViewOp::verify() {
  auto verifyDynamic = [&](StringRef what, ValueRange operands,
                           ArrayRef<int64_t> declared) {
    return verifyCount(*this, what, operands.size(),
                       llvm::count_if(declared, ShapedType::isDynamic),
                       "one for each ?");
  };
  if (failed(verifyDynamic("sizes", getDynamicShape(), getType().getShape())))
    return failure();
  return verifyDynamic("strides", getDynamicStrides(), getType().getStrides());
}

LogicalResult GetTensorShapeOp::verify() {
  return verifyCount(*this, "results", getNumResults(),
                     getView().getType().getRank(), "one for each axis");
}

LogicalResult GetIndexSpaceShapeOp::verify() {
  return verifyCount(*this, "results", getNumResults(),
                     getView().getType().getTileShape().size(),
                     "one for each axis");
}
