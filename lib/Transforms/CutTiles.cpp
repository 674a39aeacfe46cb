// A tile too large for registers is consumed in a loop over pieces: row sums of
// 4x65536 take 16 pieces of 4x4096, and a K loop with a 512x512 accumulator
// runs once for each piece of 128x128.
//
// Pieces are computed again through weak loads, element-wise and shape ops,
// MMAs, reductions, scans, and loops and branches that only read. Any other
// tile is stored in an alloca where it is made, and loaded where it is used:
// - one that a `while` carries, or a loop or branch that writes;
// - a load that cannot be repeated, or whose piece has gaps after a reshape;
// - the result of an atomic or of a load that is not weak;
// - a scan whose user takes its pieces in another order;
// - the middle of a very long chain of producers.

#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/CarriedSteps.h"
#include "Transforms/Channels.h"
#include "Transforms/CutMma.h"
#include "Transforms/LongAxis.h"
#include "Transforms/PieceLoop.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Slicer.h"
#include "Transforms/TileMemory.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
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

static bool hasOversizedTile(EntryOp kernel, uint64_t maxElements) {
  WalkResult walk = kernel.walk([&](Operation *op) {
    return WalkResult(failure(llvm::any_of(op->getResults(), [&](Value value) {
      return isOversized(value, maxElements);
    })));
  });
  return walk.wasInterrupted();
}

/// A piece of the last of several MMAs would repeat all of those before it, as
/// in attention. Pieces of their common rows do not.
static bool cutChainedMmas(EntryOp kernel, uint64_t maxElements) {
  Operation *mma = findMainMma(kernel);
  if (!mma || !isOversized(mma->getResult(0), maxElements) ||
      !containsOp(kernel, [&](Operation *op) {
        return op != mma && isa<MmaOpInterface>(op);
      }))
    return false;
  std::string whole = describe(getShapeOf(mma->getResult(0)));
  auto pieces = static_cast<int64_t>(llvm::bit_ceil(llvm::divideCeil(
      getElementCount(mma->getResult(0).getType()), maxElements)));
  if (cutMma(mma, MmaAxis::Rows, pieces))
    return false;
  remarkPassed(mma, "tile-cut-tiles", "Cut",
               "cut a tile of " + whole + " into " + Twine(pieces) +
                   " pieces of " + describe(getShapeOf(mma->getResult(0))));
  return true;
}

/// Whether `op` can run once for each piece of a tile that it carries, and
/// would not reduce whole tiles each time. A sum of MMAs is worth that.
static bool isWorthRepeating(Operation *op, uint64_t maxElements) {
  if (isa<scf::WhileOp>(op) || !isRepeatable(op))
    return false;
  return holds<MmaOpInterface>(op) || !containsOp(op, [&](Operation *inner) {
           return isOversizedConsumer(inner, maxElements);
         });
}

/// Whether a store of `tile`, right where it is made, may have pieces.
static bool hasPiecesAtOrigin(Value tile) {
  Operation *op = tile.getDefiningOp();
  if (auto load = dyn_cast<LoadViewOp>(op);
      load &&
      !isa_and_present<MakePartitionViewOp, MakeStridedViewOp,
                       MakeGatherScatterViewOp>(load.getView().getDefiningOp()))
    return false;
  return isWeakLoad(op) || isa<ScanOp, BroadcastOp, PermuteOp, ReshapeOp>(op) ||
         (op->hasTrait<OpTrait::Elementwise>() && isMemoryEffectFree(op));
}

namespace {
class TileCutter {
public:
  TileCutter(EntryOp kernel, uint64_t maxElements)
      : kernel(kernel), maxElements(maxElements),
        hasMemory(!waitsForOtherBlocks(kernel)) {}

  /// Returns whether it cut a tile.
  bool run();

private:
  bool cutOnce(bool isLastRound);
  CutOutcome cutTogether(ArrayRef<Operation *> consumers);
  CutOutcome cut(Operation *consumer);
  Operation *keep(Value tile);
  bool retryWithMemory(Operation *consumer, Value blocker);

  EntryOp kernel;
  uint64_t maxElements;
  bool hasMemory;
  int64_t loops = 0;
  /// The consumers that this round has yet to try, the next one last.
  SetVector<Operation *> pending;
  /// Those that it left whole, and why.
  llvm::MapVector<Operation *, std::string> skipped;
  /// The store of each result that is kept in memory, until it is cut.
  DenseMap<Operation *, Value> keptBy;
};
} // namespace

/// Erases `consumers` if it cuts them.
CutOutcome TileCutter::cutTogether(ArrayRef<Operation *> consumers) {
  CutOutcome outcome = buildPieceLoop(consumers, maxElements);
  if (outcome.pieceShape.empty())
    return outcome;
  ++loops;
  ArrayRef<int64_t> shape = getConsumedShape(consumers.back());
  int64_t pieces = ShapedType::getNumElements(shape) /
                   ShapedType::getNumElements(outcome.pieceShape);
  remarkPassed(consumers.back(), "tile-cut-tiles", "Cut",
               "cut a tile of " + describe(shape) + " into " + Twine(pieces) +
                   " pieces of " + describe(outcome.pieceShape));
  for (Operation *consumer : llvm::reverse(consumers)) {
    pending.remove(consumer);
    skipped.erase(consumer);
    keptBy.erase(consumer);
    // Only the casts for a store that is gone may still use it.
    SetVector<Operation *> dead;
    getForwardSlice(consumer, &dead);
    for (Operation *cast : llvm::reverse(dead))
      cast->erase();
    consumer->erase();
  }
  return outcome;
}

Operation *TileCutter::keep(Value tile) {
  Operation *store = keepInMemory(tile);
  keptBy[store] = tile;
  return store;
}

CutOutcome TileCutter::cut(Operation *consumer) {
  Value result = consumer->getResult(0);
  if (isOversized(result, maxElements) && !result.use_empty()) {
    if (!hasMemory)
      return {.obstacle = "its result cannot be kept in memory"};
    auto kept = llvm::find_if(
        keptBy, [&](const auto &entry) { return entry.second == result; });
    return cutTogether(
        {consumer, kept == keptBy.end() ? keep(result) : kept->first});
  }
  SmallVector<Operation *> consumers = findCompanions(consumer, maxElements);
  for (;; consumers.pop_back()) {
    CutOutcome outcome = cutTogether(consumers);
    if (!outcome.pieceShape.empty() || consumers.size() == 1)
      return outcome;
  }
}

/// Keeps `blocker` in memory if that can help. Its stores are then cut next,
/// and `consumer` after them.
bool TileCutter::retryWithMemory(Operation *consumer, Value blocker) {
  if (!hasMemory || keptBy.lookup(consumer) == blocker)
    return false;
  SmallVector<Operation *> stores;
  if (getChannelInto(blocker))
    stores = keepCarriedInMemory(blocker);
  else if (hasPiecesAtOrigin(blocker))
    stores = {keep(blocker)};
  else
    return false;
  pending.insert(consumer);
  pending.insert_range(llvm::reverse(stores));
  return true;
}

/// Returns whether another round may cut more.
bool TileCutter::cutOnce(bool isLastRound) {
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isOversizedConsumer(op, maxElements))
      pending.insert(op);
  });
  if (pending.empty())
    return false;

  int64_t earlierLoops = loops;
  skipped.clear();
  while (!pending.empty()) {
    Operation *consumer = pending.pop_back_val();
    CutOutcome outcome = cut(consumer);
    if (outcome.pieceShape.empty() &&
        llvm::none_of(outcome.blockers, [&](Value blocker) {
          return retryWithMemory(consumer, blocker);
        }))
      skipped[consumer] = outcome.obstacle;
  }
  bool goesOn = loops > earlierLoops && !isLastRound;
  if (!goesOn)
    for (auto &[consumer, obstacle] : skipped)
      remarkMissed(consumer, "tile-cut-tiles", "Cut",
                   "left a tile of " + describe(getConsumedShape(consumer)) +
                       " whole: " + obstacle);

  // The whole tiles are dead now, but for the tokens of their loads.
  eraseDeadValues(kernel);
  RewritePatternSet patterns(kernel.getContext());
  populateTokenPatterns(patterns);
  applyWithFolds(kernel, std::move(patterns));
  return goesOn;
}

bool TileCutter::run() {
  // What cat, extract and their like consist of can be cut.
  decomposeCompositeOps(kernel);
  if (cutChainedMmas(kernel, maxElements))
    ++loops;
  carryStepsAsScalars(kernel, maxElements);
  eraseDeadValues(kernel);
  // Ahead of any cut, so that these stores share loops with other consumers.
  if (hasMemory)
    keepCarriedInMemory(kernel, [&](Operation *op, Value sink) {
      return isOversized(sink, maxElements) &&
             !isWorthRepeating(op, maxElements);
    });
  for (int round = 1; cutOnce(round == kMaxRounds);)
    ++round;
  return loops > 0;
}

bool tile::cutTiles(EntryOp kernel, uint64_t maxElements) {
  if (!hasOversizedTile(kernel, maxElements))
    return false;
  bool isCut = TileCutter(kernel, maxElements).run();
  decomposeCompositeOps(kernel);
  simplify(kernel);
  return isCut;
}

static bool fitsCluster(EntryOp kernel, uint64_t maxElements, int64_t blocks) {
  if (blocks < 2 || !llvm::isPowerOf2_64(blocks) ||
      cast<HintedOpInterface>(*kernel).getHint(Hint::ClusterSize) == 1 ||
      std::cmp_greater(getLargestTile(kernel) / blocks, maxElements / 2))
    return false;
  CutAxis axis(kernel, blocks, /*allowsReductions=*/true);
  return succeeded(followLongAxis(kernel, axis));
}

namespace {
struct CutTiles final : tile::impl::CutTilesPassBase<CutTiles> {
  using Base::Base;

  void runOnOperation() override {
    if (maxElements == 0) {
      getOperation().emitError() << "max-elements must be at least 1, but is 0";
      return signalPassFailure();
    }
    for (EntryOp kernel : getOperation().getOps<EntryOp>())
      if (hasOversizedTile(kernel, maxElements) &&
          !fitsCluster(kernel, maxElements, cluster))
        TileCutter(kernel, maxElements).run();
  }
};
} // namespace
