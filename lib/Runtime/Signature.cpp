#include "Runtime/Signature.h"
#include "Runtime/Errors.h"

#include <algorithm>
#include <bit>

using namespace tilert;

static TileRtValueType describe(const ValueRecord &value) {
  return {.type = static_cast<TileRtType>(value.type),
          .isUnsigned = value.isUnsigned != 0,
          .isArray = value.isArray != 0,
          .isWritten = value.isWritten != 0,
          .isStrided = !value.strides.empty(),
          .rank = value.shape.size(),
          .shape = value.shape.data()};
}

Signature::Signature(const FunctionRecord &function) {
  std::ranges::transform(function.arguments, back_inserter(arguments),
                         describe);
  std::ranges::transform(function.results, back_inserter(results), describe);
}

static const char *getTypeName(int64_t type) {
  // In the order of TileRtType.
  constexpr std::array kNames = {"an unknown type",
                                 "a pointer",
                                 "i1",
                                 "i8",
                                 "i16",
                                 "i32",
                                 "i64",
                                 "f16",
                                 "bf16",
                                 "f32",
                                 "f64",
                                 "tf32",
                                 "f8E4M3FN",
                                 "f8E5M2"};
  return kNames[getBytes(type) ? type : 0];
}

static std::string show(std::span<const int64_t> extents,
                        bool isPattern = false) {
  std::string text;
  for (const int64_t extent : extents)
    text += (text.empty() ? "" : ", ") +
            (isPattern && extent == kDynamic ? "?" : std::to_string(extent));
  return "[" + text + "]";
}

namespace {
struct ArgumentCheck {
  template <typename... Parts>
  [[noreturn]] void refuse(const Parts &...parts) const {
    tilert::refuse("argument ", number, " of `", function.name,
                   "`: ", parts...);
  }
  ArrayLayout run() const;
  void checkShape() const;
  ArrayLayout checkStrides() const;
  void checkAlignment(const ArrayLayout &layout) const;

  const FunctionRecord &function;
  size_t number;
  const TileRtValue &given;
  const ValueRecord &wanted = function.arguments[number];
  int64_t elementBytes = getBytes(wanted.type);
};
} // namespace

void ArgumentCheck::checkShape() const {
  if (given.rank > TILE_RT_MAX_RANK)
    refuse("expected the rank ", wanted.shape.size(), ", not ", given.rank);
  const std::span shape(given.shape, given.rank);
  if (!std::ranges::equal(shape, wanted.shape, [](int64_t size, int64_t rule) {
        return rule == kDynamic ? size >= 0 : size == rule;
      }))
    refuse("expected the shape ", show(wanted.shape, /*isPattern=*/true),
           ", not ", show(shape));
}

ArrayLayout ArgumentCheck::checkStrides() const {
  const bool isEmpty = std::count(given.shape, given.shape + given.rank, 0) > 0;
  ArrayLayout layout{};
  int64_t packed = 1, reach = 1;
  bool overflows = false, fits = true;
  for (size_t axis = given.rank; axis-- > 0;) {
    const int64_t size = given.shape[axis];
    const int64_t rule = wanted.strides.empty() ? packed : wanted.strides[axis];
    int64_t stride = given.strides ? given.strides[axis] : packed;
    // No element is reached through such a stride, so libraries leave any
    // there.
    if (isEmpty || size == 1)
      stride = std::max<int64_t>(rule, 0);
    fits &= rule == kDynamic ? stride >= 0 : stride == rule;
    layout.strides[axis] = stride;
    overflows |= __builtin_mul_overflow(stride, size - 1, &stride) ||
                 __builtin_add_overflow(reach, stride, &reach) ||
                 __builtin_mul_overflow(packed, size, &packed);
  }
  if (overflows ||
      __builtin_mul_overflow(isEmpty ? 0 : reach, elementBytes, &layout.bytes))
    refuse("the array has more than 2^63 bytes");
  if (!fits)
    refuse("expected ",
           wanted.strides.empty()
               ? "a contiguous, row-major array"
               : "the strides " + show(wanted.strides, /*isPattern=*/true),
           ", not the strides ", show({layout.strides.data(), given.rank}));
  return layout;
}

void ArgumentCheck::checkAlignment(const ArrayLayout &layout) const {
  const int64_t alignment = std::max(wanted.alignment, elementBytes);
  if (!given.data)
    refuse("its address is null");
  if (std::bit_cast<uintptr_t>(given.data) % alignment != 0)
    refuse("its address ", given.data, " is not aligned to ", alignment,
           " bytes, as ",
           alignment > elementBytes ? "`tile.alignment` promises"
                                    : "its elements must be");
  const auto checkRows = [&](int64_t elements, const char *what) {
    if (elements * elementBytes % alignment != 0)
      refuse(what, elements * elementBytes, " bytes, which is not aligned to ",
             alignment, " as `tile.alignment` promises");
  };
  if (given.rank > 1 && wanted.strides.empty())
    checkRows(given.shape[given.rank - 1], "a row has ");
  for (size_t axis = 0; axis < wanted.strides.size(); ++axis)
    if (wanted.strides[axis] == kDynamic)
      checkRows(layout.strides[axis], "a stride spans ");
}

ArrayLayout ArgumentCheck::run() const {
  if (given.type != wanted.type)
    refuse("expected ", wanted.isArray ? "an array of " : "",
           getTypeName(wanted.type), ", not ", wanted.isArray ? "of " : "",
           getTypeName(given.type));
  if (!wanted.isArray && (given.rank > 0 || given.data))
    refuse("expected a scalar, not an array");
  if (!wanted.isArray)
    return {};
  checkShape();
  const ArrayLayout layout = checkStrides();
  if (layout.bytes > 0)
    checkAlignment(layout);
  return layout;
}

std::vector<ArrayLayout>
tilert::checkArguments(const FunctionRecord &function,
                       std::span<const TileRtValue> arguments) {
  if (arguments.size() != function.arguments.size())
    refuse("`", function.name, "` takes ", function.arguments.size(),
           " arguments, and ", arguments.size(), " were given");
  std::vector<ArrayLayout> layouts;
  layouts.reserve(arguments.size());
  for (const TileRtValue &given : arguments)
    layouts.push_back(ArgumentCheck{function, layouts.size(), given}.run());

  // Strided arrays may interleave without sharing an element.
  const auto getEnds = [&](size_t number) {
    const auto start = std::bit_cast<uintptr_t>(arguments[number].data);
    const bool isPacked = function.arguments[number].strides.empty();
    return std::pair(start, start + (isPacked ? layouts[number].bytes : 0));
  };
  for (size_t written = 0; written < arguments.size(); ++written) {
    if (!function.arguments[written].isWritten)
      continue;
    const auto [start, end] = getEnds(written);
    for (size_t other = 0; other < arguments.size(); ++other)
      if (other != written && std::max(start, getEnds(other).first) <
                                  std::min(end, getEnds(other).second))
        ArgumentCheck{function, written, arguments[written]}.refuse(
            "it is written, and overlaps argument ", other);
  }
  return layouts;
}
