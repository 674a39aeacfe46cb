#include "Expect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile::run;
using llvm::createStringError;
using llvm::formatv;
using llvm::interleaved_array;

llvm::Expected<Expectation> Expectation::parse(StringRef text,
                                               ArrayRef<Argument> arguments) {
  auto refuse = [&](const Twine &reason) {
    return createStringError("--expect=" + text + ": " + reason);
  };
  const auto [digits, source] = text.split('=');
  size_t number = 0;
  if (digits.getAsInteger(10, number) || source.empty())
    return refuse("expected an argument's number and an array, as in 2=c.npy");
  if (number >= arguments.size() || !arguments[number].array)
    return refuse(digits + " " + describeNonBuffer(arguments));
  const Elements buffer = arguments[number].getElements();
  llvm::Expected<HostArray> wanted = parseArray(source, buffer.type);
  if (!wanted)
    return refuse(toString(wanted.takeError()));
  if (wanted->shape != buffer.array.shape)
    return refuse(formatv("the array has the shape {0}, but {1}{2} has {3}",
                          interleaved_array(wanted->shape),
                          arguments[number].stem, number,
                          interleaved_array(buffer.array.shape)));
  return Expectation{number, arguments[number], source.str(),
                     std::move(*wanted)};
}

/// How far apart two values are, or 0 if they match.
static long double measureMismatch(long double got, long double wanted,
                                   Tolerance tolerance) {
  if (got == wanted || (std::isnan(got) && std::isnan(wanted)))
    return 0;
  if (!std::isfinite(got) || !std::isfinite(wanted))
    return INFINITY;
  const long double distance = std::abs(got - wanted);
  return distance > tolerance.absolute + (tolerance.relative * std::abs(wanted))
             ? distance
             : 0;
}

llvm::Error Expectation::check(Tolerance tolerance) const {
  // Tile's integers have no sign, so the wanted array lends its own.
  const HostArray result{wanted.type, wanted.shape, argument.array->storage};
  const Type type = argument.getElements().type;
  const Elements got{result, type}, want{wanted, type};
  const SmallVector<int64_t> shape = want.getShape();
  const int64_t count = llvm::product_of(shape);

  int64_t mismatches = 0, first = 0, worst = 0;
  long double greatest = 0;
  for (int64_t position = 0; position < count; ++position) {
    if (got.getBits(position) == want.getBits(position))
      continue;
    const long double distance = measureMismatch(
        got.getValue(position), want.getValue(position), tolerance);
    if (distance > 0 && mismatches++ == 0)
      first = position;
    if (distance > greatest) {
      greatest = distance;
      worst = position;
    }
  }
  if (mismatches == 0)
    return llvm::Error::success();

  auto describe = [&](int64_t position) -> std::string {
    const SmallVector<int64_t> index =
        delinearize(position, computeStrides(shape));
    return formatv("{0}: got {1}, wanted {2}", interleaved_array(index),
                   got.format(position), want.format(position));
  };
  return createStringError(
      formatv("{6}{0} differs from '{1}' in {2} of {3} elements\n"
              "  first at {4}\n  worst at {5}",
              number, source, mismatches, count, describe(first),
              describe(worst), argument.stem));
}
