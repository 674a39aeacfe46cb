// The simulated address space.

#ifndef TILE_SIMULATOR_MACHINE_MEMORY_H
#define TILE_SIMULATOR_MACHINE_MEMORY_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace mlir::tile::sim {

enum class Space : uint8_t { Shared, Global, Generic };

// A generic address below kGlobalWindow is a host address on a thread's stack.
constexpr uint64_t kGlobalWindow = uint64_t{1} << 56;
constexpr uint64_t kSharedWindow = uint64_t{1} << 60;
/// The shared address of a block's first byte; the driver owns those before.
constexpr uint64_t kSharedBase = 1024;

/// Gives each buffer its own, distant range of addresses, so that an access out
/// of bounds never lands in another buffer.
class GlobalMemory {
public:
  /// The address that the buffer numbered `index` has, or will have.
  static uint64_t getAddress(size_t index) {
    return kGlobalWindow + (index << kRangeBits) + kRangeBytes / 2;
  }

  /// Returns the address of `bytes`, which must outlive this object.
  uint64_t add(std::span<std::byte> bytes, std::string name, bool writable);

  /// Faults unless the whole range lies in one buffer.
  std::byte *resolve(uint64_t address, uint64_t size, bool forWriting) const;

  /// "byte 12 of argument 1".
  std::string describe(uint64_t address) const;

private:
  static constexpr int kRangeBits = 42;
  static constexpr uint64_t kRangeBytes = uint64_t{1} << kRangeBits;

  struct Buffer {
    std::span<std::byte> bytes;
    std::string name;
    bool writable;
  };
  static size_t getIndex(uint64_t address) {
    return (address - kGlobalWindow) >> kRangeBits;
  }

  std::vector<Buffer> buffers;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_MEMORY_H
