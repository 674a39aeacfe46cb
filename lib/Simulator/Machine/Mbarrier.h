// The mbarrier object (PTX ISA, "Parallel Synchronization and Communication
// Instructions: mbarrier").

#ifndef TILE_SIMULATOR_MACHINE_MBARRIER_H
#define TILE_SIMULATOR_MACHINE_MBARRIER_H

#include "Simulator/Machine/Thread.h"

namespace mlir::tile::sim {

class Mbarrier {
public:
  static constexpr uint64_t kBytes = 8;

  /// `agent` stands for the TMA loads that signal this barrier.
  explicit Mbarrier(Agent agent) : agent(agent) {}

  void init(uint32_t count, Site site);
  void arrive(uint32_t count);
  void expectArrival();
  /// Positive for expect-tx, negative for complete-tx.
  void addPendingBytes(int64_t bytes);
  void wait(Thread &thread, uint32_t parity);

  /// Known to those who have seen the current phase complete.
  Event getPhaseEnd() const { return {agent, phasesEver + 1}; }
  bool hasWaiters() const { return !waiters.empty(); }
  bool hasWaiter(const Thread *thread) const {
    return std::ranges::find(waiters, thread) != waiters.end();
  }
  std::string describeState() const;

  /// What the arrivals so far have released.
  Clock released;
  Site initSite = 0;
  std::optional<Access> lastLoad;

private:
  void completePhaseIfDue();

  Agent agent;
  int64_t expectedArrivals = 0, pendingArrivals = 0, pendingBytes = 0;
  /// Completed phases since the last `init`, and since the first.
  int32_t phase = 0, phasesEver = 0;
  Clock atPhaseEnd;
  std::vector<Thread *> waiters;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_MBARRIER_H
