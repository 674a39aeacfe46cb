#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/RareBranches.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Slicer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SLICEMMASPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

namespace {
/// Replaces an MMA with a loop over slices of its depth.
class MmaSlicer {
public:
  MmaSlicer(tile::MmaOpInterface mma, int64_t slices)
      : b(mma), mma(mma), slices(slices) {}

  void run();

private:
  Value loadAgain(Value operand, ArrayRef<int64_t> shape, Value counter);
  Value slice(OpOperand &operand, Value counter);

  TileBuilder b;
  tile::MmaOpInterface mma;
  int64_t slices;
  /// The tokens of the loads in the loop, and the uses that must follow them.
  SmallVector<Value> tokens;
  SetVector<OpOperand *> followers;
};
} // namespace

/// Makes a slice from slices of loads and indices; null if that takes more.
Value MmaSlicer::loadAgain(Value operand, ArrayRef<int64_t> shape,
                           Value counter) {
  tile::Cut cut{
      mma, tile::TilePiece::inRowMajorOrder(tile::getShapeOf(operand), shape),
      UINT64_MAX, counter};
  Value piece = tile::Slicer(cut, b).slice(operand, cut.piece);
  auto extracts = llvm::to_vector(b.getBlock()->getOps<tile::ExtractOp>());
  // What was built on them is dead, and goes with the whole operands.
  for (tile::ExtractOp extract : extracts) {
    extract.replaceAllUsesWith(TileBuilder(extract).zero(extract.getType()));
    extract.erase();
  }
  if (!extracts.empty())
    return nullptr;
  tokens.append(cut.loadTokens);
  followers.insert_range(cut.followers);
  return piece;
}

Value MmaSlicer::slice(OpOperand &operand, Value counter) {
  auto type = cast<RankedTensorType>(operand.get().getType());
  int64_t axis = getDepthAxis(operand);
  SmallVector<int64_t> shape(type.getShape());
  shape[axis] /= slices;
  if (Value piece = loadAgain(operand.get(), shape, counter))
    return piece;

  // Registers cannot be indexed, so a computed operand waits in shared memory.
  TileBuilder early = b;
  early.setInsertionPointAfterValue(operand.get());
  Value buffer = StageOp::create(
      early, getPanelBuffer(type, type.getRank() - 1), operand.get(), 0);
  BarrierOp::create(early);
  Value origin = arith::MulIOp::create(
      b, counter,
      b.fill(counter.getType(), getIndexSpace(type).at(axis, shape[axis])));
  return LoadSharedOp::create(b, type.clone(shape), buffer, origin);
}

void MmaSlicer::run() {
  // An f16 sum is rounded once for each op.
  Type type = mma.getAcc().getType();
  Type wide = getElementTypeOrSelf(type).isF16()
                  ? tile::withElementType(type, b.getF32Type())
                  : type;
  auto convert = [&](Value sum, Type to) -> Value {
    return sum.getType() == to ? sum : tile::FToFOp::create(b, to, sum);
  };
  Type i32 = b.getI32Type();
  Value bounds[] = {b.fill(i32, 0), b.fill(i32, slices), b.fill(i32, 1)};
  Value initial[] = {convert(mma.getAcc(), wide), b.join({})};
  auto loop = scf::ForOp::create(b, bounds[0], bounds[1], bounds[2], initial);
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> operands;
  for (OpOperand &operand : mma->getOpOperands())
    operands.push_back(operand.getOperandNumber() == 2
                           ? loop.getRegionIterArg(0)
                           : slice(operand, loop.getInductionVar()));
  Operation *step = b.clone(*mma);
  step->setOperands(operands);
  step->getResult(0).setType(wide);
  tokens.push_back(loop.getRegionIterArg(1));
  scf::YieldOp::create(b, ValueRange{step->getResult(0), b.join(tokens)});

  for (OpOperand *follower : followers)
    follower->set(TileBuilder(follower->getOwner())
                      .join({follower->get(), loop.getResult(1)}));
  b.setInsertionPointAfter(loop);
  mma->getResult(0).replaceAllUsesWith(convert(loop.getResult(0), type));
  mma.erase();
}

/// A rare arm loads its operands through registers. In thin slices it leaves
/// those, and shared memory, to the schedule of the usual arm.
static bool mayBeSlow(tile::MmaOpInterface mma) {
  return tile::runsRarely(mma) &&
         llvm::all_of(mma->getOperands().take_front(2), [](Value operand) {
           while (isa_and_present<tile::FToFOp, tile::PermuteOp>(
               operand.getDefiningOp()))
             operand = operand.getDefiningOp()->getOperand(0);
           return operand.getDefiningOp<tile::LoadPtrOp>();
         });
}

static LogicalResult sliceMmas(tile::EntryOp kernel, const Schedule &schedule) {
  bool hasSliced = false;
  for (Operation *op : getMmas(kernel)) {
    auto mma = cast<tile::MmaOpInterface>(op);
    int64_t bytes = mayBeSlow(mma) ? 1 : schedule.sliceBytes;
    int64_t slices =
        bytes ? std::min(getOperandBytes(mma) / bytes, getMostSlices(mma)) : 1;
    if (slices <= 1)
      continue;
    hasSliced = true;
    tile::remarkPassed(
        mma, "tile-gpu-slice-mmas", "cut",
        "the MMA is cut along its depth into " + Twine(slices) + " slices of " +
            Twine(tile::getShapeOf(mma.getLhs()).back() / slices));
    MmaSlicer(mma, slices).run();
  }
  if (hasSliced)
    tile::simplify(kernel);
  return success();
}

namespace {
struct SliceMmas final : tile_gpu::impl::SliceMmasPassBase<SliceMmas> {
  void runOnOperation() override {
    if (failed(restructure(getOperation(), sliceMmas)))
      signalPassFailure();
  }
};
} // namespace
