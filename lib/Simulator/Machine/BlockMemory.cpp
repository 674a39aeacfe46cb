// A block's checked view of memory.

#include "Simulator/Machine/Cluster.h"

using namespace mlir::tile::sim;

Agent Block::addAgent(std::string name) {
  return cluster.addAgent(*this, std::move(name));
}

Event Block::stepWarp(unsigned warp) {
  Event &event = warps[warp].lastJointAccess;
  ++event.time;
  for (Thread &thread : getLanes(warp))
    thread.clock->learn(event);
  return event;
}

std::string Block::describe(Agent agent) const {
  return cluster.describe(agent, *this);
}

std::string Block::describe(Space space, uint64_t address) const {
  if (space == Space::Global)
    return device.launch.memory.describe(address);
  return llvm::formatv("byte {0} of shared memory",
                       static_cast<int64_t>(address - kSharedBase));
}

std::byte *Block::resolve(Space space, uint64_t address, uint64_t size,
                          uint64_t alignment, bool forWriting) {
  if (address & (alignment - 1))
    fail("misaligned: the access at {0} needs an alignment of {1} bytes",
         describe(space, address), alignment);
  if (space == Space::Global)
    return device.launch.memory.resolve(address, size, forWriting);
  uint64_t offset = address - kSharedBase;
  if (offset > sharedMemory.size() || size > sharedMemory.size() - offset)
    fail("out of bounds: {0} of {1} bytes at {2}, which has {3} bytes",
         forWriting ? "write" : "read", size, describe(space, address),
         sharedMemory.size());
  return sharedMemory.data() + offset;
}

void Block::record(Space space, uint64_t address, uint64_t size,
                   const Access &access, Issuers issuers) {
  AccessHistory &history =
      space == Space::Shared ? sharedHistory : globalHistory;
  std::optional<Hazard> hazard = history.add(address, size, access, issuers);
  if (!hazard)
    return;

  auto getNoun = [](const Access &access) {
    return isWrite(access.kind) ? "write" : "read";
  };
  std::string subject = llvm::formatv("the {0} of {1} by {2}", getNoun(access),
                                      describe(space, hazard->address),
                                      describe(access.event.agent));
  if (hazard->kind == Hazard::Uninitialised)
    fail("uninitialised: no write comes before {0}", subject);

  const Access &earlier = hazard->earlier;
  const char *format = "race: {0} is not ordered after the {1} by {2}";
  if (hazard->kind == Hazard::Unfenced)
    format = "missing proxy fence: {0} goes through the async proxy, with no "
             "fence.proxy.async after the {1} by {2}";
  else if (earlier.deferred &&
           std::ranges::none_of(clocks, [&](const Clock &clock) {
             return clock.knows(earlier.event);
           }))
    format = "missing wait: {0} may overlap the {1} by {2}";
  throw Fault{
      llvm::formatv(format, subject, getNoun(earlier),
                    describe(earlier.event.agent)),
      {{earlier.site, llvm::formatv("the earlier {0}", getNoun(earlier))}}};
}

std::byte *Block::access(Space space, uint64_t address, uint64_t size,
                         uint64_t alignment, const Access &access,
                         Issuers issuers) {
  std::byte *host =
      resolve(space, address, size, alignment, isWrite(access.kind));
  record(space, address, size, access, issuers);
  return host;
}

Mbarrier &Block::useMbarrier(Thread &thread, uint64_t address) {
  auto found = mbarriers.find(address);
  if (found == mbarriers.end() ||
      sharedHistory.getWriter(address) != found->second.initSite)
    fail("uninitialised: {0} holds no mbarrier",
         describe(Space::Shared, address));
  record(Space::Shared, address, Mbarrier::kBytes,
         thread.makeAccess(AccessKind::AtomicRead), {thread.clock, 1});
  return found->second;
}
