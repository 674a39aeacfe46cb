#include "Simulator/Machine/Block.h"
#include "Simulator/Machine/Cluster.h"

#include "llvm/Support/MathExtras.h"

#include <bit>
#include <map>

using namespace mlir::tile::sim;
namespace context = boost::context;

/// With a seed, the odds against a block giving way after a warp's turn.
static constexpr uint64_t kPreemptionOdds = 64;

namespace {
/// A stack allocator that hands out one stack, which it does not own.
struct BorrowedStack {
  context::stack_context allocate() const { return stack; }
  void deallocate(context::stack_context &) const {}
  context::stack_context stack;
};
} // namespace

static std::array<uint32_t, 3> getCoordinates(uint64_t number,
                                              std::array<uint32_t, 3> grid) {
  return {static_cast<uint32_t>(number % grid[0]),
          static_cast<uint32_t>(number / grid[0] % grid[1]),
          static_cast<uint32_t>(number / grid[0] / grid[1])};
}

static llvm::sys::OwningMemoryBlock takeStacks(Device &device) {
  if (!device.spareStacks.empty()) {
    llvm::sys::OwningMemoryBlock spare = std::move(device.spareStacks.back());
    device.spareStacks.pop_back();
    return spare;
  }
  using llvm::sys::Memory;
  std::error_code error;
  size_t bytes = device.launch.stackBytes * device.launch.threadsPerBlock;
  llvm::sys::OwningMemoryBlock stacks(Memory::allocateMappedMemory(
      bytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
  if (error)
    fail("cannot allocate {0} bytes for a block's stacks: {1}", bytes,
         error.message());
  return stacks;
}

Block::Block(Device &device, Cluster &cluster, uint64_t number)
    : device(device), cluster(cluster), number(number),
      coordinates(getCoordinates(number, device.launch.grid)),
      threads(llvm::alignTo(device.launch.threadsPerBlock, kLanes)),
      warps(threads.size() / kLanes),
      groups(llvm::divideCeil(warps.size(), kGroupWarps)),
      clocks(threads.size()), sharedMemory(device.launch.sharedBytes),
      stacks(takeStacks(device)), liveWarps(warps.size()) {
  for (uint32_t id = 0; id < threads.size(); ++id) {
    threads[id].block = this;
    threads[id].id = id;
    threads[id].tileBlock = getTileBlock(0, coordinates);
    threads[id].agent = addAgent("thread " + std::to_string(id));
    threads[id].clock = &clocks[id];
    if (id < device.launch.threadsPerBlock)
      start(threads[id]);
  }
  for (unsigned index = 0; index < warps.size(); ++index) {
    warps[index].registersPerThread = device.launch.registersPerThread;
    warps[index].lastJointAccess.agent =
        addAgent("warp " + std::to_string(index));
  }
}

Block::~Block() { device.spareStacks.push_back(std::move(stacks)); }

void Block::start(Thread &thread) {
  BorrowedStack allocator;
  allocator.stack.size = device.launch.stackBytes;
  allocator.stack.sp = static_cast<std::byte *>(stacks.base()) +
                       (thread.id + 1) * device.launch.stackBytes;
  thread.fiber = context::fiber(std::allocator_arg, allocator,
                                [this, &thread](context::fiber &&block) {
                                  thread.fiber = std::move(block);
                                  device.launch.kernel(&thread);
                                  return std::move(thread.fiber);
                                });
  thread.tick();
  warps[thread.getWarp()].live |= 1U << thread.getLane();
  wake(thread);
}

Block::Status Block::run() {
  for (Warp &warp : warps)
    warp.runnable |=
        std::exchange(warp.spinning, 0) | std::exchange(warp.yielding, 0);
  while (liveWarps) {
    if (std::optional<unsigned> warp = pickWarp()) {
      runWarp(*warp);
      if (!device.isSeeded())
        continue;
      while (device.pick(pendingWork.size() + 8) >= 8)
        complete(pendingWork.begin() +
                 static_cast<ptrdiff_t>(device.pick(pendingWork.size())));
      if (liveWarps && device.pick(kPreemptionOdds) == 0)
        return Status::Preempted;
    } else if (!completeAwaitedWork()) {
      if (std::ranges::any_of(warps, &Warp::spinning))
        return Status::Spinning;
      return std::ranges::any_of(warps, &Warp::yielding) ? Status::Preempted
                                                         : Status::Stuck;
    }
  }
  finish();
  return Status::Finished;
}

/// With no seed a warp runs for as long as it can, and so gets as far ahead of
/// the others as the program allows.
std::optional<unsigned> Block::pickWarp() {
  size_t first = device.isSeeded() ? device.pick(warps.size()) : lastWarp;
  for (size_t step = 0; step < warps.size(); ++step) {
    auto index = static_cast<unsigned>((first + step) % warps.size());
    if (warps[index].runnable)
      return lastWarp = index;
  }
  return std::nullopt;
}

void Block::runWarp(unsigned index) {
  ++steps;
  Warp &warp = warps[index];
  for (Thread &thread : getLanes(index)) {
    uint32_t self = 1U << thread.getLane();
    if (!(warp.runnable & self))
      continue;
    warp.runnable &= ~self;
    thread.fiber = std::move(thread.fiber).resume();
    throwIfFaulted();
    if (!thread.fiber)
      retire(thread);
  }
}

void Block::retire(Thread &thread) {
  cluster.retire(thread);
  // Those who were waiting for the thread look again.
  Warp &warp = warps[thread.getWarp()];
  warp.live &= ~(1U << thread.getLane());
  wake(thread.getWarp(), warp.meeting);
  if (warp.live)
    return;
  --liveWarps;
  for (NamedBarrier &barrier : namedBarriers)
    releaseIfComplete(barrier);
}

void Block::complete(const std::deque<PendingWork>::iterator &work) {
  ++steps;
  PendingWork taken = std::move(*work);
  pendingWork.erase(work);
  try {
    taken.complete();
  } catch (const Fault &caught) {
    setFault(caught, *taken.thread, taken.site);
  }
  throwIfFaulted();
}

bool Block::completeAwaitedWork() {
  auto work = std::ranges::find_if(pendingWork, [](const PendingWork &work) {
    return work.barrier && work.barrier->hasWaiters();
  });
  if (work == pendingWork.end())
    return false;
  complete(work);
  return true;
}

/// Shared memory goes to the next block, so nothing may still be using it.
void Block::finish() {
  auto isAwaited = [&](Event event) {
    return std::ranges::any_of(
        clocks, [&](const Clock &clock) { return clock.knows(event); });
  };
  auto report = [&](Agent agent, Site site) {
    throw Fault{llvm::formatv("missing wait: block {0} ends while {1} may "
                              "still be using its shared memory",
                              format(coordinates), describe(agent)),
                {},
                site};
  };
  for (auto &[address, barrier] : mbarriers)
    if (barrier.lastLoad && !isAwaited(barrier.lastLoad->event))
      report(barrier.lastLoad->event.agent, barrier.lastLoad->site);
  for (auto &[agent, arrival] : remoteArrivals)
    if (!isAwaited(arrival.event))
      report(agent, arrival.site);
  for (const PendingWork &work : pendingWork)
    if (work.barrier && work.thread->block != this)
      report(work.thread->agent, work.site);
  tensorMemory.checkFreed();
  for (Thread &thread : threads) {
    for (auto work : {ptx::AsyncWork::BulkReads, ptx::AsyncWork::Wgmma}) {
      const AsyncQueue &queue = thread.getQueue(work);
      if (queue.agent &&
          !thread.clock->knows({*queue.agent, queue.getIssued()}))
        report(*queue.agent, queue.lastSite);
    }
    AsyncQueue &writes = thread.getQueue(ptx::AsyncWork::BulkWrites);
    writes.completeThrough(writes.getIssued());
  }
}

void Block::maybeYield(Thread &thread) {
  if (!device.isSeeded() || device.pick(2))
    return;
  wake(thread);
  thread.suspend("is ready");
}

void Block::spin(Thread &thread) {
  warps[thread.getWarp()].spinning |= 1U << thread.getLane();
  thread.suspend("spins on memory that no resident block changes");
}

void Block::giveWay(Thread &thread) {
  warps[thread.getWarp()].yielding |= 1U << thread.getLane();
  thread.suspend("is ready");
}

bool Block::meetWarp(Thread &thread, uint32_t mask, bool aligned) {
  Warp &warp = warps[thread.getWarp()];
  uint32_t self = 1U << thread.getLane();
  if (!(mask & self))
    fail("lane {0} is not in the instruction's mask {1:x}", thread.getLane(),
         mask);
  thread.meetingMask = mask;
  thread.meetsAligned = aligned;
  warp.meeting |= self;
  auto isWithUs = [&](const Thread &other) {
    if (!(mask & warp.live & (1U << other.getLane())))
      return true;
    return other.meetingMask == mask &&
           (other.site == thread.site || !(aligned || other.meetsAligned));
  };
  while (warp.meeting & self) {
    if (!(mask & warp.live & ~warp.meeting) &&
        std::ranges::all_of(getLanes(thread.getWarp()), isWithUs)) {
      warp.meeting &= ~mask;
      warp.runnable &= ~mask;
      return true;
    }
    thread.suspend("waits for the rest of its warp");
  }
  return false;
}

bool Block::meetFullWarp(Thread &thread) {
  if (!meetWarp(thread, kAllLanes, /*aligned=*/true))
    return false;
  if (uint32_t missing = ~warps[thread.getWarp()].live)
    fail("the instruction needs a whole warp, but lanes {0:x} have exited",
         missing);
  return true;
}

void Block::releaseIfComplete(NamedBarrier &barrier) {
  uint32_t expectedWarps =
      barrier.expectedThreads ? barrier.expectedThreads / kLanes : liveWarps;
  if (!barrier.arrivedWarps ||
      std::cmp_less(llvm::popcount(barrier.arrivedWarps), expectedWarps))
    return;
  for (uint32_t rest = barrier.waitingWarps; rest; rest &= rest - 1) {
    unsigned warp = std::countr_zero(rest);
    for (Thread &thread : getLanes(warp)) {
      // The barrier's clock includes the thread's, up to its last tick.
      *thread.clock = barrier.clock;
      thread.tick();
    }
    wake(warp, kAllLanes);
  }
  barrier.arrivedWarps = barrier.waitingWarps = 0;
  barrier.clock.clear();
}

void Block::setFault(Fault newFault, const Thread &thread, Site site) {
  newFault.message += llvm::formatv(" (thread {0} of block {1}", thread.id,
                                    format(thread.block->coordinates));
  if (thread.round)
    newFault.message +=
        ", which runs tile block " +
        format(device.order.getTileBlock(thread.tileBlock).coordinates);
  newFault.message += ")";
  newFault.site = newFault.site.value_or(site);
  fault = std::move(newFault);
}

void Block::throwIfFaulted() const {
  if (fault)
    throw Fault(*fault);
}

Fault Block::describeDeadlock(bool namesBlock) const {
  std::map<Site, std::vector<const Thread *>> waiters;
  for (const Thread &thread : threads)
    if (warps[thread.getWarp()].live & (1U << thread.getLane()))
      waiters[thread.site].push_back(&thread);

  Fault deadlock{llvm::formatv("deadlock: no thread of block {0} can go on",
                               format(coordinates))};
  deadlock.site = waiters.begin()->first;
  for (const auto &[site, group] : waiters) {
    const Thread *last = group.back();
    std::string note = llvm::formatv("thread {0}, one of {1} here, {2}",
                                     last->id, group.size(), last->waitReason);
    for (const auto &[address, barrier] : mbarriers)
      if (barrier.hasWaiter(last))
        note += llvm::formatv(" at {0}: {1}", describe(Space::Shared, address),
                              barrier.describeState());
    if (namesBlock)
      note = llvm::formatv("in block {0}, {1}", format(coordinates), note);
    deadlock.notes.push_back({site, note});
  }
  return deadlock;
}
