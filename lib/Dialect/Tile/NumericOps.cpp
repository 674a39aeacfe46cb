#include "Dialect/Tile/Checks.h"

using namespace mlir;
using namespace mlir::tile;

constexpr Rounding kIeeeModes[] = {Rounding::NearestEven, Rounding::Zero,
                                   Rounding::Down, Rounding::Up};

static LogicalResult verifyFloatType(Operation *op, bool flushToZero) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element))
    return op->emitOpError()
           << "arithmetic takes f16, bf16, f32 or f64, but the element type is "
           << element;
  if (flushToZero && !element.isF32())
    return op->emitOpError()
           << "flush_to_zero takes f32, but the element type is " << element;
  return success();
}

template <typename FloatOp>
static LogicalResult verifyRounded(FloatOp op, ArrayRef<Rounding> modes,
                                   ArrayRef<Rounding> f32Modes = {}) {
  if (failed(verifyFloatType(op, op.getFlushToZero())))
    return failure();
  SmallVector<Rounding> allowed(modes);
  if (getElementTypeOrSelf(op.getType()).isF32())
    llvm::append_range(allowed, f32Modes);
  return verifyChoice<Rounding>(op, "the rounding mode for this type",
                                op.getRounding(), allowed);
}

LogicalResult AddFOp::verify() { return verifyRounded(*this, kIeeeModes); }
LogicalResult SubFOp::verify() { return verifyRounded(*this, kIeeeModes); }
LogicalResult MulFOp::verify() { return verifyRounded(*this, kIeeeModes); }
LogicalResult FmaOp::verify() { return verifyRounded(*this, kIeeeModes); }

LogicalResult DivFOp::verify() {
  return verifyRounded(*this, kIeeeModes, {Rounding::Approx, Rounding::Full});
}

LogicalResult SqrtOp::verify() {
  return verifyRounded(*this, kIeeeModes, Rounding::Approx);
}

template <typename FloatOp>
static LogicalResult verifyFunction(FloatOp op) {
  return verifyRounded(op, Rounding::Full, Rounding::Approx);
}

LogicalResult RsqrtOp::verify() { return verifyFunction(*this); }
LogicalResult ExpOp::verify() { return verifyFunction(*this); }
LogicalResult Exp2Op::verify() { return verifyFunction(*this); }
LogicalResult TanhOp::verify() { return verifyFunction(*this); }

LogicalResult MaxFOp::verify() {
  return verifyFloatType(*this, getFlushToZero());
}

LogicalResult MinFOp::verify() {
  return verifyFloatType(*this, getFlushToZero());
}

LogicalResult FToFOp::verify() {
  auto allowed = llvm::to_vector(kIeeeModes);
  allowed.push_back(Rounding::NearestAway);
  return verifyChoice<Rounding>(*this, "the rounding mode", getRounding(),
                                allowed);
}

/// `shape` with another size on the axis that is `fromEnd` before its end.
static SmallVector<int64_t> withSide(ArrayRef<int64_t> shape, size_t fromEnd,
                                     int64_t side) {
  SmallVector<int64_t> result(shape);
  result[result.size() - fromEnd] = side;
  return result;
}

template <typename MmaOp>
static LogicalResult verifyMmaShapes(MmaOp op) {
  ArrayRef<int64_t> acc = getTileShape(op.getType());
  if (acc.size() != 2 && acc.size() != 3)
    return op.emitOpError()
           << "the accumulator must have rank 2 or 3, but has " << acc.size();
  ArrayRef<int64_t> lhs = getTileShape(op.getLhs().getType());
  int64_t depth = lhs.empty() ? 1 : lhs.back();
  if (failed(verifyShape(op, "lhs", op.getLhs().getType(),
                         withSide(acc, 1, depth))))
    return failure();
  return verifyShape(op, "rhs", op.getRhs().getType(), withSide(acc, 2, depth));
}

LogicalResult MmaFOp::verify() {
  Type input = getElementTypeOrSelf(getLhs());
  if (failed(verifyMmaShapes(*this)) ||
      failed(verifyElement(*this, "rhs", getRhs().getType(), input)))
    return failure();
  if (isa<Float4E2M1FNType, Float8E8M0FNUType>(input))
    return emitOpError() << "operands must be f8E4M3FN, f8E5M2, f16, bf16, "
                            "tf32, f32 or f64, but are "
                         << input;
  Type acc = getElementTypeOrSelf(getType());
  bool takesHalf = isa<Float8E4M3FNType, Float8E5M2Type, Float16Type>(input);
  if (input.isF64() ? acc.isF64() : acc.isF32() || (takesHalf && acc.isF16()))
    return success();
  StringRef narrow = takesHalf ? "f16 or f32" : "f32";
  return emitOpError() << "the accumulator for " << input << " must be "
                       << (input.isF64() ? "f64" : narrow) << ", but is "
                       << acc;
}

LogicalResult MmaIOp::verify() {
  Builder builder(getContext());
  Type byte = builder.getI8Type();
  return success(
      succeeded(verifyMmaShapes(*this)) &&
      succeeded(verifyElement(*this, "lhs", getLhs().getType(), byte)) &&
      succeeded(verifyElement(*this, "rhs", getRhs().getType(), byte)) &&
      succeeded(verifyElement(*this, "the accumulator", getType(),
                              builder.getI32Type())));
}

LogicalResult MmaFScaledOp::verify() {
  if (failed(verifyMmaShapes(*this)) ||
      failed(verifyElement(*this, "the accumulator", getType(),
                           Float32Type::get(getContext()))))
    return failure();
  for (Value operand : {getLhs(), getRhs()})
    if (Type element = getElementTypeOrSelf(operand);
        !isa<Float8E4M3FNType, Float8E5M2Type, Float4E2M1FNType>(element))
      return emitOpError()
             << "operands must be f8E4M3FN, f8E5M2 or f4E2M1FN, but one is "
             << element;
  Type lhsScale = getLhsScale().getType();
  Type rhsScale = getRhsScale().getType();
  Type scale = getElementTypeOrSelf(lhsScale);
  if (!isa<Float8E8M0FNUType, Float8E4M3FNType>(scale))
    return emitOpError() << "scales must be f8E8M0FNU or f8E4M3FN, but are "
                         << scale;
  ArrayRef<int64_t> acc = getTileShape(getType());
  ArrayRef<int64_t> scaleShape = getTileShape(lhsScale);
  int64_t runs = std::min(scaleShape.empty() ? 1 : scaleShape.back(),
                          getTileShape(getLhs().getType()).back());
  return success(
      succeeded(verifyElement(*this, "the rhs scale", rhsScale, scale)) &&
      succeeded(verifyShape(*this, "the lhs scale", lhsScale,
                            withSide(acc, 1, runs))) &&
      succeeded(verifyShape(*this, "the rhs scale", rhsScale,
                            withSide(acc, 2, runs))));
}

LogicalResult InlinePtxOp::verify() {
  SmallVector<Type> types(getResultTypes());
  llvm::append_range(types, getArgs().getTypes());
  for (auto [number, type] : llvm::enumerate(types))
    if (failed(verifyShape(*this, "$" + Twine(number), type,
                           getTileShape(types.front()))))
      return failure();
  for (StringRef rest = getPtx().split('$').second; !rest.empty();
       rest = rest.split('$').second) {
    uint64_t number = 0;
    if (!rest.consume_front("$") && !rest.consumeInteger(10, number) &&
        number >= types.size())
      return emitOpError() << "the text names $" << number << ", but there are "
                           << types.size() << " results and operands";
  }
  return success();
}

void InlinePtxOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}
