// Runs an NVVM-level module on the CPU and checks it against the PTX ISA.

#ifndef TILE_SIMULATOR_SIMULATOR_H
#define TILE_SIMULATOR_SIMULATOR_H

#include "mlir/IR/BuiltinOps.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

namespace mlir::tile::sim {

/// The host memory that a pointer parameter points at. Arrays may overlap.
struct Array {
  std::span<std::byte> bytes;
  bool isReadOnly = false;
  /// Whether the kernel sees it aligned as it is on the host. If not, it is
  /// aligned to any power of two.
  bool keepsAlignment = false;
};

/// The bits of a scalar, zero-extended, or an array.
using Argument = std::variant<uint64_t, Array>;

struct Options {
  /// With no seed, asynchronous work completes as late as the program allows.
  /// With one, it completes at random legal times, and warps interleave.
  std::optional<uint64_t> seed;
};

/// Runs kernel `entry` on the logical `grid`, with one argument for each
/// parameter of its `tile.signature`, in either calling convention. The kernel
/// prints to standard output. The first fault ends the run with a located
/// error. `module` is left unchanged.
LogicalResult simulate(ModuleOp module, StringRef entry,
                       std::array<uint32_t, 3> grid,
                       ArrayRef<Argument> arguments,
                       const Options &options = {});

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_SIMULATOR_H
