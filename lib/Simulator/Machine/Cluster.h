// Blocks that run together and reach each other's shared memory. A kernel with
// no clusters has one block in each.

#ifndef TILE_SIMULATOR_MACHINE_CLUSTER_H
#define TILE_SIMULATOR_MACHINE_CLUSTER_H

#include "Simulator/Machine/Block.h"

namespace mlir::tile::sim {

class Cluster {
public:
  Cluster(Device &device, uint64_t number);

  /// Runs until all its blocks end or only another cluster can help them on.
  Block::Status run();
  Fault describeDeadlock(bool namesBlock = false) const;

  /// Agents are numbered across the cluster, since clocks pass between blocks.
  Agent addAgent(const Block &owner, std::string name);
  /// What the block `reader` calls `agent` in a message.
  std::string describe(Agent agent, const Block &reader) const;

  /// Faults if the block has ended.
  Block &getBlock(uint32_t rank);
  /// The address that byte `address` of block `rank` has for the whole cluster.
  uint64_t map(uint64_t address, uint32_t rank) const;
  /// The block that such an address is in, and the address there. An ordinary
  /// shared address is in the thread's own.
  std::pair<Block *, uint64_t> locate(const Thread &thread, uint64_t address);

  /// The cluster's barrier. An arrival publishes `released`.
  void arrive(Thread &thread, const Clock &released);
  void wait(Thread &thread);
  /// A thread that has exited is not waited for.
  void retire(const Thread &thread);

  const ClusterId id;

private:
  void checkRank(uint32_t rank) const;
  void releaseIfComplete();

  std::deque<Block> blocks;
  /// The name of each agent, and the rank of its block.
  std::vector<std::pair<std::string, uint32_t>> agents;

  uint64_t liveThreads, arrivals = 0;
  uint32_t phase = 0;
  Clock gathered, atPhaseEnd;
  std::vector<Thread *> waiters;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_CLUSTER_H
