#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_FUSEACCUMULATORSPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-fuse-accumulators";

/// What `use` is added to, or the first factor of that; null if it is in no
/// sum.
static Value getOtherTerm(OpOperand &use) {
  Operation *sum = use.getOwner();
  if (isa<arith::AddFOp, arith::AddIOp, tile::AddFOp>(sum))
    return sum->getOperand(1 - use.getOperandNumber());
  if (isa<math::FmaOp, tile::FmaOp>(sum) && use.getOperandNumber() == 2)
    return sum->getOperand(0);
  return {};
}

/// Whether `use` is added to another MMA, or to what a loop carries. Any other
/// term, such as a bias, is better loaded while the MMA runs.
static bool isAccumulated(OpOperand &use) {
  Value other = getOtherTerm(use);
  if (!other)
    return false;
  Operation *source = other.getDefiningOp();
  return (source && isMma(source)) ||
         llvm::any_of(use.getOwner()->getUsers(), llvm::IsaPred<scf::YieldOp>);
}

static bool roundsPlainly(Operation *sum) {
  if (auto fma = dyn_cast<tile::FmaOp>(sum))
    return !fma.getFlushToZero() &&
           fma.getRounding() == tile::Rounding::NearestEven;
  return !isa<tile::AddFOp>(sum);
}

static std::optional<StringRef> findObstacle(Operation *mma, Operation *sum) {
  // The tensor cores round a sum at each step of K. With operands of fp8, tf32
  // or f32, a separate sum is how a program asks for more precision than that.
  if (auto integers = dyn_cast<tile::MmaIOp>(mma)) {
    if (integers.getSaturating())
      return "it would saturate the sum too";
  } else if (!getElementTypeOrSelf(mma->getResult(0)).isF32() ||
             getElementBytes(mma->getOperand(0).getType()) != 2) {
    return "of floats, only f16 and bf16 with a sum in f32 may round at each "
           "step of K";
  }
  if (!roundsPlainly(sum))
    return "the sum has its own rounding or flushing";
  if (!mma->hasOneUse())
    return "its result has another use";
  if (sum->getBlock() != mma->getBlock())
    return "the sum is in an inner loop or branch";
  return std::nullopt;
}

static void fuse(Operation *mma) {
  Value zeros = mma->getOperand(2);
  auto use = llvm::find_if(mma->getUses(), isAccumulated);
  if (use == mma->use_end() ||
      !(matchPattern(zeros, m_Zero()) || matchPattern(zeros, m_AnyZeroFloat())))
    return;
  Operation *sum = use->getOwner();
  if (std::optional<StringRef> obstacle = findObstacle(mma, sum))
    return tile::remarkMissed(
        mma, kPass, "fuse",
        "the MMA does not make the sum that follows it: " + *obstacle);

  Value other = getOtherTerm(*use);
  OpBuilder builder(sum);
  if (sum->getNumOperands() == 3)
    other = arith::MulFOp::create(builder, sum->getLoc(), other,
                                  sum->getOperand(1));
  mma->moveBefore(sum);
  mma->setOperand(2, other);
  sum->replaceAllUsesWith(mma);
  sum->erase();
  tile::remarkPassed(mma, kPass, "fuse",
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
