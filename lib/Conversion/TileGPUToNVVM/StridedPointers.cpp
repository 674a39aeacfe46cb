#include "Conversion/TileGPUToNVVM/StridedPointers.h"
#include "Analysis/GPU/ShapeOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static bool isSplat(Value tile) {
  LinearMap unused;
  SplatElementsAttr same;
  return matchPattern(tile, m_Constant(&same)) ||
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

Value tile_gpu::getMaskAt(KernelEmitter &b, Value mask, Bits index) {
  SetVector<std::pair<Value, Bits>> terms;
  terms.insert({mask, index});
  // What all of a thread's rows have in common is combined only once.
  Value common, others;
  for (size_t next = 0; next < terms.size(); ++next) {
    LinearMap place{{terms[next].second}};
    Value term = skipShapeOps(terms[next].first, place);
    Bits own = place.bases.front();
    if (auto both = term.getDefiningOp<arith::AndIOp>()) {
      terms.insert({both.getLhs(), own});
      terms.insert({both.getRhs(), own});
      continue;
    }
    Layout layout = b.layoutOf(term);
    Value holds = b.get(term)[layout.reg.getPreimage(own)];
    if (auto test = term.getDefiningOp<arith::CmpIOp>();
        test && test.getPredicate() == arith::CmpIPredicate::ult &&
        test.getLhs().getDefiningOp<tile::IotaOp>() &&
        getElementTypeOrSelf(test.getLhs()).isInteger(32) &&
        isSplat(test.getRhs()))
      holds = b.compare(LLVM::ICmpPredicate::ult, b.getThreadIndex(layout),
                        b.add(arith::MaxUIOp::create(
                                  b, b.getScalar(test.getRhs()), b.i32(own)),
                              b.i32(-int64_t{own})));
    Value &group = own == 0 ? common : others;
    group = b.both(group, holds);
  }
  return b.both(common, others);
}
