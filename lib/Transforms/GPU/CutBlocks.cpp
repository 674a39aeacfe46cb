#include "Analysis/GPU/Preconditions.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/CutMma.h"
#include "Transforms/Rewrites.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_CUTBLOCKSPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::MmaAxis;

static constexpr StringLiteral kCutAttr = "tile_gpu.cut";

static LogicalResult cut(tile::EntryOp kernel, MmaAxis axis, StringRef name,
                         int64_t pieces) {
  if (pieces == 1)
    return success();
  Operation *mma = tile::findMainMma(kernel);
  if (!mma)
    return emitError(kernel.getLoc(), "the kernel has no MMA to cut");
  if (std::optional<std::string> obstacle = tile::cutMma(mma, axis, pieces))
    return emitError(mma->getLoc())
           << "the MMA cannot be cut along its " << name << ": " << *obstacle;
  tile::remarkPassed(mma, "tile-gpu-cut-blocks", "cut",
                     "the MMA is cut along its " + name + " into " +
                         Twine(pieces) + " pieces of " +
                         Twine(getSide(mma, axis)));
  tile::decomposeCompositeOps(kernel);
  tile::simplify(kernel);
  return success();
}

static LogicalResult cutBlocks(tile::EntryOp kernel, const Schedule &schedule) {
  if (!schedule.cuts() || kernel->hasAttr(kCutAttr))
    return success();
  kernel->setAttr(kCutAttr, UnitAttr::get(kernel.getContext()));
  if (schedule.maxElements != 0)
    tile::cutTiles(kernel, schedule.maxElements);
  return success(
      succeeded(cut(kernel, MmaAxis::Rows, "rows", schedule.rowPieces)) &&
      succeeded(
          cut(kernel, MmaAxis::Columns, "columns", schedule.columnPieces)));
}

namespace {
struct CutBlocks final : tile_gpu::impl::CutBlocksPassBase<CutBlocks> {
  void runOnOperation() override {
    if (failed(restructure(getOperation(), cutBlocks)))
      signalPassFailure();
  }
};
} // namespace
