// A block's tensor memory: its cells, their allocation, and the order that
// accesses to them need (PTX ISA, "Memory Consistency Model for 5th generation
// of TensorCore operations").

#ifndef TILE_SIMULATOR_MACHINE_TENSORMEMORY_H
#define TILE_SIMULATOR_MACHINE_TENSORMEMORY_H

#include "Simulator/Machine/Thread.h"

#include <map>

namespace mlir::tile::sim {

constexpr unsigned kTensorLanes = 128, kTensorColumns = 512;
/// No instruction takes fewer lanes than this.
constexpr unsigned kBandLanes = 16;

struct TensorAddress {
  static TensorAddress unpack(uint32_t bits) {
    return {bits >> 16, bits & UINT16_MAX};
  }

  unsigned lane, column;
};

enum class TensorOp : uint8_t { Load, Store, Copy, Mma, Dealloc };

/// The loads of a warp, its stores, or the copies and MMAs of a thread. These
/// are numbered from 1, and three agents stand for what is known of them.
struct TensorQueue {
  /// The operation is over: its warp has waited, or its commit has arrived.
  Agent completed;
  /// And a `before_thread_sync` fence or a commit has followed.
  Agent fenced;
  /// Such a fence has followed its issue, which is enough for a pipeline.
  Agent ordered;
  int32_t issued = 0, waited = 0;
  /// The threads that issue the operations.
  std::span<Thread> threads;
};

struct TensorAccess {
  bool operator==(const TensorAccess &) const = default;

  TensorOp op = TensorOp::Load;
  bool writes = false;
  /// Null for no access.
  const TensorQueue *queue = nullptr;
  int32_t number = 0;
  Site site = 0;
  /// For an MMA's result: equal if the address, the shape and the kind are.
  uint64_t accumulator = 0;
};

class TensorMemory {
public:
  explicit TensorMemory(Block &block) : block(block) {}

  /// Gives the first column. Allocations start from the top, so that code which
  /// takes the address to be 0 fails.
  unsigned allocate(unsigned columns, Site site);
  void deallocate(uint32_t address, unsigned columns);
  void relinquish() { mayAllocate = false; }
  /// Faults if the block ends with memory that it has not given back.
  void checkFreed() const;

  /// Faults if a kernel mixes the sizes of `cta_group`.
  void useGroup(unsigned blocks);
  /// The other block of the pair, which must still be running.
  static Block &getPeer(Thread &thread);
  /// Waits until the peer has come to its own instruction of this `name`.
  void meetPeer(Thread &thread, std::string_view name, unsigned columns);

  TensorQueue &getQueue(Thread &thread, TensorOp op);
  /// Null if the thread has issued nothing of the kind.
  TensorQueue *findQueue(const Thread &thread, TensorOp op);
  /// Issues the next operation of the thread's queue.
  TensorAccess begin(Thread &thread, TensorOp op, bool writes);

  /// Faults unless the cells are allocated and, if `reads`, were written, and
  /// the access is ordered after those it conflicts with. Then remembers it.
  void record(TensorAddress corner, unsigned lanes, unsigned columns,
              const TensorAccess &access, bool reads);
  /// The check of order alone.
  void checkOrder(TensorAddress corner, unsigned lanes, unsigned columns,
                  const TensorAccess &access) const;

  /// For cells that `record` has accepted.
  uint32_t &at(unsigned lane, unsigned column) {
    return cells[lane * kTensorColumns + column];
  }

private:
  /// Of one column of a band of lanes.
  struct History {
    TensorAccess write;
    /// Since that write, the last of each queue.
    llvm::SmallVector<TensorAccess, 1> reads;
  };
  struct Allocation {
    unsigned columns;
    Site site;
  };

  static size_t getHistoryIndex(unsigned lane, unsigned column) {
    return lane / kBandLanes * kTensorColumns + column;
  }
  void checkAllocated(TensorAddress corner, unsigned lanes,
                      unsigned columns) const;
  void checkPair(const TensorAccess &earlier, const TensorAccess &access,
                 TensorAddress where) const;
  std::string describe(const TensorAccess &access, TensorAddress where) const;

  Block &block;
  /// Both are empty until the first allocation.
  std::vector<uint32_t> cells;
  std::vector<History> histories;
  /// By first column.
  std::map<unsigned, Allocation> allocations;
  unsigned lastColumns = kTensorColumns, groupBlocks = 0;
  bool mayAllocate = true;
  /// By the kind of queue, and the index of its warp or thread.
  std::map<std::pair<TensorOp, unsigned>, TensorQueue> queues;
  /// The columns of each instruction at which this block has met its peer.
  std::map<std::string_view, std::vector<unsigned>> meetings;
  std::vector<Thread *> peerWaiters;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_TENSORMEMORY_H
