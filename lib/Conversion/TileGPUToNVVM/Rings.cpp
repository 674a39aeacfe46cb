// Rings and the copies that fill them.
//
// Each stage has two mbarriers. The copying role waits for `empty`, and its
// copies complete `full`; the computing role waits for `full`, and each of its
// warps arrives at `empty`. Every thread keeps its own place in the ring.
//
// In a multicast ring the warps arrive at `empty` in both blocks of the
// cluster. So whoever finds a buffer empty may fill the partner's too, and a
// block that has seen all its buffers empty is no longer addressed and may end.

#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Conversion/TileGPUToNVVM/TmaAccess.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr unsigned kClusterSpace = 7;

namespace {
class Ring {
public:
  /// The variables that a ring is lowered to. A thread has only one role, so
  /// the two roles use the same ones.
  enum Variable : uint8_t { Slot, Phase, OldestHeld, NumHeld, NumVariables };

  Ring(KernelEmitter &b, Value ring)
      : b(b), op(ring.getDefiningOp<RingOp>()), variables(b.get(ring)) {}

  Value read(Variable variable) {
    return LLVM::LoadOp::create(b, b.getI32Type(), variables[variable]);
  }
  void write(Variable variable, Value value) {
    LLVM::StoreOp::create(b, value, variables[variable]);
  }
  Value getBuffer(Value slot) {
    return b.addBytes(b.getShared(op),
                      b.multiply(slot, b.i32(getStageBytes(op.getType()))));
  }
  Value getFull(Value slot) { return getBarrier(slot, 0); }
  Value getEmpty(Value slot) { return getBarrier(slot, op.getStages()); }

  /// Steps `variable` to the next slot, and returns whether it wrapped round.
  Value step(Variable variable) {
    Value next = b.add(read(variable), b.i32(1));
    Value wraps = b.equal(next, op.getStages());
    write(variable, b.select(wraps, b.i32(0), next));
    return wraps;
  }
  void advance() {
    write(Phase, b.bitXor(read(Phase), b.resize(step(Slot), 32)));
  }

  /// In the first lap this passes at once: a new mbarrier counts the phase
  /// before its first as complete.
  void waitUntilEmpty() {
    tile_nvvm::MbarrierWaitOp::create(b, getEmpty(read(Slot)),
                                      b.bitXor(read(Phase), b.i32(1)));
  }

  bool isFilledByTma() { return op.getEngine() == CopyEngine::Tma; }
  bool isMulticast() { return op.getMulticast() && b.hasPartner; }
  template <typename... Readers>
  bool isReadBy() {
    return llvm::any_of(getReaders(op), llvm::IsaPred<Readers...>);
  }

  /// Arrivals in another block are dear, and one warp's wait for an MMA speaks
  /// for its group. Where a step can skip the MMA, nothing holds the group
  /// together, and each warp must speak for itself.
  int64_t getWarpsPerArrival() {
    return isMulticast() && !isReadBy<LoadSharedOp, MmaSyncOp>() &&
                   llvm::all_of(op->getUsers(), isUsedInEveryStep)
               ? tile::kWarpsPerGroup
               : 1;
  }

  KernelEmitter &b;
  RingOp op;

private:
  static bool isUsedInEveryStep(Operation *user) {
    auto wait = dyn_cast<RingWaitOp>(user);
    return !wait || llvm::any_of(getReaders(wait), [&](Operation *reader) {
      return reader->getBlock() == wait->getBlock();
    });
  }

  Value getBarrier(Value slot, int64_t first) {
    return b.addBytes(
        b.addBytes(b.getShared(op, kBarriersKey), first * kMbarrierBytes),
        b.multiply(slot, b.i32(kMbarrierBytes)));
  }

  Registers variables;
};
} // namespace

static void onFirstWarp(KernelEmitter &b, function_ref<void()> body) {
  b.when(b.role.numWarps > 1 ? b.equal(b.role.warp, 0) : nullptr, body);
}

/// After `elect.sync`, ptxas knows that only one lane runs `body`.
static void onOneLane(KernelEmitter &b, function_ref<void()> body) {
  b.when(NVVM::ElectSyncOp::create(b, b.getI1Type(), nullptr), body);
}

void tile_gpu::initializeRings(KernelEmitter &b) {
  b.when(b.isFirstThread(), [&] {
    for (RingOp op : b.kernel.getOps<RingOp>()) {
      Ring ring(b, op);
      int64_t fillers = ring.isFilledByTma()
                            ? 1
                            : b.resources.getCopyWarps() * tile::kWarpSize;
      Value readers = b.i32(b.resources.getWarps() / ring.getWarpsPerArrival());
      if (ring.isMulticast())
        readers = LLVM::ShlOp::create(b, readers, b.hasPartner);
      for (int64_t slot : llvm::seq(op.getStages())) {
        NVVM::MBarrierInitOp::create(b, ring.getFull(b.i32(slot)),
                                     b.i32(fillers), nullptr);
        NVVM::MBarrierInitOp::create(b, ring.getEmpty(b.i32(slot)), readers,
                                     nullptr);
      }
    }
    if (b.target.hasTma())
      b.fenceSharedForAsync();
    if (b.resources.getPaired())
      NVVM::FenceMbarrierInitOp::create(b);
  });
  if (b.resources.getPaired())
    NVVM::ClusterArriveRelaxedOp::create(b, nullptr);
}

void tile_gpu::awaitRings(KernelEmitter &b) {
  if (b.resources.getPaired()) {
    NVVM::ClusterWaitOp::create(b, nullptr);
    return;
  }
  // The first computing warp has initialised them.
  Value threads = b.i32((1 + b.resources.getCopyWarps()) * tile::kWarpSize);
  if (b.role.barrierId == kCopyBarrier) {
    NVVM::BarrierOp::create(b, Type(), b.i32(kStartBarrier), threads, nullptr,
                            nullptr);
    return;
  }
  b.when(b.equal(b.role.warp, 0), [&] {
    NVVM::BarrierArriveOp::create(b, b.i32(kStartBarrier), threads);
  });
  b.barrier();
}

void tile_gpu::finishCopies(KernelEmitter &b) {
  auto rings = b.kernel.getOps<RingOp>();
  if (llvm::any_of(rings,
                   [&](RingOp op) { return !Ring(b, op).isFilledByTma(); })) {
    NVVM::CpAsyncCommitGroupOp::create(b);
    NVVM::CpAsyncWaitGroupOp::create(b, 0);
  }
  Value flag = b.role.tensorMapFlag;
  if (!flag && !b.resources.getPaired())
    return;
  // Once every buffer has been given back, no load needs its descriptor.
  onFirstWarp(b, [&] {
    for (RingOp op : rings) {
      Ring ring(b, op);
      bool drains = flag ? ring.isFilledByTma() : ring.isMulticast();
      for (unsigned lap = op.getStages(); lap > 0 && drains; --lap) {
        ring.waitUntilEmpty();
        ring.advance();
      }
    }
    if (flag)
      onOneLane(b, [&] { b.unlock(flag); });
  });
}

/// Starts the copy of the box at the tile's element `index`, for this block or
/// for both.
static void loadBox(Ring &ring, TmaLoadOp load, const TmaAccess &access,
                    Value index, bool forBoth) {
  KernelEmitter &b = ring.b;
  BufferType buffer = ring.op.getType().getBuffer();
  Value slot = ring.read(Ring::Slot);
  Value box =
      b.addBytes(ring.getBuffer(slot), b.apply(buffer.getOffsetMap(), index));
  // A block's own address is a cluster address too. A cast between the two
  // spaces would go through a generic address, and read a special register.
  if (forBoth)
    box = LLVM::IntToPtrOp::create(
        b, b.pointerType(kClusterSpace),
        LLVM::PtrToIntOp::create(b, b.getI32Type(), box).getRes());
  NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
      b, box, b.getScalar(load.getMap()), access.getBoxCoordinates(index),
      ring.getFull(slot), ValueRange(),
      forBoth ? b.integer(b.getI16Type(), 0b11) : nullptr, nullptr,
      NVVM::TMALoadMode::TILE, /*isCTAOnly=*/!forBoth, nullptr, nullptr);
}

/// The two blocks take every other box, or turns if the tile is one box.
static void loadShare(Ring &ring, TmaLoadOp load, const TmaAccess &access,
                      LinearMap boxes) {
  KernelEmitter &b = ring.b;
  if (boxes.bases.empty()) {
    Value turn = b.bitAnd(ring.read(Ring::Slot), b.i32(1));
    b.when(b.compare(LLVM::ICmpPredicate::eq, turn, b.rank),
           [&] { loadBox(ring, load, access, b.i32(0), /*forBoth=*/true); });
    return;
  }
  Value own = b.multiply(b.rank, b.i32(boxes.bases.pop_back_val()));
  for (Bits box : llvm::seq(boxes.getNumInputs()))
    loadBox(ring, load, access, b.setBits(own, b.i32(boxes(box))),
            /*forBoth=*/true);
}

/// Whether the partner loads the same tile.
static Value isShared(KernelEmitter &b, TmaLoadOp load) {
  Value result = b.equal(b.hasPartner, 1);
  size_t rank = load.getTileAxes().size();
  for (auto [own, other] :
       llvm::zip(load.getOrigin(), load.getOrigin().drop_front(rank)))
    result = b.both(result, b.compare(LLVM::ICmpPredicate::eq, b.getScalar(own),
                                      b.getScalar(other)));
  return result;
}

static void emitTmaLoad(KernelEmitter &b, TmaLoadOp load) {
  Ring ring(b, load.getRing());
  BufferType buffer = ring.op.getType().getBuffer();
  std::optional<TmaAccess> found = TmaAccess::of(b, load, buffer);
  if (!found)
    return;
  const TmaAccess &access = *found;
  LinearMap boxes{
      splitBits(getIndexSpace(buffer).getMask() & ~access.getBoxBits())};
  auto alone = [&] {
    for (Bits box : llvm::seq(boxes.getNumInputs()))
      loadBox(ring, load, access, b.i32(boxes(box)), /*forBoth=*/false);
    return Registers();
  };
  auto together = [&] {
    loadShare(ring, load, access, boxes);
    return Registers();
  };
  auto byTma = [&] {
    NVVM::MBarrierArriveExpectTxOp::create(
        b, Type(), ring.getFull(ring.read(Ring::Slot)), b.i32(getBytes(buffer)),
        NVVM::MemScopeKind::CTA, false, nullptr);
    if (ring.isMulticast())
      b.choose(isShared(b, load), together, alone);
    else
      alone();
    return Registers();
  };
  auto byThread = [&] {
    Value slot = ring.read(Ring::Slot);
    access.loadByThread({ring.getBuffer(slot), buffer.getOffsetMap()});
    NVVM::MBarrierArriveOp::create(b, b.getI64Type(), ring.getFull(slot),
                                   nullptr);
    return Registers();
  };
  auto fill = [&] {
    load.getMayBeFar() ? b.choose(access.isFar(), byThread, byTma) : byTma();
  };
  // If the whole warp waits, ptxas keeps the role's state in uniform registers.
  onFirstWarp(b, [&] {
    ring.waitUntilEmpty();
    onOneLane(b, fill);
  });
  ring.advance();
}

static void emitAsyncCopy(KernelEmitter &b, AsyncCopyOp copy) {
  Ring ring(b, copy.getRing());
  BufferType buffer = ring.op.getType().getBuffer();
  Layout layout = b.layoutOf(copy.getPtr());
  int64_t width = getAccessWidth(copy, layout);
  int64_t bytes = width * getElementBytes(buffer);
  if (bytes < 4 || !getPlan<AccessAttr>(copy))
    return b.fail(copy, "needs each thread to hold runs of 4 bytes");

  ring.waitUntilEmpty();
  Value slot = ring.read(Ring::Slot);
  SharedWindow window{ring.getBuffer(slot), buffer.getOffsetMap()};
  SharedAddresses addresses(b, window, layout.getThreadMap());
  Registers pointers = b.get(copy.getPtr());
  Registers masks = b.get(copy.getMask());
  int64_t maskRun = std::min(width, getPlan<AccessAttr>(copy).getMaskRun());
  auto countBytes = [&](ArrayRef<unsigned> run) {
    Value count = b.i32(0);
    for (int64_t first = 0; first < width; first += maskRun)
      count =
          b.select(masks[run[first]],
                   b.i32((first + maskRun) * getElementBytes(buffer)), count);
    return count;
  };
  b.when(b.isOwner(layout), [&] {
    for (ArrayRef<unsigned> run : groupRuns(copy, layout, width))
      NVVM::CpAsyncOp::create(
          b, addresses.at(layout.reg(run[0])), pointers[run[0]], bytes,
          bytes == kMaxAccessBytes ? NVVM::LoadCacheModifierKind::CG
                                   : NVVM::LoadCacheModifierKind::CA,
          masks.empty() ? nullptr : countBytes(run));
  });
  NVVM::CpAsyncMBarrierArriveOp::create(b, ring.getFull(slot), /*noinc=*/true);
  ring.advance();
}

static void emitWait(KernelEmitter &b, RingWaitOp wait) {
  Ring ring(b, wait.getRing());
  if (wait.getHeld())
    return b.set(wait, {ring.getBuffer(ring.read(Ring::OldestHeld))});
  Value slot = ring.read(Ring::Slot);
  tile_nvvm::MbarrierWaitOp::create(b, ring.getFull(slot),
                                    ring.read(Ring::Phase));
  if (!ring.isFilledByTma() && ring.isReadBy<WgmmaOp>())
    b.fenceSharedForAsync();
  ring.advance();
  ring.write(Ring::NumHeld, b.add(ring.read(Ring::NumHeld), b.i32(1)));
  b.set(wait, {ring.getBuffer(slot)});
}

/// The warp's first lane arrives in its own block, and the second in the
/// partner. The scope stays the block's: the warp publishes nothing, its reads
/// have returned, and a wider release would wait for all its earlier stores.
static void arriveAtEmpty(Ring &ring) {
  KernelEmitter &b = ring.b;
  Value empty = ring.getEmpty(ring.read(Ring::OldestHeld));
  if (!ring.isMulticast()) {
    // Before sm_90 the instruction must have a result.
    b.when(b.isFirstLane(), [&] {
      NVVM::MBarrierArriveOp::create(b, b.getI64Type(), empty, nullptr);
    });
    return;
  }
  Value lane = b.bitAnd(b.role.thread,
                        b.i32(ring.getWarpsPerArrival() * tile::kWarpSize - 1));
  b.when(b.compare(LLVM::ICmpPredicate::ule, lane, b.hasPartner), [&] {
    NVVM::MBarrierArriveOp::create(
        b, Type(),
        NVVM::MapaOp::create(b, b.pointerType(kClusterSpace), empty,
                             b.bitXor(lane, b.rank)),
        nullptr);
  });
}

static void emitRelease(KernelEmitter &b, RingReleaseOp release) {
  Ring ring(b, release.getRing());
  Value held = ring.read(Ring::NumHeld);
  b.when(b.compare(LLVM::ICmpPredicate::sgt, held, b.i32(release.getKeep())),
         [&] {
           // Ordinary reads must be over before TMA may write.
           if (ring.isFilledByTma() && ring.isReadBy<LoadSharedOp, MmaSyncOp>())
             b.fenceSharedForAsync();
           b.syncWarp();
           arriveAtEmpty(ring);
           ring.step(Ring::OldestHeld);
           ring.write(Ring::NumHeld, b.add(held, b.i32(-1)));
         });
}

bool tile_gpu::emitRingOp(KernelEmitter &b, Operation *op) {
  if (auto ring = dyn_cast<RingOp>(op)) {
    Registers variables(Ring::NumVariables);
    for (Value &variable : variables) {
      variable = b.variable(b.getI32Type());
      LLVM::StoreOp::create(b, b.i32(0), variable);
    }
    b.set(ring, variables);
  } else if (auto load = dyn_cast<TmaLoadOp>(op)) {
    emitTmaLoad(b, load);
  } else if (auto copy = dyn_cast<AsyncCopyOp>(op)) {
    emitAsyncCopy(b, copy);
  } else if (auto wait = dyn_cast<RingWaitOp>(op)) {
    emitWait(b, wait);
  } else if (auto release = dyn_cast<RingReleaseOp>(op)) {
    emitRelease(b, release);
  } else {
    return false;
  }
  return true;
}
