// Functions that LLVM's code for the host calls, and that the host's own
// run-time library may lack.

#ifndef TILE_SIMULATOR_MACHINE_HOSTSUPPORT_H
#define TILE_SIMULATOR_MACHINE_HOSTSUPPORT_H

#include <string_view>
#include <vector>

namespace mlir::tile::sim {

struct HostFunction {
  std::string_view name;
  void *address;
};

std::vector<HostFunction> getHostSupportFunctions();

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_HOSTSUPPORT_H
