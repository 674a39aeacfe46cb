// Float arithmetic and math functions, on carriers of any supported type.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_FLOATMATH_H
#define TILE_CONVERSION_SCALARSTOLLVM_FLOATMATH_H

#include "Conversion/ScalarsToLLVM/FloatCasts.h"

namespace mlir::tile::scalars {

/// Computes the results of `op`, an arith, math or tile op whose first operand
/// was declared as `type`. Gives none for an op that is no such function, or
/// whose rounding mode it does not have.
SmallVector<Value, 2> lowerFloatMath(Emitter &e, Operation *op, FloatType type);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_FLOATMATH_H
