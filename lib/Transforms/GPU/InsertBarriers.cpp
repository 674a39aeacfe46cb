#include "Analysis/GPU/Hazards.h"
#include "Analysis/GPU/Preconditions.h"
#include "TileDialect/Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
struct InsertBarriers final
    : tile_gpu::impl::InsertBarriersPassBase<InsertBarriers> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)) ||
        failed(requireMark(kernel, AllocationAttr::kKey,
                           "tile-gpu-allocate-shared")))
      return signalPassFailure();
    if (kernel->hasAttr(kSynchronizedAttr))
      return;
    for (Operation *op : findHazards(kernel)) {
      OpBuilder builder(op);
      BarrierOp::create(builder, op->getLoc());
    }
    kernel->setAttr(kSynchronizedAttr, UnitAttr::get(&getContext()));
  }
};
} // namespace
