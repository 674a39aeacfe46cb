#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/CutMma.h"
#include "Transforms/LongAxis.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Slicer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SPREADBLOCKSPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

/// Only whole words go from block to block.
static Value toWords(TileBuilder &b, Value tile) {
  Value bits = b.toBits(b.reshape(tile, getNumElements(tile.getType())));
  return b.resize(bits,
                  getElementBytes(bits.getType()) > 4 ? b.getI64Type()
                                                      : b.getI32Type(),
                  tile::Signedness::Unsigned);
}

static Value fromWords(TileBuilder &b, Value words, Type type) {
  Type element = getElementTypeOrSelf(type);
  Value bits = b.resize(words, b.getIntegerType(tile::getValueBits(element)),
                        tile::Signedness::Unsigned);
  return b.reshape(b.fromBits(bits, element), tile::getTileShape(type));
}

/// Applies the combiner of `reduce` to tiles, op by op, which keeps their
/// layout.
static SmallVector<Value> applyCombiner(TileBuilder &b, tile::ReduceOp reduce,
                                        ValueRange earlier, ValueRange later) {
  ArrayRef<int64_t> shape = tile::getShapeOf(later.front());
  Block &body = reduce.getCombiner().front();
  IRMapping tiles;
  for (size_t input : llvm::seq(later.size())) {
    tiles.map(body.getArgument(2 * input), later[input]);
    tiles.map(body.getArgument(2 * input + 1), earlier[input]);
  }
  auto getTile = [&](Value value) {
    return b.broadcast(tiles.lookupOrDefault(value), shape);
  };
  for (Operation &op : body.without_terminator()) {
    SmallVector<Value> operands =
        llvm::map_to_vector(op.getOperands(), getTile);
    Operation *copy = b.clone(op, tiles);
    copy->setOperands(operands);
    if (!operands.empty())
      for (Value result : copy->getResults())
        result.setType(tile::getTileType(shape, result.getType()));
  }
  return llvm::map_to_vector(body.getTerminator()->getOperands(), getTile);
}

/// Every block combines the same values in the same order, so all get the same
/// bits and take the same branches.
static void finishAcrossBlocks(tile::ReduceOp reduce, int64_t blocks) {
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(reduce->getUses()));
  TileBuilder b(reduce);
  b.setInsertionPointAfter(reduce);
  SmallVector<Value> sent = llvm::map_to_vector(
      reduce.getResults(), [&](Value own) { return toWords(b, own); });
  SmallVector<Type> types;
  for (int64_t block = 0; block < blocks; ++block)
    llvm::append_range(types, ValueRange(sent).getTypes());
  ValueRange received = AllGatherOp::create(b, types, sent).getResults();

  SmallVector<Value> totals;
  for (; !received.empty(); received = received.drop_front(sent.size())) {
    SmallVector<Value> partials;
    for (auto [words, type] : llvm::zip(received, reduce.getResultTypes()))
      partials.push_back(fromWords(b, words, type));
    totals =
        totals.empty() ? partials : applyCombiner(b, reduce, totals, partials);
  }
  for (OpOperand *use : uses)
    use->set(totals[cast<OpResult>(use->get()).getResultNumber()]);
}

static void runInFirstBlock(Operation *write, Value rank) {
  TileBuilder b(write);
  Value isFirst = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, rank,
                                        b.zero(rank.getType()));
  write->moveBefore(
      scf::IfOp::create(b, isFirst, /*withElseRegion=*/false).thenYield());
}

/// Each block needs a whole instruction's rows, and the columns must be those
/// of one instruction.
static LogicalResult checkPairable(Operation *mma, tile::CutAxis &axis) {
  int64_t columns = getSide(mma, tile::MmaAxis::Columns);
  if (!isa<tile::MmaFOp>(mma) ||
      !getElementTypeOrSelf(mma->getResult(0)).isF32() ||
      getMostSlices(cast<tile::MmaOpInterface>(mma)) == 0 ||
      getSide(mma, tile::MmaAxis::Rows) < 2 * tmem::kMaxRows ||
      columns < 2 * tmem::kMinSums || columns > tmem::kMaxSums)
    return axis.refuse(mma, "needs f32 sums of floats, with 256 rows or more "
                            "and 32 to 256 columns, to run in a pair");
  return success();
}

/// Has each block make only its half of the right operand.
static void pairMma(Operation *mma, Value rank) {
  Value rhs = mma->getOperand(1);
  SmallVector<int64_t> half(tile::getShapeOf(rhs));
  half.back() /= 2;
  tile::Cut cut{mma,
                tile::TilePiece::inRowMajorOrder(tile::getShapeOf(rhs), half),
                UINT64_MAX, rank};
  TileBuilder b(mma), early(mma);
  early.setInsertionPointAfterValue(rhs);
  Value own = tile::Slicer(cut, early).slice(rhs, cut.piece);
  mma->replaceAllUsesWith(PairMmaOp::create(b, mma->getResult(0).getType(),
                                            mma->getOperand(0), own,
                                            mma->getOperand(2)));
  mma->erase();
}

static LogicalResult spread(tile::EntryOp kernel, const Schedule &schedule) {
  if (schedule.spread == 1 || kernel->hasAttr(kSpreadAttr))
    return success();
  FailureOr<tile::Target> target = tile::Target::of(kernel);
  if (failed(target))
    return failure();
  SmallVector<Operation *> mmas = getMmas(kernel);
  bool pairs = schedule.tcgen05 && schedule.spread == 2 && !mmas.empty();
  tile::CutAxis axis(kernel, schedule.spread, /*allowsReductions=*/!pairs);
  if (!target->hasTma())
    return emitError(kernel.getLoc())
           << "no cluster is used on " << target->getName();
  auto isPairable = [&](Operation *mma) {
    return succeeded(checkPairable(mma, axis));
  };
  if (pairs
          ? !llvm::all_of(mmas, isPairable) || failed(followRows(kernel, axis))
          : failed(followLongAxis(kernel, axis)))
    return emitError(kernel.getLoc())
           << "a cluster cannot share the tile block: " << axis.obstacle;

  SmallVector<tile::ReduceOp> reductions;
  SmallVector<Operation *> writes;
  kernel.walk([&](Operation *op) {
    if (!axis.ops.contains(op)) {
      if (tile::getMemoryOrder(op) && !tile::isLoad(op))
        writes.push_back(op);
    } else if (isa<tile::ReduceOp>(op) &&
               axis.ops[op].back() == tile::kNoAxis) {
      reductions.push_back(cast<tile::ReduceOp>(op));
    }
  });
  TileBuilder b(&kernel.front().front());
  Value rank = ClusterPlaceOp::create(b).getRank();
  axis.narrow(rank);
  for (Operation *mma : mmas)
    pairMma(mma, rank);
  for (tile::ReduceOp reduce : reductions)
    finishAcrossBlocks(reduce, schedule.spread);
  for (Operation *write : writes)
    runInFirstBlock(write, rank);
  kernel->setAttr(kSpreadAttr, b.getI64IntegerAttr(schedule.spread));
  tile::remarkPassed(kernel, "tile-gpu-spread-blocks", "cluster",
                     pairs ? "a pair of blocks makes each MMA"
                           : "a cluster of " + std::to_string(schedule.spread) +
                                 " blocks shares each tile block");
  tile::decomposeCompositeOps(kernel);
  tile::simplify(kernel);
  return success();
}

namespace {
struct SpreadBlocks final : tile_gpu::impl::SpreadBlocksPassBase<SpreadBlocks> {
  void runOnOperation() override {
    if (failed(restructure(getOperation(), spread)))
      signalPassFailure();
  }
};
} // namespace
