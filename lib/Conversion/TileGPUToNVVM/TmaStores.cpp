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
  for (Bits round : llvm::seq(rounds.getNumInputs())) {
    window.selected = rounds(round);
    // The scratch is free once it has been read.
    b.byOneLane(issues, [&] {
      NVVM::CpAsyncBulkWaitGroupOp::create(b, 0, b.getUnitAttr());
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
      NVVM::CpAsyncBulkCommitGroupOp::create(b);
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
    b.byOneLane(b.both(issues, access.startsInside()), [&] {
      store.getMayBeFar() ? b.choose(access.isFar(), byThread, byTma) : byTma();
    });
  }
}

void tile_gpu::addTmaStorePatterns(EmitPatterns &patterns) {
  patterns.add(emitTmaStore);
}
