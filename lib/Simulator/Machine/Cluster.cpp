#include "Simulator/Machine/Cluster.h"

using namespace mlir::tile::sim;

/// Above these bits, a cluster address holds its block's rank plus one.
static constexpr unsigned kOffsetBits = 24;

Cluster::Cluster(Device &device, uint64_t number)
    : id(device.order.addCluster()),
      liveThreads(uint64_t{device.launch.threadsPerBlock} *
                  device.launch.clusterBlocks) {
  for (uint32_t rank = 0; rank < device.launch.clusterBlocks; ++rank)
    blocks.emplace_back(device, *this,
                        number * device.launch.clusterBlocks + rank);
}

Block::Status Cluster::run() {
  using enum Block::Status;
  while (true) {
    Block::Status status = Finished;
    uint64_t steps = 0;
    for (Block &block : blocks) {
      if (block.hasEnded())
        continue;
      steps -= block.getSteps();
      status = std::max(status, block.run());
      steps += block.getSteps();
    }
    if (status != Stuck)
      return status;
    if (steps == 0)
      throw describeDeadlock();
  }
}

Fault Cluster::describeDeadlock(bool namesBlock) const {
  return std::ranges::find(blocks, false, &Block::hasEnded)
      ->describeDeadlock(namesBlock);
}

Agent Cluster::addAgent(const Block &owner, std::string name) {
  agents.emplace_back(std::move(name), owner.getRank());
  return agents.size() - 1;
}

std::string Cluster::describe(Agent agent, const Block &reader) const {
  const auto &[name, rank] = agents[agent];
  if (rank == reader.getRank())
    return name;
  return llvm::formatv("{0} in block {1} of the cluster", name, rank);
}

void Cluster::checkRank(uint32_t rank) const {
  if (rank >= blocks.size())
    fail("out of bounds: a cluster of {0} has no block {1}", blocks.size(),
         rank);
}

Block &Cluster::getBlock(uint32_t rank) {
  checkRank(rank);
  if (blocks[rank].hasEnded())
    fail("missing wait: block {0} of the cluster has ended, and its shared "
         "memory is gone",
         rank);
  return blocks[rank];
}

uint64_t Cluster::map(uint64_t address, uint32_t rank) const {
  checkRank(rank);
  return address % (1U << kOffsetBits) + (uint64_t{rank + 1} << kOffsetBits);
}

std::pair<Block *, uint64_t> Cluster::locate(const Thread &thread,
                                             uint64_t address) {
  uint64_t tag = address >> kOffsetBits;
  if (tag == 0 || tag > blocks.size())
    return {thread.block, address};
  return {&getBlock(tag - 1), address % (1U << kOffsetBits)};
}

void Cluster::arrive(Thread &thread, const Clock &released) {
  if (thread.clusterPhase)
    fail(
        "a thread arrives at the cluster's barrier again before it has waited");
  thread.clusterPhase = phase;
  gathered.join(released);
  thread.tick();
  ++arrivals;
  releaseIfComplete();
}

void Cluster::wait(Thread &thread) {
  if (!thread.clusterPhase)
    fail("a thread waits at the cluster's barrier before it has arrived");
  while (thread.clusterPhase == phase) {
    waiters.push_back(&thread);
    thread.suspend("waits at the cluster's barrier");
  }
  thread.clusterPhase.reset();
  thread.clock->join(atPhaseEnd);
}

void Cluster::retire(const Thread &thread) {
  --liveThreads;
  arrivals -= thread.clusterPhase == phase ? 1 : 0;
  releaseIfComplete();
}

void Cluster::releaseIfComplete() {
  if (arrivals == 0 || arrivals < liveThreads)
    return;
  arrivals = 0;
  ++phase;
  atPhaseEnd = gathered;
  for (Thread *thread : std::exchange(waiters, {}))
    thread->block->wake(*thread);
}

Behavior ptx::mapToBlock() {
  return [](Thread &thread, Registers registers) {
    registers.set(0, thread.block->cluster.map(registers.getAddress(0),
                                               registers.get(1)));
  };
}

Behavior ptx::storeAsync(uint32_t bytes) {
  return [=](Thread &thread, Registers registers) {
    thread.block->maybeYield(thread);
    Cluster &cluster = thread.block->cluster;
    auto [block, address] = cluster.locate(
        thread, cluster.map(registers.getAddress(0), registers.get(3)));
    Mbarrier &barrier = block->useMbarrier(thread, registers.getAddress(2));
    Access write{AccessKind::Write, barrier.getPhaseEnd(), thread.site,
                 /*deferred=*/true};
    std::byte *to = block->access(Space::Shared, address, bytes, bytes, write,
                                  {thread.clock, 1});
    barrier.lastLoad = write;
    thread.release(barrier.released);
    uint64_t value = 0;
    std::memcpy(&value, registers.at(1), bytes);
    auto land = [=, &barrier] {
      if (barrier.getPhaseEnd().time != write.event.time)
        fail("missing wait: the mbarrier's phase completed before this store "
             "did, so it expected too few bytes");
      std::memcpy(to, &value, bytes);
      barrier.addPendingBytes(-int64_t{bytes});
    };
    block->pendingWork.push_back({land, &barrier, &thread, thread.site});
  };
}

Behavior ptx::fenceMbarrierInit() {
  return [](Thread &thread, Registers) { thread.release(thread.fenced); };
}

Behavior ptx::arriveAtCluster(bool releases) {
  return [=](Thread &thread, Registers) {
    thread.block->cluster.arrive(thread,
                                 releases ? *thread.clock : thread.fenced);
  };
}

Behavior ptx::waitForCluster() {
  return [](Thread &thread, Registers) { thread.block->cluster.wait(thread); };
}
