// Runs an NVVM-level module on the CPU and checks it against the PTX ISA.
//
// LLVM's ORC compiles arithmetic and branches for the host. Every other op
// becomes a call into Machine/, which has no MLIR in it and shares no layout
// code with the compiler. Machine/Instructions.h lists what is modelled. Each
// GPU thread is a fiber with a vector clock.
//
// What orders memory:
// - Barriers, mbarriers, `bar.warp.sync`, fences, releases and acquires do.
//   Shuffles and votes do not.
// - An atomic update passes on the releases of the value that it replaces, and
//   a store does not. A failed compare-and-swap is a read.
// - A copy accesses global memory until it has been waited for, so an earlier
//   release does not cover it.
// - A proxy fence counts anywhere on the chain from a write to the asynchronous
//   access. TMA needs none to overwrite bytes that were only read.
// - One thread's wgmma wait speaks for its warp group.
// - A tcgen05.commit passes on all that its thread knew when it committed.
// - The compiler's own locks order its pools, and none of the program's memory.
//
// What goes unchecked:
// - Every atomic reads the newest value.
// - No proxy fence is demanded between `mbarrier.init` and a TMA load.
// - wgmma computes when it is issued. --tile-check-wgmma guards its registers.
// - A block has the SM's tensor memory to itself, so it never waits for some.
// - A thread's own uninitialised variables read as bytes of 0xff.
//
// Tensor maps with element strides, interleave, NaN fill or a box narrower than
// its swizzle are refused, as are a swizzled matrix descriptor with a base
// offset, and plain accesses to another block's shared memory. Of tcgen05, so
// are sparse and weight-stationary MMAs, 6-bit floats, collectors and shifts.

#ifndef TILE_SIMULATOR_SIMULATOR_H
#define TILE_SIMULATOR_SIMULATOR_H

#include "mlir/IR/BuiltinOps.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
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

/// `simulate` in two steps, for a kernel that is launched again and again. As
/// on a GPU, its globals last from one launch to the next.
class Kernel {
public:
  /// `module` must outlive the result.
  static FailureOr<Kernel> load(ModuleOp module, StringRef entry);
  LogicalResult run(std::array<uint32_t, 3> grid, ArrayRef<Argument> arguments,
                    const Options &options) const;

private:
  struct Code;
  std::shared_ptr<Code> loaded;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_SIMULATOR_H
