// The tensor map that TMA copies go by. Its 128 bytes are opaque to kernels, so
// the layout here is the simulator's own.

#ifndef TILE_SIMULATOR_MACHINE_TENSORMAP_H
#define TILE_SIMULATOR_MACHINE_TENSORMAP_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <cstdint>

namespace mlir::tile::sim {

/// The unit that swizzles move, and that TMA and wgmma address.
constexpr uint64_t kChunkBytes = 16;

/// Where a swizzle of `widthBytes` (16 for none, 32, 64 or 128) puts a shared
/// address: bits 7 and up flip as many of bits 4 and up as the width spans.
inline uint64_t swizzle(uint64_t address, uint64_t widthBytes) {
  return address ^ ((address >> 3) & (widthBytes - kChunkBytes));
}

/// Fields hold what `tensormap.replace` takes. Axis 0 is the innermost.
struct TensorMap {
  static constexpr uint64_t kBytes = 128;
  static constexpr unsigned kMaxRank = 5;
  using Coordinates = std::array<int32_t, kMaxRank>;

  /// One row of a box, of which a stretch lies inside the tensor.
  struct Row {
    /// From the start of the box in shared memory, before swizzling.
    uint64_t boxOffset;
    uint64_t bytes;
    /// The stretch, in bytes from the start of the row. It may be empty.
    uint64_t firstInside, endInside;
    /// The global address of `firstInside`.
    uint64_t address;
  };

  /// Faults on what the hardware would refuse, or the machine does not model.
  void verify(unsigned instructionRank, const Coordinates &corner) const;
  void forEachRow(const Coordinates &corner,
                  llvm::function_ref<void(const Row &)> visit) const;

  /// 0 for an unknown type.
  uint64_t getElementBytes() const;
  uint64_t getBoxBytes() const;
  uint64_t getSwizzleBytes() const { return kChunkBytes << swizzleMode; }

  uint64_t globalAddress;
  /// In bytes, from axis 1 on.
  std::array<uint64_t, kMaxRank - 1> globalStrides;
  std::array<uint32_t, kMaxRank> globalSizes, boxSizes, elementStrides;
  uint32_t rankLessOne, elementType, interleave, swizzleMode, fillMode;
  /// Stays zero unless the map was built on bytes that were not.
  uint64_t reserved;
};
static_assert(sizeof(TensorMap) == TensorMap::kBytes);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_TENSORMAP_H
