#include "Arguments.h"
#include "Interpreter/Numbers.h"
#include "Support/Files.h"
#include "Support/Limits.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::run;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;

/// The NumPy kinds that hold this element, the usual one first.
static StringRef getKinds(Type element) {
  if (element.isInteger(1))
    return "b";
  if (element.isIntOrIndex())
    return getStorageBits(element) < 8 ? "uiV" : "iu";
  if (element.isBF16() || getStorageBits(element) <= 8)
    return "uV";
  return "f";
}

static NpyType getNpyType(Type element) {
  return {.kind = getKinds(element).front(),
          .bytes = llvm::divideCeil(getStorageBits(element), 8U)};
}

/// `zeros:4x4xbf16` or `iota:10xi32`, without the part up to the colon.
static Expected<HostArray> makeArray(StringRef text, Type element,
                                     bool counts) {
  SmallVector<int64_t> shape;
  while (!text.empty() && llvm::isDigit(text.front()))
    if (text.consumeInteger(10, shape.emplace_back()) ||
        !text.consume_front("x"))
      return createStringError("expected sizes and a type, as in 4x4xbf16");
  if (text != formatv("{0}", element).str())
    return createStringError(formatv("the element type must be {0}", element));
  const unsigned bits = getStorageBits(element);
  if (bits == 4) {
    if (shape.empty() || shape.back() % 2 != 0)
      return createStringError("the last size must be even for 4-bit elements");
    shape.back() /= 2;
  }
  Expected<HostArray> array = HostArray::makeZeros(getNpyType(element), shape);
  if (!array || !counts)
    return array;
  const MutableArrayRef<char> bytes = array->getBytes();
  for (uint64_t i = 0; i < bytes.size() * 8 / bits; ++i) {
    uint64_t value =
        isa<FloatType>(element)
            ? interp::getFormat(element).fromDouble(static_cast<double>(i))
            : i & llvm::maxUIntN(interp::getWidth(element));
    char *item = &bytes[i * bits / 8];
    if (i * bits % 8 != 0)
      value = (value << 4) | static_cast<uint8_t>(*item);
    std::memcpy(item, &value, array->type.bytes);
  }
  return array;
}

static Expected<HostArray> readNpy(StringRef path) {
  // A pipe's size is known only once all of it is in memory.
  const bool isRegular = llvm::sys::fs::is_regular_file(path);
  const auto file = readFile(
      path, isRegular ? kMaxArrayBytes + kMaxNpyHeaderBytes : kMaxInputBytes);
  if (file)
    return decodeNpy((*file)->getBuffer());
  if (file.getError() != std::errc::file_too_large)
    return llvm::errorCodeToError(file.getError());
  return createStringError(
      formatv("an array is limited to {0} GiB in a file, and {1} MiB in a pipe",
              kMaxArrayBytes >> 30, kMaxInputBytes >> 20));
}

Expected<HostArray> run::parseArray(StringRef word, Type element) {
  const bool counts = word.consume_front("iota:");
  if (counts || word.consume_front("zeros:"))
    return makeArray(word, element, counts);
  if (double number = 0; !word.getAsDouble(number))
    return createStringError(
        "a pointer takes a .npy file, zeros:... or iota:...");
  Expected<HostArray> array = readNpy(word);
  if (!array)
    return array;
  // ml_dtypes saves f8E5M2 as `f1`, which NumPy cannot load again.
  if (array->type.kind == 'f' && array->type.bytes == 1)
    array->type.kind = 'V';
  const NpyType wanted = getNpyType(element);
  if (array->type.bytes != wanted.bytes ||
      !getKinds(element).contains(array->type.kind))
    return createStringError(
        formatv("the array has the type '{0}', but {1} travels as '{2}'",
                array->type.str(), element, wanted.str()));
  return array;
}

static Expected<uint64_t> parseInteger(StringRef word, Type type) {
  const unsigned width = interp::getWidth(type);
  if (width == 1 && (word == "true" || word == "false"))
    return word == "true";
  const bool isNegative = word.consume_front("-");
  const unsigned radix = word.consume_front_insensitive("0x") ? 16 : 10;
  APInt size;
  if (word.getAsInteger(radix, size))
    return createStringError("expected an integer");
  const uint64_t mask = llvm::maxUIntN(width);
  if (size.ugt(isNegative ? (mask / 2) + 1 : mask))
    return createStringError(formatv("the number does not fit in {0}", type));
  return (isNegative ? -size.getZExtValue() : size.getZExtValue()) & mask;
}

static Expected<uint64_t> parseFloat(StringRef word, FloatType type) {
  const interp::FloatFormat format = interp::getFormat(type);
  APFloat value = format.decode(0);
  Expected<APFloat::opStatus> status =
      value.convertFromString(word, interp::kNearest);
  if (!status) {
    llvm::consumeError(status.takeError());
    return createStringError("expected a number");
  }
  const uint64_t bits = format.encode(value);
  if ((*status & APFloat::opOverflow) != 0 ||
      value.isFinite() != format.decode(bits).isFinite())
    return createStringError(formatv("the number does not fit in {0}", type));
  return bits;
}

run::Elements Argument::getElements() const {
  return {*array, getPointeeTile(type)};
}

std::string run::describeNonBuffer(ArrayRef<Argument> arguments) {
  SmallVector<std::string> names;
  for (auto [number, argument] : llvm::enumerate(arguments))
    if (argument.array)
      names.push_back((argument.stem + Twine(number)).str());
  return "is no buffer; there are" +
         (names.empty() ? " none" : ": " + llvm::join(names, ", "));
}

static Error parsePointer(StringRef word, Argument &argument,
                          ArrayRef<Argument> earlier) {
  size_t number = 0;
  if (earlier.empty() || !word.starts_with("arg") ||
      word.drop_front(3).getAsInteger(10, number)) {
    argument.array = std::make_shared<HostArray>();
    return parseArray(word, getPointeeTile(argument.type))
        .moveInto(*argument.array);
  }
  if (number >= earlier.size() || !earlier[number].array)
    return createStringError("it " + describeNonBuffer(earlier));
  if (earlier[number].type != argument.type)
    return createStringError(
        formatv("the buffer holds {0}", earlier[number].getElements().type));
  argument.array = earlier[number].array;
  return Error::success();
}

static Error parseArgument(StringRef word, Argument &argument,
                           ArrayRef<Argument> earlier) {
  if (isa<PointerType>(argument.type))
    return parsePointer(word, argument, earlier);
  if (auto type = dyn_cast<FloatType>(argument.type))
    return parseFloat(word, type).moveInto(argument.bits);
  return parseInteger(word, argument.type).moveInto(argument.bits);
}

Expected<Argument> run::makeArrayArgument(Type element, bool isUnsigned,
                                          ArrayRef<int64_t> shape) {
  NpyType type = getNpyType(element);
  if (isUnsigned)
    type.kind = 'u';
  Expected<HostArray> array = HostArray::makeZeros(type, shape);
  if (!array)
    return array.takeError();
  return Argument{.type = PointerType::get(element),
                  .array = std::make_shared<HostArray>(std::move(*array))};
}

Expected<Argument> run::parseArrayOrNumber(StringRef word, Type element) {
  double real = 0;
  const bool isNumber = !word.getAsDouble(real) || word == "true" ||
                        word == "false" || word.starts_with_insensitive("0x");
  Argument given{.type = isNumber ? element : PointerType::get(element)};
  if (Error error = parseArgument(word, given, {}))
    return error;
  if (!isNumber)
    return given;
  Expected<Argument> scalar = makeArrayArgument(element, false, {});
  if (scalar)
    std::memcpy(scalar->array->getBytes().data(), &given.bits,
                scalar->array->type.bytes);
  return scalar;
}

/// The sizes and then the strides, in elements, of a pointer argument's array.
static SmallVector<int64_t> getExtents(const Argument &argument) {
  SmallVector<int64_t> extents = argument.getElements().getShape();
  SmallVector<int64_t> sides = extents;
  llvm::replace(sides, int64_t(0), int64_t(1));
  extents.append(computeStrides(sides));
  return extents;
}

Expected<std::vector<Argument>>
run::parseArguments(ArrayRef<std::string> words, ArrayRef<Type> parameters,
                    ArrayRef<Argument> earlier) {
  std::vector<Argument> arguments;
  auto add = [&](StringRef value, const std::string &description,
                 bool (*accepts)(Type), StringRef wanted) -> Error {
    const size_t number = arguments.size();
    if (number == parameters.size())
      return createStringError(
          formatv("{0} is one argument too many: the kernel has {1} parameters "
                  "(see --signature)",
                  description, number));
    arguments.push_back({.type = parameters[number]});
    if (Error error =
            accepts(parameters[number])
                ? parseArgument(value, arguments.back(), earlier)
                : createStringError("the parameter must be " + wanted))
      return createStringError(formatv("{0} for parameter {1} ({2}): {3}",
                                       description, number, parameters[number],
                                       toString(std::move(error))));
    return Error::success();
  };
  for (StringRef word : words) {
    const std::string quoted = "'" + word.str() + "'";
    if (!word.consume_front("@")) {
      if (Error error = add(word, quoted, [](Type) { return true; }, ""))
        return error;
      continue;
    }
    if (Error error = add(
            word, quoted, [](Type type) { return isa<PointerType>(type); },
            "a pointer"))
      return error;
    for (const int64_t extent : getExtents(arguments.back()))
      if (Error error = add(
              std::to_string(extent), "a size or stride of " + quoted,
              [](Type type) { return type.isIntOrIndex(); }, "an integer"))
        return error;
  }
  if (arguments.size() != parameters.size())
    return createStringError(
        formatv("the kernel has {0} parameters, but the arguments cover {1} "
                "(see --signature)",
                parameters.size(), arguments.size()));
  return arguments;
}
