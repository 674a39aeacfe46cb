// Rings and the copies that fill them.
//
// Each stage has two mbarriers. The copying role waits for `empty`, and its
// copies complete `full`; the computing role waits for `full`, and each of its
// warps arrives at `empty`. Every thread keeps its own place in the ring.

#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/Products.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"

using namespace mlir;
using namespace mlir::tile_gpu;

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
  template <typename Reader>
  bool isReadBy() {
    return llvm::any_of(getReaders(op), llvm::IsaPred<Reader>);
  }

  KernelEmitter &b;
  RingOp op;

private:
  Value getBarrier(Value slot, int64_t first) {
    return b.addBytes(
        b.addBytes(b.getShared(op, kBarriersKey), first * kMbarrierBytes),
        b.multiply(slot, b.i32(kMbarrierBytes)));
  }

  Registers variables;
};
} // namespace

/// Runs `body` on one thread of the role. After `elect.sync`, ptxas knows that
/// it is only one.
static void onOneThread(KernelEmitter &b, function_ref<void()> body) {
  b.when(b.role.numWarps > 1 ? b.equal(b.role.warp, 0) : nullptr, [&] {
    b.when(NVVM::ElectSyncOp::create(b, b.getI1Type(), nullptr), body);
  });
}

void tile_gpu::initializeRings(KernelEmitter &b) {
  b.when(b.isFirstThread(), [&] {
    for (RingOp op : b.kernel.getOps<RingOp>()) {
      Ring ring(b, op);
      int64_t fillers = ring.isFilledByTma()
                            ? 1
                            : b.schedule.getCopyWarps() * tile::kWarpSize;
      for (int64_t slot : llvm::seq(op.getStages())) {
        NVVM::MBarrierInitOp::create(b, ring.getFull(b.i32(slot)),
                                     b.i32(fillers), nullptr);
        NVVM::MBarrierInitOp::create(b, ring.getEmpty(b.i32(slot)),
                                     b.i32(b.schedule.getWarps()), nullptr);
      }
    }
    if (b.target.hasTma())
      b.fenceSharedForAsync();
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
  if (!b.role.tensorMapFlag)
    return;
  // Once every buffer has been given back, no load needs its descriptor.
  onOneThread(b, [&] {
    for (RingOp op : rings) {
      Ring ring(b, op);
      for (unsigned lap = op.getStages(); lap > 0 && ring.isFilledByTma();
           --lap) {
        ring.waitUntilEmpty();
        ring.advance();
      }
    }
    b.unlock(b.role.tensorMapFlag);
  });
}

static void emitTmaLoad(KernelEmitter &b, TmaLoadOp load) {
  Ring ring(b, load.getRing());
  BufferType buffer = ring.op.getType().getBuffer();
  LinearMap boxes{splitBits(
      getIndexSpace(buffer).getMask() &
      ~getBoxBits(buffer, load.getMap().getType(), load.getTileAxes()))};
  onOneThread(b, [&] {
    ring.waitUntilEmpty();
    Value slot = ring.read(Ring::Slot);
    Value full = ring.getFull(slot);
    NVVM::MBarrierArriveExpectTxOp::create(
        b, Type(), full, b.i32(getBytes(buffer)), NVVM::MemScopeKind::CTA,
        false, nullptr);
    for (Bits box : llvm::seq(boxes.getNumInputs()))
      NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
          b,
          b.addBytes(ring.getBuffer(slot), buffer.getOffsetMap()(boxes(box))),
          b.getScalar(load.getMap()),
          getBoxCoordinates(b, buffer, load.getTileAxes(), load.getOrigin(),
                            b.i32(boxes(box))),
          full, ValueRange(), nullptr, nullptr, NVVM::TMALoadMode::TILE,
          /*isCTAOnly=*/true, nullptr, nullptr);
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
  Value slot = ring.read(Ring::Slot);
  tile_nvvm::MbarrierWaitOp::create(b, ring.getFull(slot),
                                    ring.read(Ring::Phase));
  if (!ring.isFilledByTma() && ring.isReadBy<WgmmaOp>())
    b.fenceSharedForAsync();
  ring.advance();
  ring.write(Ring::NumHeld, b.add(ring.read(Ring::NumHeld), b.i32(1)));
  b.set(wait, {ring.getBuffer(slot)});
}

static void emitRelease(KernelEmitter &b, RingReleaseOp release) {
  Ring ring(b, release.getRing());
  Value held = ring.read(Ring::NumHeld);
  b.when(b.compare(LLVM::ICmpPredicate::sgt, held, b.i32(release.getKeep())),
         [&] {
           // Ordinary reads must be over before TMA may write.
           if (ring.isFilledByTma() && ring.isReadBy<LoadSharedOp>())
             b.fenceSharedForAsync();
           b.syncWarp();
           b.when(b.isFirstLane(), [&] {
             // Before sm_90 the instruction must have a result.
             NVVM::MBarrierArriveOp::create(
                 b, b.getI64Type(), ring.getEmpty(ring.read(Ring::OldestHeld)),
                 nullptr);
           });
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
