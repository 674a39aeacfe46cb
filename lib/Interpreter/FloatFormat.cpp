#include "Interpreter/FloatFormat.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace llvm;
using namespace mlir::tile;
using interp::FloatFormat;

APFloat interp::convertFloat(APFloat value, const fltSemantics &to,
                             RoundingMode mode) {
  bool losesInfo = false;
  value.convert(to, mode, &losesInfo);
  return value;
}

APFloat FloatFormat::decode(uint64_t bits) const {
  const APFloat value(*semantics, APInt(APFloat::getSizeInBits(*semantics),
                                        bits >> getUnusedBits()));
  return isNarrow() ? convertFloat(value, APFloat::IEEEdouble()) : value;
}

double FloatFormat::toDouble(uint64_t bits) const {
  if (is(APFloat::IEEEsingle()))
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (is(APFloat::BFloat()))
    return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  return decode(bits).convertToDouble();
}

std::vector<double> FloatFormat::toDoubles(const Elements &elements) const {
  std::vector<double> values;
  values.reserve(elements.size());
  for (const uint64_t bits : elements)
    values.push_back(toDouble(bits));
  return values;
}

/// f8E8M0FNU is a biased exponent alone, so the sign is dropped and zero gives
/// the smallest power of two.
static uint64_t encodeExponent(double value, RoundingMode mode) {
  constexpr int kBias = 127;
  if (std::isnan(value))
    return 0xFF;
  int exponent = 0;
  const double fraction = std::frexp(
      std::clamp(std::abs(value), std::ldexp(1, -kBias), std::ldexp(1, kBias)),
      &exponent);
  const bool isNearest =
      mode == interp::kNearest || mode == RoundingMode::NearestTiesToAway;
  const bool roundsUp =
      isNearest ? fraction >= 0.75
                : mode == RoundingMode::TowardPositive && fraction > 0.5;
  return exponent + kBias - (roundsUp ? 0 : 1);
}

uint64_t FloatFormat::encode(APFloat value, RoundingMode mode) const {
  if (is(APFloat::Float8E8M0FNU()))
    return encodeExponent(value.convertToDouble(), mode);
  if (!value.isFinite() && !APFloat::semanticsHasNaN(*semantics))
    value =
        APFloat::getLargest(*semantics, !value.isNaN() && value.isNegative());
  if (!is(value.getSemantics()))
    value = convertFloat(value, *semantics, mode);
  return value.bitcastToAPInt().getZExtValue() << getUnusedBits();
}

uint64_t FloatFormat::encodeSaturating(const APFloat &value,
                                       RoundingMode mode) const {
  if (!isNarrow())
    return encode(value, mode);
  if (value.isNaN())
    return fromDouble(NAN);
  const double largest = APFloat::getLargest(*semantics).convertToDouble();
  return encode(APFloat(std::clamp(value.convertToDouble(), -largest, largest)),
                mode);
}

uint64_t FloatFormat::fromDouble(double value) const {
  if (is(APFloat::IEEEsingle()))
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  return encode(APFloat(value));
}

interp::Elements FloatFormat::fromDoubles(ArrayRef<double> values) const {
  Elements elements;
  elements.reserve(values.size());
  for (const double value : values)
    elements.push_back(fromDouble(value));
  return elements;
}

APFloat interp::getSquareRoot(const APFloat &value, RoundingMode mode) {
  // f64 has over twice the digits of the other types, so rounding twice to
  // nearest is harmless.
  APFloat root = convertFloat(APFloat(std::sqrt(value.convertToDouble())),
                              value.getSemantics());
  if (!root.isFiniteNonZero())
    return root;
  const APFloat wide = convertFloat(root, APFloat::IEEEquad());
  const APFloat exactSquare = wide * wide;
  const APFloat wanted = convertFloat(value, APFloat::IEEEquad());
  if (mode == RoundingMode::TowardPositive && exactSquare < wanted)
    root.next(/*nextDown=*/false);
  else if ((mode == RoundingMode::TowardZero ||
            mode == RoundingMode::TowardNegative) &&
           exactSquare > wanted)
    root.next(/*nextDown=*/true);
  return root;
}
