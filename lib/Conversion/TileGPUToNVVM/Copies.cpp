// The copies that fill a buffer: by TMA, by cp.async, and from other blocks.

#include "Analysis/GPU/LayoutNeeds.h"
#include "Conversion/TileGPUToNVVM/StridedPointers.h"
#include "Conversion/TileGPUToNVVM/TmaAccess.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr unsigned kClusterSpace = 7;

static Value toAddress(KernelEmitter &b, Value sharedPointer) {
  return LLVM::PtrToIntOp::create(b, b.getI32Type(), sharedPointer);
}

/// Starts the copy of the box at the tile's element `index`, for this block or
/// for both.
static void loadBox(KernelEmitter &b, TmaLoadOp load, const TmaAccess &access,
                    Value index, bool forBoth) {
  Value box =
      b.addBytes(b.getScalar(load.getBuffer()),
                 b.apply(load.getBuffer().getType().getOffsetMap(), index));
  // A block's own address is a cluster address too. A cast between the two
  // spaces would go through a generic address, and read a special register.
  if (forBoth)
    box = LLVM::IntToPtrOp::create(b, b.pointerType(kClusterSpace),
                                   toAddress(b, box));
  NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
      b, box, b.getScalar(load.getMap()), access.getBoxCoordinates(index),
      b.getScalar(load.getFull()), ValueRange(),
      forBoth ? b.integer(b.getI16Type(), 0b11) : nullptr, nullptr,
      NVVM::TMALoadMode::TILE, /*isCTAOnly=*/!forBoth, nullptr, nullptr);
}

/// The two blocks take every other box, or if the tile is one box, the tiles of
/// every other mbarrier.
static void loadShare(KernelEmitter &b, TmaLoadOp load, const TmaAccess &access,
                      LinearMap boxes) {
  if (boxes.bases.empty()) {
    Value number = LLVM::UDivOp::create(
        b, toAddress(b, b.getScalar(load.getFull())), b.i32(kMbarrierBytes));
    b.when(
        b.compare(LLVM::ICmpPredicate::eq, b.bitAnd(number, b.i32(1)), b.rank),
        [&] { loadBox(b, load, access, b.i32(0), /*forBoth=*/true); });
    return;
  }
  Value own = b.multiply(b.rank, b.i32(boxes.bases.pop_back_val()));
  for (Bits box : llvm::seq(boxes.getNumInputs()))
    loadBox(b, load, access, b.setBits(own, b.i32(boxes(box))),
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
  BufferType buffer = load.getBuffer().getType();
  SmallVector<TmaAccess, 1> parts;
  for (int64_t part : llvm::seq(load.getNumParts())) {
    std::optional<TmaAccess> found =
        TmaAccess::of(b, load, load.getTile(), part);
    if (!found)
      return;
    parts.push_back(*found);
  }
  Value full = b.getScalar(load.getFull());
  IndexSpace space = getIndexSpace(load.getTile());
  LinearMap boxes{splitBits(space.getMask() & ~parts.front().getBoxBits())};
  auto alone = [&] {
    for (auto [part, access] : llvm::enumerate(parts))
      for (Bits box : llvm::seq(boxes.getNumInputs()))
        loadBox(b, load, access,
                b.i32(Bits(part << space.getNumBits()) | boxes(box)),
                /*forBoth=*/false);
    return Registers();
  };
  auto together = [&] {
    loadShare(b, load, parts.front(), boxes);
    return Registers();
  };
  auto byTma = [&] {
    NVVM::MBarrierArriveExpectTxOp::create(
        b, Type(), full, b.i32(getBytes(buffer)), NVVM::MemScopeKind::CTA,
        false, nullptr);
    return load.isMulticast() && b.hasPartner
               ? b.choose(isShared(b, load), together, alone)
               : alone();
  };
  auto byThread = [&] {
    LinearMap offsets = buffer.getOffsetMap();
    for (auto [part, access] : llvm::enumerate(parts))
      access.loadByThread({b.addBytes(b.getScalar(load.getBuffer()),
                                      offsets(part << space.getNumBits())),
                           offsets});
    NVVM::MBarrierArriveOp::create(b, b.getI64Type(), full, nullptr);
    return Registers();
  };
  auto isFar = [&] {
    Value any = parts.front().isFar();
    for (const TmaAccess &access : llvm::drop_begin(parts))
      any = LLVM::OrOp::create(b, any, access.isFar());
    return any;
  };
  b.byOneLane(b.role.numWarps > 1 ? b.equal(b.role.warp, 0) : nullptr, [&] {
    load.getMayBeFar() ? b.choose(isFar(), byThread, byTma) : byTma();
  });
}

static void emitAsyncCopy(KernelEmitter &b, AsyncCopyOp copy) {
  BufferType buffer = copy.getBuffer().getType();
  Layout layout = b.layoutOf(copy.getPtr());
  int64_t width = getAccessWidth(copy, layout);
  int64_t bytes = width * getElementBytes(buffer);
  if (bytes < 4 || !getPlan<AccessAttr>(copy))
    return b.fail(copy, "needs each thread to hold runs of 4 bytes");

  SharedWindow window{b.getScalar(copy.getBuffer()), buffer.getOffsetMap()};
  SharedAddresses addresses(b, window, layout.getThreadMap());
  Registers pointers = b.get(copy.getPtr());
  // A copying role has no other use for its registers.
  std::optional<StridedPointers> strided;
  if (getRole(copy) == 0)
    strided = StridedPointers::of(b, copy.getPtr());
  Registers masks = b.get(copy.getMask());
  int64_t maskRun = std::min(width, getPlan<AccessAttr>(copy).getMaskRun());
  auto countBytes = [&](ArrayRef<unsigned> run) {
    Value count = b.i32(0);
    for (int64_t first = 0; first < width; first += maskRun)
      count = b.select(
          strided ? getMaskAt(b, copy.getMask(), layout.reg(run[first]))
                  : masks[run[first]],
          b.i32((first + maskRun) * getElementBytes(buffer)), count);
    return count;
  };
  b.when(b.isOwner(layout), [&] {
    for (ArrayRef<unsigned> run : groupRuns(copy, layout, width))
      NVVM::CpAsyncOp::create(
          b, addresses.at(layout.reg(run[0])),
          strided ? strided->at(b, layout.reg(run[0])) : pointers[run[0]],
          bytes,
          bytes == kMaxAccessBytes ? NVVM::LoadCacheModifierKind::CG
                                   : NVVM::LoadCacheModifierKind::CA,
          masks.empty() ? nullptr : countBytes(run));
  });
}

static void emitSend(KernelEmitter &b, SendOp send) {
  Layout layout = b.layoutOf(send.getTile());
  SharedWindow window{b.getScalar(send.getBuffer()),
                      send.getBuffer().getType().getOffsetMap()};
  SharedAddresses addresses(b, window, layout.getThreadMap());
  Registers words = b.get(send.getTile());
  b.when(b.isOwner(layout), [&] {
    for (int64_t rank : llvm::seq(b.resources.getCluster()))
      for (auto [number, word] : llvm::enumerate(words))
        tile_nvvm::StoreAsyncOp::create(b, addresses.at(layout.reg(number)),
                                        word, b.getScalar(send.getFull()),
                                        b.i32(rank));
  });
}

void tile_gpu::addCopyPatterns(EmitPatterns &patterns) {
  patterns.add(emitTmaLoad).add(emitAsyncCopy).add(emitSend);
}
