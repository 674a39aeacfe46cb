#include "Analysis/LoopInvariance.h"
#include "Analysis/TokenOrder.h"
#include "Support/Remarks.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/CutMma.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Slicer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/InterleavedRange.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CUTTILESPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A piece may hold a reduction of an oversized tile, which the next round
/// cuts.
constexpr int kMaxRounds = 4;

static std::string describe(ArrayRef<int64_t> shape) {
  return llvm::interleaved(shape, "x").str();
}

/// Whether `op` takes an oversized tile, as its first operand, and gives none.
static bool isOversizedConsumer(Operation *op, uint64_t maxElements) {
  bool isConsumer = isa<StoreViewOp, StorePtrOp, AtomicRedViewOp>(op);
  if (isa<AtomicRMWOp, AtomicCASOp>(op))
    isConsumer = op->getResult(0).use_empty();
  else if (isa<ReduceOp>(op))
    isConsumer = !isOversized(op->getResult(0), maxElements);
  return isConsumer && isOversized(op->getOperand(0), maxElements);
}

static bool hasOversizedTile(EntryOp kernel, uint64_t maxElements) {
  WalkResult walk = kernel.walk([&](Operation *op) {
    return WalkResult(failure(llvm::any_of(op->getResults(), [&](Value value) {
      return isScalarOrTile(value.getType()) && isOversized(value, maxElements);
    })));
  });
  return walk.wasInterrupted();
}

/// A piece of the last of several MMAs would repeat all of those before it, as
/// in attention. Pieces of their common rows do not.
static void cutChainedMmas(EntryOp kernel, uint64_t maxElements) {
  Operation *mma = findMainMma(kernel);
  if (!mma || !isOversized(mma->getResult(0), maxElements) ||
      !containsOp(kernel, [&](Operation *op) {
        return op != mma && isa<MmaFOp, MmaIOp>(op);
      }))
    return;
  std::string whole = describe(getShapeOf(mma->getResult(0)));
  auto pieces = static_cast<int64_t>(llvm::bit_ceil(llvm::divideCeil(
      getElementCount(mma->getResult(0).getType()), maxElements)));
  if (!cutMma(mma, MmaAxis::Rows, pieces))
    remarkPassed(mma, "tile-cut-tiles", "Cut",
                 "cut a tile of " + whole + " into " + Twine(pieces) +
                     " pieces of " + describe(getShapeOf(mma->getResult(0))));
}

static void followAlso(OpOperand &token, ValueRange earlier) {
  SmallVector<Value> all(earlier);
  all.push_back(token.get());
  token.set(TileBuilder(token.getOwner()).join(all));
}

/// The shapes of piece to try: as near a square as can be, which suits MMAs
/// and transposes; whole rows, which pass through any reshape; whole columns.
static SmallVector<SmallVector<int64_t>> getPieceShapes(ArrayRef<int64_t> shape,
                                                        uint64_t maxElements) {
  int64_t limit =
      std::max<int64_t>(1, static_cast<int64_t>((maxElements + 1) / 4));
  auto isLong = [](int64_t side) { return side > 1; };
  SmallVector<int64_t> square(shape);
  SmallVector<int64_t> rows(shape);
  SmallVector<int64_t> columns(shape);
  while (ShapedType::getNumElements(square) > limit) {
    *llvm::max_element(square) /= 2;
    *llvm::find_if(rows, isLong) /= 2;
    *std::find_if(columns.rbegin(), columns.rend(), isLong) /= 2;
  }
  return {square, rows, columns};
}

/// Reduces the partial results of one piece into `totals`. The pieces come in
/// order along the axis, so the combiner need not be commutative. The first
/// starts the total, as an identity would hide that all elements are NaN.
static SmallVector<Value> accumulate(TileBuilder &builder, const Cut &cut,
                                     ReduceOp partial, ValueRange totals) {
  TilePiece piece = cut.piece;
  SmallVector<Value> indices = piece.buildIndices(builder, cut.counter);
  Value isFirst = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                        indices[partial.getDim()],
                                        builder.fill(builder.getI32Type(), 0));
  piece.axes.erase(piece.axes.begin() + partial.getDim());
  indices.erase(indices.begin() + partial.getDim());
  SmallVector<int64_t> single = piece.getShape();
  single.push_back(1);
  SmallVector<int64_t> paired = single;
  paired.back() = 2;
  size_t pairAxis = piece.axes.size();

  SmallVector<Value> pairs;
  for (auto [total, part] : llvm::zip(totals, partial.getResults())) {
    Value earlier =
        builder.createOrFold<ExtractOp>(part.getType(), total, indices);
    earlier = builder.reshape(earlier, single);
    pairs.push_back(
        CatOp::create(builder, getTileType(paired, getElementTypeOrSelf(part)),
                      earlier, builder.reshape(part, single), pairAxis));
  }
  auto combined = cast<ReduceOp>(builder.clone(*partial));
  combined->setOperands(pairs);
  combined.setDim(pairAxis);
  SmallVector<Value> updated;
  for (auto [total, first, later] :
       llvm::zip(totals, partial.getResults(), combined.getResults())) {
    Value part = arith::SelectOp::create(builder, isFirst, first, later);
    updated.push_back(builder.createOrFold<InsertOp>(part, total, indices));
  }
  return updated;
}

/// Fills the body of `loop`, which carries the totals of a reduction, if any,
/// and then a token that follows the accesses of all iterations.
static LogicalResult buildBody(Cut &cut, scf::ForOp loop) {
  TileBuilder builder(loop);
  builder.setInsertionPointToEnd(loop.getBody());
  Slicer slicer(cut, builder);
  bool isReduction = isa<ReduceOp>(cut.consumer);
  Operation *sliced = isReduction
                          ? slicer.sliceCombining(cut.consumer, cut.piece)
                          : slicer.sliceAccess(cut.consumer, cut.piece);
  if (!sliced)
    return failure();

  SmallVector<Value> yielded;
  SmallVector<Value> tokens = cut.loadTokens;
  if (isReduction) {
    yielded = accumulate(builder, cut, cast<ReduceOp>(sliced),
                         loop.getRegionIterArgs());
  } else {
    for (OpOperand *follower : cut.followers)
      if (follower->getOwner() == cut.consumer)
        followAlso(sliced->getOpOperand(follower->getOperandNumber()), tokens);
    tokens.push_back(sliced->getResults().back());
  }
  tokens.push_back(loop.getRegionIterArgs().back());
  yielded.push_back(builder.join(tokens));
  scf::YieldOp::create(builder, yielded);
  return success();
}

static LogicalResult replaceWithLoop(Cut &cut, int64_t pieces) {
  Operation *consumer = cut.consumer;
  TileBuilder builder(consumer);
  SmallVector<Value> initial;
  auto reduce = dyn_cast<ReduceOp>(consumer);
  if (reduce)
    for (auto [identity, result] :
         llvm::zip_equal(reduce.getIdentities(), reduce.getResults()))
      initial.push_back(builder.broadcast(
          arith::ConstantOp::create(builder, cast<TypedAttr>(identity)),
          getShapeOf(result)));
  initial.push_back(builder.join({}));
  Type i32 = builder.getI32Type();
  Value bounds[] = {builder.fill(i32, 0), builder.fill(i32, pieces),
                    builder.fill(i32, 1)};
  auto loop =
      scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], initial);
  cut.counter = loop.getInductionVar();
  if (failed(buildBody(cut, loop))) {
    loop.erase();
    return failure();
  }

  Value token = loop.getResults().back();
  for (OpOperand *follower : cut.followers)
    followAlso(*follower, token);
  if (reduce)
    reduce.replaceAllUsesWith(loop.getResults().drop_back());
  else
    consumer->getResults().back().replaceAllUsesWith(token);
  return success();
}

/// Cuts `consumer` and erases it, or sets `obstacle`.
static LogicalResult cutConsumer(Operation *consumer, uint64_t maxElements,
                                 std::string &obstacle) {
  ArrayRef<int64_t> shape = getShapeOf(consumer->getOperand(0));
  for (ArrayRef<int64_t> pieceShape : getPieceShapes(shape, maxElements)) {
    Cut cut{consumer, TilePiece::inRowMajorOrder(shape, pieceShape),
            maxElements};
    int64_t pieces = ShapedType::getNumElements(shape) /
                     ShapedType::getNumElements(pieceShape);
    if (failed(replaceWithLoop(cut, pieces))) {
      obstacle = cut.obstacle;
      continue;
    }
    remarkPassed(consumer, "tile-cut-tiles", "Cut",
                 "cut a tile of " + describe(shape) + " into " + Twine(pieces) +
                     " pieces of " + describe(pieceShape));
    consumer->erase();
    return success();
  }
  return failure();
}

namespace {
struct CutTiles final : tile::impl::CutTilesPassBase<CutTiles> {
  using Base::Base;

  /// Returns whether another round may cut more.
  bool cutOnce(EntryOp kernel, bool isLastRound) {
    SmallVector<Operation *> consumers;
    kernel.walk([&](Operation *op) {
      if (isOversizedConsumer(op, maxElements))
        consumers.push_back(op);
    });
    if (consumers.empty())
      return false;

    SmallVector<std::pair<Operation *, std::string>> skipped;
    for (Operation *consumer : consumers)
      if (std::string obstacle;
          failed(cutConsumer(consumer, maxElements, obstacle)))
        skipped.emplace_back(consumer, obstacle);
    bool goesOn = skipped.size() < consumers.size() && !isLastRound;
    if (!goesOn)
      for (auto &[consumer, obstacle] : skipped)
        remarkMissed(consumer, "tile-cut-tiles", "Cut",
                     "left a tile of " +
                         describe(getShapeOf(consumer->getOperand(0))) +
                         " whole: " + obstacle);

    // The whole tiles are dead now, but for the tokens of their loads.
    eraseDeadValues(kernel);
    RewritePatternSet patterns(&getContext());
    populateTokenPatterns(patterns);
    applyWithFolds(kernel, std::move(patterns));
    return goesOn;
  }

  void runOnOperation() override {
    if (maxElements == 0) {
      getOperation().emitError() << "max-elements must be at least 1, but is 0";
      return signalPassFailure();
    }
    for (EntryOp kernel : getOperation().getOps<EntryOp>()) {
      if (!hasOversizedTile(kernel, maxElements))
        continue;
      // What cat, extract and their like consist of can be cut.
      decomposeCompositeOps(kernel);
      cutChainedMmas(kernel, maxElements);
      for (int round = 1; cutOnce(kernel, round == kMaxRounds);)
        ++round;
    }
  }
};
} // namespace
