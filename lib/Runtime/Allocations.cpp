#include "Runtime/Allocations.h"
#include "Runtime/Retention.h"
#include "TileDialect/Runtime/Runtime.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

using namespace tilert;

static void freeOn(cu::Stream stream, TileRtMemoryKind kind, void *address) {
  const Driver &driver = getDriver();
  if (kind == TILE_RT_MEMORY_POOL)
    return driver.cuMemFreeAsync(address, stream);
  driver.cuStreamSynchronize(stream);
  if (kind == TILE_RT_MEMORY_SYNCHRONOUS)
    driver.cuMemFree_v2(address);
  else
    driver.cuMemFreeHost(address);
}

namespace {
/// Shared by the table and by graphs. The last of them frees it.
struct Allocation {
  Allocation(DeviceState &device, TileRtMemoryKind kind, void *address,
             size_t bytes)
      : device(device), kind(kind), address(address), bytes(bytes) {}
  Allocation(const Allocation &) = delete;
  Allocation &operator=(const Allocation &) = delete;
  ~Allocation();

  void addUser(std::shared_ptr<Timeline> timeline);
  void freeAfterUsers();

  DeviceState &device;
  TileRtMemoryKind kind;
  /// Null once freed.
  void *address;
  size_t bytes;
  /// That of the allocating stream, which usually outlasts the memory.
  std::weak_ptr<Timeline> home;
  std::vector<std::shared_ptr<Timeline>> users;
};

struct Table {
  std::mutex mutex;
  /// By the address past their end.
  std::map<uintptr_t, std::shared_ptr<Allocation>> allocations;
  /// Spares the lock to launches on other libraries' memory.
  std::atomic<bool> isEmpty = true;

  auto find(uintptr_t address) {
    const auto found = allocations.upper_bound(address);
    return found != allocations.end() &&
                   found->first - found->second->bytes <= address
               ? found
               : allocations.end();
  }
};
} // namespace

/// Never destroyed: memory is freed while the process exits.
static Table &getTable() {
  static Table &table = *new Table;
  return table;
}

Allocation::~Allocation() {
  try {
    if (address)
      freeAfterUsers();
  } catch (...) { // NOLINT(bugprone-empty-catch): there is nobody to tell.
  }
}

/// A timeline that has ended costs an event, so one of the same stream that
/// goes on is preferred.
void Allocation::addUser(std::shared_ptr<Timeline> timeline) {
  const auto known = std::ranges::find(users, timeline->id, &Timeline::id);
  if (known != users.end() && !(*known)->hasEnded())
    return;
  if (auto own = home.lock();
      own && own->id == timeline->id && !own->hasEnded())
    timeline = std::move(own);
  if (known != users.end()) {
    *known = std::move(timeline);
    return;
  }
  if (users.size() == users.capacity())
    std::erase_if(users, [](const auto &user) { return user->isDone(); });
  users.push_back(std::move(timeline));
}

void Allocation::freeAfterUsers() {
  void *const freed = std::exchange(address, nullptr);
  const InContext context(device);
  // No event can mark what a capturing stream held before its capture.
  for (const auto &user : users) {
    if (const cu::Graph graph = user->findCapture()) {
      auto heir = std::make_shared<Allocation>(device, kind, freed, bytes);
      heir->users = users;
      return keepWithGraph(graph, std::move(heir));
    }
  }
  // On a stream of its own, the wait holds up nobody's later work.
  const OutsideCapture outside;
  const Stream apart{Device(device.ordinal)};
  auto *const handle = static_cast<cu::Stream>(apart.getHandle());
  for (const auto &user : users)
    user->precede(handle);
  freeOn(handle, kind, freed);
}

void tilert::trackAllocation(TileRtStreamImpl &stream, TileRtMemoryKind kind,
                             void *address, size_t bytes) {
  // What is allocated in a capture belongs to the graph.
  if (findCapture(stream.handle))
    return;
  auto allocation =
      std::make_shared<Allocation>(stream.device, kind, address, bytes);
  allocation->home = stream.getTimeline();
  Table &table = getTable();
  const std::scoped_lock lock(table.mutex);
  table.allocations[std::bit_cast<uintptr_t>(address) + bytes] =
      std::move(allocation);
  table.isEmpty = false;
}

void tilert::noteUses(TileRtStreamImpl &stream, cu::Graph graph,
                      std::span<const TileRtArgument> values) {
  Table &table = getTable();
  if (table.isEmpty)
    return;
  std::shared_ptr<Timeline> timeline;
  const std::scoped_lock lock(table.mutex);
  for (const TileRtArgument &value : values) {
    // A structure may hold pointers too.
    for (size_t offset = 0; offset + sizeof(void *) <= value.bytes;
         offset += sizeof(void *)) {
      uintptr_t address = 0;
      std::memcpy(&address, static_cast<const char *>(value.value) + offset,
                  sizeof(address));
      const auto found = table.find(address);
      if (found == table.allocations.end())
        continue;
      if (graph) {
        keepWithGraph(graph, found->second);
        continue;
      }
      if (!timeline)
        timeline = stream.getTimeline();
      if (std::ranges::count(found->second->users, timeline) == 0)
        found->second->addUser(timeline);
    }
  }
}

static std::shared_ptr<Allocation> untrack(void *address) {
  Table &table = getTable();
  const std::scoped_lock lock(table.mutex);
  const auto found = table.find(std::bit_cast<uintptr_t>(address));
  if (found == table.allocations.end() || found->second->address != address)
    return nullptr;
  auto allocation = std::move(table.allocations.extract(found).mapped());
  table.isEmpty = table.allocations.empty();
  return allocation;
}

void tilert::freeAllocation(TileRtStreamImpl &stream, TileRtMemoryKind kind,
                            void *address) {
  const std::shared_ptr<Allocation> allocation = untrack(address);
  if (!allocation)
    return freeOn(stream.handle, kind, address);
  if (const cu::Graph graph = findCapture(stream.handle)) {
    // The free still follows the allocation, and the work queued behind it.
    if (auto home = allocation->home.lock())
      allocation->addUser(std::move(home));
    return keepWithGraph(graph, allocation);
  }
  allocation->addUser(stream.getTimeline());
  if (allocation.use_count() > 1)
    return;
  if (allocation->users.size() > 1)
    return allocation->freeAfterUsers();
  const OutsideCapture outside;
  freeOn(stream.handle, kind, std::exchange(allocation->address, nullptr));
}
