#include "Scalars.h"

#include <algorithm>
#include <cmath>

using namespace tilert;
using namespace tilert::python;

using Code = nb::dlpack::dtype_code;

namespace {
struct TypeInfo {
  const char *name;
  Code code;
  int bits;
  /// For a float.
  int exponentBits = 0, fractionBits = 0;
};
} // namespace

/// In the order of TileRtType.
constexpr std::array<TypeInfo, 14> kTypes = {{
    {"unknown", Code::UInt, 0},
    {"a pointer", Code::UInt, 64},
    {"i1", Code::Bool, 8},
    {"i8", Code::Int, 8},
    {"i16", Code::Int, 16},
    {"i32", Code::Int, 32},
    {"i64", Code::Int, 64},
    {"f16", Code::Float, 16, 5, 10},
    {"bf16", Code::Bfloat, 16, 8, 7},
    {"f32", Code::Float, 32, 8, 23},
    {"f64", Code::Float, 64, 11, 52},
    {"tf32", Code::Float, 32, 8, 10},
    {"f8E4M3FN", Code::Float8_E4M3FN, 8, 4, 3},
    {"f8E5M2", Code::Float8_E5M2, 8, 5, 2},
}};

namespace {
struct CodeInfo {
  Code code;
  /// NumPy's kind; 0 for a type that has only its name.
  char kind;
  std::string_view name;
};
} // namespace

constexpr std::array<CodeInfo, 9> kCodes = {{
    {Code::Bfloat, 0, "bfloat16"},
    {Code::Float8_E4M3FN, 0, "float8_e4m3fn"},
    {Code::Float8_E5M2, 0, "float8_e5m2"},
    {Code::Float8_E8M0FNU, 0, "float8_e8m0fnu"},
    {Code::Bool, 'b', "bool"},
    {Code::Int, 'i', "int"},
    {Code::UInt, 'u', "uint"},
    {Code::Float, 'f', "float"},
    {Code::Complex, 'c', "complex"},
}};

ElementType tilert::python::getElementType(char kind, size_t bytes,
                                           std::string_view name) {
  for (const CodeInfo &info : kCodes)
    if (info.kind ? info.kind == kind : info.name == name)
      return {static_cast<uint8_t>(info.code), static_cast<uint8_t>(8 * bytes),
              1};
  return {};
}

const char *tilert::python::getName(TileRtType type) {
  return kTypes[type].name;
}

std::string tilert::python::getName(ElementType type) {
  const auto *info =
      std::ranges::find(kCodes, static_cast<Code>(type.code), &CodeInfo::code);
  if (info == kCodes.end())
    return "DLPack's type " + std::to_string(type.code);
  const bool sized = info->kind && info->code != Code::Bool;
  return std::string(info->name) + (sized ? std::to_string(type.bits) : "");
}

bool tilert::python::fits(ElementType given, TileRtType expected) {
  if (given.lanes == 0 || expected == TILE_RT_TYPE_UNKNOWN)
    return true;
  const TypeInfo &type = kTypes[expected];
  if (given.bits != type.bits)
    return false;
  const auto code = static_cast<Code>(given.code);
  if (code == Code::UInt)
    return type.code != Code::Float;
  return code == type.code || (code == Code::Int && type.exponentBits == 0);
}

/// Rounds once, to nearest even. A long double holds any 64-bit integer
/// exactly.
static uint64_t roundFloat(long double value, ParameterRef parameter) {
  const TypeInfo &type = kTypes[parameter->type];
  const bool hasInfinity = parameter->type != TILE_RT_TYPE_F8E4M3FN;
  const uint64_t one = uint64_t{1} << type.fractionBits;
  const uint64_t topExponent = ((uint64_t{1} << type.exponentBits) - 1) * one;
  const uint64_t nan = topExponent + (hasInfinity ? one / 2 : one - 1);
  const uint64_t firstNotFinite = hasInfinity ? topExponent : nan;

  uint64_t magnitude = nan;
  if (std::isinf(value) && hasInfinity) {
    magnitude = topExponent;
  } else if (std::isinf(value)) {
    parameter.refuse(PyExc_ValueError, "{} has no infinity", type.name);
  } else if (!std::isnan(value)) {
    const int minExponent = 2 - (1 << (type.exponentBits - 1));
    const int exponent = std::max(std::ilogb(value), minExponent);
    // The leading one adds to the exponent field, as does a carry out of it.
    magnitude = (exponent - minExponent) * one +
                std::llrint(std::scalbn(std::fabs(value),
                                        type.fractionBits - exponent));
    if (magnitude >= firstNotFinite)
      parameter.refuse(PyExc_ValueError, "{} is too large for {}",
                       static_cast<double>(value), type.name);
  }
  const int valueBits = type.exponentBits + type.fractionBits;
  const uint64_t sign = std::signbit(value) ? uint64_t{1} << valueBits : 0;
  // tf32 lies in the top of its 32 bits.
  return (sign | magnitude) << (type.bits - 1 - valueBits);
}

uint64_t tilert::python::convertFloat(double value, ParameterRef parameter) {
  if (parameter->type == TILE_RT_TYPE_UNKNOWN &&
      parameter->bytes != sizeof(double))
    parameter.refuse(PyExc_ValueError,
                     "the parameter has {} bytes, and a Python float is passed "
                     "as a double of 8: use a NumPy or ctypes value",
                     parameter->bytes);
  if (parameter->type == TILE_RT_TYPE_UNKNOWN ||
      parameter->type == TILE_RT_TYPE_F64)
    return std::bit_cast<uint64_t>(value);
  if (parameter->type == TILE_RT_TYPE_F32 &&
      std::fabs(value) <= std::numeric_limits<float>::max())
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (kTypes[parameter->type].exponentBits == 0)
    parameter.refuse(PyExc_TypeError, "expected {}, not the float {}",
                     getName(parameter->type), value);
  return roundFloat(value, parameter);
}

uint64_t tilert::python::convertInteger(nb::handle integer,
                                        ParameterRef parameter) {
  const TileRtType type = parameter->type;
  int overflow = 0;
  uint64_t bits = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  const bool negative = !overflow && static_cast<int64_t>(bits) < 0;
  const bool tooLong = overflow && !nb::try_cast(nb::int_(integer), bits);

  if (kTypes[type].exponentBits) {
    if (!tooLong)
      return roundFloat(negative ? -static_cast<long double>(-bits) : bits,
                        parameter);
    const double value = PyLong_AsDouble(integer.ptr());
    if (PyErr_Occurred())
      throw nb::python_error();
    return roundFloat(value, parameter);
  }
  if (parameter->bytes > sizeof(bits))
    parameter.refuse(PyExc_ValueError,
                     "the parameter has {} bytes, and an integer at most 8",
                     parameter->bytes);
  // Integers are signless: either reading of the bits may be meant.
  const size_t width = type == TILE_RT_TYPE_I1 ? 1 : 8 * parameter->bytes;
  const bool allowsNegative =
      type != TILE_RT_TYPE_I1 && type != TILE_RT_TYPE_POINTER;
  const size_t needed =
      negative ? std::bit_width(~bits) + 1 : std::bit_width(bits);
  if (tooLong || needed > width || (negative && !allowsNegative))
    parameter.refuse(PyExc_ValueError, "{} does not fit {}", integer,
                     type == TILE_RT_TYPE_UNKNOWN
                         ? nb::str("{} bits").format(width)
                         : nb::str(getName(type)));
  return bits;
}
