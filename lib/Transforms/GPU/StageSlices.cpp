#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Scratch.h"
#include "Analysis/GPU/ShapeOps.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_STAGESLICESPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

/// More would keep other blocks off the SM.
static constexpr int64_t kMaxStagedBytes = 24576;

/// The scalar j, if `mask` holds just where the coordinate on `axis` is j.
static Value findChosenCoordinate(Value mask, int64_t axis) {
  IndexSpace space = getIndexSpace(mask.getType());
  LinearMap toTest = LinearMap::identity(space.getNumBits());
  auto test = skipShapeOps(mask, toTest).getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq ||
      getElementTypeOrSelf(test.getLhs()).getIntOrFloatBitWidth() < 32)
    return nullptr;
  for (auto [counter, chosen] :
       {std::pair<Value, Value>(test.getLhs(), test.getRhs()),
        {test.getRhs(), test.getLhs()}}) {
    LinearMap toCounter = toTest, toChosen = toTest;
    counter = skipShapeOps(counter, toCounter);
    chosen = skipShapeOps(chosen, toChosen);
    if (auto widened = counter.getDefiningOp<arith::ExtSIOp>();
        widened && getElementTypeOrSelf(widened.getIn()).isInteger(32))
      counter = skipShapeOps(widened.getIn(), toCounter);
    if (counter.getDefiningOp<tile::IotaOp>() && chosen.getType().isInteger() &&
        toCounter ==
            LinearMap::compress(space.getMask(axis), space.getNumBits()))
      return chosen;
  }
  return nullptr;
}

namespace {
/// A reduction that only picks the slice `index` of `tile`.
struct Pick {
  static std::optional<Pick> of(tile::ReduceOp reduce);

  tile::ReduceOp reduce;
  /// As it was before any reshape or bitcast.
  Value tile;
  Value index;
};
} // namespace

std::optional<Pick> Pick::of(tile::ReduceOp reduce) {
  Block &body = reduce.getCombiner().front();
  auto select = reduce->getOperand(0).getDefiningOp<arith::SelectOp>();
  if (!select || reduce->getNumOperands() != 1 ||
      !isCommutative(reduce.getCombiner()) ||
      !isa<arith::AddFOp, arith::OrIOp>(body.front()) ||
      select.getCondition().getType().isInteger() ||
      !(matchPattern(select.getFalseValue(), m_Zero()) ||
        matchPattern(select.getFalseValue(), m_PosZeroFloat())))
    return std::nullopt;
  // Integers may be part of an address, which a copying role must compute too.
  Value numbers = select.getTrueValue();
  while (isa_and_present<tile::ReshapeOp, tile::BitcastOp, arith::BitcastOp>(
      numbers.getDefiningOp()))
    numbers = numbers.getDefiningOp()->getOperand(0);
  Value index = findChosenCoordinate(select.getCondition(),
                                     static_cast<int64_t>(reduce.getDim()));
  if (!index || !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
                    getElementTypeOrSelf(numbers)))
    return std::nullopt;
  return Pick{reduce, numbers, index};
}

static Value stage(Value tile, ArrayRef<int64_t> shape) {
  TileBuilder b(&tile.getParentBlock()->front());
  b.setLoc(tile.getLoc());
  b.setInsertionPointAfterValue(tile);
  tile = b.reshape(tile, shape);
  auto type = cast<RankedTensorType>(tile.getType());
  return StageOp::create(b, getPanelBuffer(type, type.getRank() - 1), tile, 0);
}

static void readSlice(Pick pick, Value buffer) {
  TileBuilder b(pick.reduce);
  auto type = cast<BufferType>(buffer.getType()).getTile();
  auto axis = static_cast<int64_t>(pick.reduce.getDim());
  SmallVector<int64_t> shape(type.getShape());
  int64_t side = std::exchange(shape[axis], 1);
  Type i32 = b.getI32Type();
  Value origin = arith::MulIOp::create(
      b,
      arith::AndIOp::create(b, b.toUnsigned(pick.index, 32),
                            b.fill(i32, side - 1)),
      b.fill(i32, getIndexSpace(type).at(axis, 1)));
  Value result = pick.reduce.getResult(0);
  Value slice =
      b.reshape(LoadSharedOp::create(b, type.clone(shape), buffer, origin),
                tile::getShapeOf(result));
  slice = b.fromBits(b.toBits(slice), getElementTypeOrSelf(result));
  Value zero = b.zero(slice.getType());
  // The sum would have turned -0 into +0.
  if (isa<FloatType>(getElementTypeOrSelf(result)))
    slice = arith::AddFOp::create(b, slice, zero);
  Value exists = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, pick.index,
                                       b.fill(pick.index.getType(), side));
  result.replaceAllUsesWith(arith::SelectOp::create(
      b, b.broadcast(exists, tile::getShapeOf(slice)), slice, zero));
}

static LogicalResult stageSlices(tile::EntryOp kernel,
                                 const Schedule &schedule) {
  // The blocks of a cluster will each have only a piece of a tile.
  if (schedule.spread > 1)
    return success();
  DenseMap<std::pair<Value, Type>, Value> buffers;
  int64_t bytes = 0;
  kernel.walk([&](tile::ReduceOp reduce) {
    auto loop = reduce->getParentOfType<LoopLikeOpInterface>();
    std::optional<Pick> pick = loop ? Pick::of(reduce) : std::nullopt;
    if (!pick || loop == getTileBlockLoop(reduce) ||
        tile::getShapeOf(reduce->getOperand(0))[reduce.getDim()] < 4)
      return;
    tile::InvariantValues invariants(loop);
    if (!invariants.contains(pick->tile) || invariants.contains(pick->index) ||
        llvm::any_of(invariants.getSlice(pick->tile),
                     llvm::IsaPred<tile::AssumeOp>))
      return;
    std::pair key(pick->tile, reduce->getOperand(0).getType());
    if (!buffers.contains(key)) {
      if (bytes + getBytes(pick->tile.getType()) > kMaxStagedBytes)
        return;
      bytes += getBytes(pick->tile.getType());
      for (Operation *op : invariants.getSlice(pick->tile))
        op->moveBefore(loop);
      buffers[key] = stage(pick->tile, tile::getTileShape(key.second));
    }
    // Left to --tile-gpu-insert-barriers, this one would go inside the loop.
    if (!isa_and_present<BarrierOp>(loop->getPrevNode())) {
      TileBuilder before(loop);
      BarrierOp::create(before);
    }
    readSlice(*pick, buffers[key]);
    tile::remarkPassed(reduce, "tile-gpu-stage-slices", "slice",
                       "the slice is read from shared memory");
  });
  if (!buffers.empty())
    tile::eraseDeadValues(kernel);
  return success();
}

namespace {
struct StageSlices final : tile_gpu::impl::StageSlicesPassBase<StageSlices> {
  void runOnOperation() override {
    if (failed(restructure(getOperation(), stageSlices)))
      signalPassFailure();
  }
};
} // namespace
