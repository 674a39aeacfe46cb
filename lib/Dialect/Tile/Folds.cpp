// A fold gives a value of exactly the result's type, encoding included. Chains
// of ops are shortened only where no type has an encoding, since the owner of
// an encoding decides which pairs of them an op may join.

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

static bool hasEncoding(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getEncoding();
}

static OpFoldResult ifTyped(Value value, Type type) {
  return value.getType() == type ? value : Value();
}

/// The constant of `type` that is filled with the only value in `constant`.
static Attribute resizeSplat(Attribute constant, Type type) {
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(constant))
    constant = splat.getSplatValue<Attribute>();
  if (!isa_and_present<IntegerAttr, FloatAttr>(constant))
    return {};
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? DenseElementsAttr::get(tensor, constant) : constant;
}

/// The op of the same kind that feeds `op`, if the two may be merged.
template <typename Op>
static Op getMergeableProducer(Op op) {
  auto producer = op.getSource().template getDefiningOp<Op>();
  if (!producer || hasEncoding(op.getType()) ||
      hasEncoding(producer.getType()) ||
      hasEncoding(producer.getSource().getType()))
    return {};
  return producer;
}

/// Folds an op that its source and result types alone define.
template <typename Op>
static OpFoldResult foldChain(Op op) {
  if (op.getSource().getType() == op.getType())
    return op.getSource();
  Op producer = getMergeableProducer(op);
  if (!producer)
    return {};
  op.getSourceMutable().assign(producer.getSource());
  return op.getResult();
}

template <typename Inverse, typename Op>
static OpFoldResult foldRoundTrip(Op op) {
  auto inverse = op.getSource().template getDefiningOp<Inverse>();
  return inverse ? ifTyped(inverse.getSource(), op.getType()) : OpFoldResult();
}

OpFoldResult IotaOp::fold(FoldAdaptor) {
  if (getElementCount(getType()) != 1)
    return {};
  return Builder(getContext()).getZeroAttr(getType());
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  if (Attribute splat = resizeSplat(adaptor.getSource(), getType()))
    return splat;
  return foldChain(*this);
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  if (Attribute splat = resizeSplat(adaptor.getSource(), getType()))
    return splat;
  return foldChain(*this);
}

OpFoldResult PermuteOp::fold(FoldAdaptor adaptor) {
  if (Attribute splat = resizeSplat(adaptor.getSource(), getType()))
    return splat;
  if (llvm::is_sorted(getPermutation()))
    return ifTyped(getSource(), getType());
  PermuteOp producer = getMergeableProducer(*this);
  if (!producer)
    return {};
  setPermutation(llvm::map_to_vector(getPermutation(), [&](int32_t axis) {
    return producer.getPermutation()[axis];
  }));
  getSourceMutable().assign(producer.getSource());
  return getResult();
}

/// Whether other bits may come back from a trip through `type`: the low bits of
/// a tf32 are not part of its value.
static bool losesBits(Type type) { return getElementTypeOrSelf(type).isTF32(); }

OpFoldResult PackOp::fold(FoldAdaptor) {
  if (losesBits(getSource().getType()))
    return {};
  return foldRoundTrip<UnpackOp>(*this);
}

OpFoldResult UnpackOp::fold(FoldAdaptor) {
  return foldRoundTrip<PackOp>(*this);
}

OpFoldResult ExtractOp::fold(FoldAdaptor adaptor) {
  if (Attribute splat = resizeSplat(adaptor.getSource(), getType()))
    return splat;
  auto insert = getSource().getDefiningOp<InsertOp>();
  if (insert && llvm::equal(insert.getIndices(), getIndices()))
    return ifTyped(insert.getSource(), getType());
  return ifTyped(getSource(), getType());
}

OpFoldResult InsertOp::fold(FoldAdaptor) {
  return ifTyped(getSource(), getType());
}

OpFoldResult BitcastOp::fold(FoldAdaptor) {
  if (losesBits(getSource().getType()))
    return ifTyped(getSource(), getType());
  return foldChain(*this);
}

OpFoldResult FToFOp::fold(FoldAdaptor) {
  return ifTyped(getSource(), getType());
}

OpFoldResult OffsetOp::fold(FoldAdaptor) {
  return matchPattern(getOffset(), m_Zero()) ? getPtr() : Value();
}

OpFoldResult IntToPtrOp::fold(FoldAdaptor) {
  return foldRoundTrip<PtrToIntOp>(*this);
}

OpFoldResult PtrToIntOp::fold(FoldAdaptor) {
  return foldRoundTrip<IntToPtrOp>(*this);
}

OpFoldResult PtrToPtrOp::fold(FoldAdaptor) { return foldChain(*this); }

OpFoldResult AssumeOp::fold(FoldAdaptor) {
  auto earlier = getValue().getDefiningOp<AssumeOp>();
  bool isKnown = earlier && earlier.getPredicate() == getPredicate();
  return isKnown ? getValue() : Value();
}

OpFoldResult JoinTokensOp::fold(FoldAdaptor) {
  if (getTokens().empty() || !llvm::all_equal(getTokens()))
    return {};
  return getTokens().front();
}
