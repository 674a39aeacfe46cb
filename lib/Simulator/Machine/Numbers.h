// The number formats of PTX, as bits.

#ifndef TILE_SIMULATOR_MACHINE_NUMBERS_H
#define TILE_SIMULATOR_MACHINE_NUMBERS_H

#include <cstdint>

namespace mlir::tile::sim {

enum class NumberType : uint8_t {
  F16,
  BF16,
  TF32,
  E4M3,
  E5M2,
  E2M1,
  E8M0,
  F32,
  F64,
  S8,
  U8,
  S32
};

/// The width in memory, which is 32 for tf32.
unsigned getBits(NumberType type);

/// Exact. The low 13 bits of a tf32 are ignored, as tensor cores do.
double decode(uint64_t bits, NumberType type);

/// Rounds to the nearest value of a float type, ties to even. The narrow types
/// saturate, since PTX converts to them only with `.satfinite`.
uint64_t encode(double value, NumberType type);

/// Turns a subnormal f32 into a zero of its sign.
float flushSubnormal(float value);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_NUMBERS_H
