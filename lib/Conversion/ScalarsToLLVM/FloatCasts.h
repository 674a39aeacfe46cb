// Conversions that involve a float type, each rounding once.
//
// LLVM has no fp8, fp4 or tf32. Their values travel as integers, so every
// function here takes the declared types beside the values.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_FLOATCASTS_H
#define TILE_CONVERSION_SCALARSTOLLVM_FLOATCASTS_H

#include "Conversion/ScalarsToLLVM/Emitter.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"

namespace mlir::tile::scalars {

/// The low bits of an f32 that tf32 does not have.
constexpr int64_t kTF32PaddingBits = 13;

/// f16, bf16, f32 or f64.
bool isNativeFloat(Type type);
/// tf32, or one of the fp8 and fp4 types of NVIDIA's GPUs.
bool isEmulatedFloat(Type type);
/// The integer type that carries an emulated float; otherwise `type` itself.
Type getCarrierType(Type type);

struct FloatCast {
  FloatType from;
  FloatType to;
  Rounding rounding = Rounding::NearestEven;
  /// Whether fp8 overflows to its largest value, as the GPU's `cvt` does, or
  /// else to infinity or NaN. Wider types never saturate; fp4 always does.
  bool saturate = true;

  bool operator==(const FloatCast &) const = default;
};

Value convertFloat(Emitter &e, Value value, const FloatCast &cast);

/// Whether one instruction does this cast for two values. LLVM finds the pairs
/// for f16 and bf16 by itself, where they are packed into a vector.
bool convertsInPairs(const Target &target, const FloatCast &cast);
std::array<Value, 2> convertFloatPair(Emitter &e, Value first, Value second,
                                      const FloatCast &cast);

Value convertIntToFloat(Emitter &e, Value value, bool isSigned, FloatType to);

/// Truncates. Out of range, the result is some value unless `saturate`.
Value convertFloatToInt(Emitter &e, Value value, FloatType from, Type to,
                        bool isSigned, bool saturate);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_FLOATCASTS_H
