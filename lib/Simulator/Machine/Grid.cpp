#include "Simulator/Machine/Grid.h"
#include "Simulator/Machine/Cluster.h"

#include <list>

using namespace mlir::tile;
using namespace mlir::tile::sim;

/// Spinning counts as a deadlock after this many turns in which no block ended
/// and no memory changed, and at least this many for each block.
static constexpr uint64_t kIdleTurns = 10000, kIdleTurnsPerBlock = 16;
/// With a seed, up to this many blocks overlap even if none waits for another.
static constexpr uint64_t kSeededOverlap = 3;

/// Clusters run one after another, which keeps the host's memory use small.
/// More become resident only while all the resident ones spin.
static void runBlocks(Device &device) {
  const Launch &launch = device.launch;
  uint64_t total = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2] /
                   launch.clusterBlocks;
  uint64_t started = 0, idleTurns = 0;
  bool backwards = device.isSeeded() && device.pick(2);
  std::list<Cluster> resident;
  auto fillTo = [&](uint64_t count) {
    count = std::min(count, launch.residentBlocks / launch.clusterBlocks);
    for (; started < total && resident.size() < count; ++started)
      resident.emplace_back(device, backwards ? total - 1 - started : started);
  };

  while (started < total || !resident.empty()) {
    fillTo(device.isSeeded() ? 1 + device.pick(kSeededOverlap) : 1);
    uint64_t changes = device.changes;
    bool allSpin = true;
    size_t finished = resident.remove_if([&](Cluster &cluster) {
      Block::Status status = cluster.run();
      allSpin &= status == Block::Status::Spinning;
      return status == Block::Status::Finished;
    });
    if (finished || changes != device.changes) {
      idleTurns = 0;
    } else if (allSpin) {
      idleTurns += resident.size();
      fillTo(2 * resident.size());
      if (idleTurns > kIdleTurns + kIdleTurnsPerBlock * resident.size())
        resident.front().reportDeadlock();
    }
  }
}

std::optional<Fault> sim::runGrid(const Launch &launch) {
  Device device(launch);
  try {
    runBlocks(device);
  } catch (const Fault &fault) {
    return fault;
  }
  return std::nullopt;
}

void sim::execute(Thread *thread, Site site, std::byte *registers) {
  thread->site = site;
  thread->registers = {registers};
  Block &block = *thread->block;
  try {
    block.device.launch.instructions[site](*thread, thread->registers);
    return;
  } catch (const Fault &fault) {
    // An exception cannot cross the kernel's frames, nor a change of fiber.
    block.setFault(fault, *thread, site);
  }
  thread->suspend("has faulted");
}
