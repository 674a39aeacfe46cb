// MMAs. Sums are kept in f64 and rounded once for each op, which is
// at least as precise as any order that hardware may choose.

#include "Interpreter/Semantics.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

static std::vector<double> getFloats(TileBlock &block, Value value) {
  return getFormat(value.getType()).toDoubles(block.get(value));
}

static void multiplyInto(ArrayRef<double> lhs, ArrayRef<double> rhs,
                         MutableArrayRef<double> sums, Type resultType) {
  const ArrayRef<int64_t> shape = getTileShape(resultType).take_back(2);
  multiplyMatrices(lhs, rhs, sums, shape[0], shape[1]);
}

static Elements multiplyAccumulate(ArrayRef<double> lhs, ArrayRef<double> rhs,
                                   TileBlock &block, Value accumulator) {
  std::vector<double> sums = getFloats(block, accumulator);
  multiplyInto(lhs, rhs, sums, accumulator.getType());
  return getFormat(accumulator.getType()).fromDoubles(sums);
}

static Elements multiplyFloats(MmaFOp op, TileBlock &block) {
  return multiplyAccumulate(getFloats(block, op.getLhs()),
                            getFloats(block, op.getRhs()), block, op.getAcc());
}

/// Each scale covers a run of elements along the one axis where `scales` is
/// shorter than `matrix`; `innerCount` is the stride of that axis.
static std::vector<double> getScaled(TileBlock &block, Value matrix,
                                     Value scales, size_t innerCount) {
  std::vector<double> values = getFloats(block, matrix);
  const std::vector<double> factors = getFloats(block, scales);
  const size_t run = values.size() / factors.size();
  for (auto [i, value] : llvm::enumerate(values))
    value *= factors[(i / innerCount / run * innerCount) + (i % innerCount)];
  return values;
}

static Elements multiplyScaled(MmaFScaledOp op, TileBlock &block) {
  const int64_t columns = getTileShape(op.getType()).back();
  return multiplyAccumulate(
      getScaled(block, op.getLhs(), op.getLhsScale(), 1),
      getScaled(block, op.getRhs(), op.getRhsScale(), columns), block,
      op.getAcc());
}

static std::vector<double> getIntegers(TileBlock &block, Value value,
                                       Signedness signedness) {
  const unsigned width = getWidth(value.getType());
  std::vector<double> values;
  for (const uint64_t bits : block.get(value))
    values.push_back(signedness == Signedness::Signed
                         ? static_cast<double>(llvm::SignExtend64(bits, width))
                         : static_cast<double>(bits));
  return values;
}

static Elements multiplyIntegers(MmaIOp op, TileBlock &block) {
  // At most 2^24 products of 16 bits each: f64 holds their sum exactly.
  Elements result = block.get(op.getAcc());
  std::vector<double> sums(result.size());
  multiplyInto(getIntegers(block, op.getLhs(), op.getLhsSignedness()),
               getIntegers(block, op.getRhs(), op.getRhsSignedness()), sums,
               op.getType());
  for (auto [element, sum] : llvm::zip_equal(result, sums)) {
    int64_t total = static_cast<int32_t>(element) + static_cast<int64_t>(sum);
    if (op.getSaturating())
      total = std::clamp<int64_t>(total, INT32_MIN, INT32_MAX);
    element = static_cast<uint32_t>(total);
  }
  return result;
}

void interp::addMatrixOps(Semantics &semantics) {
  semantics.add(multiplyFloats);
  semantics.add(multiplyScaled);
  semantics.add(multiplyIntegers);
}
