#include "Target/TileIR/Hints.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile::tileir;

namespace {
enum class HintValues : uint8_t { Bool, FromOne, PowersOfTwo };

struct Hint {
  HintSite site;
  StringLiteral name;
  HintValues values;
  int64_t max = 0;
};
} // namespace

static constexpr Hint kHints[] = {
    {HintSite::Kernel, "num_cta_in_cga", HintValues::PowersOfTwo, 16},
    {HintSite::Kernel, "num_worker_warps_per_cta", HintValues::PowersOfTwo, 32},
    {HintSite::Kernel, "occupancy", HintValues::FromOne, 32},
    {HintSite::PointerAccess, "latency", HintValues::FromOne, 10},
    {HintSite::ViewAccess, "latency", HintValues::FromOne, 10},
    {HintSite::ViewAccess, "allow_tma", HintValues::Bool},
};

static Attribute getLegalValue(const Hint &hint, DictionaryAttr hints) {
  auto given = hints ? hints.getAs<IntegerAttr>(hint.name) : nullptr;
  if (!given || isa<BoolAttr>(given) != (hint.values == HintValues::Bool))
    return {};
  if (hint.values == HintValues::Bool)
    return given;
  int64_t value = given.getInt();
  if (value < 1 || value > hint.max ||
      (hint.values == HintValues::PowersOfTwo && !llvm::isPowerOf2_64(value)))
    return {};
  return Builder(hints.getContext()).getI64IntegerAttr(value);
}

DictionaryAttr tile::tileir::resolveHints(DictionaryAttr byArch, StringRef arch,
                                          HintSite site) {
  if (!byArch)
    return {};
  auto specific = byArch.getAs<DictionaryAttr>(arch.rtrim("af"));
  auto defaults = byArch.getAs<DictionaryAttr>("default");
  NamedAttrList resolved;
  for (const Hint &hint : kHints) {
    if (hint.site != site)
      continue;
    Attribute value = getLegalValue(hint, specific);
    if (!value)
      value = getLegalValue(hint, defaults);
    if (value)
      resolved.append(hint.name, value);
  }
  return resolved.empty() ? nullptr
                          : resolved.getDictionary(byArch.getContext());
}
