#include "Elements.h"
#include "Interpreter/Numbers.h"

#include <charconv>
#include <cmath>

using namespace mlir;
using namespace mlir::tile;

SmallVector<int64_t> run::Elements::getShape() const {
  SmallVector<int64_t> shape = array.shape;
  if (getStorageBits(type) == 4 && !shape.empty())
    shape.back() *= 2;
  return shape;
}

uint64_t run::Elements::getBits(int64_t position) const {
  const unsigned width = getStorageBits(type);
  uint64_t bits = 0;
  std::memcpy(&bits, &array.getBytes()[position * width / 8], array.type.bytes);
  return (bits >> (position * width % 8)) & llvm::maxUIntN(width);
}

long double run::Elements::getValue(int64_t position) const {
  const uint64_t bits = getBits(position);
  if (isa<FloatType>(type))
    return interp::getFormat(type).toDouble(bits);
  if (array.type.kind == 'i')
    return llvm::SignExtend64(bits, getStorageBits(type));
  return bits;
}

std::string run::Elements::format(int64_t position) const {
  const long double value = getValue(position);
  if (std::isnan(value))
    return "nan";
  if (!isa<FloatType>(type))
    return value < 0 ? std::to_string(static_cast<int64_t>(value))
                     : std::to_string(static_cast<uint64_t>(value));
  std::array<char, 32> text{};
  char *last = text.data() + text.size();
  const auto [end, error] =
      type.isF64()
          ? std::to_chars(text.data(), last, static_cast<double>(value))
          : std::to_chars(text.data(), last, static_cast<float>(value));
  return {text.data(), end};
}
