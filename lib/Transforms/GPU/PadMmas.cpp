#include "Transforms/GPU/PadMmas.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PADMMASPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::MmaAxis;

/// Copies, unlike zeros, are the same registers under another name.
void tile_gpu::padMma(Operation *mma, MmaAxis axis, int64_t side) {
  if (getSide(mma, axis) >= side)
    return;
  tile::TileBuilder b(mma);
  Value result = mma->getResult(0);
  Type wanted = result.getType();
  size_t rank = tile::getShapeOf(result).size();
  bool isRows = axis == MmaAxis::Rows;
  for (unsigned number : {isRows ? 0 : 1, 2, isRows ? 3 : 4}) {
    if (number >= mma->getNumOperands())
      continue;
    SmallVector<int64_t> shape(tile::getShapeOf(mma->getOperand(number)));
    shape[rank - (isRows ? 2 : 1)] = side;
    mma->setOperand(number, b.repeatTile(mma->getOperand(number), shape));
  }
  result.setType(mma->getOperand(2).getType());
  b.setInsertionPointAfter(mma);
  auto first = tile::ExtractOp::create(
      b, wanted, result, SmallVector<Value>(rank, b.zero(b.getI32Type())));
  result.replaceAllUsesExcept(first, first);
  tile::remarkPassed(mma, "tile-gpu-pad-mmas", "pad",
                     Twine("the MMA is padded to ") + Twine(side) +
                         (isRows ? " rows" : " columns") +
                         ", for the tensor cores");
}

/// Returns whether it changed `mma`.
static bool pad(tile::MmaOpInterface mma) {
  if (isa<Float32Type, Float64Type>(getElementTypeOrSelf(mma.getLhs())) ||
      getMostSlices(mma) == 0)
    return false;
  int64_t rows = getSide(mma, MmaAxis::Rows);
  int64_t columns = getSide(mma, MmaAxis::Columns);
  // The search swaps the operands of so wide an MMA.
  int64_t neededRows =
      columns >= fragments::kGroupRows ? fragments::kColumns : fragments::kRows;
  if (rows < neededRows && columns >= fragments::kRows)
    padMma(mma, MmaAxis::Rows, neededRows);
  else if (columns < fragments::kColumns && rows >= fragments::kRows)
    padMma(mma, MmaAxis::Columns, fragments::kColumns);
  else
    return false;
  return true;
}

namespace {
struct PadMmas final : tile_gpu::impl::PadMmasPassBase<PadMmas> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)))
      return signalPassFailure();
    if (getPlan<ScheduleAttr>(kernel) || getPlan<ResourcesAttr>(kernel))
      return;
    bool hasChanged = false;
    for (Operation *mma : getMmas(kernel))
      hasChanged |= pad(cast<tile::MmaOpInterface>(mma));
    if (!hasChanged)
      return;
    tile::decomposeCompositeOps(kernel);
    tile::simplify(kernel);
  }
};
} // namespace
