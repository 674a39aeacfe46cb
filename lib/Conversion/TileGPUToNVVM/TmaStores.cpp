// Stores by TMA, which go on while the block computes its next tile.

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "Dialect/TileGPU/SharedLayout.h"

using namespace mlir;
using namespace mlir::tile_gpu;

void tile_gpu::forEachBox(
    KernelEmitter &b, Type tile, TensorMapType map, ArrayRef<int64_t> tileAxes,
    ValueRange origin, function_ref<void(Bits, const Registers &)> callback) {
  IndexSpace space = getIndexSpace(tile);
  Bits withinBox = 0;
  for (auto [axis, side] : llvm::zip(tileAxes, map.getBox()))
    withinBox |= space.at(axis, side - 1);
  LinearMap boxes{splitBits(space.getMask() & ~withinBox)};
  for (Bits box : llvm::seq(boxes.getNumInputs())) {
    Registers coordinates;
    for (auto [axis, start] : llvm::zip(tileAxes, origin))
      coordinates.push_back(b.add(
          b.getScalar(start), b.i32(space.getCoordinate(boxes(box), axis))));
    callback(boxes(box), coordinates);
  }
}

void tile_gpu::finishStores(KernelEmitter &b) {
  b.when(b.isFirstThread(), [&] {
    // Shared memory only has to outlive the reads, a descriptor the whole
    // store.
    Value flag = b.role.tensorMapFlag;
    NVVM::CpAsyncBulkWaitGroupOp::create(b, 0,
                                         flag ? nullptr : b.getUnitAttr());
    if (flag)
      b.unlock(flag);
  });
}

bool tile_gpu::emitTmaStore(KernelEmitter &b, Operation *op) {
  auto store = dyn_cast<TmaStoreOp>(op);
  if (!store)
    return false;
  Value tile = store.getTile();
  SharedWindow window = getScratchWindow(
      b, op,
      getPanelBuffer(tile.getType(), store.getTileAxes()[0]).getOffsetMap());

  LinearMap rounds{splitBits(window.selector)};
  for (Bits round : llvm::seq(rounds.getNumInputs())) {
    window.selected = rounds(round);
    b.when(b.isFirstThread(), [&] {
      NVVM::CpAsyncBulkWaitGroupOp::create(b, 0, b.getUnitAttr());
    });
    b.barrier();
    storeShared(b, b.get(tile), b.layoutOf(tile), window);
    b.fenceSharedForAsync();
    b.barrier();
    b.when(b.isFirstThread(), [&] {
      forEachBox(
          b, tile.getType(), store.getMap().getType(), store.getTileAxes(),
          store.getOrigin(), [&](Bits index, const Registers &coordinates) {
            if ((index & window.selector) == window.selected)
              NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
                  b, b.getScalar(store.getMap()),
                  b.addBytes(window.base, window.offsets(index)), coordinates,
                  nullptr, NVVM::TMAStoreMode::TILE, nullptr);
          });
      NVVM::CpAsyncBulkCommitGroupOp::create(b);
    });
  }
  return true;
}
