// One GPU thread: a fiber, and the state that PTX keeps for each thread.

#ifndef TILE_SIMULATOR_MACHINE_THREAD_H
#define TILE_SIMULATOR_MACHINE_THREAD_H

#include "Simulator/Machine/AccessHistory.h"
#include "Simulator/Machine/Instructions.h"

#include <boost/context/fiber.hpp>

namespace mlir::tile::sim {

class Block;

/// Asynchronous operations of one kind, committed in groups and numbered from
/// 1 in the order of issue.
class AsyncQueue {
public:
  /// `work` is what remains to be done when the operation completes.
  void issue(std::function<void()> work = nullptr) {
    ++issued;
    if (work)
      unfinished.push_back(std::move(work));
  }
  int32_t getIssued() const { return issued; }
  void commit() { groupEnds.push_back(issued); }

  /// The last operation that is not in the `pending` newest groups.
  int32_t getLastBefore(uint32_t pending) const {
    return pending < groupEnds.size() ? groupEnds.rbegin()[pending] : 0;
  }

  void completeThrough(int32_t last) {
    auto count = std::ssize(unfinished) - (issued - last);
    if (count <= 0)
      return;
    for (auto &work : std::span(unfinished).first(count))
      work();
    unfinished.erase(unfinished.begin(), unfinished.begin() + count);
  }

  /// Set by the first operation.
  std::optional<Agent> agent;
  Site lastSite = 0;

private:
  int32_t issued = 0;
  std::vector<int32_t> groupEnds;
  std::vector<std::function<void()>> unfinished;
};

/// Notices when a loop's strong reads come round to the same addresses again,
/// which is when the thread may be spinning.
class PollLoop {
public:
  /// Gives the number of trips that the repetition took, or 0 if there is none.
  uint64_t add(Site site, uint64_t address) {
    uint64_t period = site <= std::exchange(lastSite, site) ? endTrip() : 0;
    digest = digest * 31 + address;
    return period;
  }

private:
  /// Brent's method: compares with a trip that is kept for ever longer.
  uint64_t endTrip() {
    uint64_t trip = std::exchange(digest, 0);
    if (std::exchange(lastTrip, trip) == trip)
      return 1;
    ++age;
    if (trip == keptTrip)
      return std::exchange(age, 0);
    if (age >= maxAge) {
      keptTrip = trip;
      maxAge *= 2;
      age = 0;
    }
    return 0;
  }

  /// Digests of the addresses in one trip.
  uint64_t digest = 0, lastTrip = 0, keptTrip = 0;
  uint64_t age = 0, maxAge = 1;
  Site lastSite = 0;
};

struct Thread {
  Thread() : fiber() {}
  /// A fiber that has not ended is abandoned: its destructor would unwind the
  /// kernel's frames, which have no unwind tables. The block owns its stack.
  ~Thread() {} // NOLINT(modernize-use-equals-default)

  unsigned getLane() const { return id % kLanes; }
  unsigned getWarp() const { return id / kLanes; }
  Event now() const { return {agent, time}; }
  Access makeAccess(AccessKind kind) const {
    return {.kind = kind, .event = now(), .site = site, .tileBlock = tileBlock};
  }
  AsyncQueue &getQueue(ptx::AsyncWork work) {
    return queues[static_cast<size_t>(work)];
  }

  /// Starts a new step, which no one else knows yet.
  void tick() { clock->learn({agent, ++time}); }
  /// Orders all that this thread knows before whoever acquires `into`.
  void release(Clock &into) {
    into.join(*clock);
    tick();
  }

  /// Hands control to the block until it wakes this thread.
  void suspend(const char *why) {
    waitReason = why;
    fiber = std::move(fiber).resume();
  }

  Block *block = nullptr;
  /// The thread's index in its block.
  uint32_t id = 0;
  /// How many tile blocks the kernel has marked, and the one that is running.
  uint32_t round = 0;
  TileBlockId tileBlock = 0;
  Agent agent = 0;
  int32_t time = 0;
  Clock *clock = nullptr;
  union {
    /// The thread while the block runs, and the block while the thread does.
    boost::context::fiber fiber;
  };

  /// The instruction that is running or waiting.
  Site site = 0;
  Registers registers{};
  const char *waitReason = "";
  /// The lanes that this thread is waiting to meet, and whether all of them
  /// must be at this very instruction.
  uint32_t meetingMask = 0;
  bool meetsAligned = false;

  std::vector<std::span<std::byte>> locals;
  std::array<AsyncQueue, 4> queues;
  bool hasFencedWgmma = false;

  /// A fence turns the relaxed accesses around it into releases and acquires:
  /// by scope, the last that released, and what the next would acquire.
  std::array<Node, 3> lastFences{};
  Releases observed;
  /// The last release that an access made, which holds for its address alone.
  Node lastRelease = 0;
  uint64_t lastReleaseAddress = 0;
  /// What a relaxed arrival publishes: the work of `fence.mbarrier_init` and of
  /// `tcgen05.fence::before_thread_sync`.
  Clock fenced;
  /// What the thread knew at its last `tcgen05.fence::after_thread_sync`.
  Clock atTensorFence;
  /// The phase of the cluster's barrier in which it has arrived and not yet
  /// waited.
  std::optional<uint32_t> clusterPhase;

  PollLoop polls;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_THREAD_H
