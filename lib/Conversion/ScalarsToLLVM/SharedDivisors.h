// Divides many f32 values by one divisor quickly, with IEEE results.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_SHAREDDIVISORS_H
#define TILE_CONVERSION_SCALARSTOLLVM_SHAREDDIVISORS_H

#include "mlir/IR/Operation.h"

namespace mlir::tile::scalars {

/// Rewrites adjacent `arith.divf` ops that share a divisor into arith, math and
/// scf ops that share its reciprocal.
void shareReciprocals(Operation *root);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_SHAREDDIVISORS_H
