#include "Analysis/GPU/Hazards.h"
#include "Analysis/Channels.h"
#include "Analysis/GPU/Conflicts.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
constexpr unsigned kRead = 1;
constexpr unsigned kWrite = 2;
/// Any use that a copy into a ring must wait for: all but the reads and waits
/// of the buffers that are still held.
constexpr unsigned kRelease = 4;
/// Other threads' copies into a ring may still be reading global memory.
constexpr unsigned kCopy = 8;

/// The accesses since the last barrier.
struct Unsynchronized {
  DenseMap<AllocationAttr, unsigned> shared;
  /// For each token, the classes of such accesses in its history.
  DenseMap<Value, Conflicts::Classes> global;

  /// Adds those of `other`, and returns whether any was new.
  bool merge(const Unsynchronized &other) {
    bool grew = false;
    auto add = [&](auto &to, const auto &from) {
      for (auto [key, kinds] : from) {
        grew |= (kinds & ~to.lookup(key)) != 0;
        to[key] |= kinds;
      }
    };
    add(shared, other.shared);
    add(global, other.global);
    return grew;
  }
};

class HazardFinder {
public:
  explicit HazardFinder(tile::EntryOp kernel) : conflicts(kernel) {
    kernel.walk([&](WgmmaOp mma) {
      llvm::append_range(readByWgmma, getBuffersRead(mma));
    });
    Unsynchronized state;
    visit(kernel.getBody(), state);
  }

  SetVector<Operation *> hazards;

private:
  static SmallVector<AllocationAttr> getBuffersRead(Operation *op);
  void visit(Region &region, Unsynchronized &state);
  void visitControlFlow(Operation *op, Unsynchronized &state);
  void visitAccess(Operation *op, Unsynchronized &state);
  void visitOwnRing(Operation *op, Unsynchronized &state);

  Conflicts conflicts;
  SmallVector<AllocationAttr> readByWgmma;
  /// Kept between visits, so that nested loops do not take exponential time.
  DenseMap<Operation *, Unsynchronized> atLoopHead;
};
} // namespace

static bool conflict(unsigned earlier, unsigned later) {
  return earlier != 0 && ((earlier | later) & kWrite) != 0;
}

static bool overlap(AllocationAttr a, AllocationAttr b) {
  return a.getOffset() < b.getOffset() + b.getBytes() &&
         b.getOffset() < a.getOffset() + a.getBytes();
}

/// Hands the history of the tokens among `op`'s operands to where they flow.
static void carryTokens(Operation *op, ArrayRef<tile::Channel> carried,
                        Unsynchronized &state) {
  SmallVector<std::pair<Value, Conflicts::Classes>> updates;
  for (const tile::Channel &value : carried)
    for (OpOperand *source : value.sources)
      if (source->getOwner() == op &&
          isa<tile::TokenType>(source->get().getType()))
        for (Value reader : value.sinks)
          updates.emplace_back(reader, state.global.lookup(source->get()));
  for (auto [reader, kinds] : updates)
    state.global[reader] = kinds;
}

SmallVector<AllocationAttr> HazardFinder::getBuffersRead(Operation *op) {
  SmallVector<AllocationAttr> buffers;
  if (isa<LoadSharedOp, MmaSyncOp, WgmmaOp, RingWaitOp>(op))
    for (Value operand : op->getOperands())
      if (isa<BufferType, RingType>(operand.getType()))
        if (Operation *owner = getOwner(operand))
          if (auto allocation = getPlan<AllocationAttr>(owner))
            buffers.push_back(allocation);
  return buffers;
}

void HazardFinder::visit(Region &region, Unsynchronized &state) {
  for (Operation &op : region.getOps()) {
    if (isa<RolesOp, scf::ForOp, scf::WhileOp, scf::IfOp>(op))
      visitControlFlow(&op, state);
    else if (op.hasTrait<OpTrait::IsTerminator>())
      carryTokens(&op, tile::getChannels(op.getParentOp()), state);
    else if (isa<RingAcquireOp, RingWaitOp, RingReleaseOp>(op) &&
             !op.getParentOfType<RolesOp>())
      visitOwnRing(&op, state);
    else
      visitAccess(&op, state);
  }
}

void HazardFinder::visitControlFlow(Operation *op, Unsynchronized &state) {
  if (isa<RolesOp, scf::IfOp>(op)) {
    const Unsynchronized before = std::exchange(state, Unsynchronized());
    for (Region &region : op->getRegions()) {
      Unsynchronized own = before;
      visit(region, own);
      state.merge(own);
    }
    return;
  }
  carryTokens(op, tile::getChannels(op), state);
  atLoopHead[op].merge(state);
  Unsynchronized atCondition;
  do {
    state = atLoopHead[op];
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      visit(loop.getBefore(), state);
    atCondition = state;
    visit(op->getRegions().back(), state);
  } while (atLoopHead[op].merge(state));
  state = std::move(atCondition);
}

/// A thread's wait covers only its own copies, so it counts as their write.
void HazardFinder::visitOwnRing(Operation *op, Unsynchronized &state) {
  Operation *ring = getOwner(op->getOperand(0));
  auto bytes = ring ? getPlan<AllocationAttr>(ring) : nullptr;
  if (!bytes)
    return;
  if (isa<RingReleaseOp>(op))
    state.shared[bytes] |= kRelease;
  else if (auto wait = dyn_cast<RingWaitOp>(op))
    state.shared[bytes] |= wait.getHeld() ? 0 : kWrite | kCopy;
  else if (llvm::any_of(state.shared, [&](const auto &earlier) {
             // The barrier that a wait needs serves here too, if it comes now.
             if (earlier.second & kCopy)
               return true;
             return overlap(earlier.first, bytes) &&
                    (earlier.first != bytes || (earlier.second & kRelease));
           })) {
    hazards.insert(op);
  }
  if (hazards.contains(op))
    state = Unsynchronized();
}

void HazardFinder::visitAccess(Operation *op, Unsynchronized &state) {
  auto getHistory = [&] {
    Conflicts::Classes kinds = 0;
    for (Value operand : op->getOperands())
      kinds |= state.global.lookup(operand);
    return kinds;
  };
  auto conflictsInShared = [&](AllocationAttr bytes, unsigned kind) {
    return llvm::any_of(state.shared, [&](const auto &earlier) {
      return conflict(earlier.second, kind) && overlap(earlier.first, bytes);
    });
  };

  bool givesToken =
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<tile::TokenType>);
  SmallVector<AllocationAttr> read = getBuffersRead(op);
  AllocationAttr written =
      isa<RingOp, TensorMapsOp, TmaStoreOp, AllGatherOp>(op)
          ? nullptr
          : getPlan<AllocationAttr>(op);

  // A copy's token has ended at its wait.
  bool overtakesCopy = givesToken && hasEffect<MemoryEffects::Write>(op) &&
                       llvm::any_of(state.shared, [](const auto &earlier) {
                         return (earlier.second & kCopy) != 0;
                       });
  if ((getHistory() & conflicts.getEarlier(op)) != 0 || overtakesCopy ||
      (written && conflictsInShared(written, kWrite)) ||
      llvm::any_of(read, [&](AllocationAttr bytes) {
        return conflictsInShared(bytes, kRead);
      }))
    hazards.insert(op);

  bool usesScratch = written && !isa<StageOp>(op);
  if (hazards.contains(op) || usesScratch || isa<BarrierOp>(op))
    state = Unsynchronized();
  if (written)
    state.shared[written] |= (usesScratch ? kRead : kWrite) | kRelease;
  // An MMA reads its buffers until it has been waited for.
  for (AllocationAttr bytes : isa<WgmmaWaitOp>(op) ? readByWgmma : read)
    state.shared[bytes] |= kRead;
  for (Value operand : op->getOperands())
    if (isa<BufferType>(operand.getType()))
      if (auto stage = dyn_cast_or_null<StageOp>(getOwner(operand)))
        if (auto bytes = getPlan<AllocationAttr>(stage))
          state.shared[bytes] |= kRelease;
  if (givesToken) {
    Conflicts::Classes kinds = getHistory() | conflicts.getClass(op);
    state.global[op->getResults().back()] = kinds;
  }
}

SetVector<Operation *> tile_gpu::findHazards(tile::EntryOp kernel) {
  return HazardFinder(kernel).hazards;
}
