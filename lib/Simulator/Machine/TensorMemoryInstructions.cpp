// The tcgen05 instructions other than the MMA. Each moves its data when it is
// issued, and the cells then count as in use until it has been waited for: any
// access that could tell the difference is a fault.

#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/MatrixOperand.h"
#include "Simulator/Machine/TensorMap.h"

#include <bit>

using namespace mlir::tile::sim;
using ptx::TensorShape;

static constexpr unsigned kCellBytes = 4;

/// An instruction of a whole warp, whose lanes must agree on the low 32 bits of
/// their first `uniformOperands`. `act` runs once for all of them.
template <typename Action>
static Behavior byWarp(unsigned uniformOperands, Action act) {
  return [=](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    if (!block.meetFullWarp(thread))
      return;
    for (Thread &lane : block.getLanes(thread.getWarp()))
      for (unsigned slot = 0; slot < uniformOperands; ++slot)
        if (lane.registers.get(slot) != registers.get(slot))
          fail("the lanes of a warp must give one address and size, but lane "
               "{0} gives {1:x} and lane {2} gives {3:x}",
               lane.getLane(), lane.registers.get(slot), thread.getLane(),
               registers.get(slot));
    act(thread, block.tensorMemory, registers);
    block.dismissWarp(thread);
  };
}

/// These instructions take a generic address too.
static uint64_t getSharedAddress(Registers registers, size_t slot) {
  return registers.getAddress(slot) & ~kSharedWindow;
}

Behavior ptx::allocateTensorMemory(unsigned groupBlocks) {
  return byWarp(
      2, [=](Thread &thread, TensorMemory &memory, Registers registers) {
        Block &block = *thread.block;
        memory.useGroup(groupBlocks);
        uint32_t address = memory.allocate(registers.get(1), thread.site);
        if (groupBlocks == 2)
          memory.meetPeer(thread, "tcgen05.alloc", registers.get(1));
        Access write{AccessKind::Write, block.stepWarp(thread.getWarp()),
                     thread.site};
        std::memcpy(block.access(Space::Shared, getSharedAddress(registers, 0),
                                 sizeof(address), sizeof(address), write,
                                 block.getClocks(thread.getWarp())),
                    &address, sizeof(address));
      });
}

Behavior ptx::freeTensorMemory(unsigned groupBlocks) {
  return byWarp(
      2, [=](Thread &thread, TensorMemory &memory, Registers registers) {
        memory.useGroup(groupBlocks);
        uint32_t address = registers.get(0), columns = registers.get(1);
        // The instruction may or may not wait for the peer. So the wait is here
        // to find deadlocks, and orders nothing.
        llvm::SmallVector<TensorMemory *, 2> freed{&memory};
        if (groupBlocks == 2) {
          freed.push_back(&TensorMemory::getPeer(thread).tensorMemory);
          memory.meetPeer(thread, "tcgen05.dealloc", columns);
        }
        memory.deallocate(address, columns);
        TensorAccess access = memory.begin(thread, TensorOp::Dealloc, true);
        for (const TensorMemory *each : freed)
          each->checkOrder({0, address}, kTensorLanes, columns, access);
      });
}

Behavior ptx::relinquishTensorMemory(unsigned groupBlocks) {
  return byWarp(0, [=](Thread &thread, TensorMemory &memory, Registers) {
    memory.useGroup(groupBlocks);
    memory.relinquish();
    if (groupBlocks == 2)
      memory.meetPeer(thread, "tcgen05.relinquish_alloc_permit", 0);
  });
}

/// The word that register `index` of thread `lane` holds, from the corner
/// (PTX ISA, "Data Movement Shape: Memory Layout").
static TensorAddress locateRegister(TensorShape shape, unsigned lane,
                                    unsigned index) {
  switch (shape) {
  case TensorShape::L32x32b:
    return {lane, index};
  case TensorShape::L16x32bx2:
    return {lane % 16, index};
  case TensorShape::L16x64b:
    return {lane / 4 + lane % 2 * 8, index * 2 + lane / 2 % 2};
  case TensorShape::L16x128b:
    return {lane / 4 + index % 2 * 8, index / 2 * 4 + lane % 4};
  case TensorShape::L16x256b:
    return {lane / 4 + index / 2 % 2 * 8,
            index / 4 * 8 + lane % 4 * 2 + index % 2};
  }
  llvm_unreachable("every shape is handled");
}

/// Checks a load or a store, and calls `move(lane, index, cell)` for each
/// register. One that is packed stands for the low halves of two cells.
template <typename Mover>
static void forEachRegister(Thread &leader, ptx::TensorTransfer form,
                            TensorOp op, Mover move) {
  TensorMemory &memory = leader.block->tensorMemory;
  TensorAddress corner = TensorAddress::unpack(leader.registers.get(0));
  bool isSplit = form.shape == TensorShape::L16x32bx2;
  unsigned split = isSplit ? leader.registers.get(1) : 0;
  unsigned lanes = form.shape == TensorShape::L32x32b ? kLanes : kBandLanes;
  unsigned firstLane = leader.getWarp() % kGroupWarps * kLanes;
  if (corner.lane < firstLane || corner.lane + lanes > firstLane + kLanes)
    fail("out of bounds: warp {0} reaches lanes {1} to {2} of tensor memory, "
         "not {3} to {4}",
         leader.getWarp(), firstLane, firstLane + kLanes - 1, corner.lane,
         corner.lane + lanes - 1);

  unsigned width = form.isPacked ? 2 : 1;
  unsigned columns = form.registers * width * (isSplit ? 1 : kLanes / lanes);
  bool writes = op == TensorOp::Store;
  TensorAccess access = memory.begin(leader, op, writes);
  memory.record(corner, lanes, columns, access, !writes);
  if (split)
    memory.record({corner.lane, corner.column + split}, lanes, columns, access,
                  !writes);
  for (Thread &thread : leader.block->getLanes(leader.getWarp())) {
    unsigned first = corner.column + thread.getLane() / kBandLanes * split;
    for (unsigned index = 0; index < form.registers; ++index) {
      auto [lane, column] = locateRegister(form.shape, thread.getLane(), index);
      move(thread, index,
           &memory.at(corner.lane + lane, first + column * width));
    }
  }
}

static bool isValid(ptx::TensorTransfer form) {
  unsigned least = form.shape == TensorShape::L16x256b   ? 4
                   : form.shape == TensorShape::L16x128b ? 2
                                                         : 1;
  return form.registers >= least;
}

Behavior ptx::loadTensorMemory(TensorTransfer form) {
  if (!isValid(form))
    return nullptr;
  return byWarp(2, [=](Thread &thread, TensorMemory &, Registers) {
    forEachRegister(thread, form, TensorOp::Load,
                    [&](Thread &lane, unsigned index, const uint32_t *cell) {
                      uint32_t word =
                          form.isPacked ? (cell[0] & UINT16_MAX) | cell[1] << 16
                                        : cell[0];
                      std::memcpy(lane.registers.at(0) + index * kCellBytes,
                                  &word, kCellBytes);
                    });
  });
}

Behavior ptx::storeTensorMemory(TensorTransfer form) {
  if (!isValid(form))
    return nullptr;
  return byWarp(2, [=](Thread &thread, TensorMemory &, Registers) {
    forEachRegister(thread, form, TensorOp::Store,
                    [&](Thread &lane, unsigned index, uint32_t *cell) {
                      std::memcpy(cell,
                                  lane.registers.at(2) + index * kCellBytes,
                                  kCellBytes);
                      if (form.isPacked) {
                        cell[1] = cell[0] >> 16;
                        cell[0] &= UINT16_MAX;
                      }
                    });
  });
}

Behavior ptx::waitForTensorMemory(bool stores) {
  return byWarp(0, [=](Thread &thread, TensorMemory &memory, Registers) {
    TensorQueue &queue =
        memory.getQueue(thread, stores ? TensorOp::Store : TensorOp::Load);
    queue.waited = queue.issued;
    for (Thread &lane : queue.threads)
      lane.clock->learn({queue.completed, queue.waited});
  });
}

Behavior ptx::fenceBeforeThreadSync() {
  return [](Thread &thread, Registers) {
    for (TensorOp op : {TensorOp::Load, TensorOp::Store, TensorOp::Mma}) {
      const TensorQueue *queue =
          thread.block->tensorMemory.findQueue(thread, op);
      if (!queue)
        continue;
      for (Clock *clock : {thread.clock, &thread.fenced}) {
        clock->learn({queue->completed, queue->waited});
        clock->learn({queue->fenced, queue->waited});
        clock->learn({queue->ordered, queue->issued});
      }
    }
  };
}

Behavior ptx::fenceAfterThreadSync() {
  return
      [](Thread &thread, Registers) { thread.atTensorFence = *thread.clock; };
}

static void commitTo(Thread &thread, uint64_t clusterAddress) {
  auto [owner, address] = thread.block->cluster.locate(thread, clusterAddress);
  Mbarrier &barrier = owner->useMbarrier(thread, address);
  const TensorQueue &queue =
      thread.block->tensorMemory.getQueue(thread, TensorOp::Mma);
  // What came before the operations is over too when they are.
  Clock released;
  thread.release(released);
  for (Agent agent : {queue.completed, queue.fenced, queue.ordered})
    released.learn({agent, queue.issued});
  auto arrive = [&barrier, released = std::move(released)] {
    barrier.released.join(released);
    barrier.arrive(1);
  };
  owner->pendingWork.push_back(
      {std::move(arrive), &barrier, &thread, thread.site});
}

Behavior ptx::commitToMbarrier(unsigned groupBlocks, bool multicasts) {
  return [=](Thread &thread, Registers registers) {
    thread.block->tensorMemory.useGroup(groupBlocks);
    uint64_t address = getSharedAddress(registers, 0);
    if (!multicasts)
      return commitTo(thread, address);
    for (unsigned mask = registers.get<uint16_t>(1); mask; mask &= mask - 1)
      commitTo(thread,
               thread.block->cluster.map(address, std::countr_zero(mask)));
  };
}

/// The row of the source that a lane of tensor memory gets.
static unsigned getSourceRow(ptx::TensorCopy form, unsigned lane) {
  if (form.pairsNeighbours)
    return lane / (2 * kLanes) * kLanes + lane % kLanes;
  return lane % form.rows;
}

Behavior ptx::copyToTensorMemory(TensorCopy form) {
  return [=](Thread &thread, Registers registers) {
    TensorMemory &own = thread.block->tensorMemory;
    own.useGroup(form.groupBlocks);
    TensorAddress corner = TensorAddress::unpack(registers.get(0));
    auto source = MatrixDescriptor::forTcgen05(registers.get<uint64_t>(1));
    TensorAccess write = own.begin(thread, TensorOp::Copy, /*writes=*/true);
    Access read{AccessKind::Read,
                {write.queue->completed, write.number},
                thread.site,
                /*deferred=*/true,
                /*asyncProxy=*/true};
    constexpr unsigned kChunkColumns = kChunkBytes / kCellBytes;
    for (unsigned step = 0; step < form.groupBlocks; ++step) {
      Block &block = step ? TensorMemory::getPeer(thread) : *thread.block;
      block.tensorMemory.record(corner, kTensorLanes,
                                form.chunks * kChunkColumns, write,
                                /*reads=*/false);
      for (unsigned lane = 0; lane < kTensorLanes; ++lane)
        for (unsigned chunk = 0; chunk < form.chunks; ++chunk)
          std::memcpy(
              &block.tensorMemory.at(lane,
                                     corner.column + chunk * kChunkColumns),
              block.access(Space::Shared,
                           source.locateKMajor(getSourceRow(form, lane), chunk),
                           kChunkBytes, kChunkBytes, read, {thread.clock, 1}),
              kChunkBytes);
    }
  };
}
