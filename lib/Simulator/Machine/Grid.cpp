#include "Simulator/Machine/Grid.h"
#include "Simulator/Machine/Cluster.h"

#include "llvm/ADT/STLExtras.h"

#include <list>

using namespace mlir::tile;
using namespace mlir::tile::sim;

/// A loop that polls may yet give up. So before a deadlock is reported the
/// oldest cluster makes this many trips in which no memory changes, the others
/// share as many, and each gets at least the second number.
static constexpr uint64_t kIdleTrips = 10000, kIdleTripsPerCluster = 16;
/// Loops that change memory may be waiting too, so after this many rounds they
/// get company.
static constexpr uint64_t kRoundsBeforeMoreClusters = 1024;
/// With a seed, up to this many blocks overlap even if none waits for another.
static constexpr uint64_t kSeededOverlap = 3;

namespace {
struct Resident {
  Resident(Device &device, uint64_t number)
      : cluster(device, number), changes(device.changes) {}

  Cluster cluster;
  /// The device's count when the cluster last stopped, how often it has spun
  /// since that count was reached, and in how many trips. The first spin after
  /// a change may have polled before it; that cannot be so at the start.
  uint64_t changes, idleSpins = 1, idleTrips = 0;
  bool hasEnded = false;
};

/// Clusters run one after another, which keeps the host's memory use small.
/// More become resident only while all the resident ones spin.
class Scheduler {
public:
  explicit Scheduler(Device &device)
      : device(device), launch(device.launch),
        total(uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2] /
              launch.clusterBlocks),
        backwards(device.isSeeded() && device.pick(2)) {}

  void run();

private:
  /// Whether it has been through all that it polls since memory last changed.
  bool isIdle(const Resident &resident) const {
    return !resident.hasEnded && resident.changes == device.changes &&
           resident.idleSpins >= 2;
  }
  bool fillTo(uint64_t count);
  void resume(Resident &resident);
  bool outlastIdleLoops();
  [[noreturn]] void reportDeadlock() const;

  Device &device;
  const Launch &launch;
  const uint64_t total;
  const bool backwards;
  uint64_t started = 0;
  /// Since a cluster last started or ended.
  uint64_t spins = 0;
  std::list<Resident> residents;
};
} // namespace

/// Gives whether any cluster started.
bool Scheduler::fillTo(uint64_t count) {
  uint64_t before = started;
  count = std::min(count, launch.residentBlocks / launch.clusterBlocks);
  for (; started < total && residents.size() < count; ++started, spins = 0)
    residents.emplace_back(device, backwards ? total - 1 - started : started);
  return started != before;
}

void Scheduler::resume(Resident &resident) {
  device.isCrowded = residents.size() > 1;
  device.spinTrips = 0;
  Block::Status status = resident.cluster.run();
  if (std::exchange(resident.changes, device.changes) != device.changes)
    resident.idleSpins = resident.idleTrips = 0;
  resident.idleTrips += device.spinTrips;
  if (status == Block::Status::Spinning) {
    ++resident.idleSpins;
    ++spins;
  } else if (status == Block::Status::Finished) {
    device.globalHistory.retire(resident.cluster.id, launch.lines);
    resident.hasEnded = true;
    spins = 0;
  }
}

/// Gives whether one of the loops came to an end.
bool Scheduler::outlastIdleLoops() {
  uint64_t trips = kIdleTrips;
  for (Resident &resident : residents) {
    while (isIdle(resident) && resident.idleTrips < trips)
      resume(resident);
    if (!isIdle(resident))
      return true;
    trips = kIdleTripsPerCluster + kIdleTrips / residents.size();
  }
  return false;
}

/// Describes the oldest cluster, and adds the places where only others wait.
void Scheduler::reportDeadlock() const {
  Fault deadlock = residents.front().cluster.describeDeadlock();
  for (const Resident &resident : llvm::drop_begin(residents))
    for (Fault::Note &note : resident.cluster.describeDeadlock(true).notes)
      if (llvm::none_of(deadlock.notes, [&](const Fault::Note &known) {
            return known.site == note.site;
          }))
        deadlock.notes.push_back(std::move(note));
  throw Fault(deadlock);
}

void Scheduler::run() {
  while (started < total || !residents.empty()) {
    fillTo(device.isSeeded() ? 1 + device.pick(kSeededOverlap) : 1);
    bool allIdle = true;
    for (auto resident = residents.begin(); resident != residents.end();) {
      if (!isIdle(*resident)) {
        allIdle = false;
        if (!resident->hasEnded)
          resume(*resident);
      }
      resident =
          resident->hasEnded ? residents.erase(resident) : std::next(resident);
    }
    if (!allIdle && spins <= kRoundsBeforeMoreClusters * residents.size())
      continue;
    if (!fillTo(2 * residents.size()) && allIdle && !outlastIdleLoops())
      reportDeadlock();
  }
}

std::optional<Fault> sim::runGrid(const Launch &launch) {
  Device device(launch);
  try {
    Scheduler(device).run();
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
