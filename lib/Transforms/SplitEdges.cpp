#include "Transforms/SplitEdges.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;

static Value skipUpdates(Value tensor);

/// Whether `loop` only updates the elements of the tensor that it carries.
static bool keepsShape(CountedLoop loop, unsigned carried) {
  return skipUpdates(loop.getYieldedValues()[carried]) ==
         loop.getRegionIterArgs()[carried];
}

/// The tensor that `tensor` is the result of writing into, or else itself.
static Value skipUpdates(Value tensor) {
  while (auto result = dyn_cast<OpResult>(tensor)) {
    Operation *op = result.getOwner();
    unsigned number = result.getResultNumber();
    if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
      tensor = update.getTiedOpOperand(result)->get();
    else if (auto masked = dyn_cast<vector::MaskOp>(op))
      tensor = masked.getMaskBlock()->getTerminator()->getOperand(number);
    else if (auto loop = dyn_cast<CountedLoop>(op);
             loop && keepsShape(loop, number))
      tensor = loop.getInits()[number];
    else
      break;
  }
  return tensor;
}

/// The size of a memref or tensor along `axis`, traced as far back as it goes.
static Size getSize(Value array, unsigned axis) {
  auto type = cast<ShapedType>(array.getType());
  if (!type.isDynamicDim(axis))
    return {Builder(array.getContext()).getIndexAttr(type.getDimSize(axis))};
  array = skipUpdates(array);
  if (auto carried = dyn_cast<BlockArgument>(array))
    if (auto loop = dyn_cast<CountedLoop>(carried.getOwner()->getParentOp());
        loop && keepsShape(loop, carried.getArgNumber() - 1))
      return getSize(loop.getInits()[carried.getArgNumber() - 1], axis);
  if (isa_and_present<memref::SubViewOp, tensor::ExtractSliceOp>(
          array.getDefiningOp())) {
    SmallVector<OpFoldResult> sizes =
        array.getDefiningOp<OffsetSizeAndStrideOpInterface>().getMixedSizes();
    if (std::ssize(sizes) == type.getRank())
      return {sizes[axis]};
  }
  return {array, axis};
}

namespace {

class EdgeFinder {
public:
  EdgeFinder(CountedLoop loop, const InvariantValues &invariants,
             AffineIndexAnalysis &affine)
      : loop(loop), invariants(invariants), affine(affine) {}

  Interior find() {
    // Only a loop over `index` is taken to walk an array element by element.
    bool walksArray = loop.getIndex().getType().isIndex();
    if (walksArray)
      for (Comparison test : findBranchTests(loop, invariants))
        add(visitTest(test));
    loop.getBody()->walk([&](Operation *op) {
      if (auto mask = dyn_cast<vector::CreateMaskOp>(op))
        add(visitMask(mask));
      else if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
        add(visitTransfer(transfer));
      else if (walksArray && Extremum::match(op))
        add(visitClamp(op));
    });
    interior.condition.removeImplied();
    return interior;
  }

private:
  /// Invariant tests join only a split that the op needs anyway.
  void add(const Interior &part) {
    if (part.condition.dependsOnIndex)
      interior.conjoin(part);
  }

  Interior visitTest(Comparison test) {
    Interior part;
    if (auto usual = affine.getUsualOutcome(test)) {
      part.condition = usual->first;
      part.facts.add(test, usual->second);
    }
    return part;
  }

  Interior visitClamp(Operation *op) {
    Interior part;
    if (auto usual = affine.getUsualChoice(op)) {
      part.condition = usual->first;
      part.facts.choices.emplace_back(op, usual->second);
    }
    return part;
  }

  Interior visitMask(vector::CreateMaskOp mask) {
    Interior part;
    for (auto [axis, size] : llvm::enumerate(mask.getOperands()))
      addAxis(part, mask, mask.getVectorType(), axis, {}, {size});
    return part;
  }

  Interior visitTransfer(VectorTransferOpInterface transfer) {
    Interior part;
    for (auto [axis, source] :
         llvm::enumerate(transfer.getPermutationMap().getResults()))
      if (auto dim = dyn_cast<AffineDimExpr>(source);
          dim && !transfer.isDimInBounds(axis))
        addAxis(part, transfer, transfer.getVectorType(), axis,
                transfer.getIndices()[dim.getPosition()],
                getSize(transfer.getBase(), dim.getPosition()));
    return part;
  }

  void addAxis(Interior &part, Operation *op, VectorType type, size_t axis,
               Value start, Size size) {
    if (type.getRank() == 0 || type.getScalableDims()[axis])
      return;
    std::optional<IndexCondition> fits =
        affine.fitsVector(start, type.getDimSize(axis), size);
    if (!fits || !affine.canHold(*fits))
      return;
    part.condition.conjoin(*fits);
    part.facts.inbounds.emplace_back(op, axis);
  }

  CountedLoop loop;
  const InvariantValues &invariants;
  AffineIndexAnalysis &affine;
  Interior interior;
};

} // namespace

std::optional<Interior>
tile::findStepsBetweenEdges(CountedLoop loop, const InvariantValues &invariants,
                            AffineIndexAnalysis &affine) {
  Interior interior = EdgeFinder(loop, invariants, affine).find();
  if (!interior.condition.dependsOnIndex)
    return std::nullopt;
  return interior;
}
