#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#include "TileDialect/Dialect/Tile/TileEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "TileDialect/Dialect/Tile/TileAttrs.cpp.inc"

void TileDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "TileDialect/Dialect/Tile/TileAttrs.cpp.inc"
      >();
}

LogicalResult DivByAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                uint64_t divisor, std::optional<int64_t> every,
                                std::optional<int64_t> along) {
  if (!llvm::isPowerOf2_64(divisor) || divisor > (uint64_t{1} << 62))
    return emitError()
           << "the divisor must be a power of two up to 2^62, but is "
           << static_cast<int64_t>(divisor);
  if (every.has_value() != along.has_value())
    return emitError() << "'every' and 'along' must be given together";
  if (every && *every <= 0)
    return emitError() << "'every' must be positive, but is " << *every;
  return success();
}

LogicalResult BoundedAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                  std::optional<int64_t> lower,
                                  std::optional<int64_t> upper) {
  if (lower && upper && *lower > *upper)
    return emitError() << "the lower limit must be at most the upper, "
                       << *upper << ", but is " << *lower;
  return success();
}

LogicalResult
SameElementsAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                         ArrayRef<int64_t> runs) {
  for (int64_t run : runs)
    if (run <= 0)
      return emitError() << "each run must be positive, but one is " << run;
  return success();
}
