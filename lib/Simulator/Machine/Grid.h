// Runs the blocks of one launch.

#ifndef TILE_SIMULATOR_MACHINE_GRID_H
#define TILE_SIMULATOR_MACHINE_GRID_H

#include "Simulator/Machine/Fault.h"
#include "Simulator/Machine/Instructions.h"

#include <array>

namespace mlir::tile::sim {

struct Launch {
  /// The kernel as host code. It calls `execute` for each instruction.
  void (*kernel)(Thread *);
  std::span<const Behavior> instructions;
  /// For each site, the first that has the same place in the source.
  std::span<const Site> lines;
  size_t stackBytes;

  std::array<uint32_t, 3> grid;
  uint32_t threadsPerBlock;
  /// Along x.
  uint32_t clusterBlocks = 1;
  uint64_t sharedBytes;
  uint32_t registersPerThread;
  /// How many blocks the device holds at once.
  uint64_t residentBlocks;

  std::vector<uint64_t> parameters;
  GlobalMemory memory;
  /// The addresses of the tensor maps that the host built.
  std::vector<uint64_t> hostMaps;
  /// What the driver gives a cooperative launch for its barrier; otherwise 0.
  uint64_t workspaceAddress = 0;
  std::optional<uint64_t> seed;
};

/// Runs every block to its end, or up to the first fault.
std::optional<Fault> runGrid(const Launch &launch);

/// Runs one instruction for the calling thread. After a fault it never returns.
void execute(Thread *thread, Site site, std::byte *registers);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_GRID_H
