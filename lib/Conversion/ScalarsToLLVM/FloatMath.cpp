#include "Conversion/ScalarsToLLVM/FloatMath.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Conversion/ArithCommon/AttrToLLVMConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::scalars;
using LLVM::FCmpPredicate;

namespace {
/// The operations that IEEE 754 rounds correctly.
enum class Basic : uint8_t { Add, Sub, Mul, Div, Fma, Sqrt };

/// Lowers one op. Types narrower than f32 compute in f32 where the GPU has no
/// instruction for them.
class FloatMath {
public:
  FloatMath(Emitter &e, Operation *op, FloatType type);
  SmallVector<Value, 2> lower();

private:
  using Function = function_ref<Value(ValueRange)>;

  template <typename Op>
  void takeModifiers(Op op) {
    rounding = op.getRounding();
    flush = op.getFlushToZero() && type.isF32();
  }
  const char *ftz() const { return flush ? ".ftz" : ""; }
  FloatType getWideType() { return type.isF64() ? type : e.getF32Type(); }

  SmallVector<Value, 3> getWideOperands();
  Value narrow(Value wide, Rounding mode = Rounding::NearestEven);
  Value inWideType(Function function);
  Value inNativeType(Function function);
  Value withFlags(Value result);
  Value flushed(Value value);
  Value libdevice(StringRef name);
  template <typename Op>
  Value roundToIntegral() {
    return inWideType([&](ValueRange x) { return e.apply<Op>(x); });
  }

  Value toNearest(Basic kind, ValueRange x);
  Value inMode(Basic kind, ValueRange x, Rounding mode);
  Value basic(Basic kind);
  Value roundAway();
  Value exp2(Value x);
  Value exp();
  Value rsqrt();
  Value tanh();
  Value powi();
  Value extremum(ValueRange x, bool isMax, bool propagateNaN);
  Value extremum(bool isMax, bool propagateNaN);
  Value changeSign();
  Value classify();
  Value lowerSingleResult();

  Emitter &e;
  Operation *op;
  FloatType type;
  Rounding rounding = Rounding::NearestEven;
  bool flush = false;
  arith::FastMathFlags flags = arith::FastMathFlags::none;
};
} // namespace

FloatMath::FloatMath(Emitter &e, Operation *op, FloatType type)
    : e(e), op(op), type(type) {
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op))
    if (arith::FastMathFlagsAttr attr = fast.getFastMathFlagsAttr())
      flags = attr.getValue();
  if (isa<math::ExpOp, math::TanhOp>(op) &&
      bitEnumContainsAll(flags, arith::FastMathFlags::afn))
    rounding = Rounding::Approx;
  TypeSwitch<Operation *>(op)
      .Case<AddFOp, SubFOp, MulFOp, DivFOp, FmaOp, SqrtOp, RsqrtOp, ExpOp,
            Exp2Op, TanhOp>([&](auto op) { takeModifiers(op); })
      .Case<MaxFOp, MinFOp>(
          [&](auto op) { flush = op.getFlushToZero() && type.isF32(); });
}

SmallVector<Value, 3> FloatMath::getWideOperands() {
  return llvm::map_to_vector<3>(op->getOperands(), [&](Value operand) {
    return convertFloat(e, operand, {type, getWideType()});
  });
}

Value FloatMath::narrow(Value wide, Rounding mode) {
  return convertFloat(e, wide, {getWideType(), type, mode, /*saturate=*/false});
}

Value FloatMath::inWideType(Function function) {
  return narrow(function(getWideOperands()));
}

Value FloatMath::inNativeType(Function function) {
  return isNativeFloat(type) ? function(op->getOperands())
                             : inWideType(function);
}

/// Only the program's own flags let LLVM contract or approximate.
Value FloatMath::withFlags(Value result) {
  if (flags != arith::FastMathFlags::none)
    result.getDefiningOp()->setAttr(
        "fastmathFlags",
        LLVM::FastmathFlagsAttr::get(
            e.getContext(), arith::convertArithFastMathFlagsToLLVM(flags)));
  return result;
}

Value FloatMath::flushed(Value value) {
  if (!flush)
    return value;
  return e.intrinsic("llvm.nvvm.mul.rn.ftz.f", type,
                     {value, e.floatConstant(type, 1)});
}

Value FloatMath::libdevice(StringRef name) {
  return inWideType([&](ValueRange x) { return e.libdevice(name, x); });
}

Value FloatMath::toNearest(Basic kind, ValueRange x) {
  switch (kind) {
  case Basic::Add:
    return withFlags(e.apply<LLVM::FAddOp>(x));
  case Basic::Sub:
    return withFlags(e.apply<LLVM::FSubOp>(x));
  case Basic::Mul:
    return withFlags(e.apply<LLVM::FMulOp>(x));
  case Basic::Div:
    return withFlags(e.apply<LLVM::FDivOp>(x));
  case Basic::Fma:
    return withFlags(e.apply<LLVM::FMAOp>(x));
  case Basic::Sqrt:
    return withFlags(e.apply<LLVM::SqrtOp>(x));
  }
  llvm_unreachable("all kinds are covered");
}

/// On f32 or f64, by the intrinsic that names the mode.
Value FloatMath::inMode(Basic kind, ValueRange x, Rounding mode) {
  if (kind == Basic::Sub)
    return inMode(Basic::Add, {x[0], e.apply<LLVM::FNegOp>(x[1])}, mode);
  static constexpr const char *kNames[] = {"add", "sub", "mul",
                                           "div", "fma", "sqrt"};
  const char *suffix = mode == Rounding::Zero     ? ".rz"
                       : mode == Rounding::Down   ? ".rm"
                       : mode == Rounding::Up     ? ".rp"
                       : mode == Rounding::Approx ? ".approx"
                       : mode == Rounding::Full   ? ".full"
                                                  : ".rn";
  const char *width = mode == Rounding::Full ? "" : type.isF64() ? ".d" : ".f";
  return e.intrinsic(Twine("llvm.nvvm.") + kNames[llvm::to_underlying(kind)] +
                         suffix + ftz() + width,
                     getWideType(), x);
}

/// Rounded towards zero, the sum reaches the next integer only from a half on.
Value FloatMath::roundAway() {
  return inWideType([&](ValueRange x) {
    Value half =
        e.apply<LLVM::CopySignOp>({e.floatConstant(x[0].getType(), 0.5), x[0]});
    return e.apply<LLVM::FTruncOp>(
        inMode(Basic::Add, {x[0], half}, Rounding::Zero));
  });
}

Value FloatMath::basic(Basic kind) {
  if (rounding == Rounding::NearestAway)
    return {};
  // The nearest result also meets the bounds of `approx` and `full`.
  if (rounding == Rounding::Approx || rounding == Rounding::Full) {
    bool exists = kind == Basic::Div ||
                  (kind == Basic::Sqrt && rounding == Rounding::Approx);
    if (!exists || !type.isF32())
      rounding = Rounding::NearestEven;
  }
  // Rounding twice in one direction equals rounding once.
  if (rounding != Rounding::NearestEven || flush)
    return narrow(inMode(kind, getWideOperands(), rounding), rounding);

  // So does rounding twice to nearest, as f32 has over twice the precision,
  // except for fma. That goes through the odd one of its two neighbours.
  if (kind != Basic::Fma || isNativeFloat(type))
    return inNativeType([&](ValueRange x) { return toNearest(kind, x); });
  return inWideType([&](ValueRange x) {
    Value below = inMode(kind, x, Rounding::Down);
    return e.select(Bits(e, e.bitcast(below, e.getI32Type())).isOdd(), below,
                    inMode(kind, x, Rounding::Up));
  });
}

/// Whether `op` is only added to constants that any subnormal vanishes beside,
/// as in a sigmoid.
static bool losesSubnormals(Operation *op) {
  constexpr int kLeastExponent = -100;
  return llvm::all_of(op->getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    auto sum = dyn_cast<AddFOp>(user);
    APFloat term(0.0);
    return (isa<arith::AddFOp>(user) ||
            (sum && sum.getRounding() == Rounding::NearestEven)) &&
           matchPattern(user->getOperand(1 - use.getOperandNumber()),
                        m_ConstantFloat(&term)) &&
           term.isNormal() && ilogb(term) >= kLeastExponent;
  });
}

/// The instruction is CUDA's `exp2f`, within 2 ulp. Subnormals take three more.
Value FloatMath::exp2(Value x) {
  if (type.isF64())
    return e.libdevice("exp2", x);
  return e.intrinsic(Twine("llvm.nvvm.ex2.approx") +
                         (losesSubnormals(op) ? ".ftz" : ftz()),
                     x.getType(), x);
}

Value FloatMath::exp() {
  return inWideType([&](ValueRange x) {
    if (rounding != Rounding::Approx || type.isF64())
      return flushed(e.libdevice("exp", x));
    return exp2(e.apply<LLVM::FMulOp>(
        {x[0], e.floatConstant(e.getF32Type(), std::numbers::log2e)}));
  });
}

/// The instruction is CUDA's `rsqrtf`, within 2 ulp.
Value FloatMath::rsqrt() {
  if (type.isF64())
    return libdevice("rsqrt");
  return inWideType([&](ValueRange x) {
    return e.intrinsic(Twine("llvm.nvvm.rsqrt.approx") + ftz() + ".f",
                       e.getF32Type(), x);
  });
}

Value FloatMath::tanh() {
  if (rounding != Rounding::Approx || type.isF64())
    return flushed(libdevice("tanh"));
  flags = arith::FastMathFlags::afn; // Selects `tanh.approx`.
  return flushed(inWideType(
      [&](ValueRange x) { return withFlags(e.apply<LLVM::TanhOp>(x)); }));
}

Value FloatMath::powi() {
  Value base = op->getOperand(0), power = op->getOperand(1);
  if (power.getType().getIntOrFloatBitWidth() <= 32)
    return narrow(
        e.libdevice("powi", {convertFloat(e, base, {type, getWideType()}),
                             e.resize(power, 32, /*isSigned=*/true)}));
  // As an f64, a large power loses its parity, which decides the sign.
  FloatType f64 = e.getF64Type();
  base = convertFloat(e, base, {type, f64});
  Value size = e.libdevice(
      "pow", {e.apply<LLVM::FAbsOp>(base), e.make<LLVM::SIToFPOp>(f64, power)});
  Value result = e.select(Bits(e, power).isOdd(),
                          e.apply<LLVM::CopySignOp>({size, base}), size);
  return convertFloat(e, result,
                      {f64, type, Rounding::NearestEven, /*saturate=*/false});
}

Value FloatMath::extremum(ValueRange x, bool isMax, bool propagateNaN) {
  Type result = x[0].getType();
  if (flush)
    return e.intrinsic(Twine(isMax ? "llvm.nvvm.fmax" : "llvm.nvvm.fmin") +
                           (propagateNaN ? ".ftz.nan.f" : ".ftz.f"),
                       result, x);
  if (propagateNaN)
    return isMax ? e.apply<LLVM::MaximumOp>(x) : e.apply<LLVM::MinimumOp>(x);
  // Unlike `maxnum`, these order the zeros and pass over a signalling NaN.
  return e.intrinsic(isMax ? "llvm.maximumnum" : "llvm.minimumnum", result, x);
}

Value FloatMath::extremum(bool isMax, bool propagateNaN) {
  return inNativeType(
      [&](ValueRange x) { return extremum(x, isMax, propagateNaN); });
}

/// Negation, absolute value and copysign.
Value FloatMath::changeSign() {
  ValueRange x = op->getOperands();
  if (isNativeFloat(type))
    return isa<arith::NegFOp>(op)  ? e.apply<LLVM::FNegOp>(x)
           : isa<math::AbsFOp>(op) ? e.apply<LLVM::FAbsOp>(x)
                                   : e.apply<LLVM::CopySignOp>(x);
  if (isa<Float8E8M0FNUType>(type))
    return x[0];
  const int64_t sign = llvm::minIntN(x[0].getType().getIntOrFloatBitWidth());
  if (isa<arith::NegFOp>(op))
    return Bits(e, x[0]) ^ sign;
  Bits magnitude = Bits(e, x[0]) & ~sign;
  return isa<math::AbsFOp>(op) ? magnitude : magnitude | (Bits(e, x[1]) & sign);
}

Value FloatMath::classify() {
  Value size = e.apply<LLVM::FAbsOp>(getWideOperands());
  Value infinity = e.floatConstant(size.getType(), INFINITY);
  if (isa<math::IsNaNOp>(op))
    return e.compare(FCmpPredicate::uno, size, size);
  if (isa<math::IsInfOp>(op))
    return e.compare(FCmpPredicate::oeq, size, infinity);
  Bits finite(e, e.compare(FCmpPredicate::olt, size, infinity));
  if (isa<math::IsFiniteOp>(op))
    return finite;
  const double leastNormal =
      std::exp2(APFloat::semanticsMinExponent(type.getFloatSemantics()));
  return finite & e.compare(FCmpPredicate::oge, size,
                            e.floatConstant(size.getType(), leastNormal));
}

Value FloatMath::lowerSingleResult() {
  if (isa<arith::AddFOp, AddFOp>(op))
    return basic(Basic::Add);
  if (isa<arith::MulFOp, MulFOp>(op))
    return basic(Basic::Mul);
  if (isa<arith::SubFOp, SubFOp>(op))
    return basic(Basic::Sub);
  if (isa<math::FmaOp, FmaOp>(op))
    return basic(Basic::Fma);
  if (isa<arith::DivFOp, DivFOp>(op))
    return basic(Basic::Div);
  if (isa<math::SqrtOp, SqrtOp>(op))
    return basic(Basic::Sqrt);

  if (auto max = dyn_cast<MaxFOp>(op))
    return extremum(/*isMax=*/true, max.getPropagateNan());
  if (auto min = dyn_cast<MinFOp>(op))
    return extremum(/*isMax=*/false, min.getPropagateNan());
  if (isa<arith::MaximumFOp, arith::MaxNumFOp>(op))
    return extremum(/*isMax=*/true, isa<arith::MaximumFOp>(op));
  if (isa<arith::MinimumFOp, arith::MinNumFOp>(op))
    return extremum(/*isMax=*/false, isa<arith::MinimumFOp>(op));
  if (isa<math::ClampFOp>(op))
    return inNativeType([&](ValueRange x) {
      return e.apply<LLVM::MaximumOp>(
          {e.apply<LLVM::MinimumOp>({x[0], x[2]}), x[1]});
    });

  if (auto comparison = dyn_cast<arith::CmpFOp>(op)) {
    SmallVector<Value, 3> x = isNativeFloat(type)
                                  ? SmallVector<Value, 3>(op->getOperands())
                                  : getWideOperands();
    // Both dialects number the predicates as LLVM IR does.
    return withFlags(e.compare(
        static_cast<FCmpPredicate>(comparison.getPredicate()), x[0], x[1]));
  }
  if (isa<arith::NegFOp, math::AbsFOp, math::CopySignOp>(op))
    return changeSign();
  if (isa<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp, math::IsNormalOp>(op))
    return classify();

  if (isa<math::FloorOp>(op))
    return roundToIntegral<LLVM::FFloorOp>();
  if (isa<math::CeilOp>(op))
    return roundToIntegral<LLVM::FCeilOp>();
  if (isa<math::TruncOp>(op))
    return roundToIntegral<LLVM::FTruncOp>();
  if (isa<math::RoundOp>(op))
    return roundAway();
  if (isa<math::RoundEvenOp>(op))
    return roundToIntegral<LLVM::RoundEvenOp>();

  if (isa<math::Exp2Op, Exp2Op>(op))
    return inWideType([&](ValueRange x) { return exp2(x[0]); });
  if (isa<math::ExpOp, ExpOp>(op))
    return exp();
  if (isa<math::RsqrtOp, RsqrtOp>(op))
    return rsqrt();
  if (isa<math::TanhOp, TanhOp>(op))
    return tanh();
  if (isa<math::FPowIOp>(op))
    return powi();
  if (isa<math::PowFOp>(op))
    return libdevice("pow");
  // NVPTX expands `frem` into a quotient and a product, which is inexact.
  if (isa<arith::RemFOp>(op))
    return libdevice("fmod");
  if (isa<math::AcosOp, math::AcoshOp, math::AsinOp, math::AsinhOp,
          math::AtanOp, math::Atan2Op, math::AtanhOp, math::CbrtOp, math::CosOp,
          math::CoshOp, math::ErfOp, math::ErfcOp, math::ExpM1Op, math::LogOp,
          math::Log10Op, math::Log1pOp, math::Log2Op, math::SinOp, math::SinhOp,
          math::TanOp>(op))
    return libdevice(op->getName().stripDialect());
  return {};
}

SmallVector<Value, 2> FloatMath::lower() {
  if (isa<math::SincosOp>(op))
    return {libdevice("sin"), libdevice("cos")};
  if (Value result = lowerSingleResult())
    return {result};
  return {};
}

SmallVector<Value, 2> scalars::lowerFloatMath(Emitter &e, Operation *op,
                                              FloatType type) {
  return FloatMath(e, op, type).lower();
}
