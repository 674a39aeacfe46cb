#include "Conversion/TileGPUToNVVM/StridedPointers.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Takes `tile` back through shape ops, and `indexMap` with it.
static Value skipShapeOps(Value tile, LinearMap &indexMap) {
  while (Operation *op = tile.getDefiningOp()) {
    std::optional<LinearMap> toSource = getSourceIndexMap(op);
    if (!toSource)
      break;
    indexMap = indexMap.then(*toSource);
    tile = op->getOperand(0);
  }
  return tile;
}

static bool isSplat(Value tile) {
  LinearMap unused;
  return matchPattern(tile, m_Constant()) ||
         !isa<RankedTensorType>(skipShapeOps(tile, unused).getType());
}

std::optional<StridedPointers> StridedPointers::of(KernelEmitter &b,
                                                   Value pointers) {
  StridedPointers result;
  int64_t bytes = getElementBytes(tile::getPointeeTile(pointers.getType()));
  LinearMap toBase =
      LinearMap::identity(getIndexSpace(pointers.getType()).getNumBits());
  Value base = skipShapeOps(pointers, toBase);
  while (isa<RankedTensorType>(base.getType())) {
    auto offset = base.getDefiningOp<tile::OffsetOp>();
    if (!offset)
      return std::nullopt;
    LinearMap toAxis = toBase;
    auto product = skipShapeOps(offset->getOperand(1), toAxis)
                       .getDefiningOp<arith::MulIOp>();
    // Narrower offsets may wrap round.
    if (!product || !getElementTypeOrSelf(product.getType()).isInteger(64) ||
        !skipShapeOps(product.getLhs(), toAxis).getDefiningOp<tile::IotaOp>() ||
        !isSplat(product.getRhs()))
      return std::nullopt;
    result.axes.emplace_back(
        toAxis, b.multiply(b.getScalar(product.getRhs()), b.i64(bytes)));
    base = skipShapeOps(offset->getOperand(0), toBase);
  }
  Value thread = b.getThreadIndex(b.layoutOf(pointers));
  Value own = result.getOffset(b, [&](const LinearMap &toAxis) {
    return b.resize(b.apply(toAxis, thread), 64);
  });
  Value start = b.getScalar(base);
  result.first =
      LLVM::GEPOp::create(b, start.getType(), b.getI8Type(), start, own);
  return result;
}

Value StridedPointers::getOffset(
    KernelEmitter &b,
    function_ref<Value(const LinearMap &)> getCoordinate) const {
  Value sum = b.i64(0);
  for (const auto &[toAxis, stride] : axes)
    sum = b.add(sum, b.multiply(getCoordinate(toAxis), stride));
  return sum;
}

Value StridedPointers::at(KernelEmitter &b, Bits index) const {
  Value offset = getOffset(
      b, [&](const LinearMap &toAxis) { return b.i64(toAxis(index)); });
  return LLVM::GEPOp::create(b, first.getType(), b.getI8Type(), first, offset);
}
