// Barriers, mbarriers and exchanges within a warp.

#include "Simulator/Machine/Cluster.h"

#include <bit>

using namespace mlir::tile::sim;

/// Calls `visit` on each thread in `mask`, of the warp of `thread`, that has
/// not exited.
template <typename Visitor>
static void forEachLane(Thread &thread, uint32_t mask, Visitor visit) {
  std::span<Thread> lanes = thread.block->getLanes(thread.getWarp());
  for (mask &= thread.block->warps[thread.getWarp()].live; mask;
       mask &= mask - 1)
    visit(lanes[std::countr_zero(mask)]);
}

/// An instruction whose first operand is a mask of lanes. `act` runs once, when
/// they have all arrived, and gets the mask less the lanes that have exited.
template <typename Action>
static Behavior meetAndAct(bool aligned, Action act) {
  return [=](Thread &thread, Registers registers) {
    uint32_t mask = registers.get(0);
    Block &block = *thread.block;
    if (!block.meetWarp(thread, mask, aligned))
      return;
    act(thread, mask & block.warps[thread.getWarp()].live);
    block.dismissWarp(thread, mask);
  };
}

Behavior ptx::barrier(bool waits) {
  return [=](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    if (!block.meetWarp(thread, kAllLanes, /*aligned=*/true))
      return;
    uint32_t id = registers.get(0), count = registers.get(1);
    if (id >= kNamedBarriers)
      fail("barrier {0} does not exist; a block has {1}", id, kNamedBarriers);
    if (count % kLanes || count > block.threads.size())
      fail("a barrier counts whole warps of the block, not {0} threads", count);
    NamedBarrier &barrier = block.namedBarriers[id];
    if (barrier.arrivedWarps && barrier.expectedThreads != count)
      fail("barrier {0} is in use for {1} threads, not {2} (0 means all)", id,
           barrier.expectedThreads, count);

    uint32_t warp = 1U << thread.getWarp();
    if (barrier.arrivedWarps & warp)
      fail("a warp arrives at barrier {0} again before it has completed", id);

    barrier.expectedThreads = count;
    barrier.arrivedWarps |= warp;
    // Lanes that have exited count as arriving.
    for (Thread &lane : block.getLanes(thread.getWarp()))
      lane.release(barrier.clock);
    if (waits)
      barrier.waitingWarps |= warp;
    else
      block.dismissWarp(thread);
    block.releaseIfComplete(barrier);
    if (waits)
      thread.suspend("waits at a barrier");
  };
}

Behavior ptx::syncWarp() {
  return meetAndAct(/*aligned=*/false, [](Thread &leader, uint32_t mask) {
    Clock joined;
    forEachLane(leader, mask, [&](Thread &lane) { joined.join(*lane.clock); });
    forEachLane(leader, mask, [&](Thread &lane) {
      *lane.clock = joined;
      lane.tick();
    });
  });
}

/// The lane that `lane` reads, if that is in range (PTX ISA, "shfl.sync").
static std::optional<int> getShuffleSource(ptx::ShuffleMode mode, int lane,
                                           uint32_t b, uint32_t c) {
  int offset = static_cast<int>(b % kLanes);
  int clamp = static_cast<int>(c % kLanes);
  int segmentMask = static_cast<int>((c >> 8) % kLanes);
  int segmentStart = lane & segmentMask;
  int bound = segmentStart | (clamp & ~segmentMask);
  int source = segmentStart | (offset & ~segmentMask);
  if (mode == ptx::ShuffleMode::Up)
    source = lane - offset;
  else if (mode == ptx::ShuffleMode::Down)
    source = lane + offset;
  else if (mode == ptx::ShuffleMode::Butterfly)
    source = lane ^ offset;
  if (mode == ptx::ShuffleMode::Up ? source >= bound : source <= bound)
    return source;
  return std::nullopt;
}

Behavior ptx::shuffle(ShuffleMode mode) {
  return meetAndAct(/*aligned=*/true, [=](Thread &leader, uint32_t mask) {
    std::array<uint32_t, kLanes> values{};
    forEachLane(leader, mask, [&](Thread &lane) {
      values[lane.getLane()] = lane.registers.get(1);
    });
    forEachLane(leader, mask, [&](Thread &lane) {
      int self = static_cast<int>(lane.getLane());
      std::optional<int> source = getShuffleSource(
          mode, self, lane.registers.get(2), lane.registers.get(3));
      if (source && !(mask >> *source & 1))
        fail("uninitialised: lane {0} shuffles from lane {1}, which takes no "
             "part",
             self, *source);
      lane.registers.set(0, values[source.value_or(self)]);
      lane.registers.set(1, source.has_value());
    });
  });
}

Behavior ptx::vote(VoteMode mode) {
  return meetAndAct(/*aligned=*/true, [=](Thread &leader, uint32_t mask) {
    uint32_t ballot = 0;
    forEachLane(leader, mask, [&](Thread &lane) {
      ballot |= uint32_t{lane.registers.getPredicate(1)} << lane.getLane();
    });
    uint32_t result = ballot;
    if (mode == VoteMode::Any)
      result = ballot != 0;
    else if (mode == VoteMode::All)
      result = ballot == mask;
    else if (mode == VoteMode::Uniform)
      result = ballot == 0 || ballot == mask;
    forEachLane(leader, mask,
                [&](Thread &lane) { lane.registers.set(0, result); });
  });
}

Behavior ptx::elect() {
  return meetAndAct(/*aligned=*/true, [](Thread &leader, uint32_t mask) {
    unsigned elected = std::countr_zero(mask);
    forEachLane(leader, mask, [&](Thread &lane) {
      lane.registers.set(0, lane.getLane() == elected);
    });
  });
}

Behavior ptx::setMaxRegisters(uint32_t count, bool increases) {
  return [=](Thread &thread, Registers) {
    Block &block = *thread.block;
    if (!block.meetFullWarp(thread))
      return;
    uint32_t &current = block.warps[thread.getWarp()].registersPerThread;
    if (increases ? count < current : count > current)
      fail("setmaxnreg cannot {0} the register count from {1} to {2}",
           increases ? "increase" : "decrease", current, count);
    while (block.freeRegisters + current * kLanes < count * kLanes) {
      block.registerWaiters.push_back(&thread);
      thread.suspend("waits for registers that no warp has given up");
    }
    block.freeRegisters += (current - count) * kLanes;
    current = count;
    for (Thread *waiter : std::exchange(block.registerWaiters, {}))
      block.wake(*waiter);
    block.dismissWarp(thread);
  };
}

static void overwriteMbarrier(Thread &thread, uint64_t address) {
  Block &block = *thread.block;
  block.access(Space::Shared, address, Mbarrier::kBytes, Mbarrier::kBytes,
               thread.makeAccess(AccessKind::Write), {thread.clock, 1});
  for (const PendingWork &work : block.pendingWork)
    if (auto found = block.mbarriers.find(address);
        found != block.mbarriers.end() && work.barrier == &found->second)
      throw Fault{
          "missing wait: a copy or commit has yet to signal this mbarrier",
          {{work.site, "the instruction that will"}}};
}

Behavior ptx::initMbarrier() {
  return [](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    uint64_t address = registers.getAddress(0);
    overwriteMbarrier(thread, address);
    if (!block.mbarriers.contains(address))
      block.mbarriers.emplace(
          address, block.addAgent(llvm::formatv(
                       "a TMA load that signals the mbarrier at byte {0}",
                       address - kSharedBase)));
    block.mbarriers.at(address).init(registers.get(1), thread.site);
  };
}

Behavior ptx::invalidateMbarrier() {
  return [](Thread &thread, Registers registers) {
    thread.block->useMbarrier(thread, registers.getAddress(0));
    overwriteMbarrier(thread, registers.getAddress(0));
  };
}

Behavior ptx::arriveOnMbarrier(bool releases) {
  return [=](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    block.maybeYield(thread);
    auto [owner, address] =
        block.cluster.locate(thread, registers.getAddress(0));
    Mbarrier &barrier = owner->useMbarrier(thread, address);
    if (owner != &block)
      owner->remoteArrivals[thread.agent] =
          thread.makeAccess(AccessKind::AtomicRead);
    if (releases)
      thread.release(barrier.released);
    else
      barrier.released.join(thread.fenced);
    barrier.addPendingBytes(registers.get(2));
    barrier.arrive(registers.get(1));
  };
}

Behavior ptx::waitOnMbarrier() {
  return [](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    block.useMbarrier(thread, registers.getAddress(0))
        .wait(thread, registers.get(1));
    block.maybeYield(thread);
  };
}
