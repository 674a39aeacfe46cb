#include "Analysis/GPU/Hazards.h"
#include "Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// A group that holds its turn cannot meet the one that waits for it. Nothing
/// writes during a turn, so the barrier can come before.
static Operation *getBarrierPlace(Operation *hazard) {
  for (Operation *op = hazard->getPrevNode(); op; op = op->getPrevNode())
    if (auto turn = dyn_cast<TurnOp>(op))
      return turn.getStep() == TurnStep::Take ? op : hazard;
  return hazard;
}

namespace {
struct InsertBarriers final
    : tile_gpu::impl::InsertBarriersPassBase<InsertBarriers> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (!getPlan<AllocationAttr>(kernel)) {
      emitError(kernel.getLoc()) << "kernel '" << kernel.getName()
                                 << "' needs --tile-gpu-allocate-shared first";
      return signalPassFailure();
    }
    for (Operation *op : findHazards(kernel)) {
      OpBuilder builder(getBarrierPlace(op));
      BarrierOp::create(builder, op->getLoc());
    }
    kernel->setAttr(kSynchronizedAttr, UnitAttr::get(&getContext()));
  }
};
} // namespace
