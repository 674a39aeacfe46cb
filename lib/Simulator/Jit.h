// Compiles a host module to machine code in this process.

#ifndef TILE_SIMULATOR_JIT_H
#define TILE_SIMULATOR_JIT_H

#include "Simulator/HostModule.h"

#include <memory>

namespace mlir::tile::sim {

struct HostCode {
  /// Keeps the code and the globals alive.
  std::shared_ptr<void> owner;
  void (*kernel)(Thread *);
  /// A bound on the kernel's stack frame.
  size_t frameBytes;
  /// The initialised bytes of each of the module's globals.
  std::vector<std::span<std::byte>> globals;
};

/// Reports a failure at `loc`.
FailureOr<HostCode> compileForHost(const HostModule &host, Location loc);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_JIT_H
