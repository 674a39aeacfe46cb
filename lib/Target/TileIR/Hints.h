// Picks the optimisation hints that apply to one architecture.

#ifndef TILE_TARGET_TILEIR_HINTS_H
#define TILE_TARGET_TILEIR_HINTS_H

#include "mlir/IR/BuiltinAttributes.h"

namespace mlir::tile::tileir {

constexpr StringLiteral kHintsAttr = "optimization_hints";

enum class HintSite : uint8_t { Kernel, PointerAccess, ViewAccess };

/// Looks each hint of `site` up in `byArch` under `arch`, then under "default".
/// Unknown keys and illegal values are ignored. Null if no hint is left.
DictionaryAttr resolveHints(DictionaryAttr byArch, StringRef arch,
                            HintSite site);

} // namespace mlir::tile::tileir

#endif // TILE_TARGET_TILEIR_HINTS_H
