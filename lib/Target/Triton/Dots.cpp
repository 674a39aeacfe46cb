// MMAs, in each of the precisions of Triton.

#include "Target/Triton/Conversions.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

static Value multiply(TileBuilder &b, Value lhs, Value rhs, Value sums) {
  return MmaFOp::create(b, lhs, rhs, sums);
}

/// `count` tiles of `element`, largest first, whose sum is nearly `value`.
static Values splitIntoTerms(TileBuilder &b, Value value, Type element,
                             size_t count) {
  Values terms{convertFloats(b, value, element)};
  while (terms.size() < count) {
    value = arith::SubFOp::create(
        b, value, convertFloats(b, terms.back(), b.getF32Type()));
    terms.push_back(convertFloats(b, value, element));
  }
  return terms;
}

/// Sums the products of terms that matter, smallest first.
static Value multiplyTerms(TileBuilder &b, tt::DotOp op, Type element,
                           size_t count) {
  const Values lhs = splitIntoTerms(b, op.getA(), element, count);
  const Values rhs = splitIntoTerms(b, op.getB(), element, count);
  Value zeros = b.zero(op.getType());
  Value sums = zeros;
  for (size_t order = count - 1; order > 0; --order)
    for (size_t left = 0; left <= order; ++left)
      sums = multiply(b, lhs[left], rhs[order - left], sums);
  // An infinity leaves NaN for its small terms.
  Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, sums, sums);
  sums = arith::SelectOp::create(b, isNaN, zeros, sums);
  return arith::AddFOp::create(b, multiply(b, lhs[0], rhs[0], sums), op.getC());
}

static Replacement convertDot(TileBuilder &b, tt::DotOp op) {
  Value lhs = op.getA(), rhs = op.getB();
  Type left = getElementTypeOrSelf(lhs), right = getElementTypeOrSelf(rhs);
  if (left.isInteger() || right.isInteger())
    return Value(MmaIOp::create(b, lhs, rhs, op.getC(), Signedness::Signed,
                                Signedness::Signed));
  auto convertOperands = [&](Type element) {
    lhs = convertFloats(b, lhs, element);
    rhs = convertFloats(b, rhs, element);
  };
  if (left.isF32() && right.isF32()) {
    switch (op.getInputPrecision()) {
    case tt::Precision::IEEE:
      break;
    case tt::Precision::TF32:
      convertOperands(b.getTF32Type());
      break;
    case tt::Precision::TF32x3:
      return multiplyTerms(b, op, b.getTF32Type(), 2);
    case tt::Precision::BF16x3:
      return multiplyTerms(b, op, b.getBF16Type(), 2);
    case tt::Precision::BF16x6:
      return multiplyTerms(b, op, b.getBF16Type(), 3);
    }
  }
  const bool isFp8 = left.isFloat(8) && right.isFloat(8);
  if (isFp8 && left != right)
    convertOperands(b.getF16Type());
  const bool isFast = isFp8 && left == right &&
                      op.getMaxNumImpreciseAcc() > getShapeOf(lhs).back();
  return Value(MmaFOp::create(b, lhs, rhs, op.getC(), isFast));
}

namespace {
/// One side of a `tt.dot_scaled`.
struct ScaledOperand {
  Value values;
  tt::Format format;
  /// Null, or a scale for each run along K, with K as the last axis.
  Value scales;
  bool isRhs;
  /// Whether the two fp4 numbers of a byte are neighbours along K.
  bool packsK;
};
} // namespace

/// A scale of bytes is the exponent of an f32. So as in Triton, 0 gives zero.
static Value decodeScales(TileBuilder &b, Value scales, bool mayBeNaN) {
  if (!getElementTypeOrSelf(scales).isInteger())
    return scales;
  constexpr int64_t kFractionBits = 23, kNaNCode = 0xFF, kNaNBits = 0x7FC00000;
  Value codes = b.toUnsigned(scales, 32);
  Type type = codes.getType();
  Value bits = arith::ShLIOp::create(b, codes, b.fill(type, kFractionBits));
  if (mayBeNaN) {
    Value isNaN = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, codes,
                                        b.fill(type, kNaNCode));
    bits = arith::SelectOp::create(b, isNaN, b.fill(type, kNaNBits), bits);
  }
  return b.fromBits(bits, b.getF32Type());
}

/// The scaled numbers of `operand`, as `element`.
static FailureOr<Value> decode(TileBuilder &b, tt::DotScaledOp op,
                               const ScaledOperand &operand, Type element) {
  Value values = operand.values;
  const int64_t rank = std::ssize(getShapeOf(values));
  const bool isPacked = operand.format == tt::Format::E2M1;
  Type stored = getElementTypeOrSelf(values);
  if (rank < 2 || (isPacked ? !stored.isInteger(8) : !stored.isFloat()))
    return op.emitOpError("takes matrices of floats, or of bytes for e2m1");
  if (isPacked) {
    const bool packsRows = operand.isRhs == operand.packsK;
    values = b.fromBits(b.regroupBits(values, rank - (packsRows ? 2 : 1), 4),
                        b.getType<Float4E2M1FNType>());
  }
  values = convertFloats(b, values, element);
  if (!operand.scales)
    return values;

  SmallVector<int64_t> runs(getShapeOf(operand.scales));
  ArrayRef<int64_t> shape = getShapeOf(values);
  if (std::ssize(runs) != rank)
    return op.emitOpError("needs scales of the rank of their operand");
  Value factors = convertFloats(
      b, decodeScales(b, operand.scales, !op.getFastMath()), element);
  if (operand.isRhs) {
    auto order = llvm::to_vector(llvm::seq<int32_t>(rank));
    std::swap(order[rank - 2], order[rank - 1]);
    std::swap(runs[rank - 2], runs[rank - 1]);
    factors = PermuteOp::create(b, getTileType(runs, element), factors, order);
  }
  if (!llvm::all_of_zip(runs, shape, std::less_equal()))
    return op.emitOpError("has more scales than elements on an axis");
  return Value(
      arith::MulFOp::create(b, values, b.repeatElements(factors, shape)));
}

/// Like Triton where tensor cores know no scales, this scales the operands.
static Replacement convertDotScaled(TileBuilder &b, tt::DotScaledOp op) {
  const ScaledOperand operands[] = {
      {op.getA(), op.getAElemType(), op.getAScale(), false, op.getLhsKPack()},
      {op.getB(), op.getBElemType(), op.getBScale(), true, op.getRhsKPack()}};
  Type element = b.getBF16Type();
  if (op.getAElemType() == tt::Format::F16 ||
      op.getBElemType() == tt::Format::F16)
    element = b.getF16Type();
  Values decoded;
  for (const ScaledOperand &operand : operands) {
    const FailureOr<Value> values = decode(b, op, operand, element);
    if (failed(values))
      return failure();
    decoded.push_back(*values);
  }
  return multiply(b, decoded[0], decoded[1], op.getC());
}

void triton::addDots(Conversions &conversions) {
  conversions.add(convertDot);
  conversions.add(convertDotScaled);
}
