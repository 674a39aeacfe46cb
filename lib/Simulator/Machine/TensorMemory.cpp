#include "Simulator/Machine/TensorMemory.h"
#include "Simulator/Machine/Cluster.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

using namespace mlir::tile::sim;

static constexpr unsigned kMinColumns = 32;

unsigned TensorMemory::allocate(unsigned columns, Site site) {
  if (!mayAllocate)
    fail("bad allocation: the block has given up its permit to allocate");
  if (!std::has_single_bit(columns) || columns < kMinColumns ||
      columns > kTensorColumns)
    fail("bad allocation: tensor memory comes in a power of two from {0} to "
         "{1} columns, not {2}",
         kMinColumns, kTensorColumns, columns);
  if (columns > lastColumns)
    fail("bad allocation: {0} columns are more than the {1} of the block's "
         "last allocation",
         columns, lastColumns);
  lastColumns = columns;
  cells.resize(size_t{kTensorLanes} * kTensorColumns);
  histories.resize(cells.size() / kBandLanes);

  // Sizes only fall, so there is room below an allocation or at the top.
  unsigned end = kTensorColumns;
  for (const auto &[first, allocation] : llvm::reverse(allocations)) {
    if (end - first - allocation.columns >= columns)
      break;
    end = first;
  }
  if (end < columns)
    fail("deadlock: the block waits for {0} columns of tensor memory, and "
         "itself holds them all",
         columns);
  unsigned first = end - columns;
  allocations[first] = {columns, site};
  for (unsigned lane = 0; lane < kTensorLanes; lane += kBandLanes)
    std::fill_n(&histories[getHistoryIndex(lane, first)], columns, History());
  return first;
}

void TensorMemory::deallocate(uint32_t address, unsigned columns) {
  auto found = allocations.find(address);
  if (found == allocations.end() || found->second.columns != columns)
    fail("bad allocation: no allocation of {0} columns starts at {1:x}",
         columns, address);
  allocations.erase(found);
}

void TensorMemory::checkFreed() const {
  if (allocations.empty())
    return;
  const Allocation &allocation = allocations.begin()->second;
  throw Fault{llvm::formatv("bad allocation: block {0} ends without freeing "
                            "these {1} columns of tensor memory",
                            format(block.coordinates), allocation.columns),
              {},
              allocation.site};
}

void TensorMemory::useGroup(unsigned blocks) {
  if (groupBlocks && groupBlocks != blocks)
    fail("a kernel cannot mix cta_group::{0} with cta_group::{1}", blocks,
         groupBlocks);
  groupBlocks = blocks;
}

Block &TensorMemory::getPeer(Thread &thread) {
  return thread.block->cluster.getBlock(thread.block->getRank() ^ 1);
}

void TensorMemory::meetPeer(Thread &thread, std::string_view name,
                            unsigned columns) {
  TensorMemory &peer = getPeer(thread).tensorMemory;
  size_t turn = meetings[name].size();
  meetings[name].push_back(columns);
  for (Thread *waiter : std::exchange(peer.peerWaiters, {}))
    peer.block.wake(*waiter);
  while (peer.meetings[name].size() <= turn) {
    peerWaiters.push_back(&thread);
    thread.suspend("waits for a warp of the pair's other block");
  }
  if (unsigned other = peer.meetings[name][turn]; other != columns)
    fail("bad allocation: the blocks of a pair give {0} different sizes, {1} "
         "and {2} columns",
         name, columns, other);
}

static bool isOfThread(TensorOp op) {
  return op == TensorOp::Copy || op == TensorOp::Mma;
}

static std::pair<TensorOp, unsigned> getKey(const Thread &thread, TensorOp op) {
  return isOfThread(op) ? std::pair(TensorOp::Mma, thread.id)
                        : std::pair(op, thread.getWarp());
}

static const char *getName(TensorOp op) {
  static constexpr std::array kNames = {"tcgen05.ld", "tcgen05.st",
                                        "tcgen05.cp", "tcgen05.mma",
                                        "tcgen05.dealloc"};
  return kNames[static_cast<size_t>(op)];
}

TensorQueue *TensorMemory::findQueue(const Thread &thread, TensorOp op) {
  auto found = queues.find(getKey(thread, op));
  return found == queues.end() ? nullptr : &found->second;
}

TensorQueue &TensorMemory::getQueue(Thread &thread, TensorOp op) {
  if (TensorQueue *queue = findQueue(thread, op))
    return *queue;
  std::string name =
      isOfThread(op)
          ? llvm::formatv("a tcgen05.mma or cp of thread {0}", thread.id).str()
          : llvm::formatv("a {0} of warp {1}", getName(op), thread.getWarp());
  return queues[getKey(thread, op)] = {
             .completed = block.addAgent(name),
             .fenced = block.addAgent(name),
             .ordered = block.addAgent(name),
             .threads = isOfThread(op) ? std::span(&thread, 1)
                                       : block.getLanes(thread.getWarp())};
}

TensorAccess TensorMemory::begin(Thread &thread, TensorOp op, bool writes) {
  TensorQueue &queue = getQueue(thread, op);
  return {op, writes, &queue, ++queue.issued, thread.site};
}

std::string TensorMemory::describe(const TensorAccess &access,
                                   TensorAddress where) const {
  const Block &issuer = *access.queue->threads.front().block;
  return llvm::formatv("the {0} of lane {1}, column {2} of {3}tensor memory",
                       getName(access.op), where.lane, where.column,
                       &issuer == &block ? "" : "the other block's ");
}

void TensorMemory::checkAllocated(TensorAddress corner, unsigned lanes,
                                  unsigned columns) const {
  if (corner.lane % kBandLanes)
    fail("misaligned: lane {0} of tensor memory is not a multiple of {1}",
         corner.lane, kBandLanes);
  auto next = allocations.upper_bound(corner.column);
  if (corner.lane + lanes > kTensorLanes || next == allocations.begin() ||
      corner.column + columns >
          std::prev(next)->first + std::prev(next)->second.columns)
    fail("out of bounds: lanes {0} to {1}, columns {2} to {3} are not in one "
         "allocation of tensor memory",
         corner.lane, corner.lane + lanes - 1, corner.column,
         corner.column + columns - 1);
}

/// Whether the hardware keeps the two in order, once they are issued in order.
/// The ISA names a copy before an MMA, and MMAs into one accumulator. CUTLASS
/// relies on a third: what an MMA reads, the next copy or MMA may overwrite.
static bool isPipelined(const TensorAccess &earlier,
                        const TensorAccess &later) {
  if (!isOfThread(earlier.op) || !isOfThread(later.op))
    return false;
  if (earlier.op == TensorOp::Copy)
    return later.op == TensorOp::Mma;
  return !earlier.writes || earlier.accumulator == later.accumulator;
}

void TensorMemory::checkPair(const TensorAccess &earlier,
                             const TensorAccess &access,
                             TensorAddress where) const {
  const TensorQueue &queue = *earlier.queue;
  std::span<Thread> issuers = access.queue->threads;
  auto allKnow = [&](Agent agent, bool atFence) {
    return llvm::all_of(issuers, [&](const Thread &thread) {
      return (atFence ? thread.atTensorFence : *thread.clock)
          .knows({agent, earlier.number});
    });
  };
  if (isPipelined(earlier, access) &&
      (access.queue == &queue || allKnow(queue.ordered, /*atFence=*/true)))
    return;

  // A warp that has waited for its own loads and stores needs no fence, and
  // nor does an instruction that is not asynchronous.
  const Thread &owner = queue.threads.front();
  bool needsFences =
      access.op != TensorOp::Dealloc &&
      (isOfThread(earlier.op) || owner.block != issuers.front().block ||
       owner.getWarp() != issuers.front().getWarp());
  const char *text = nullptr;
  if (!allKnow(queue.completed, /*atFence=*/false))
    text = queue.waited < earlier.number ? "missing wait: {0} may overlap {1}"
                                         : "race: {0} is not ordered after {1}";
  else if (needsFences && !allKnow(queue.fenced, /*atFence=*/false))
    text = "missing fence: {0} follows {1}, which no "
           "tcgen05.fence::before_thread_sync has passed on";
  else if (needsFences && !allKnow(queue.fenced, /*atFence=*/true))
    text = "missing fence: {0} follows {1} with no "
           "tcgen05.fence::after_thread_sync since the wait for it";
  if (text)
    throw Fault{
        llvm::formatv(
            text, describe(access, where),
            block.cluster.describe(queue.completed, *issuers.front().block)),
        {{earlier.site, std::string("the earlier ") + getName(earlier.op)}}};
}

void TensorMemory::checkOrder(TensorAddress corner, unsigned lanes,
                              unsigned columns,
                              const TensorAccess &access) const {
  const History *last = nullptr;
  for (unsigned lane = corner.lane; lane < corner.lane + lanes;
       lane += kBandLanes) {
    for (unsigned column = corner.column; column < corner.column + columns;
         ++column) {
      const History &history = histories[getHistoryIndex(lane, column)];
      if (last && last->write == history.write && last->reads == history.reads)
        continue;
      last = &history;
      // The reads follow the write, so what follows them does too.
      if (access.writes && !history.reads.empty())
        for (const TensorAccess &read : history.reads)
          checkPair(read, access, {lane, column});
      else if (history.write.queue)
        checkPair(history.write, access, {lane, column});
    }
  }
}

void TensorMemory::record(TensorAddress corner, unsigned lanes,
                          unsigned columns, const TensorAccess &access,
                          bool reads) {
  checkAllocated(corner, lanes, columns);
  checkOrder(corner, lanes, columns, access);
  for (unsigned lane = corner.lane; lane < corner.lane + lanes;
       lane += kBandLanes) {
    for (unsigned column = corner.column; column < corner.column + columns;
         ++column) {
      History &history = histories[getHistoryIndex(lane, column)];
      if (reads && !history.write.queue)
        fail("uninitialised: no write comes before {0}",
             describe(access, {lane, column}));
      if (access.writes) {
        history.write = access;
        history.reads.clear();
        continue;
      }
      llvm::erase_if(history.reads, [&](const TensorAccess &read) {
        return read.queue == access.queue;
      });
      history.reads.push_back(access);
    }
  }
}
