// Stores and atomic sums by TMA, which go on while the block computes its next
// tile.

#include "Conversion/TileGPUToNVVM/TmaAccess.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static void storeBox(KernelEmitter &b, TmaStoreOp store, Value box,
                     ValueRange coordinates) {
  Value map = b.getScalar(store.getMap());
  if (store.getMap().getType().getAdds())
    NVVM::CpAsyncBulkTensorReduceOp::create(
        b, map, box, NVVM::TMAReduxKind::ADD, NVVM::TMAStoreMode::TILE,
        coordinates, nullptr);
  else
    NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
        b, map, box, coordinates, nullptr, NVVM::TMAStoreMode::TILE, nullptr);
}

/// How many groups of copies a warp is sure to commit between two uses of the
/// scratch of `store`: one for each other store of its block.
static int64_t countGroupsBetween(TmaStoreOp store) {
  auto scratch = getPlan<AllocationAttr>(store);
  int64_t others = 0;
  WalkResult walk =
      store->getParentOfType<tile::EntryOp>().walk([&](TmaStoreOp other) {
        if (other == store)
          return WalkResult::advance();
        others += other->getBlock() == store->getBlock();
        return getPlan<AllocationAttr>(other) == scratch
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      });
  return walk.wasInterrupted() ? 0 : others;
}

static void emitTmaStore(KernelEmitter &b, TmaStoreOp store) {
  if (store.getMayBeFar() && store.getMap().getType().getAdds())
    return b.refuse(store);
  Type type = store.getTile().getType();
  std::optional<TmaAccess> found = TmaAccess::of(b, store, type);
  if (!found)
    return;
  const TmaAccess &access = *found;
  Layout layout = b.layoutOf(store.getTile());
  SharedWindow window = getScratchWindow(
      b, store, getPanelBuffer(type, store.getTileAxes()[0]).getOffsetMap());

  // If each box, and each place in the scratch, belongs to one warp, then the
  // warps need not wait for each other.
  Bits withinBox = access.getBoxBits();
  bool byWarp = layout.warp.getIgnoredInputs() == 0 &&
                !(layout.warp.getOutputMask() & (withinBox | window.selector));
  LinearMap warps = byWarp ? layout.warp : LinearMap();
  Value issues = byWarp ? nullptr : b.equal(b.role.warp, 0);
  auto meet = [&] { byWarp ? b.syncWarp() : b.barrier(); };

  LinearMap rounds{splitBits(window.selector)};
  LinearMap boxes{
      splitBits(getIndexSpace(type).getMask() &
                ~(withinBox | window.selector | warps.getOutputMask()))};
  int64_t pending = window.selector == 0 ? countGroupsBetween(store) : 0;
  for (Bits round : llvm::seq(rounds.getNumInputs())) {
    window.selected = rounds(round);
    // The scratch is free once it has been read.
    b.byOneLane(issues, [&] {
      NVVM::CpAsyncBulkWaitGroupOp::create(b, pending, b.getUnitAttr());
    });
    meet();
    storeShared(b, b.get(store.getTile()), layout, window);
    b.fenceSharedForAsync();
    meet();
    auto byTma = [&] {
      Value own = b.apply(warps, b.role.warp);
      Value memory = b.addBytes(
          window.base, b.apply(warps.then(window.offsets), b.role.warp));
      for (Bits box : llvm::seq(boxes.getNumInputs())) {
        Bits index = boxes(box) | window.selected;
        storeBox(b, store, b.addBytes(memory, window.offsets(index)),
                 access.getBoxCoordinates(b.setBits(own, b.i32(index))));
      }
      return Registers();
    };
    auto byThread = [&] {
      access.storeByThread(
          window,
          b.setBits(b.apply(warps, b.role.warp), b.i32(window.selected)),
          withinBox | boxes.getOutputMask());
      // A later store by TMA may be ordered after this one.
      NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::async_global, nullptr);
      return Registers();
    };
    Value starts = b.both(issues, access.startsInside());
    b.byOneLane(nullptr, [&] {
      b.when(starts, [&] {
        store.getMayBeFar() ? b.choose(access.isFar(), byThread, byTma)
                            : byTma();
      });
      // Even an empty group, so that later waits can count them.
      NVVM::CpAsyncBulkCommitGroupOp::create(b);
    });
  }
}

void tile_gpu::addTmaStorePatterns(EmitPatterns &patterns) {
  patterns.add(emitTmaStore);
}
