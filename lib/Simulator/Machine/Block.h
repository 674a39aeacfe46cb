// One thread block: its threads, their scheduler and their checked view of
// memory.

#ifndef TILE_SIMULATOR_MACHINE_BLOCK_H
#define TILE_SIMULATOR_MACHINE_BLOCK_H

#include "Simulator/Machine/Device.h"
#include "Simulator/Machine/Mbarrier.h"
#include "Simulator/Machine/TensorMemory.h"

#include <deque>
#include <map>

namespace mlir::tile::sim {

constexpr uint32_t kAllLanes = ~uint32_t{0};
constexpr unsigned kGroupWarps = 4;
constexpr unsigned kNamedBarriers = 16;

struct Warp {
  /// Masks of lanes.
  uint32_t live = 0, runnable = 0, spinning = 0, yielding = 0, meeting = 0;
  /// Stands for the accesses that the warp makes as one, such as ldmatrix.
  Event lastJointAccess{};
  uint32_t registersPerThread = 0;
};

struct WarpGroup {
  unsigned arrivedWarps = 0;
  std::optional<Agent> wgmmaAgent;
};

struct NamedBarrier {
  /// Masks of the warps that have arrived, and of those among them that wait.
  uint32_t arrivedWarps = 0;
  uint32_t waitingWarps = 0;
  /// 0 for every warp that has not exited.
  uint32_t expectedThreads = 0;
  Clock clock;
};

/// Asynchronous work that can complete without its thread asking.
struct PendingWork {
  std::function<void()> complete;
  /// What the work signals, if anything.
  Mbarrier *barrier;
  Thread *thread;
  Site site;
};

struct MapAcquisition {
  uint64_t version = 0;
  std::unordered_map<Agent, int32_t> firstTimes;
};

class Cluster;

class Block {
public:
  /// A cluster has the last of these that one of its blocks has.
  enum class Status : uint8_t { Finished, Stuck, Spinning, Preempted };

  Block(Device &device, Cluster &cluster, uint64_t number);
  ~Block();
  Block(const Block &) = delete;
  Block &operator=(const Block &) = delete;

  // Scheduling: Block.cpp.

  /// Runs until the block ends or only another block can help it on.
  Status run();
  bool hasEnded() const { return liveWarps == 0; }
  /// How often a warp has run or a copy has completed.
  uint64_t getSteps() const { return steps; }
  uint32_t getRank() const { return number % device.launch.clusterBlocks; }
  /// With `namesBlock`, so does each note.
  Fault describeDeadlock(bool namesBlock) const;
  void setFault(Fault newFault, const Thread &thread, Site site);

  void wake(unsigned warp, uint32_t lanes) {
    warps[warp].runnable |= lanes & warps[warp].live;
  }
  void wake(const Thread &thread) {
    wake(thread.getWarp(), 1U << thread.getLane());
  }
  /// With a seed, sometimes lets other warps go first.
  void maybeYield(Thread &thread);
  /// Lets all other work go first, in this block and in the others.
  void spin(Thread &thread);
  /// Likewise, for a thread that waits for nothing.
  void giveWay(Thread &thread);

  /// Waits for the lanes in `mask` that have not exited. Returns true in the
  /// last to arrive, which acts for all of them and then wakes the others.
  bool meetWarp(Thread &thread, uint32_t mask, bool aligned);
  /// Likewise for an instruction that needs all 32 lanes.
  bool meetFullWarp(Thread &thread);
  /// Wakes the lanes that `leader` has acted for.
  void dismissWarp(const Thread &leader, uint32_t mask = kAllLanes) {
    wake(leader.getWarp(), mask & ~(1U << leader.getLane()));
  }
  void releaseIfComplete(NamedBarrier &barrier);

  std::span<Thread> getLanes(unsigned warp) {
    return std::span(threads).subspan(size_t{warp} * kLanes, kLanes);
  }
  Issuers getClocks(unsigned firstWarp, unsigned count = 1) const {
    return std::span(clocks).subspan(size_t{firstWarp} * kLanes,
                                     size_t{count} * kLanes);
  }

  // Memory: BlockMemory.cpp.

  /// `name` is for messages: "a wgmma of warp group 1".
  Agent addAgent(std::string name);
  /// The one that the kernel marks in `round`, or in round 0 the block itself.
  /// One that is asked for the first time gets `coordinates`.
  TileBlockId getTileBlock(uint32_t round, std::array<uint32_t, 3> coordinates);
  /// An event for an access by a whole warp, known to all its lanes.
  Event stepWarp(unsigned warp);

  /// Checks bounds and alignment, and gives the host address.
  std::byte *resolve(Space space, uint64_t address, uint64_t size,
                     uint64_t alignment, bool forWriting);
  /// Faults if the access races, lacks a fence or reads what was never written.
  void record(Space space, uint64_t address, uint64_t size,
              const Access &access, Issuers issuers);
  /// Null if the byte was never written.
  const Access *getLastWrite(Space space, uint64_t address);
  /// `resolve` and `record`, for an access that is aligned to `alignment`.
  std::byte *access(Space space, uint64_t address, uint64_t size,
                    uint64_t alignment, const Access &access, Issuers issuers);
  /// The mbarrier that `thread`, of any block, is about to operate on.
  Mbarrier &useMbarrier(Thread &thread, uint64_t address);

  Device &device;
  Cluster &cluster;
  const uint64_t number;
  const std::array<uint32_t, 3> coordinates;
  /// Padded to whole warps with threads that never run.
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::vector<WarpGroup> groups;
  std::array<NamedBarrier, kNamedBarriers> namedBarriers;
  std::unordered_map<uint64_t, Mbarrier> mbarriers;
  TensorMemory tensorMemory{*this};
  std::deque<PendingWork> pendingWork;
  /// The last arrival here of each thread of another block, and the last TMA
  /// load to here that signals each mbarrier of another block.
  std::map<Agent, Access> remoteArrivals;
  /// By the global address of the tensor map.
  std::unordered_map<uint64_t, MapAcquisition> mapAcquisitions;
  /// Registers that setmaxnreg has freed, and the threads that wait for some.
  uint32_t freeRegisters = 0;
  std::vector<Thread *> registerWaiters;

private:
  void start(Thread &thread);
  void runWarp(unsigned index);
  std::optional<unsigned> pickWarp();
  void retire(Thread &thread);
  void complete(const std::deque<PendingWork>::iterator &work);
  bool completeAwaitedWork();
  void finish();
  void throwIfFaulted() const;
  std::string describe(Space space, uint64_t address) const;
  std::string describe(Agent agent) const;
  [[noreturn]] void report(const Hazard &hazard, Space space, uint64_t address,
                           const Access &access) const;

  std::vector<Clock> clocks;
  std::vector<std::byte> sharedMemory;
  AccessHistory sharedHistory{Space::Shared, device.order};
  /// By round.
  std::vector<TileBlockId> tileBlocks;
  llvm::sys::OwningMemoryBlock stacks;
  unsigned liveWarps, lastWarp = 0;
  uint64_t steps = 0;
  std::optional<Fault> fault;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_BLOCK_H
