// Block-scaled MMAs, on tensor cores that know no scales.

#include "TileDialect/Support/Remarks.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;
using arith::CmpIPredicate;

/// An element lies between 2^-16 and 2^16, so scales up to 2^110 and down to
/// 2^-110 leave it a normal bf16.
constexpr int64_t kScaleBias = 127, kMaxScaleExponent = 110;

static Value convert(TileBuilder &b, Value value, Type element) {
  return FToFOp::create(b, withElementType(value.getType(), element), value);
}

/// An element and a scale have at most 4 significant bits each, so their
/// product is exact as long as it is normal.
static Value scaleOperands(TileBuilder &b, MmaFScaledOp op) {
  auto scale = [&](Value operand, Value scales) -> Value {
    Value factors = b.repeatElements(convert(b, scales, b.getBF16Type()),
                                     getShapeOf(operand));
    return arith::MulFOp::create(b, convert(b, operand, b.getBF16Type()),
                                 factors);
  };
  Value lhs = scale(op.getLhs(), op.getLhsScale());
  Value rhs = scale(op.getRhs(), op.getRhsScale());
  return MmaFOp::create(b, lhs, rhs, op.getAcc());
}

/// Multiplies one run of K at a time, and scales its sums in f64.
static Value scaleSums(TileBuilder &b, MmaFScaledOp op) {
  ArrayRef<int64_t> shape = getShapeOf(op.getAcc());
  int64_t rank = std::ssize(shape);
  int64_t runs = getShapeOf(op.getLhsScale()).back();
  int64_t length = getShapeOf(op.getLhs()).back() / runs;
  Type i32 = b.getI32Type();
  Type f64 = b.getF64Type();
  Value zero = b.zero(i32);
  Value count = b.fill(i32, runs);
  auto loop = scf::ForOp::create(b, zero, count, b.fill(i32, 1), op.getAcc());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());

  auto keepRun = [&](Value operand, int64_t axis) -> Value {
    Value wide = convert(b, operand, b.getBF16Type());
    Value isInRun =
        b.isSlice(getShapeOf(wide), axis, length, loop.getInductionVar());
    return arith::SelectOp::create(b, isInRun, wide, b.zero(wide.getType()));
  };
  Value lhs = keepRun(op.getLhs(), rank - 1);
  Value rhs = keepRun(op.getRhs(), rank - 2);
  Value sums =
      convert(b, MmaFOp::create(b, lhs, rhs, b.zero(op.getType())), f64);
  for (auto [scales, axis] : {std::pair(op.getLhsScale(), rank - 1),
                              std::pair(op.getRhsScale(), rank - 2)}) {
    SmallVector<int64_t> line(getShapeOf(scales));
    SmallVector<Value> indices(rank, zero);
    line[axis] = 1;
    indices[axis] = loop.getInductionVar();
    Value ofRun = ExtractOp::create(
        b, getTileType(line, getElementTypeOrSelf(scales)), scales, indices);
    sums = arith::MulFOp::create(b, sums,
                                 b.broadcast(convert(b, ofRun, f64), shape));
  }
  sums =
      arith::AddFOp::create(b, sums, convert(b, loop.getRegionIterArg(0), f64));
  scf::YieldOp::create(b, convert(b, sums, getElementTypeOrSelf(op.getType())));
  return loop.getResult(0);
}

static Value buildHasExtreme(TileBuilder &b, Value scales) {
  Value codes = b.toBits(scales);
  Type type = codes.getType();
  Value fromLeast = arith::SubIOp::create(
      b, codes, b.fill(type, kScaleBias - kMaxScaleExponent));
  Value isExtreme = arith::CmpIOp::create(b, CmpIPredicate::ugt, fromLeast,
                                          b.fill(type, 2 * kMaxScaleExponent));
  return b.reduceOr(
      b.reshape(isExtreme, ShapedType::getNumElements(getShapeOf(scales))), 0);
}

LogicalResult tile::expandScaledMma(MmaFScaledOp op,
                                    PatternRewriter &rewriter) {
  TileBuilder b(op, rewriter.getListener());
  remarkMissed(op, "tile-decompose", "ScaledMma",
               "no block-scaled instruction is used: the operands are scaled "
               "in bf16 and then multiplied");
  // Scales of the other types are never extreme.
  if (!isa<Float8E8M0FNUType>(getElementTypeOrSelf(op.getLhsScale()))) {
    rewriter.replaceOp(op, scaleOperands(b, op));
    return success();
  }
  Value inLhs = buildHasExtreme(b, op.getLhsScale());
  Value inRhs = buildHasExtreme(b, op.getRhsScale());
  auto branch =
      scf::IfOp::create(b, op.getType(), arith::OrIOp::create(b, inLhs, inRhs),
                        /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, scaleSums(b, op));
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, scaleOperands(b, op));
  rewriter.replaceOp(op, branch);
  return success();
}
