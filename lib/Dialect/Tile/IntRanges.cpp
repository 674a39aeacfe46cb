// InferIntRangeInterface. The range of a tile holds each of its elements.
//
// The analysis takes a result with no range to be one that is never computed,
// and it may give no range to an operand that is no integer. So these rules
// wait only for the integers that reach the result.

#include "TileDialect/Dialect/Tile/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

using Ranges = ArrayRef<IntegerValueRange>;

/// 0 for floats, pointers and views.
static unsigned getWidth(Value value) {
  return ConstantIntRanges::getStorageBitwidth(getElementTypeOrSelf(value));
}

/// For a result whose elements all come from operands with these ranges.
static void setUnion(Value result, Ranges sources, SetIntLatticeFn setRange) {
  if (getWidth(result) == 0)
    return setRange(result, IntegerValueRange::getMaxRange(result));
  IntegerValueRange all;
  for (const IntegerValueRange &source : sources) {
    if (source.isUninitialized())
      return;
    all = IntegerValueRange::join(all, source);
  }
  setRange(result, all);
}

void BroadcastOp::inferResultRangesFromOptional(Ranges ranges,
                                                SetIntLatticeFn setRange) {
  setUnion(getResult(), ranges, setRange);
}

void ReshapeOp::inferResultRangesFromOptional(Ranges ranges,
                                              SetIntLatticeFn setRange) {
  setUnion(getResult(), ranges, setRange);
}

void PermuteOp::inferResultRangesFromOptional(Ranges ranges,
                                              SetIntLatticeFn setRange) {
  setUnion(getResult(), ranges, setRange);
}

void CatOp::inferResultRangesFromOptional(Ranges ranges,
                                          SetIntLatticeFn setRange) {
  setUnion(getResult(), ranges, setRange);
}

void ExtractOp::inferResultRangesFromOptional(Ranges ranges,
                                              SetIntLatticeFn setRange) {
  setUnion(getResult(), ranges.drop_back(getIndices().size()), setRange);
}

void InsertOp::inferResultRangesFromOptional(Ranges ranges,
                                             SetIntLatticeFn setRange) {
  setUnion(getResult(), ranges.drop_back(getIndices().size()), setRange);
}

/// `least` to `most`, unsigned. What does not fit in the result wraps, and may
/// then be anything up to its largest value.
static void setSpan(Value result, uint64_t least, uint64_t most,
                    SetIntLatticeFn setRange) {
  const unsigned width = getWidth(result);
  setRange(result, llvm::isUIntN(width, most)
                       ? ConstantIntRanges::fromUnsigned(APInt(width, least),
                                                         APInt(width, most))
                       : ConstantIntRanges::maxRange(width));
}

void IotaOp::inferResultRangesFromOptional(Ranges, SetIntLatticeFn setRange) {
  setSpan(getResult(), 0, getElementCount(getType()) - 1, setRange);
}

// A GPU allows less along y and z, but the interpreter does not.
constexpr uint64_t kMaxGridSide = INT32_MAX;

void GetTileBlockIdOp::inferResultRangesFromOptional(Ranges,
                                                     SetIntLatticeFn setRange) {
  for (Value result : getResults())
    setSpan(result, 0, kMaxGridSide - 1, setRange);
}

void GetNumTileBlocksOp::inferResultRangesFromOptional(
    Ranges, SetIntLatticeFn setRange) {
  for (Value result : getResults())
    setSpan(result, 1, kMaxGridSide, setRange);
}

static void setSize(Value result, int64_t size, SetIntLatticeFn setRange) {
  if (ShapedType::isDynamic(size))
    setRange(result, IntegerValueRange::getMaxRange(result));
  else
    setSpan(result, size, size, setRange);
}

void GetTensorShapeOp::inferResultRangesFromOptional(Ranges,
                                                     SetIntLatticeFn setRange) {
  for (auto [result, size] :
       llvm::zip_equal(getSizes(), getView().getType().getShape()))
    setSize(result, size, setRange);
}

void GetIndexSpaceShapeOp::inferResultRangesFromOptional(
    Ranges, SetIntLatticeFn setRange) {
  for (auto [axis, result] : llvm::enumerate(getSizes()))
    setSize(result, getView().getType().getTileCount(axis), setRange);
}

/// The limits are signed, also for i1. One that the type cannot hold either
/// says nothing or is false.
static ConstantIntRanges getStatedRange(BoundedAttr bounds, unsigned width) {
  auto getLimit = [&](std::optional<int64_t> limit, const APInt &otherwise) {
    return limit && llvm::isIntN(width, *limit)
               ? APInt(width, *limit, /*isSigned=*/true)
               : otherwise;
  };
  return ConstantIntRanges::fromSigned(
      getLimit(bounds.getLower(), APInt::getSignedMinValue(width)),
      getLimit(bounds.getUpper(), APInt::getSignedMaxValue(width)));
}

void AssumeOp::inferResultRangesFromOptional(Ranges ranges,
                                             SetIntLatticeFn setRange) {
  auto bounds = dyn_cast<BoundedAttr>(getPredicate());
  if (!bounds || ranges.front().isUninitialized())
    return setUnion(getResult(), ranges, setRange);
  const ConstantIntRanges stated =
      getStatedRange(bounds, getWidth(getResult()));
  const ConstantIntRanges both = stated.intersection(ranges.front().getValue());
  // A range cannot be empty. The two are disjoint if the op never runs, or
  // while the analysis has seen only the first steps of a loop.
  const bool isEmpty =
      both.smin().sgt(both.smax()) || both.umin().ugt(both.umax());
  setRange(getResult(), isEmpty ? stated : both);
}
