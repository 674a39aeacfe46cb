#include "Simulator/Machine/Numbers.h"

#include "llvm/ADT/APFloat.h"

#include <bit>
#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::sim;
using llvm::APFloat;

/// The bits of an f32 that tf32 lacks.
static constexpr int kTF32Padding = 13;

static const llvm::fltSemantics &getSemantics(NumberType type) {
  switch (type) {
  case NumberType::F16:
    return APFloat::IEEEhalf();
  case NumberType::BF16:
    return APFloat::BFloat();
  case NumberType::TF32:
    return APFloat::FloatTF32();
  case NumberType::E4M3:
    return APFloat::Float8E4M3FN();
  case NumberType::E5M2:
    return APFloat::Float8E5M2();
  case NumberType::E2M1:
    return APFloat::Float4E2M1FN();
  case NumberType::E8M0:
    return APFloat::Float8E8M0FNU();
  default:
    llvm_unreachable("the host handles the other types");
  }
}

unsigned sim::getBits(NumberType type) {
  using enum NumberType;
  if (type == F64)
    return 64;
  if (type == F32 || type == TF32 || type == S32)
    return 32;
  if (type == E2M1)
    return 4;
  return type == F16 || type == BF16 ? 16 : 8;
}

template <NumberType Type>
static float lookUp(uint64_t bits) {
  static const std::vector<float> values = [] {
    std::vector<float> table(size_t{1} << getBits(Type));
    for (size_t code = 0; code < table.size(); ++code)
      table[code] =
          APFloat(getSemantics(Type), llvm::APInt(getBits(Type), code))
              .convertToFloat();
    return table;
  }();
  return values[bits & (values.size() - 1)];
}

double sim::decode(uint64_t bits, NumberType type) {
  auto word = static_cast<uint32_t>(bits);
  switch (type) {
  case NumberType::F16:
    return lookUp<NumberType::F16>(bits);
  case NumberType::E4M3:
    return lookUp<NumberType::E4M3>(bits);
  case NumberType::E5M2:
    return lookUp<NumberType::E5M2>(bits);
  case NumberType::E2M1:
    return lookUp<NumberType::E2M1>(bits);
  case NumberType::E8M0:
    return lookUp<NumberType::E8M0>(bits);
  case NumberType::BF16:
    return std::bit_cast<float>(word << 16);
  case NumberType::TF32:
    return std::bit_cast<float>(word >> kTF32Padding << kTF32Padding);
  case NumberType::F32:
    return std::bit_cast<float>(word);
  case NumberType::F64:
    return std::bit_cast<double>(bits);
  case NumberType::S8:
    return static_cast<int8_t>(bits);
  case NumberType::U8:
    return static_cast<uint8_t>(bits);
  case NumberType::S32:
    return static_cast<int32_t>(bits);
  }
  llvm_unreachable("every type is handled");
}

uint64_t sim::encode(double value, NumberType type) {
  if (type == NumberType::F64)
    return std::bit_cast<uint64_t>(value);
  if (type == NumberType::F32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));

  int padding = type == NumberType::TF32 ? kTF32Padding : 0;
  // The canonical NaN has every bit set but the sign.
  if (std::isnan(value))
    return ((uint64_t{1} << (getBits(type) - 1)) - 1) >> padding << padding;
  APFloat result(value);
  bool losesInfo = false;
  result.convert(getSemantics(type), APFloat::rmNearestTiesToEven, &losesInfo);
  if (getBits(type) == 8 && !result.isFinite())
    result = APFloat::getLargest(getSemantics(type), std::signbit(value));
  return result.bitcastToAPInt().getZExtValue() << padding;
}

float sim::flushSubnormal(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value)
                                                : value;
}
