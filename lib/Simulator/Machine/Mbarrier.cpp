#include "Simulator/Machine/Mbarrier.h"
#include "Simulator/Machine/Block.h"

using namespace mlir::tile::sim;

/// The limit of the arrival counts and of the transaction count.
static constexpr int64_t kMaxCount = (1 << 20) - 1;

void Mbarrier::init(uint32_t count, Site site) {
  if (count < 1 || count > kMaxCount)
    fail("an mbarrier expects 1 to {0} arrivals, not {1}", kMaxCount, count);
  expectedArrivals = pendingArrivals = count;
  pendingBytes = phase = 0;
  initSite = site;
  released.clear();
  atPhaseEnd.clear();
}

void Mbarrier::arrive(uint32_t count) {
  if (count < 1 || count > pendingArrivals)
    fail("bad arrival: a count of {0} on an mbarrier whose {1}", count,
         describeState());
  pendingArrivals -= count;
  completePhaseIfDue();
}

void Mbarrier::expectArrival() { ++pendingArrivals; }

void Mbarrier::addPendingBytes(int64_t bytes) {
  pendingBytes += bytes;
  if (std::abs(pendingBytes) > kMaxCount)
    fail("an mbarrier's transaction count of {0} is past the limit of {1}",
         pendingBytes, kMaxCount);
  completePhaseIfDue();
}

void Mbarrier::completePhaseIfDue() {
  if (pendingArrivals || pendingBytes)
    return;
  released.learn(getPhaseEnd());
  atPhaseEnd = released;
  ++phase;
  ++phasesEver;
  pendingArrivals = expectedArrivals;
  for (Thread *thread : waiters)
    thread->block->wake(*thread);
  waiters.clear();
}

void Mbarrier::wait(Thread &thread, uint32_t parity) {
  if (parity > 1)
    fail("a phase parity is 0 or 1, not {0}", parity);
  // As on the hardware, a thread that sleeps through two phases misses both.
  while (static_cast<uint32_t>(phase % 2) == parity) {
    waiters.push_back(&thread);
    thread.suspend("waits on the mbarrier");
  }
  thread.clock->join(atPhaseEnd);
}

std::string Mbarrier::describeState() const {
  return llvm::formatv("phase {0} lacks {1} of {2} arrivals and {3} bytes",
                       phase, pendingArrivals, expectedArrivals, pendingBytes);
}
