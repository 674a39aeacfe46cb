#include "Interpreter/Numbers.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::tile;

unsigned interp::getWidth(Type type) {
  const Type element = getElementTypeOrSelf(type);
  return element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
}

interp::FloatFormat interp::getFormat(Type type) {
  return FloatFormat(
      cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics());
}

llvm::RoundingMode interp::getRoundingMode(Rounding rounding) {
  switch (rounding) {
  case Rounding::Zero:
    return llvm::RoundingMode::TowardZero;
  case Rounding::Down:
    return llvm::RoundingMode::TowardNegative;
  case Rounding::Up:
    return llvm::RoundingMode::TowardPositive;
  case Rounding::NearestAway:
    return llvm::RoundingMode::NearestTiesToAway;
  default:
    // `approx` and `full` allow an error; the reference makes the least.
    return kNearest;
  }
}

uint64_t interp::getPoison(Type type) {
  return kPoisonBits >> (64 - getValueBits(getElementTypeOrSelf(type)));
}

static uint64_t getBits(const APFloat &value) {
  const bool isTF32 = &value.getSemantics() == &APFloat::FloatTF32();
  return value.bitcastToAPInt().getZExtValue()
         << (isTF32 ? interp::kTF32UnusedBits : 0);
}

static uint64_t getBits(const APInt &value) { return value.getZExtValue(); }

template <typename Number>
static interp::Elements getDenseBits(DenseElementsAttr dense) {
  if (dense.isSplat())
    return interp::Elements(dense.size(),
                            getBits(dense.getSplatValue<Number>()));
  interp::Elements elements;
  for (const Number &value : dense.getValues<Number>())
    elements.push_back(getBits(value));
  return elements;
}

std::optional<interp::Elements> interp::getConstant(Attribute attribute) {
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return Elements{getBits(integer.getValue())};
  if (auto number = dyn_cast<FloatAttr>(attribute))
    return Elements{getBits(number.getValue())};
  if (auto dense = dyn_cast<DenseIntElementsAttr>(attribute))
    return getDenseBits<APInt>(dense);
  if (auto dense = dyn_cast<DenseFPElementsAttr>(attribute))
    return getDenseBits<APFloat>(dense);
  return std::nullopt;
}

std::string interp::describeCoordinates(Type type, int64_t position) {
  return llvm::interleaved_array(
      delinearize(position, computeStrides(getTileShape(type))));
}

std::string interp::describeElement(Type type, int64_t position) {
  if (getTileShape(type).empty())
    return "";
  return " in element " + describeCoordinates(type, position);
}

void interp::printNested(raw_ostream &stream, ArrayRef<int64_t> shape,
                         function_ref<void(int64_t)> printElement,
                         int64_t slice) {
  if (shape.empty()) {
    printElement(slice);
    return;
  }
  stream << '[';
  llvm::interleaveComma(llvm::seq(shape[0]), stream, [&](int64_t i) {
    printNested(stream, shape.drop_front(), printElement,
                (slice * shape[0]) + i);
  });
  stream << ']';
}
