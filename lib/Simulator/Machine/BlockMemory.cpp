// A block's checked view of memory.

#include "Simulator/Machine/Cluster.h"

using namespace mlir::tile::sim;

Agent Block::addAgent(std::string name) {
  return cluster.addAgent(*this, std::move(name));
}

TileBlockId Block::getTileBlock(uint32_t round,
                                std::array<uint32_t, 3> coordinates) {
  while (tileBlocks.size() <= round)
    tileBlocks.push_back(device.order.addTileBlock(
        {coordinates, cluster.id, /*isMarked=*/!tileBlocks.empty()}));
  return tileBlocks[round];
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
  const GlobalMemory &memory = device.launch.memory;
  std::optional<Hazard> hazard =
      space == Space::Shared
          ? sharedHistory.add(address, size, access,
                              {issuers, cluster.id, /*isCompilers=*/true})
          : device.globalHistory.add(
                memory.getIdentity(address), size, access,
                {issuers, cluster.id,
                 memory.getBuffer(address).use != Buffer::Use::Program});
  if (hazard)
    report(*hazard, space, address + hazard->offset, access);
}

const Access *Block::getLastWrite(Space space, uint64_t address) {
  if (space == Space::Shared)
    return sharedHistory.getLastWrite(address);
  return device.globalHistory.getLastWrite(
      device.launch.memory.getIdentity(address));
}

void Block::report(const Hazard &hazard, Space space, uint64_t address,
                   const Access &access) const {
  const Access &earlier = hazard.earlier;
  bool isBetweenBlocks =
      space == Space::Global && earlier.tileBlock != access.tileBlock;
  auto getActor = [&](const Access &access) {
    if (!isBetweenBlocks)
      return describe(access.event.agent);
    return "tile block " +
           format(device.order.getTileBlock(access.tileBlock).coordinates);
  };
  auto getNoun = [](const Access &access) {
    return isWrite(access.kind) ? "write" : "read";
  };
  std::string subject =
      llvm::formatv("the {0} of {1} by {2}", getNoun(access),
                    describe(space, address), getActor(access));
  if (hazard.kind == Hazard::Uninitialised)
    fail("uninitialised: no write comes before {0}", subject);

  const char *text = "race: {0} is not ordered after the {1} by {2}";
  if (hazard.kind == Hazard::Unfenced)
    text = "missing proxy fence: {0} goes through the async proxy, with no "
           "fence.proxy.async after the {1} by {2}";
  else if (isAtomic(access.kind) && isAtomic(earlier.kind))
    text = "race: {0} is not ordered after the {1} by {2}, and the scope of "
           "one of these atomics leaves out the other";
  else if (earlier.deferred && !isBetweenBlocks &&
           std::ranges::none_of(clocks, [&](const Clock &clock) {
             return clock.knows(earlier.event);
           }))
    text = "missing wait: {0} may overlap the {1} by {2}";
  std::string note = llvm::formatv("the earlier {0}", getNoun(earlier));
  if (isBetweenBlocks)
    note += ", by " + getActor(earlier);
  throw Fault{llvm::formatv(text, subject, getNoun(earlier), getActor(earlier)),
              {{earlier.site, note}}};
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
      sharedHistory.getLastWrite(address)->site != found->second.initSite)
    fail("uninitialised: {0} holds no mbarrier",
         describe(Space::Shared, address));
  record(Space::Shared, address, Mbarrier::kBytes,
         thread.makeAccess(AccessKind::AtomicRead), {thread.clock, 1});
  return found->second;
}
