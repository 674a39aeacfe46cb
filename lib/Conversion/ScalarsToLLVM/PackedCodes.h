// Turns two codes of up to eight bits into a word of two f16 or bf16 values.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_PACKEDCODES_H
#define TILE_CONVERSION_SCALARSTOLLVM_PACKEDCODES_H

#include "Conversion/ScalarsToLLVM/BitFields.h"
#include "Conversion/ScalarsToLLVM/Emitter.h"

namespace mlir::tile::scalars {

/// A vector of both values. Null, with nothing emitted, unless they are the
/// same function, which counts up from some value or has at most 16 values.
Value decodePair(Emitter &e, const FieldFunction &low,
                 const FieldFunction &high);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_PACKEDCODES_H
