// The pass that turns accesses through tiles of pointers into view accesses.

#ifndef TILEDIALECT_TRANSFORMS_POINTERS_PASSES_H
#define TILEDIALECT_TRANSFORMS_POINTERS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile {

/// A unit attribute on a kernel: --tile-to-nvvm raises its pointers, with or
/// without the option `raise-pointers`.
constexpr llvm::StringLiteral kRaisePointersAttr = "tile.raise_pointers";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Transforms/Pointers/Passes.h.inc"

} // namespace mlir::tile

#endif // TILEDIALECT_TRANSFORMS_POINTERS_PASSES_H
