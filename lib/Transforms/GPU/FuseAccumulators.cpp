#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_FUSEACCUMULATORSPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// The tensor cores round a sum at each step of K. With operands of fp8, tf32
/// or f32, a separate sum is how a program asks for more precision than that.
static bool mayFuse(Operation *mma) {
  if (auto integers = dyn_cast<tile::MmaIOp>(mma))
    return !integers.getSaturating();
  return getElementTypeOrSelf(mma->getResult(0)).isF32() &&
         getElementBytes(mma->getOperand(0).getType()) == 2;
}

static bool isPlainSum(OpOperand &use) {
  if (auto fma = dyn_cast<tile::FmaOp>(use.getOwner()))
    return use == fma.getAddendMutable() && !fma.getFlushToZero() &&
           fma.getRounding() == tile::Rounding::NearestEven;
  return isa<arith::AddFOp, arith::AddIOp, math::FmaOp>(use.getOwner()) &&
         (!isa<math::FmaOp>(use.getOwner()) || use.getOperandNumber() == 2);
}

static void fuse(Operation *mma) {
  Value zeros = mma->getOperand(2);
  if (!mayFuse(mma) || !mma->hasOneUse() || !isPlainSum(*mma->use_begin()) ||
      !(matchPattern(zeros, m_Zero()) || matchPattern(zeros, m_AnyZeroFloat())))
    return;
  Operation *sum = *mma->user_begin();
  bool isScaled = sum->getNumOperands() == 3;
  Value other =
      sum->getOperand(isScaled ? 0 : 1 - mma->use_begin()->getOperandNumber());
  // Any other term, such as a bias, is better loaded while the MMA runs.
  Operation *source = other.getDefiningOp();
  if (sum->getBlock() != mma->getBlock() ||
      !((source && isMma(source)) ||
        llvm::any_of(sum->getUsers(), llvm::IsaPred<scf::YieldOp>)))
    return;

  OpBuilder builder(sum);
  if (isScaled)
    other = arith::MulFOp::create(builder, sum->getLoc(), other,
                                  sum->getOperand(1));
  mma->moveBefore(sum);
  mma->setOperand(2, other);
  sum->replaceAllUsesWith(mma);
  sum->erase();
  tile::remarkPassed(mma, "tile-gpu-fuse-accumulators", "fuse",
                     "the MMA also makes the sum that follows it");
}

namespace {
struct FuseAccumulators final
    : tile_gpu::impl::FuseAccumulatorsPassBase<FuseAccumulators> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)))
      return signalPassFailure();
    // Of two MMAs that are added, the later takes the earlier.
    if (!getPlan<ScheduleAttr>(kernel) && !getPlan<ResourcesAttr>(kernel))
      for (SmallVector<Operation *> mmas = getMmas(kernel); !mmas.empty();)
        fuse(mmas.pop_back_val());
  }
};
} // namespace
