// libdevice and the arithmetic intrinsics. Approximate instructions give the
// host's accurate result, which lies within their stated error.

#include "Simulator/Machine/Instructions.h"
#include "Support/HostLibdevice.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

#include <bit>
#include <cfenv>
#include <cmath>

using namespace mlir::tile::sim;
using llvm::StringRef;
using mlir::tile::HostFunction;

template <typename Float, typename Second>
static Behavior apply(double (*function)(double, double)) {
  return [=](Thread &, Registers registers) {
    registers.set(0, static_cast<Float>(function(registers.get<Float>(0),
                                                 registers.get<Second>(1))));
  };
}

Behavior ptx::callLibdevice(std::string_view symbol) {
  const std::optional<HostFunction> function = findHostFunction(symbol);
  if (!function)
    return nullptr;
  if (function->isDouble)
    return function->takesInteger ? apply<double, int32_t>(function->compute)
                                  : apply<double, double>(function->compute);
  return function->takesInteger ? apply<float, int32_t>(function->compute)
                                : apply<float, float>(function->compute);
}

template <typename Float>
using Operation = Float (*)(Float, Float, Float);

/// PTX's max orders -0 below +0, and prefers a number to a NaN.
template <typename Float>
static Float getMaximum(Float a, Float b) {
  if (a == b)
    return std::signbit(a) ? b : a;
  return std::fmax(a, b);
}

template <typename Float>
static Operation<Float> findOperation(StringRef name) {
  using F = Float;
  static const llvm::StringMap<Operation<Float>> operations = {
      {"add", [](F a, F b, F) { return a + b; }},
      {"mul", [](F a, F b, F) { return a * b; }},
      {"div", [](F a, F b, F) { return a / b; }},
      {"fma", [](F a, F b, F c) { return std::fma(a, b, c); }},
      {"fmax", [](F a, F b, F) { return getMaximum(a, b); }},
      {"fmin", [](F a, F b, F) { return -getMaximum(-a, -b); }},
      {"rcp", [](F a, F, F) { return 1 / a; }},
      {"sqrt", [](F a, F, F) { return std::sqrt(a); }},
      {"rsqrt", [](F a, F, F) { return F(1 / std::sqrt(double{a})); }},
      {"ex2", [](F a, F, F) { return std::exp2(a); }},
      {"lg2", [](F a, F, F) { return std::log2(a); }}};
  return operations.lookup(name);
}

namespace {
struct Modifiers {
  int rounding = FE_TONEAREST;
  bool flushes = false, propagatesNaN = false, isDouble = false;
};
} // namespace

static std::optional<Modifiers> parseModifiers(StringRef text) {
  static const llvm::StringMap<int> roundings = {
      {"rn", FE_TONEAREST}, {"rz", FE_TOWARDZERO},    {"rm", FE_DOWNWARD},
      {"rp", FE_UPWARD},    {"approx", FE_TONEAREST}, {"full", FE_TONEAREST}};
  Modifiers modifiers;
  while (!text.empty()) {
    StringRef word;
    std::tie(word, text) = text.split('.');
    if (roundings.contains(word))
      modifiers.rounding = roundings.lookup(word);
    else if (word == "ftz")
      modifiers.flushes = true;
    else if (word == "nan")
      modifiers.propagatesNaN = true;
    else if (word == "d")
      modifiers.isDouble = true;
    else if (word != "f" && word != "f32")
      return std::nullopt;
  }
  return modifiers;
}

template <typename Float>
static Behavior compute(StringRef name, Modifiers modifiers) {
  Operation<Float> operation = findOperation<Float>(name);
  if (!operation || (modifiers.flushes && modifiers.isDouble))
    return nullptr;
  auto flush = [=](Float value) -> Float {
    return modifiers.flushes ? flushSubnormal(static_cast<float>(value))
                             : value;
  };
  return [=](Thread &, Registers registers) {
    Float a = flush(registers.get<Float>(0)),
          b = flush(registers.get<Float>(1)),
          c = flush(registers.get<Float>(2));
    // The indirect call keeps the arithmetic between the changes of mode.
    bool isDirected = modifiers.rounding != FE_TONEAREST;
    if (isDirected)
      std::fesetround(modifiers.rounding);
    Float result = operation(a, b, c);
    if (isDirected)
      std::fesetround(FE_TONEAREST);
    if (modifiers.propagatesNaN && std::isunordered(a, b))
      result = std::numeric_limits<Float>::quiet_NaN();
    registers.set(0, flush(result));
  };
}

/// high, low -> both, packed
static Behavior packPair(NumberType to) {
  return [=](Thread &, Registers registers) {
    registers.set(0, encode(registers.get<float>(0), to) << getBits(to) |
                         encode(registers.get<float>(1), to));
  };
}

static Behavior widenPair(NumberType from) {
  return [=](Thread &, Registers registers) {
    auto widen = [&](uint32_t bits) {
      return encode(decode(bits, from), NumberType::F16);
    };
    uint32_t pair = registers.get(0);
    registers.set(0, widen(pair >> getBits(from)) << 16 | widen(pair));
  };
}

template <typename Integer>
static void truncateTo(Thread &, Registers registers) {
  using Limits = std::numeric_limits<Integer>;
  const double value = registers.get<float>(0);
  const double clamped = std::clamp<double>(std::isnan(value) ? 0 : value,
                                            Limits::min(), Limits::max());
  registers.set(0, static_cast<uint32_t>(static_cast<Integer>(clamped)));
}

/// low, high, selector -> four of the eight bytes, or their signs (PTX ISA,
/// "prmt")
static void permuteBytes(Thread &, Registers registers) {
  const uint64_t bytes = uint64_t{registers.get(1)} << 32 | registers.get(0);
  uint32_t result = 0;
  for (unsigned place = 0; place < 4; ++place) {
    const uint32_t choice = registers.get(2) >> (4 * place);
    uint32_t byte = (bytes >> (8 * (choice & 7))) & 0xff;
    if (choice & 8)
      byte = byte & 0x80 ? 0xff : 0;
    result |= byte << (8 * place);
  }
  registers.set(0, result);
}

Behavior ptx::callIntrinsic(std::string_view name) {
  static const llvm::StringMap<Behavior> conversions = {
      {"ff.to.e4m3x2.rn", packPair(NumberType::E4M3)},
      {"ff.to.e5m2x2.rn", packPair(NumberType::E5M2)},
      {"ff2f16x2.rn", packPair(NumberType::F16)},
      {"ff2bf16x2.rn", packPair(NumberType::BF16)},
      {"e4m3x2.to.f16x2.rn", widenPair(NumberType::E4M3)},
      {"e5m2x2.to.f16x2.rn", widenPair(NumberType::E5M2)},
      {"ff.to.e2m1x2.rn.satfinite", packPair(NumberType::E2M1)},
      {"e2m1x2.to.f16x2.rn", widenPair(NumberType::E2M1)},
      {"prmt", permuteBytes},
      {"f2i.rz", truncateTo<int32_t>},
      {"f2ui.rz", truncateTo<uint32_t>},
      {"f2tf32.rn", [](Thread &, Registers registers) {
         registers.set(0, encode(registers.get<float>(0), NumberType::TF32));
       }}};
  if (conversions.contains(name))
    return conversions.at(name);

  auto [operation, rest] = StringRef(name).split('.');
  std::optional<Modifiers> modifiers = parseModifiers(rest);
  if (!modifiers)
    return nullptr;
  return modifiers->isDouble ? compute<double>(operation, *modifiers)
                             : compute<float>(operation, *modifiers);
}

/// a + b, rounded to odd, so that rounding it again to a much narrower type
/// gives what rounding the exact sum would.
static double addRoundingToOdd(double a, double b) {
  double sum = a + b;
  double fromB = sum - a;
  double error = (a - (sum - fromB)) + (b - fromB);
  if (!std::isfinite(sum) || error == 0 || std::bit_cast<uint64_t>(sum) % 2)
    return sum;
  return std::nextafter(sum, std::copysign(HUGE_VAL, error));
}

Behavior ptx::fuseHalves(NumberType type, unsigned lanes) {
  size_t slots =
      llvm::divideCeil(lanes * sizeof(uint16_t), Registers::kSlotBytes);
  return [=](Thread &, Registers registers) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      Registers element{registers.bytes + lane * sizeof(uint16_t)};
      auto get = [&](size_t operand) {
        return decode(element.get<uint16_t>(operand * slots), type);
      };
      element.set(0, static_cast<uint16_t>(encode(
                         addRoundingToOdd(get(0) * get(1), get(2)), type)));
    }
  };
}
