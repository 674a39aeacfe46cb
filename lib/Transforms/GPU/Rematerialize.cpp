#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Rematerialization.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/Channels.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_REMATERIALIZEPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static Value remake(OpBuilder &b, Value tile, const Rematerialization &analysis,
                    IRMapping &remade) {
  if (Value known = remade.lookupOrNull(tile))
    return known;
  for (Value operand : tile.getDefiningOp()->getOperands()) {
    if (analysis.getRecipe(operand))
      remake(b, operand, analysis, remade);
    else if (analysis.getRecipe(tile)->sources.contains(operand) &&
             !remade.contains(operand))
      remade.map(operand, OpaqueOp::create(b, tile.getLoc(), operand));
  }
  return b.clone(*tile.getDefiningOp(), remade)->getResult(0);
}

static void rematerialize(Block *block) {
  auto first = llvm::find_if(*block, endsPhase);
  if (first == block->end())
    return;
  Rematerialization analysis(*block);
  int64_t saved = analysis.countSavedRegisters();
  if (saved == 0)
    return;
  tile::remarkPassed(&*first, "tile-gpu-rematerialize", "registers",
                     "tiles stay narrow while they wait, which saves " +
                         Twine(saved) + " registers");
  // The uses change last, so that the recipes hold until then.
  SmallVector<std::pair<OpOperand *, Value>> changes;
  IRMapping remade;
  for (Operation &op : *block) {
    OpBuilder b(&op);
    op.walk([&](Operation *user) {
      for (OpOperand &use : user->getOpOperands())
        if (analysis.getRecipe(use.get()) && analysis.waits(use.get(), &op))
          changes.emplace_back(&use, remake(b, use.get(), analysis, remade));
    });
    if (endsPhase(op))
      remade.clear();
  }
  for (auto [use, tile] : changes)
    use->set(tile);
}

namespace {
struct Rematerialize final
    : tile_gpu::impl::RematerializePassBase<Rematerialize> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)) ||
        failed(requireResources(kernel)) || failed(requireLayouts(kernel)))
      return signalPassFailure();
    auto schedule = getPlan<ScheduleAttr>(kernel);
    if ((schedule && !schedule.getRematerialize()) ||
        getPlan<AllocationAttr>(kernel) || tile::holds<OpaqueOp>(kernel))
      return;
    kernel.walk(rematerialize);
    tile::eraseDeadValues(kernel);
  }
};
} // namespace
