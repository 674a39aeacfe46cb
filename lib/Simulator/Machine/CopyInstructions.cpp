// cp.async, TMA and tensor maps. A copy is checked when it is issued, and moves
// its bytes when it completes.

#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/Numbers.h"
#include "Simulator/Machine/TensorMap.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

using namespace mlir::tile::sim;
using ptx::AsyncWork;

static constexpr uint64_t kBoxAlignment = 128, kMapAlignment = 64;
/// Element types of a tensor map, as `tensormap.replace` numbers them.
static constexpr uint32_t kF16 = 6, kF32 = 7, kFlushedF32 = 8, kBf16 = 10,
                          kTf32 = 11;

/// Describes an access by the next operation of one of the thread's queues.
static Access beginAccess(Thread &thread, AsyncWork work, AccessKind kind) {
  AsyncQueue &queue = thread.getQueue(work);
  bool isBulk = work != AsyncWork::Copies;
  if (!queue.agent)
    queue.agent = thread.block->addAgent(llvm::formatv(
        "{0} of thread {1}", isBulk ? "a TMA store" : "a cp.async", thread.id));
  queue.lastSite = thread.site;
  Access access = thread.makeAccess(kind);
  access.event = {*queue.agent, queue.getIssued() + 1};
  access.deferred = true;
  access.asyncProxy = isBulk;
  return access;
}

static void completeThrough(Thread &thread, AsyncWork work, int32_t last) {
  if (work == AsyncWork::BulkWrites)
    thread.getQueue(AsyncWork::BulkReads).completeThrough(last);
  thread.getQueue(work).completeThrough(last);
}

/// With a seed, the newest operation may complete before anyone waits for it.
static void allowEarlyCompletion(Thread &thread, AsyncWork work) {
  if (!thread.block->device.isSeeded())
    return;
  int32_t last = thread.getQueue(work).getIssued();
  thread.block->pendingWork.push_back(
      {[&thread, work, last] { completeThrough(thread, work, last); }, nullptr,
       &thread, thread.site});
}

Behavior ptx::copyAsync(uint32_t bytes) {
  return [=](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    uint32_t sourceBytes = registers.get(2);
    if (sourceBytes > bytes)
      fail("cp.async of {0} bytes cannot read {1}", bytes, sourceBytes);
    Access access = beginAccess(thread, AsyncWork::Copies, AccessKind::Write);
    std::byte *to = block.access(Space::Shared, registers.getAddress(0), bytes,
                                 bytes, access, {thread.clock, 1});
    access.kind = AccessKind::Read;
    const std::byte *from =
        sourceBytes
            ? block.access(Space::Global, registers.getAddress(1), sourceBytes,
                           bytes, access, {thread.clock, 1})
            : nullptr;
    thread.getQueue(AsyncWork::Copies).issue([=] {
      std::fill(std::copy_n(from, sourceBytes, to), to + bytes, std::byte{0});
    });
    allowEarlyCompletion(thread, AsyncWork::Copies);
  };
}

Behavior ptx::arriveAfterCopies(bool increments) {
  return [=](Thread &thread, Registers registers) {
    Mbarrier &barrier =
        thread.block->useMbarrier(thread, registers.getAddress(0));
    if (increments)
      barrier.expectArrival();
    AsyncQueue &queue = thread.getQueue(AsyncWork::Copies);
    // The arrival publishes the copies, and not the thread's own stores.
    auto arrive = [&queue, &barrier, last = queue.getIssued()] {
      queue.completeThrough(last);
      if (queue.agent)
        barrier.released.learn({*queue.agent, last});
      barrier.arrive(1);
    };
    thread.block->pendingWork.push_back(
        {arrive, &barrier, &thread, thread.site});
  };
}

Behavior ptx::commitGroup(AsyncWork work) {
  return [=](Thread &thread, Registers) {
    thread.getQueue(work).commit();
    if (work == AsyncWork::BulkWrites)
      thread.getQueue(AsyncWork::BulkReads).commit();
  };
}

Behavior ptx::waitForGroups(AsyncWork work, uint32_t pending) {
  return [=](Thread &thread, Registers) {
    int32_t last = thread.getQueue(work).getLastBefore(pending);
    completeThrough(thread, work, last);
    auto learn = [&](AsyncWork done) {
      if (std::optional<Agent> agent = thread.getQueue(done).agent)
        thread.clock->learn({*agent, last});
    };
    learn(work);
    if (work == AsyncWork::BulkWrites)
      learn(AsyncWork::BulkReads);
  };
}

namespace {
/// A stretch of bytes that a TMA copy moves.
struct Piece {
  std::byte *shared, *global;
  uint64_t bytes;
};

/// A TMA copy that has been issued.
struct BoxCopy {
  std::span<std::byte> box;
  std::vector<Piece> pieces;
  uint32_t elementType = 0;
};
} // namespace

/// Reads a map that the host built, or that was published and then acquired.
/// The map is in use until `copy` is over.
static TensorMap readMap(Thread &thread, uint64_t address, Access copy) {
  Block &block = *thread.block;
  TensorMap map;
  std::memcpy(&map,
              block.resolve(Space::Global, address, sizeof(map), kMapAlignment,
                            /*forWriting=*/false),
              sizeof(map));
  if (llvm::is_contained(block.device.launch.hostMaps, address))
    return map;

  uint64_t version = block.device.mapVersions[address];
  if (!version)
    fail("missing proxy fence: no tensormap.cp_fenceproxy has published a "
         "tensor map at {0}",
         block.device.launch.memory.describe(address));
  const MapAcquisition &acquisition = block.mapAcquisitions[address];
  if (acquisition.version != version ||
      llvm::none_of(acquisition.firstTimes, [&](auto entry) {
        Event event{entry.first, entry.second};
        ClusterId cluster = block.cluster.id;
        return thread.clock->knows(event) ||
               block.device.order.precedes(
                   {event, cluster, cluster, /*countsLocks=*/true},
                   *thread.clock);
      }))
    fail("missing proxy fence: the tensor map at {0} has not been acquired "
         "since it was published",
         block.device.launch.memory.describe(address));
  copy.kind = AccessKind::Read;
  copy.asyncProxy = false;
  block.record(Space::Global, address, sizeof(map), copy, {thread.clock, 1});
  return map;
}

/// Checks a copy between the box at `boxAddress` in `block` and the map at
/// operand 1.
static BoxCopy beginBoxCopy(Thread &thread, Block &block, uint64_t boxAddress,
                            unsigned rank, Registers coordinates,
                            const Access &onShared, const Access &onGlobal) {
  uint64_t mapAddress = thread.registers.getAddress(1);
  bool loads = isWrite(onShared.kind);
  TensorMap map = readMap(thread, mapAddress, onGlobal);
  TensorMap::Coordinates corner{};
  for (unsigned axis = 0; axis < rank; ++axis) {
    corner[axis] = coordinates.get<int32_t>(axis);
    if (!loads && corner[axis] < 0)
      fail("out of bounds: a TMA store cannot start at the negative coordinate "
           "{0}",
           corner[axis]);
  }
  map.verify(rank, corner);

  uint64_t boxBytes = map.getBoxBytes();
  std::byte *box =
      block.resolve(Space::Shared, boxAddress, boxBytes, kBoxAlignment, loads);
  if (loads)
    block.record(Space::Shared, boxAddress, boxBytes, onShared,
                 {thread.clock, 1});
  BoxCopy copy{{box, boxBytes}};
  map.forEachRow(corner, [&](const TensorMap::Row &row) {
    if (row.firstInside == row.endInside)
      return;
    // Measured on an H200: a load stops at the row's last element, a store not.
    if (!loads && row.endInside % kChunkBytes)
      fail(
          "out of bounds: a TMA store writes whole 16-byte pieces, so this one "
          "goes {0} bytes past the end of the tensor's rows",
          kChunkBytes - row.endInside % kChunkBytes);
    std::byte *global = block.access(Space::Global, row.address,
                                     row.endInside - row.firstInside, 1,
                                     onGlobal, {thread.clock, 1});
    for (uint64_t at = row.firstInside; at < row.endInside; at += kChunkBytes) {
      uint64_t bytes = std::min(kChunkBytes, row.endInside - at);
      uint64_t address =
          swizzle(boxAddress + row.boxOffset + at, map.getSwizzleBytes());
      if (!loads)
        block.record(Space::Shared, address, bytes, onShared,
                     {thread.clock, 1});
      copy.pieces.push_back({box + (address - boxAddress),
                             global + (at - row.firstInside), bytes});
    }
  });
  // Measured on an H200: a load of nothing faults unless the base is valid.
  if (loads && copy.pieces.empty())
    block.resolve(Space::Global, map.globalAddress, 1, 1, false);
  copy.elementType = map.elementType;
  return copy;
}

/// To nearest, ties to even. A NaN stays one.
static void roundToTf32(std::span<std::byte> floats) {
  constexpr uint32_t kDropped = 0x1FFF, kInfinity = 0x7F800000;
  for (size_t at = 0; at < floats.size(); at += sizeof(uint32_t)) {
    uint32_t bits = 0;
    std::memcpy(&bits, &floats[at], sizeof(bits));
    bits = (bits & INT32_MAX) > kInfinity
               ? INT32_MAX
               : bits + (kDropped / 2) + ((bits >> 13) & 1);
    bits &= ~kDropped;
    std::memcpy(&floats[at], &bits, sizeof(bits));
  }
}

/// A load to the cluster address `to`, which signals the mbarrier at `signal`.
static void startLoad(Thread &thread, uint64_t to, uint64_t signal,
                      ptx::TensorLoad form) {
  Registers registers = thread.registers;
  auto [target, boxAddress] = thread.block->cluster.locate(thread, to);
  auto [owner, barrierAddress] = thread.block->cluster.locate(thread, signal);
  Block &block = *target;
  if (block.getRank() / form.groupBlocks != owner->getRank() / form.groupBlocks)
    fail("out of bounds: a TMA load with cta_group::{0} to block {1} of the "
         "cluster cannot signal an mbarrier of block {2}",
         form.groupBlocks, block.getRank(), owner->getRank());
  Mbarrier &barrier = owner->useMbarrier(thread, barrierAddress);
  Access write{AccessKind::Write, barrier.getPhaseEnd(), thread.site,
               /*deferred=*/true, /*asyncProxy=*/true};
  Access read = write;
  read.kind = AccessKind::Read;
  // A multicast reads for the tile block that gets the box.
  read.tileBlock = block.getTileBlock(
      thread.round,
      block.device.order.getTileBlock(thread.tileBlock).coordinates);
  barrier.lastLoad = write;
  if (owner != target)
    block.remoteArrivals[write.event.agent] = write;
  auto land = [&barrier, phaseEnd = write.event.time,
               copy = beginBoxCopy(thread, block, boxAddress, form.rank,
                                   {registers.at(3)}, write, read)] {
    if (barrier.getPhaseEnd().time != phaseEnd)
      fail("missing wait: the mbarrier's phase completed before this copy "
           "did, so it expected too few bytes");
    std::ranges::fill(copy.box, std::byte{0});
    for (const Piece &piece : copy.pieces)
      std::memcpy(piece.shared, piece.global, piece.bytes);
    if (copy.elementType == kTf32)
      roundToTf32(copy.box);
    barrier.addPendingBytes(-std::ssize(copy.box));
  };
  owner->pendingWork.push_back(
      {std::move(land), &barrier, &thread, thread.site});
}

Behavior ptx::loadTensor(TensorLoad form) {
  return [=](Thread &thread, Registers registers) {
    uint64_t to = registers.getAddress(0), signal = registers.getAddress(2);
    if (!form.multicasts)
      return startLoad(thread, to, signal, form);
    // In each pair, the block with the parity of the mbarrier's gets the
    // signal.
    Cluster &cluster = thread.block->cluster;
    unsigned parity =
        cluster.locate(thread, signal).first->getRank() % form.groupBlocks;
    for (unsigned mask = registers.get<uint16_t>(3 + form.rank); mask;
         mask &= mask - 1) {
      unsigned rank = std::countr_zero(mask);
      startLoad(thread, cluster.map(to, rank),
                cluster.map(signal, rank - rank % form.groupBlocks + parity),
                form);
    }
  };
}

Behavior ptx::prefetchBytes() {
  return [](Thread &thread, Registers registers) {
    uint32_t bytes = registers.get(1);
    if (bytes % kChunkBytes)
      fail("misaligned: a bulk prefetch takes a multiple of {0} bytes, not {1}",
           kChunkBytes, bytes);
    thread.block->resolve(Space::Global, registers.getAddress(0), bytes,
                          kChunkBytes, /*forWriting=*/false);
  };
}

static void addTo(const Piece &piece, const std::byte *terms,
                  uint32_t elementType) {
  NumberType type = elementType == kF16    ? NumberType::F16
                    : elementType == kBf16 ? NumberType::BF16
                                           : NumberType::F32;
  unsigned bytes = getBits(type) / 8;
  auto read = [&](const void *from) -> double {
    uint64_t bits = 0;
    std::memcpy(&bits, from, bytes);
    auto number = static_cast<float>(decode(bits, type));
    return elementType == kFlushedF32 ? flushSubnormal(number) : number;
  };
  for (uint64_t at = 0; at < piece.bytes; at += bytes) {
    uint64_t sum = encode(read(piece.global + at) + read(terms + at), type);
    sum = encode(read(&sum), type);
    std::memcpy(piece.global + at, &sum, bytes);
  }
}

Behavior ptx::storeTensor(unsigned rank, bool adds) {
  return [=](Thread &thread, Registers registers) {
    Device &device = thread.block->device;
    auto copy = std::make_shared<BoxCopy>(beginBoxCopy(
        thread, *thread.block, registers.getAddress(0), rank, {registers.at(2)},
        beginAccess(thread, AsyncWork::BulkReads, AccessKind::Read),
        beginAccess(thread, AsyncWork::BulkWrites,
                    adds ? AccessKind::AtomicWrite : AccessKind::Write)));
    if (adds && !llvm::is_contained({kF16, kF32, kFlushedF32, kBf16},
                                    copy->elementType))
      fail("the simulator does not model TMA sums of element type {0}",
           copy->elementType);
    auto staged = std::make_shared<std::vector<std::byte>>();
    thread.getQueue(AsyncWork::BulkReads).issue([copy, staged] {
      staged->assign(copy->box.begin(), copy->box.end());
    });
    thread.getQueue(AsyncWork::BulkWrites).issue([&device, copy, staged, adds] {
      for (const Piece &piece : copy->pieces) {
        std::byte *from = staged->data() + (piece.shared - copy->box.data());
        if (adds)
          addTo(piece, from, copy->elementType);
        else
          std::memcpy(piece.global, from, piece.bytes);
      }
      ++device.changes;
    });
    allowEarlyCompletion(thread, AsyncWork::BulkWrites);
  };
}

static void setField(TensorMap &map, ptx::MapField field, unsigned ordinal,
                     uint64_t value) {
  using enum ptx::MapField;
  auto getAxis = [&](auto &values) -> auto & {
    if (ordinal >= values.size())
      fail("bad tensor map: this field has no ordinal {0}", ordinal);
    return values[ordinal];
  };
  switch (field) {
  case GlobalAddress:
    map.globalAddress = value;
    break;
  case Rank:
    map.rankLessOne = value;
    break;
  case BoxSize:
    getAxis(map.boxSizes) = value;
    break;
  case GlobalSize:
    getAxis(map.globalSizes) = value;
    break;
  case GlobalStride:
    getAxis(map.globalStrides) = value;
    break;
  case ElementStride:
    getAxis(map.elementStrides) = value;
    break;
  case ElementType:
    map.elementType = value;
    break;
  case Interleave:
    map.interleave = value;
    break;
  case Swizzle:
    map.swizzleMode = value;
    break;
  case Fill:
    map.fillMode = value;
    break;
  }
}

Behavior ptx::replaceMapField(MapField field, unsigned ordinal,
                              unsigned valueBytes) {
  bool isWide =
      field == MapField::GlobalAddress || field == MapField::GlobalStride;
  if (valueBytes != (isWide ? sizeof(uint64_t) : sizeof(uint32_t)))
    return nullptr;
  return [=](Thread &thread, Registers registers) {
    // The instruction counts as a weak access to the whole map.
    std::byte *host = nullptr;
    for (AccessKind kind : {AccessKind::Read, AccessKind::Write})
      host = thread.block->access(Space::Shared, registers.getAddress(0),
                                  TensorMap::kBytes, TensorMap::kBytes,
                                  thread.makeAccess(kind), {thread.clock, 1});
    TensorMap map;
    std::memcpy(&map, host, sizeof(map));
    setField(map, field, ordinal,
             isWide ? registers.get<uint64_t>(1) : registers.get(1));
    std::memcpy(host, &map, sizeof(map));
  };
}

Behavior ptx::publishMap() {
  return [](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    if (!block.meetFullWarp(thread))
      return;
    uint64_t to = registers.getAddress(0), from = registers.getAddress(1);
    Access access = thread.makeAccess(AccessKind::Read);
    access.event = block.stepWarp(thread.getWarp());
    // Each lane copies a part, so each must see the finished map.
    const std::byte *source = nullptr;
    for (Thread &lane : block.getLanes(thread.getWarp())) {
      if (lane.registers.getAddress(0) != to ||
          lane.registers.getAddress(1) != from)
        fail("the lanes of a warp must publish the same tensor map");
      source = block.access(Space::Shared, from, TensorMap::kBytes,
                            TensorMap::kBytes, access, {lane.clock, 1});
    }
    access.kind = AccessKind::Write;
    std::memcpy(block.access(Space::Global, to, TensorMap::kBytes,
                             TensorMap::kBytes, access,
                             block.getClocks(thread.getWarp())),
                source, TensorMap::kBytes);
    ++block.device.mapVersions[to];
    block.dismissWarp(thread);
  };
}

Behavior ptx::acquireMap() {
  return [](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    uint64_t address = registers.getAddress(0);
    Access access = thread.makeAccess(AccessKind::Read);
    access.onlyChecks = true;
    block.access(Space::Global, address, TensorMap::kBytes, kMapAlignment,
                 access, {thread.clock, 1});
    MapAcquisition &acquisition = block.mapAcquisitions[address];
    if (uint64_t version = block.device.mapVersions[address];
        acquisition.version != version)
      acquisition = {version};
    acquisition.firstTimes.emplace(thread.agent, thread.time);
  };
}
