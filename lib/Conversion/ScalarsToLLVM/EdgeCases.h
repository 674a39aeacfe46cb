// Operands for which LLVM or PTX would give another value than the interpreter.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_EDGECASES_H
#define TILE_CONVERSION_SCALARSTOLLVM_EDGECASES_H

#include "mlir/IR/Operation.h"

namespace mlir::tile::scalars {

/// Gives every division and every shift past the width one value. LLVM takes it
/// that none is undefined: on seeing that a load's padding would be a
/// divisor, it deletes that load's bounds check, and those of the stores too.
void defineEdgeCases(Operation *root);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_EDGECASES_H
