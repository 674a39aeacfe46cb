// Memory access on behalf of other instructions.

#ifndef TILE_SIMULATOR_MACHINE_MEMORYINSTRUCTIONS_H
#define TILE_SIMULATOR_MACHINE_MEMORYINSTRUCTIONS_H

#include "Simulator/Machine/Instructions.h"

namespace mlir::tile::sim {

/// Reads at a generic address, checking bounds only.
void readGeneric(Thread &thread, uint64_t address, std::span<std::byte> into);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_MEMORYINSTRUCTIONS_H
