// The work of a call that has yet to reach its device. Holding it back lets a
// call fail before anything is queued, and shows when each temporary is live.

#ifndef TILE_RUNTIME_QUEUE_H
#define TILE_RUNTIME_QUEUE_H

#include "tile-c/Runtime.h"

#include <array>
#include <memory>
#include <span>
#include <vector>

namespace tilert {

/// A buffer of a sequence.
struct Block {
  int64_t bytes = 0;
  /// A temporary has none until its first use is sent to the device.
  char *address = nullptr;
  bool isReadOnly = false;
  /// Frees the address, unless that is the caller's to do.
  std::shared_ptr<void> owner;
  /// While it has no address: the last command that uses it.
  size_t lastUse = 0;

  bool needsAddress() const { return !address && bytes > 0; }
};

/// A number, or a pointer `number` bytes into `block`.
struct Register {
  int64_t number = 0;
  std::shared_ptr<Block> block;

  /// The number, or the address.
  uint64_t getBits() const;
};

/// The GPU, the simulator or the interpreter. Each runs its work in order, and
/// throws if it fails.
class Machine {
public:
  virtual ~Machine() = default;
  virtual void launch(size_t kernel, std::array<uint32_t, 3> grid,
                      std::span<const Register> operands) = 0;
  virtual void copy(void *destination, const void *source, size_t bytes) = 0;
  /// Copies to the host, and waits.
  virtual void read(void *destination, const void *source, size_t bytes) = 0;
};

class Queue {
public:
  Queue(Machine &machine, const TileRtAllocator &allocator)
      : machine(machine), allocator(allocator) {}

  void addLaunch(size_t kernel, std::array<uint32_t, 3> grid,
                 std::span<const int64_t> operands,
                 std::span<const Register> registers);
  void addCopy(Register destination, Register source, int64_t bytes);
  size_t size() const { return commands.size(); }

  /// Gives `block` memory of its own, as result number `result` or as a
  /// temporary if that is -1. It is released with the block.
  void allocate(Block &block, int result, const TileRtValue &array) const;
  /// Lets the memory of `block` outlast it.
  static void keep(Block &block);

  /// Sends all to the machine. The temporaries that `live` does not point to
  /// are dead afterwards, so they share one allocation.
  void flush(std::span<const Register> live);

private:
  struct Command {
    /// Its part of `operands`.
    size_t first, count;
    bool isCopy;
    size_t kernel = 0;
    std::array<uint32_t, 3> grid{};
  };

  std::span<const Register> getOperands(const Command &command) const {
    return std::span(operands).subspan(command.first, command.count);
  }
  void allocateTemporary(Block &block) const;
  /// Gives the block that holds them all.
  Block placeTemporaries();

  Machine &machine;
  const TileRtAllocator &allocator;
  std::vector<Command> commands;
  std::vector<Register> operands;
};

} // namespace tilert

#endif // TILE_RUNTIME_QUEUE_H
