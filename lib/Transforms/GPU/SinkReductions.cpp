#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/Preconditions.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SINKREDUCTIONSPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

namespace {
/// A carried value to which each iteration only adds the sum of a tile.
struct RunningSum {
  static std::optional<RunningSum> of(scf::ForOp loop, unsigned position);

  tile::ReduceOp reduce;
  /// The reshapes and conversions that follow it, and then the addition.
  SmallVector<Operation *> rest;
};
} // namespace

/// A sum of halves would lose too much in another order.
static bool isWideSum(Operation *op) {
  return isa_and_nonnull<arith::AddIOp>(op) ||
         (isa_and_nonnull<arith::AddFOp>(op) &&
          getElementBytes(op->getResult(0).getType()) >= 4);
}

static bool onlyAdds(Block &combiner) {
  Operation *add = &combiner.front();
  return combiner.getNumArguments() == 2 && isWideSum(add) &&
         combiner.getTerminator()->getOperand(0) == add->getResult(0) &&
         add->getOperand(0) != add->getOperand(1) &&
         llvm::all_of(add->getOperands(), [&](Value operand) {
           return operand.getParentBlock() == &combiner;
         });
}

std::optional<RunningSum> RunningSum::of(scf::ForOp loop, unsigned position) {
  BlockArgument total = loop.getRegionIterArg(position);
  Operation *add = loop.getYieldedValues()[position].getDefiningOp();
  if (!isWideSum(add) || !add->hasOneUse() || !total.hasOneUse() ||
      *total.user_begin() != add)
    return std::nullopt;
  RunningSum sum{nullptr, {add}};
  Value term = add->getOperand(1 - total.use_begin()->getOperandNumber());
  for (; term.hasOneUse(); term = sum.rest.front()->getOperand(0)) {
    Operation *op = term.getDefiningOp();
    if (!op || op->getParentOp() != loop)
      break;
    sum.reduce = dyn_cast<tile::ReduceOp>(op);
    if (sum.reduce)
      return onlyAdds(op->getRegion(0).front()) ? std::optional(sum)
                                                : std::nullopt;
    if (!isa<tile::ReshapeOp, ConvertLayoutOp>(op))
      break;
    sum.rest.insert(sum.rest.begin(), op);
  }
  return std::nullopt;
}

/// Sums the input of `reduce` over the registers of each thread alone. The
/// axis keeps the elements that different threads hold.
static Value sumWithinThreads(TileBuilder &b, tile::ReduceOp reduce) {
  Value tile = reduce->getOperand(0);
  auto type = cast<RankedTensorType>(tile.getType());
  SmallVector<int64_t> shape(type.getShape());
  Layout layout = getLayout(type, getNumWarps(reduce));
  auto getType = [&](ArrayRef<int64_t> sides) {
    return withLayout(type.clone(sides), layout);
  };
  auto axis = static_cast<int64_t>(reduce.getDim());
  while (Bits own = layout.reg.getOutputMask() &
                    getIndexSpace(getType(shape)).getMask(axis)) {
    int64_t inner = int64_t{1} << llvm::countr_zero(own);
    int64_t run = int64_t{1} << llvm::countr_one(own >> llvm::countr_zero(own));
    int64_t outer = ShapedType::getNumElements(shape) / (run * inner);
    tile = tile::ReshapeOp::create(b, getType({outer, run, inner}), tile);
    layout = layout.map(getIndexSpace(tile.getType()).drop(1));
    shape[axis] /= run;
    auto part = cast<tile::ReduceOp>(b.clone(*reduce));
    part->setOperands(tile);
    part.setDim(1);
    tile = part.getResult(0);
    tile.setType(getType({outer, inner}));
  }
  return tile::ReshapeOp::create(b, getType(shape), tile);
}

static scf::ForOp sink(scf::ForOp loop, unsigned position, RunningSum sum) {
  TileBuilder b(sum.reduce);
  Value part = sumWithinThreads(b, sum.reduce);
  Type type = part.getType(), element = getElementTypeOrSelf(type);
  Value initial = loop.getInitArgs()[position];
  b.setInsertionPoint(loop);
  Value nothing = isa<FloatType>(element)
                      ? b.splat(type, b.getFloatAttr(element, -0.0))
                      : b.zero(type);
  loop = cast<scf::ForOp>(tile::appendSinks(loop, type));
  tile::appendOperands(loop, nothing);

  Operation *add = sum.rest.back();
  b.setInsertionPoint(sum.reduce);
  Operation *partial =
      b.OpBuilder::create(add->getLoc(), add->getName().getIdentifier(),
                          {loop.getRegionIterArgs().back(), part}, type);
  tile::appendOperands(loop.getBody()->getTerminator(), partial->getResults());

  b.setInsertionPointAfter(loop);
  IRMapping after;
  after.map(sum.reduce->getOperand(0), loop.getResults().back());
  after.map(loop.getRegionIterArg(position), initial);
  b.clone(*sum.reduce, after);
  for (Operation *op : sum.rest)
    b.clone(*op, after);
  loop.getResult(position).replaceAllUsesWith(after.lookup(add->getResult(0)));
  return loop;
}

static bool crossesThreads(tile::ReduceOp reduce) {
  Type type = reduce->getOperand(0).getType();
  return (getLayout(type, getNumWarps(reduce)).getThreadMap().getOutputMask() &
          getIndexSpace(type).getMask(reduce.getDimAttr().getInt())) != 0;
}

namespace {
struct SinkReductions final
    : tile_gpu::impl::SinkReductionsPassBase<SinkReductions> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)) ||
        failed(requireResources(kernel)) || failed(requireLayouts(kernel)))
      return signalPassFailure();
    if (getPlan<AllocationAttr>(kernel))
      return;
    bool hasSunk = false;
    kernel.walk([&](scf::ForOp loop) {
      for (unsigned position : llvm::seq(loop.getNumResults())) {
        std::optional<RunningSum> sum = RunningSum::of(loop, position);
        if (!sum || !crossesThreads(sum->reduce))
          continue;
        tile::remarkPassed(sum->reduce, "tile-gpu-sink-reductions", "sink",
                           "threads combine their sums only after the loop");
        loop = sink(loop, position, *sum);
        hasSunk = true;
      }
    });
    if (hasSunk)
      tile::eraseDeadValues(kernel);
  }
};
} // namespace
