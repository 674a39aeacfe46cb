// ValueBoundsOpInterface, which relates values of type `index`. These are
// external models because its header is too heavy for TileOps.h.

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::tile;

/// The size of an axis of `array` as a number or an `index`, or null.
static OpFoldResult findSize(Value array, unsigned axis) {
  ArrayRef<int64_t> shape = cast<TensorViewType>(array.getType()).getShape();
  if (ShapedType::isStatic(shape[axis]))
    return Builder(array.getContext()).getIndexAttr(shape[axis]);
  auto maker = array.getDefiningOp<MakeTensorViewOp>();
  if (!maker)
    return {};
  Value size = maker.getDynamicShape()[llvm::count_if(shape.take_front(axis),
                                                      ShapedType::isDynamic)];
  return size.getType().isIndex() ? size : OpFoldResult();
}

// A model overrides a default by hiding it.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
namespace {
struct AssumeBounds final
    : ValueBoundsOpInterface::ExternalModel<AssumeBounds, AssumeOp> {
  void
  populateBoundsForIndexValue(Operation *op, Value result,
                              ValueBoundsConstraintSet &constraints) const {
    auto assume = cast<AssumeOp>(op);
    auto bounds = dyn_cast<BoundedAttr>(assume.getPredicate());
    if (!bounds) {
      constraints.bound(result) == assume.getValue();
      return;
    }
    // One set of constraints serves both arms of a branch. Were the result
    // equal to the operand, the limits would hold of that where the op does not
    // run. The solver negates the limits, so those near the ends of i64 are
    // left out.
    constexpr unsigned kLimitBits = 62;
    if (std::optional<int64_t> lower = bounds.getLower();
        lower && llvm::isIntN(kLimitBits, *lower))
      constraints.bound(result) >= *lower;
    if (std::optional<int64_t> upper = bounds.getUpper();
        upper && llvm::isIntN(kLimitBits, *upper))
      constraints.bound(result) <= *upper;
  }
};

struct TensorShapeBounds final
    : ValueBoundsOpInterface::ExternalModel<TensorShapeBounds,
                                            GetTensorShapeOp> {
  void
  populateBoundsForIndexValue(Operation *op, Value result,
                              ValueBoundsConstraintSet &constraints) const {
    if (OpFoldResult size = findSize(cast<GetTensorShapeOp>(op).getView(),
                                     cast<OpResult>(result).getResultNumber()))
      constraints.bound(result) == size;
  }
};

struct IndexSpaceBounds final
    : ValueBoundsOpInterface::ExternalModel<IndexSpaceBounds,
                                            GetIndexSpaceShapeOp> {
  void
  populateBoundsForIndexValue(Operation *op, Value result,
                              ValueBoundsConstraintSet &constraints) const {
    const int64_t count =
        cast<GetIndexSpaceShapeOp>(op).getView().getType().getTileCount(
            cast<OpResult>(result).getResultNumber());
    if (ShapedType::isStatic(count))
      constraints.bound(result) == count;
  }
};
} // namespace
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

void TileDialect::attachValueBounds() {
  AssumeOp::attachInterface<AssumeBounds>(*getContext());
  GetTensorShapeOp::attachInterface<TensorShapeBounds>(*getContext());
  GetIndexSpaceShapeOp::attachInterface<IndexSpaceBounds>(*getContext());
}
