#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/SumChains.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_FITSCALEDMMASPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

static constexpr StringLiteral kPass = "tile-gpu-fit-scaled-mmas";

static void unpack(ScaledMmaOp mma) {
  constexpr unsigned kNibbleBits = 4;
  TileBuilder b(mma);
  SmallVector<Value> operands(mma->getOperands());
  for (OpOperand &operand : mma->getOpOperands().take_front(2))
    if (!isFloat8(operand.get().getType()))
      operands[operand.getOperandNumber()] = b.fromBits(
          b.regroupBits(operand.get(), getDepthAxis(operand), kNibbleBits),
          b.getType<Float4E2M1FNType>());
  mma->replaceAllUsesWith(
      tile::MmaFScaledOp::create(b, mma.getType(), operands));
  mma.erase();
}

/// Flips both fp4 signs of each byte whose scale is negative.
static void moveSigns(ScaledMmaOp mma) {
  constexpr int64_t kSign = 0x80, kBothSigns = 0x88;
  for (unsigned number : {0, 1}) {
    TileBuilder b(mma);
    Value bytes = mma->getOperand(number), scales = mma->getOperand(3 + number);
    Value bits = b.toBits(scales);
    Type type = bits.getType();
    Value flips = arith::AndIOp::create(
        b, arith::ShRSIOp::create(b, bits, b.fill(type, 7)),
        b.fill(type, kBothSigns));
    mma->setOperand(
        number,
        arith::XOrIOp::create(
            b, bytes, b.repeatElements(flips, tile::getShapeOf(bytes))));
    mma->setOperand(3 + number, b.fromBits(arith::AndIOp::create(
                                               b, bits, b.fill(type, ~kSign)),
                                           getElementTypeOrSelf(scales)));
  }
  tile::remarkMissed(
      mma, kPass, "mma",
      "the operands pass through registers, to take the signs of "
      "their E4M3 scales");
}

static LogicalResult fit(tile::EntryOp kernel, const Schedule &schedule) {
  FailureOr<tile::Target> target = tile::Target::of(kernel);
  if (failed(target) || target->has(tile::Feature::ScaledMmaSync) ||
      !tile::holds<ScaledMmaOp>(kernel))
    return target;
  kernel.walk([&](ScaledMmaOp mma) {
    std::optional<StringRef> obstacle = schedule.tcgen05
                                            ? findTcgen05Obstacle(mma, *target)
                                            : "the schedule has no tcgen05";
    if (obstacle) {
      tile::remarkMissed(mma, kPass, "mma",
                         "the tensor cores do not take the scales: " +
                             *obstacle);
      unpack(mma);
    } else if (isFloat8(mma.getLhsScale().getType())) {
      moveSigns(mma);
    }
  });
  tile::decomposeCompositeOps(kernel);
  tile::simplify(kernel);
  return success();
}

namespace {
struct FitScaledMmas final
    : tile_gpu::impl::FitScaledMmasPassBase<FitScaledMmas> {
  void runOnOperation() override {
    if (failed(restructure(getOperation(), fit)))
      signalPassFailure();
  }
};
} // namespace
