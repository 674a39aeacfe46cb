#include "Conversion/ScalarsToLLVM/FloatCasts.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::scalars;

/// The first architectures with these `cvt` forms (PTX ISA, "cvt").

bool scalars::isNativeFloat(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

bool scalars::isEmulatedFloat(Type type) {
  return isa<FloatTF32Type, Float8E4M3FNType, Float8E5M2Type, Float8E8M0FNUType,
             Float4E2M1FNType>(type);
}

Type scalars::getCarrierType(Type type) {
  if (!isEmulatedFloat(type))
    return type;
  return IntegerType::get(type.getContext(),
                          type.isTF32() ? 32 : type.getIntOrFloatBitWidth());
}

namespace {
/// The encoding of a float type with a sign and subnormals.
struct Format {
  explicit Format(FloatType type) {
    const llvm::fltSemantics &semantics = type.getFloatSemantics();
    signBit = APFloat::getSizeInBits(semantics) - 1;
    fractionBits = APFloat::semanticsPrecision(semantics) - 1;
    minExponent = APFloat::semanticsMinExponent(semantics);
    largest = APFloat::getLargest(semantics).bitcastToAPInt().getSExtValue();
    allOnes = llvm::maxIntN(signBit + 1);
  }

  int64_t signBit;
  int64_t fractionBits;
  /// Of the least normal value.
  int64_t minExponent;
  /// The bits of the largest finite value. The next is infinity, or NaN.
  int64_t largest;
  /// Every bit but the sign: NaN, if the type has one.
  int64_t allOnes;
};
} // namespace

/// Between native types, to nearest.
static Value convertNative(Emitter &e, Value value, Type to) {
  Type from = value.getType();
  if (from == to)
    return value;
  if (from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth())
    return e.make<LLVM::FPExtOp>(to, value);
  if (from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth())
    value = e.make<LLVM::FPExtOp>(e.getF32Type(), value);
  return e.make<LLVM::FPTruncOp>(to, value);
}

/// Puts the fields of an e4m3 or e2m1 value where f16 has them, then corrects
/// the bias by a product, which gets subnormals right too.
static Value widenToF16(Emitter &e, Value value, FloatType from) {
  const Format source(from), half(e.getF16Type());
  Bits bits(e, e.resize(value, 16));
  Bits magnitude = bits & source.allOnes;
  Bits sign = (bits >> source.signBit) << half.signBit;
  Bits moved = sign | (magnitude << (half.fractionBits - source.fractionBits));
  if (source.largest != source.allOnes)
    moved = moved.unless(magnitude.exceeds(source.largest), half.allOnes);
  return e.apply<LLVM::FMulOp>(
      {e.bitcast(moved, e.getF16Type()),
       e.floatConstant(e.getF16Type(),
                       std::exp2(source.minExponent - half.minExponent))});
}

/// The same number in some native type.
static Value widen(Emitter &e, Value value, FloatType from) {
  if (isNativeFloat(from))
    return value;
  if (from.isTF32())
    return e.bitcast(Bits(e, value) & -(int64_t{1} << kTF32PaddingBits),
                     e.getF32Type());
  if (isa<Float8E5M2Type>(from))
    return e.bitcast(Bits(e, e.resize(value, 16)) << 8, e.getF16Type());
  if (isa<Float8E8M0FNUType>(from)) {
    // The top fraction bit turns exponent 0 into 2^-127, and 255 into NaN.
    const Format single(e.getF32Type());
    Bits code(e, e.resize(value, 32));
    Bits bits = code << single.fractionBits;
    return e.bitcast(
        bits.unless((code - 1).exceeds(253),
                    bits | (int64_t{1} << (single.fractionBits - 1))),
        e.getF32Type());
  }
  return widenToF16(e, value, from);
}

/// Whether a directed rounding makes this value's magnitude smaller.
static Value roundsTowardZero(Emitter &e, Bits bits, Rounding rounding) {
  if (rounding == Rounding::Zero)
    return e.intConstant(e.getI1Type(), 1);
  Value negative = bits.isNegative();
  return rounding == Rounding::Up ? negative : Value(Bits(e, negative) ^ 1);
}

static bool isToNearest(Rounding rounding) {
  return rounding != Rounding::Zero && rounding != Rounding::Down &&
         rounding != Rounding::Up;
}

/// Drops the low `count` bits of `magnitude`, for a value with the sign of
/// `bits`.
static Bits dropBits(Emitter &e, Bits magnitude, Bits count, Bits bits,
                     Rounding rounding) {
  if (rounding == Rounding::Zero)
    return magnitude >> count;
  Bits dropped = (count.like(1) << count) - 1;
  if (!isToNearest(rounding))
    return (magnitude +
            dropped.unless(roundsTowardZero(e, bits, rounding), 0)) >>
           count;
  Bits tieBreak = rounding == Rounding::NearestAway ? count.like(1)
                                                    : (magnitude >> count) & 1;
  return (magnitude + (dropped >> 1) + tieBreak) >> count;
}

static Bits getBits(Emitter &e, Value value) {
  return {e, e.bitcast(value, e.getIntegerType(
                                  value.getType().getIntOrFloatBitWidth()))};
}

/// e8m0 is an exponent alone. All its values are normal as f64.
static Value narrowToE8M0(Emitter &e, Value value, Rounding rounding) {
  const Format source(e.getF64Type());
  constexpr int64_t kBiasDifference = 1023 - 127, kLargest = 254, kNaN = 255;
  Bits magnitude =
      getBits(e, convertNative(e, value, e.getF64Type())) & source.allOnes;
  // Every significand is odd, so a tie goes to the next power of two.
  Bits exponent =
      dropBits(e, magnitude, magnitude.like(source.fractionBits), magnitude,
               isToNearest(rounding) ? Rounding::NearestAway : rounding);
  Bits code = (exponent.max(kBiasDifference) - kBiasDifference).min(kLargest);
  return e.resize(code.unless(magnitude.exceeds(source.largest + 1), kNaN), 8);
}

/// From f32 or f64 to any narrower type in any mode, by integer arithmetic. A
/// carry out of the fraction lands in the exponent, where it belongs.
static Value narrowByBits(Emitter &e, Value value, const FloatCast &cast) {
  const Format source(llvm::cast<FloatType>(value.getType())), result(cast.to);
  const int64_t infinity = source.largest + 1;
  Bits bits = getBits(e, value);
  Bits magnitude = bits & source.allOnes;
  Bits count = bits.like(source.fractionBits - result.fractionBits);

  Bits code = bits;
  if (source.minExponent == result.minExponent) {
    code = dropBits(e, bits, count, bits, cast.rounding);
  } else {
    // Below the least normal result, the exponent field shrinks to the leading
    // one and more bits are dropped.
    const int64_t leastNormal = 1 + result.minExponent - source.minExponent;
    Bits exponent = (magnitude >> source.fractionBits).max(1).min(leastNormal);
    Bits rebiased = magnitude - ((exponent - 1) << source.fractionBits);
    count = (count + leastNormal - exponent).min(source.fractionBits + 2);

    Bits limit = bits.like(result.largest);
    bool saturate = result.largest == result.allOnes ||
                    (cast.saturate && cast.to.getIntOrFloatBitWidth() == 8);
    if (!saturate && isToNearest(cast.rounding))
      limit = limit + 1;
    else if (!saturate)
      limit =
          (limit + 1).unless(Bits(e, roundsTowardZero(e, bits, cast.rounding)) &
                                 bits.like(infinity).exceeds(magnitude),
                             limit);
    code = dropBits(e, rebiased, count, bits, cast.rounding).min(limit) |
           ((bits >> source.signBit) << result.signBit);
  }
  code = code.unless(magnitude.exceeds(infinity), result.allOnes);
  if (cast.to.isTF32())
    return e.resize(code << kTF32PaddingBits, 32);
  return e.bitcast(e.resize(code, cast.to.getIntOrFloatBitWidth()),
                   getCarrierType(cast.to));
}

bool scalars::convertsInPairs(const Target &target, const FloatCast &cast) {
  if (!target.has(Feature::Fp8Casts) || cast.from == cast.to)
    return false;
  return isa<Float8E4M3FNType>(cast.from) ||
         (isa<Float8E4M3FNType, Float8E5M2Type>(cast.to) &&
          !cast.from.isF64() && cast.saturate &&
          cast.rounding == Rounding::NearestEven);
}

static Value getLane(Emitter &e, Value vector, int64_t lane) {
  return LLVM::ExtractElementOp::create(e, vector,
                                        e.intConstant(e.getI32Type(), lane));
}

std::array<Value, 2> scalars::convertFloatPair(Emitter &e, Value first,
                                               Value second,
                                               const FloatCast &cast) {
  if (isa<Float8E4M3FNType>(cast.from)) {
    Bits packed = (Bits(e, e.resize(second, 16)) << 8) | e.resize(first, 16);
    Value halves = e.intrinsic("llvm.nvvm.e4m3x2.to.f16x2.rn",
                               VectorType::get(2, e.getF16Type()), {packed});
    FloatCast rest = cast;
    rest.from = e.getF16Type();
    return {convertFloat(e, getLane(e, halves, 0), rest),
            convertFloat(e, getLane(e, halves, 1), rest)};
  }
  const FloatCast toF32{cast.from, e.getF32Type()};
  Value low = convertFloat(e, first, toF32);
  Value high = convertFloat(e, second, toF32);
  Bits packed(e, e.intrinsic(isa<Float8E5M2Type>(cast.to)
                                 ? "llvm.nvvm.ff.to.e5m2x2.rn"
                                 : "llvm.nvvm.ff.to.e4m3x2.rn",
                             e.getI16Type(), {high, low}));
  return {e.resize(packed, 8), e.resize(packed >> 8, 8)};
}

Value scalars::convertFloat(Emitter &e, Value value, const FloatCast &cast) {
  if (cast.from == cast.to)
    return value;
  if (convertsInPairs(e.getTarget(), cast))
    return convertFloatPair(e, value, value, cast)[0];

  value = widen(e, value, cast.from);
  if (isa<Float8E8M0FNUType>(cast.to))
    return narrowToE8M0(e, value, cast.rounding);
  FloatType from = cast.from, to = cast.to;
  bool exact = APFloat::isRepresentableBy(from.getFloatSemantics(),
                                          to.getFloatSemantics());
  bool nearest = cast.rounding == Rounding::NearestEven;
  if (isNativeFloat(to) &&
      (exact || nearest || value.getType() == to || to.isF64()))
    return convertNative(e, value, to);

  if (value.getType().isF64())
    return narrowByBits(e, value, cast);
  value = convertNative(e, value, e.getF32Type());
  if (to.isF32())
    return value;
  if (to.isTF32() && exact)
    return getBits(e, value);
  if (to.isTF32() && nearest && e.getTarget().has(Feature::Tf32Nearest))
    return e.intrinsic("llvm.nvvm.f2tf32.rn", e.getI32Type(), value);
  return narrowByBits(e, value, cast);
}

/// Rounds an integer to odd, so that `via` holds it exactly and a later
/// rounding to a much narrower float acts as if it were the only one.
static Value roundToOdd(Emitter &e, Value value, bool isSigned, FloatType via) {
  const int64_t precision = via.getFPMantissaWidth();
  const int64_t width = value.getType().getIntOrFloatBitWidth();
  if (width <= precision)
    return value;
  const int64_t low = (int64_t{1} << (width - precision)) - 1;
  const int64_t exactLimit = int64_t{1} << precision;
  Bits bits(e, value);
  Value inexact = isSigned ? (bits + exactLimit).exceeds(2 * exactLimit)
                           : bits.exceeds(exactLimit);
  return bits.unless(inexact, (bits | ((bits & low) + low)) & ~low);
}

Value scalars::convertIntToFloat(Emitter &e, Value value, bool isSigned,
                                 FloatType to) {
  auto convert = [&](Value integer, Type type) -> Value {
    // NVPTX loses the sign of an i1 on its way to bf16.
    if (integer.getType().isInteger(1))
      return LLVM::SelectOp::create(
          e, integer,
          LLVM::ConstantOp::create(e, e.getFloatAttr(type, isSigned ? -1 : 1)),
          LLVM::ConstantOp::create(e, e.getFloatAttr(type, 0)));
    return isSigned ? e.make<LLVM::SIToFPOp>(type, integer)
                    : e.make<LLVM::UIToFPOp>(type, integer);
  };
  // A byte in the low bits of 2^23 is a float already, and a subtraction has
  // eight times the throughput of a conversion from 8 or 16 bits.
  if (value.getType().isInteger(8) && !to.isF64()) {
    constexpr int64_t kTwoToThe23 = 0x4B000000;
    const int64_t bias = isSigned ? 128 : 0;
    const FloatType f32 = e.getF32Type();
    Value biased =
        e.bitcast(Bits(e, e.resize(value, 32)) ^ (kTwoToThe23 + bias), f32);
    value = e.apply<LLVM::FSubOp>(
        {biased, e.floatConstant(f32, 0x1p23 + static_cast<double>(bias))});
    return convertFloat(e, value,
                        {f32, to, Rounding::NearestEven, /*saturate=*/false});
  }
  // LLVM goes to bf16 through f32, rounding twice.
  if (isNativeFloat(to) && !to.isBF16())
    return convert(value, to);
  FloatType via = value.getType().getIntOrFloatBitWidth() <= 32
                      ? e.getF32Type()
                      : e.getF64Type();
  return convertFloat(e, convert(roundToOdd(e, value, isSigned, via), via),
                      {via, to, Rounding::NearestEven, /*saturate=*/false});
}

Value scalars::convertFloatToInt(Emitter &e, Value value, FloatType from,
                                 Type to, bool isSigned, bool saturate) {
  if (!from.isF64())
    value = convertFloat(e, value, {from, e.getF32Type()});
  // NVPTX turns a conversion to i1 into a test for zero, the wrong way round.
  const unsigned width = to.getIntOrFloatBitWidth();
  Type wide = e.getIntegerType(std::max(width, 32U));
  // LLVM's plain casts give poison out of range. This form of `cvt` saturates
  // by itself, and turns NaN into 0.
  if (!from.isF64() && wide.isInteger(32))
    value = e.intrinsic(isSigned ? "llvm.nvvm.f2i.rz" : "llvm.nvvm.f2ui.rz",
                        wide, value);
  else
    value = e.intrinsic(isSigned ? "llvm.fptosi.sat" : "llvm.fptoui.sat", wide,
                        value);
  if (!saturate || wide == to)
    return e.resize(value, width);
  if (!isSigned)
    return e.resize(
        Bits(e, value).min(static_cast<int64_t>(llvm::maxUIntN(width))), width);
  value =
      e.apply<LLVM::SMaxOp>({value, e.intConstant(wide, llvm::minIntN(width))});
  value =
      e.apply<LLVM::SMinOp>({value, e.intConstant(wide, llvm::maxIntN(width))});
  return e.resize(value, width);
}
