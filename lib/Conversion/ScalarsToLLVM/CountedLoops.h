// Makes counted loops end although their index would wrap.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_COUNTEDLOOPS_H
#define TILE_CONVERSION_SCALARSTOLLVM_COUNTEDLOOPS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::scalars {

/// Upstream lowers `scf.for` to a test of `index + step < bound`, which never
/// fails if the sum wraps. Each loop in which it could becomes an `scf.while`
/// that tests `step < bound - index` instead.
void rewriteLoopsThatMayWrap(ModuleOp module);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_COUNTEDLOOPS_H
