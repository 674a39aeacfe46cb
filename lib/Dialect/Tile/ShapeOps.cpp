#include "Dialect/Tile/Checks.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

static ArrayRef<int64_t> shapeOf(Value value) {
  return getTileShape(value.getType());
}

static LogicalResult verifyRankOne(Operation *op, StringRef what, Value value) {
  if (shapeOf(value).size() == 1)
    return success();
  return op->emitOpError() << what << " must have rank 1, but has "
                           << shapeOf(value).size();
}

static LogicalResult verifyDim(Operation *op, IntegerAttr dim, Value tile) {
  return verifyAxis([&] { return op->emitOpError(); }, dim.getInt(),
                    shapeOf(tile).size());
}

LogicalResult IotaOp::verify() {
  return verifyRankOne(*this, "the result", getResult());
}

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> source = shapeOf(getSource());
  ArrayRef<int64_t> result = shapeOf(getResult());
  if (!source.empty() && source.size() != result.size())
    return emitOpError() << "the source must be a scalar or have rank "
                         << result.size() << ", but has rank " << source.size();
  for (auto [axis, side] : llvm::enumerate(source))
    if (side != 1 && side != result[axis])
      return emitOpError() << "axis " << axis
                           << " of the source must have size 1 or "
                           << result[axis] << ", but has " << side;
  return success();
}

LogicalResult ReshapeOp::verify() {
  return verifyCount(*this, "result elements", getElementCount(getType()),
                     getElementCount(getSource().getType()),
                     "as in the source");
}

LogicalResult PermuteOp::verify() {
  auto permutation = llvm::to_vector_of<int64_t>(getPermutation());
  ArrayRef<int64_t> source = shapeOf(getSource());
  if (failed(verifyPermutation([&] { return emitOpError(); }, "the permutation",
                               permutation, source.size())))
    return failure();
  return verifyShape(*this, "the result", getType(),
                     applyPermutation(source, permutation));
}

static LogicalResult verifyPacking(Operation *op, Value numbers, Value bytes) {
  if (failed(verifyRankOne(op, "the unpacked tile", numbers)))
    return failure();
  Type element = getElementTypeOrSelf(numbers);
  if (!element.isIntOrFloat() || element.isInteger(1))
    return op->emitOpError() << "the unpacked tile must hold numbers of 4 bits "
                                "or more, but holds "
                             << element;
  int64_t bits = getElementCount(numbers.getType()) * getValueBits(element);
  if (bits < 8)
    return op->emitOpError()
           << "the unpacked tile must have at least 8 bits, but has " << bits;
  if (failed(verifyShape(op, "the packed tile", bytes.getType(), bits / 8)))
    return failure();
  return verifyElement(op, "the packed tile", bytes.getType(),
                       IntegerType::get(op->getContext(), 8));
}

LogicalResult PackOp::verify() {
  return verifyPacking(*this, getSource(), getResult());
}

LogicalResult UnpackOp::verify() {
  return verifyPacking(*this, getResult(), getSource());
}

LogicalResult CatOp::verify() {
  // The sum of two powers of two is one only if they are equal.
  SmallVector<int64_t> shape(shapeOf(getLhs()));
  if (failed(verifyDim(*this, getDimAttr(), getLhs())) ||
      failed(verifyShape(*this, "rhs", getRhs().getType(), shape)))
    return failure();
  shape[getDim()] *= 2;
  return verifyShape(*this, "the result", getType(), shape);
}

static LogicalResult verifySlice(Operation *op, Value slice, Value whole,
                                 ValueRange indices) {
  ArrayRef<int64_t> sliceShape = shapeOf(slice);
  ArrayRef<int64_t> wholeShape = shapeOf(whole);
  if (!llvm::all_of_zip(sliceShape, wholeShape, std::less_equal<>()))
    return op->emitOpError()
           << "the slice must have the rank of " << describeList(wholeShape)
           << " and fit in it, but is " << describeList(sliceShape);
  if (failed(verifyElement(op, "the slice", slice.getType(),
                           getElementTypeOrSelf(whole))))
    return failure();
  return verifyCount(op, "indices", indices.size(), wholeShape.size(),
                     "one for each axis");
}

LogicalResult ExtractOp::verify() {
  return verifySlice(*this, getResult(), getSource(), getIndices());
}

LogicalResult InsertOp::verify() {
  return verifySlice(*this, getSource(), getDest(), getIndices());
}

static Speculation::Speculatability
getSliceSpeculatability(Value slice, Value whole, ValueRange indices) {
  for (auto [index, sliceSide, wholeSide] :
       llvm::zip(indices, shapeOf(slice), shapeOf(whole))) {
    APInt constant;
    if (!matchPattern(index, m_ConstantInt(&constant)) ||
        constant.uge(wholeSide / sliceSide))
      return Speculation::NotSpeculatable;
  }
  return Speculation::Speculatable;
}

Speculation::Speculatability ExtractOp::getSpeculatability() {
  return getSliceSpeculatability(getResult(), getSource(), getIndices());
}

Speculation::Speculatability InsertOp::getSpeculatability() {
  return getSliceSpeculatability(getSource(), getDest(), getIndices());
}

template <typename CombiningOp>
static LogicalResult verifyCombining(CombiningOp op, bool dropsAxis) {
  ValueRange inputs = op.getInputs();
  if (inputs.empty())
    return op.emitOpError() << "needs at least one input";
  if (failed(verifyDim(op, op.getDimAttr(), inputs.front())) ||
      failed(verifyCount(op, "results", op.getNumResults(), inputs.size(),
                         "one for each input")) ||
      failed(verifyCount(op, "identities", op.getIdentities().size(),
                         inputs.size(), "one for each input")))
    return failure();
  SmallVector<int64_t> resultShape(shapeOf(inputs.front()));
  if (dropsAxis)
    resultShape.erase(resultShape.begin() + op.getDim());
  for (auto [number, input] : llvm::enumerate(inputs)) {
    Type element = getElementTypeOrSelf(input);
    Type result = op.getResult(number).getType();
    if (failed(verifyShape(op, "input " + Twine(number), input.getType(),
                           shapeOf(inputs.front()))) ||
        failed(
            verifyShape(op, "result " + Twine(number), result, resultShape)) ||
        failed(verifyElement(op, "result " + Twine(number), result, element)))
      return failure();
    Attribute identity = op.getIdentities()[number];
    if (!isa<IntegerAttr, FloatAttr>(identity) ||
        cast<TypedAttr>(identity).getType() != element)
      return op.emitOpError()
             << "identity " << number << " must be a number of "
             << "type " << element << ", but is " << identity;
  }
  return success();
}

static LogicalResult verifyCombiner(Operation *op) {
  SmallVector<Type> elements;
  SmallVector<Type> pairs;
  for (Value input : op->getOperands()) {
    elements.push_back(getElementTypeOrSelf(input));
    pairs.append(2, elements.back());
  }
  Block &body = op->getRegion(0).front();
  if (body.getArgumentTypes() != TypeRange(pairs))
    return op->emitOpError()
           << "the combiner must take (" << pairs << "), but takes ("
           << body.getArgumentTypes() << ")";
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getOperandTypes() != TypeRange(elements))
    return op->emitOpError()
           << "the combiner must end in 'tile.yield' of (" << elements
           << "), but ends in '" << body.back().getName() << "' of ("
           << body.back().getOperandTypes() << ")";
  // What a callee does is seen once it is inlined.
  WalkResult walk = body.walk([](MemoryEffectOpInterface inner) {
    if (inner.hasNoEffect())
      return WalkResult::advance();
    inner.emitOpError() << "has a side effect, which a combiner may not have";
    return WalkResult::interrupt();
  });
  return failure(walk.wasInterrupted());
}

LogicalResult ReduceOp::verify() {
  return verifyCombining(*this, /*dropsAxis=*/true);
}

LogicalResult ScanOp::verify() {
  return verifyCombining(*this, /*dropsAxis=*/false);
}

LogicalResult ReduceOp::verifyRegions() { return verifyCombiner(*this); }
LogicalResult ScanOp::verifyRegions() { return verifyCombiner(*this); }
