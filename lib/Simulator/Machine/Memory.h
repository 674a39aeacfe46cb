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

/// One launch cannot tell the system's scope from the device's.
enum class Scope : uint8_t { Block, Cluster, Device };

// A generic address below kGlobalWindow is a host address on a thread's stack.
constexpr uint64_t kGlobalWindow = uint64_t{1} << 56;
constexpr uint64_t kSharedWindow = uint64_t{1} << 60;
/// The shared address of a block's first byte; the driver owns those before.
constexpr uint64_t kSharedBase = 1024;

struct Buffer {
  /// Whose memory it is: the program's, or else the compiler's.
  enum class Use : uint8_t { Program, Pool, Lock };

  /// These must outlive the launch. Those of several buffers may overlap.
  std::span<std::byte> bytes;
  std::string name;
  bool writable;
  /// The low bits of its address.
  uint32_t skew = 0;
  Use use = Use::Program;
};

/// Gives each buffer its own, distant range of addresses, so that an access out
/// of bounds never lands in another buffer.
class GlobalMemory {
public:
  /// The address that the buffer numbered `index` has, or will have, less its
  /// skew.
  static uint64_t getAddress(size_t index) {
    return kGlobalWindow + (index << kRangeBits) + kRangeBytes / 2;
  }

  /// Returns the buffer's address.
  uint64_t add(Buffer buffer);

  /// Faults unless the whole range lies in one buffer.
  std::byte *resolve(uint64_t address, uint64_t size, bool forWriting) const;

  /// These two take only an address that has been resolved.
  const Buffer &getBuffer(uint64_t address) const {
    return buffers[getIndex(address)];
  }
  /// Equal for one byte, whichever buffer leads to it.
  uint64_t getIdentity(uint64_t address) const {
    return reinterpret_cast<uintptr_t>(getBuffer(address).bytes.data()) +
           getOffset(address);
  }

  /// "byte 12 of argument 1".
  std::string describe(uint64_t address) const;

private:
  static constexpr int kRangeBits = 42;
  static constexpr uint64_t kRangeBytes = uint64_t{1} << kRangeBits;

  static size_t getIndex(uint64_t address) {
    return (address - kGlobalWindow) >> kRangeBits;
  }
  uint64_t getOffset(uint64_t address) const {
    return address - getAddress(getIndex(address)) - getBuffer(address).skew;
  }

  std::vector<Buffer> buffers;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_MEMORY_H
