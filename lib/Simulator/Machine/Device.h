// What the blocks of one launch share.

#ifndef TILE_SIMULATOR_MACHINE_DEVICE_H
#define TILE_SIMULATOR_MACHINE_DEVICE_H

#include "Simulator/Machine/AccessHistory.h"
#include "Simulator/Machine/Grid.h"

#include "llvm/Support/Memory.h"

#include <random>
#include <unordered_map>

namespace mlir::tile::sim {

struct Device {
  explicit Device(const Launch &launch)
      : launch(launch), random(launch.seed.value_or(0)) {}

  bool isSeeded() const { return launch.seed.has_value(); }
  /// A random number below `limit`.
  uint64_t pick(uint64_t limit) { return random() % limit; }

  const Launch &launch;
  std::mt19937_64 random;
  /// Counts the writes that a spinning thread could be waiting for.
  uint64_t changes = 0;
  /// The most trips that a thread of the running cluster took to repeat itself.
  uint64_t spinTrips = 0;
  /// Whether several clusters are resident.
  bool isCrowded = false;
  AtomicOrder order;
  AccessHistory globalHistory{Space::Global, order};
  /// How often a tensor map has been published at each global address.
  std::unordered_map<uint64_t, uint64_t> mapVersions;
  /// The stacks of finished blocks.
  std::vector<llvm::sys::OwningMemoryBlock> spareStacks;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_DEVICE_H
