#include "Analysis/Channels.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SWAPOPERANDSPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

static constexpr StringLiteral kSwappedAttr = "tile_gpu.swapped";

static Type getTransposed(Type tile) {
  SmallVector<int64_t> shape(tile::getTileShape(tile));
  std::swap(shape[shape.size() - 2], shape.back());
  return tile::getTileType(shape, getElementTypeOrSelf(tile));
}

static Value transpose(TileBuilder &b, Value tile) {
  auto order =
      llvm::to_vector(llvm::seq<int32_t>(tile::getShapeOf(tile).size()));
  std::swap(order[order.size() - 2], order.back());
  return tile::PermuteOp::create(b, getTransposed(tile.getType()), tile, order);
}

static void transpose(OpOperand &operand) {
  TileBuilder b(operand.getOwner());
  b.setLoc(operand.get().getLoc());
  operand.set(transpose(b, operand.get()));
}

/// Makes `tile` its own transpose, and gives its users what they had.
static void holdTransposed(Value tile, Operation *owner) {
  TileBuilder b(owner);
  b.setInsertionPointAfterValue(tile);
  tile.setType(getTransposed(tile.getType()));
  Value original = transpose(b, tile);
  tile.replaceAllUsesExcept(original, original.getDefiningOp());
}

/// (A B)^T = B^T A^T. A transpose only renames registers or offsets.
static void swapOperands(Operation *mma) {
  Value result = mma->getResult(0);
  std::optional<tile::Channel> carried;
  if (result.hasOneUse() && isa<scf::ForOp>(mma->getParentOp()))
    carried = tile::getChannelFrom(*result.use_begin());

  SmallVector<Value> operands(mma->getOperands());
  std::swap(operands[0], operands[1]);
  if (isa<ScaledMmaOp>(mma))
    std::swap(operands[3], operands[4]);
  mma->setOperands(operands);
  for (OpOperand &operand : mma->getOpOperands())
    transpose(operand);
  holdTransposed(result, mma);
  if (auto integers = dyn_cast<tile::MmaIOp>(mma)) {
    tile::Signedness ofLhs = integers.getLhsSignedness();
    integers.setLhsSignedness(integers.getRhsSignedness());
    integers.setRhsSignedness(ofLhs);
  }
  // An accumulator in flight must go round its loop as it is.
  if (carried) {
    for (OpOperand *source : carried->sources)
      transpose(*source);
    for (Value sink : carried->sinks)
      holdTransposed(sink, mma);
  }
  tile::remarkPassed(mma, "tile-gpu-swap-operands", "swap",
                     "the MMA runs transposed, with its operands swapped");
}

static LogicalResult swapListed(tile::EntryOp kernel,
                                const Schedule &schedule) {
  if (schedule.swapped.empty() || kernel->hasAttr(kSwappedAttr))
    return success();
  SmallVector<Operation *> mmas = getMmas(kernel);
  for (int64_t number : schedule.swapped) {
    if (number >= std::ssize(mmas))
      return emitError(kernel.getLoc())
             << "the kernel has no MMA number " << number << " to swap";
    swapOperands(mmas[number]);
  }
  kernel->setAttr(kSwappedAttr, UnitAttr::get(kernel.getContext()));
  tile::simplify(kernel);
  return success();
}

namespace {
struct SwapOperands final : tile_gpu::impl::SwapOperandsPassBase<SwapOperands> {
  void runOnOperation() override {
    if (failed(restructure(getOperation(), swapListed)))
      signalPassFailure();
  }
};
} // namespace
