#include "Conversion/TileToGPU/OrderStores.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/StoreOrder.h"
#include "Analysis/Origins.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/Views.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

static constexpr StringLiteral kPass = "tile-gpu-lower-views";
static constexpr size_t kMaxRunStores = 4;

namespace {
/// A range of addresses.
struct Extent {
  Value start, end;
};

/// Stores of one block, of which all but the first follow only the others.
using Run = SmallVector<Operation *, kMaxRunStores>;

class StoreOrderer {
public:
  explicit StoreOrderer(tile::EntryOp kernel) : waits(findStoreWaits(kernel)) {}

  void run();

private:
  bool isReliedOn(Operation *store) const;
  bool followsOnly(Operation *store, const Run &run, Operation *loop) const;
  bool canJoin(const Run &run, Operation *store) const;
  bool isCyclic(const Run &run) const;
  SmallVector<Extent> waitIfOverlapping(const Run &run,
                                        ArrayRef<Extent> past) const;
  void carryExtents(const Run &run) const;

  const llvm::MapVector<Operation *, bool> waits;
};
} // namespace

static Extent buildExtent(TileBuilder &b, Operation *store) {
  ViewAccess access = *ViewAccess::of(store);
  Type i64 = b.getI64Type();
  Value first = b.zero(i64), span = b.fill(i64, 1);
  for (auto [axis, side] : llvm::enumerate(access.type.getTileShape())) {
    Value stride = b.toUnsigned(access.getStride(axis), 64);
    auto add = [&](Value sum, Value steps) {
      return b.createOrFold<arith::AddIOp>(
          sum, b.createOrFold<arith::MulIOp>(steps, stride));
    };
    first = add(first,
                tile::buildTileStart(b, access.type, static_cast<int64_t>(axis),
                                     access.indices[axis]));
    span = add(span, b.fill(i64, side - 1));
  }
  Value start = tile::OffsetOp::create(b, access.array.base, first);
  return {b.toBits(start), b.toBits(tile::OffsetOp::create(b, start, span))};
}

static Value buildOverlaps(TileBuilder &b, Extent extent,
                           ArrayRef<Extent> others) {
  auto isBelow = [&](Value low, Value high) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ult, low, high);
  };
  Value overlaps = b.fill(b.getI1Type(), 0);
  for (Extent other : others) {
    Value startsBefore = isBelow(extent.start, other.end);
    overlaps = b.createOrFold<arith::OrIOp>(
        arith::AndIOp::create(b, startsBefore,
                              isBelow(other.start, extent.end)),
        overlaps);
  }
  return overlaps;
}

static void waitBefore(Operation *op, bool needsFence) {
  TileBuilder b(op);
  TmaStoreWaitOp::create(b, needsFence);
  tile::remarkPassed(op, kPass, "stream",
                     "a barrier here keeps TMA's stores in order");
}

/// A store with no wait of its own counts on that of the one before.
bool StoreOrderer::isReliedOn(Operation *store) const {
  return llvm::any_of(findSuccessors(store), [&](Operation *later) {
    return goesByTma(later) && !waits.contains(later);
  });
}

/// Whether all that `store` follows is in `run`, outside `loop`, or a load, for
/// which a plain barrier will do.
bool StoreOrderer::followsOnly(Operation *store, const Run &run,
                               Operation *loop) const {
  return llvm::all_of(findPredecessors(store),
                      [&](Operation *earlier) {
                        return llvm::is_contained(run, earlier) ||
                               (loop && !loop->isAncestor(earlier)) ||
                               (tile::isWeakLoad(earlier) &&
                                !waits.lookup(store));
                      }) &&
         !isReliedOn(store);
}

bool StoreOrderer::canJoin(const Run &run, Operation *store) const {
  return run.size() < kMaxRunStores &&
         run.back()->getBlock() == store->getBlock() &&
         run.back()->isBeforeInBlock(store) && followsOnly(store, run, nullptr);
}

/// Whether `run` follows no store of its loop but its own.
bool StoreOrderer::isCyclic(const Run &run) const {
  Operation *loop = run.front()->getParentOp();
  return isa<scf::ForOp>(loop) && followsOnly(run.front(), run, loop);
}

/// Tests each store against `past` and those before it, and gives their
/// extents.
SmallVector<Extent>
StoreOrderer::waitIfOverlapping(const Run &run, ArrayRef<Extent> past) const {
  SmallVector<Extent> extents(past);
  for (Operation *store : run) {
    TileBuilder b(store);
    Extent extent = buildExtent(b, store);
    if (!extents.empty()) {
      if (llvm::any_of(findPredecessors(store), tile::isWeakLoad))
        BarrierOp::create(b);
      b.setInsertionPointToStart(
          scf::IfOp::create(b, buildOverlaps(b, extent, extents),
                            /*withElseRegion=*/false)
              .thenBlock());
      TmaStoreWaitOp::create(b, waits.lookup(store));
      tile::remarkPassed(store, kPass, "stream",
                         "the store waits for those before it only if their "
                         "addresses overlap");
    }
    extents.push_back(extent);
  }
  extents.erase(extents.begin(), extents.begin() + past.size());
  return extents;
}

/// Lets the loop carry, for each array, an extent that covers all that `run`
/// has stored there.
void StoreOrderer::carryExtents(const Run &run) const {
  auto loop = cast<scf::ForOp>(run.front()->getParentOp());
  TileBuilder b(loop);
  DenseMap<Value, size_t> arrays;
  SmallVector<size_t> places;
  for (Operation *store : run) {
    SmallVector<Value> roots =
        tile::findAddressRoots(tile::getAddress(store).front());
    places.push_back(
        arrays
            .try_emplace(roots.empty() ? nullptr : roots.front(), arrays.size())
            .first->second);
  }
  SmallVector<Value> empty(arrays.size(), b.fill(b.getI64Type(), -1));
  empty.append(arrays.size(), b.zero(b.getI64Type()));

  auto widen = [&](OpBuilder &end, Location loc,
                   ArrayRef<BlockArgument> bounds) {
    SmallVector<Extent> past;
    for (size_t place : llvm::seq<size_t>(arrays.size()))
      past.push_back({bounds[place], bounds[arrays.size() + place]});
    SmallVector<Value> next(bounds);
    for (auto [place, extent] :
         llvm::zip(places, waitIfOverlapping(run, past))) {
      Value &low = next[place], &high = next[arrays.size() + place];
      low = arith::MinUIOp::create(end, loc, low, extent.start);
      high = arith::MaxUIOp::create(end, loc, high, extent.end);
    }
    return next;
  };
  IRRewriter rewriter(loop);
  (void)loop.replaceWithAdditionalYields(
      rewriter, empty, /*replaceInitOperandUsesInLoop=*/false, widen);
}

void StoreOrderer::run() {
  SmallVector<Run> runs;
  for (auto [op, needsFence] : waits) {
    if (!goesByTma(op)) {
      waitBefore(op, needsFence);
      continue;
    }
    Run *run =
        llvm::find_if(runs, [&](const Run &each) { return canJoin(each, op); });
    (run == runs.end() ? runs.emplace_back() : *run).push_back(op);
  }
  for (const Run &run : runs) {
    Operation *first = run.front();
    if (isCyclic(run)) {
      waitBefore(first->getParentOp(), waits.lookup(first));
      carryExtents(run);
    } else {
      waitBefore(first, waits.lookup(first));
      waitIfOverlapping(run, {});
    }
  }
}

void tile_gpu::orderStores(tile::EntryOp kernel) {
  kernel.walk([](Operation *op) {
    if (goesByTma(op) && followsRingLoad(op))
      setPlan<BulkStoreAttr>(op, getPlan<BulkStoreAttr>(op).getInnerAxis(),
                             /*followsRing=*/true);
  });
  StoreOrderer(kernel).run();
  kernel.walk([](tile::AccessOpInterface store) {
    if (!goesByTma(store))
      return;
    TileBuilder b(store);
    b.setInsertionPointAfter(store);
    store.getTokenMutable().clear();
    store.getResultToken().replaceAllUsesWith(tile::MakeTokenOp::create(b));
  });
}
