#include "TileDialect/Dialect/Tile/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

#include "TileDialect/Dialect/Tile/TileInterfaces.cpp.inc"

std::optional<int64_t> HintedOpInterface::getHint(Hint hint) {
  DictionaryAttr hints = getOptimizationHintsAttr();
  auto value = hints ? hints.getAs<IntegerAttr>(stringifyHint(hint)) : nullptr;
  if (!value)
    return std::nullopt;
  return static_cast<int64_t>(value.getValue().getLimitedValue(INT64_MAX));
}
