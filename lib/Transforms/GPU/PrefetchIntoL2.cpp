// Loads that must wait for a loop's writes can still ask L2 for later tiles.

#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/RareBranches.h"
#include "Analysis/TripCounts.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/GPU/LaterTrips.h"
#include "Transforms/GPU/Pipeliner.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Analysis/TopologicalSortUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-pipeline";

/// Whether `loop` carries floats that it computes from their last value, and
/// that are more than a running total: the loop reads them for other ends too.
static bool carriesState(scf::ForOp loop) {
  return llvm::any_of(loop.getRegionIterArgs(), [&](BlockArgument state) {
    SetVector<Operation *> users;
    if (isa<FloatType>(getElementTypeOrSelf(state)))
      getForwardSlice(state, &users);
    return users.contains(
               loop.getTiedLoopYieldedValue(state)->get().getDefiningOp()) &&
           llvm::any_of(users, llvm::IsaPred<tile::AccessOpInterface>);
  });
}

void tile_gpu::prefetchIntoL2(scf::ForOp loop) {
  constexpr int64_t kMinBytes = 64, kFewBytes = 512, kBytesAhead = 8192,
                    kMaxTripsAhead = 3;
  if (tile::runsRarely(loop) ||
      !tile::mayRunOften(loop.getBody()->getTerminator()) ||
      tile::containsOp(loop, [&](Operation *op) {
        return isa<WarmCacheOp, PrefetchOp>(op) ||
               (op != loop && isa<LoopLikeOpInterface>(op));
      }))
    return;
  SmallVector<tile::LoadPtrOp> loads;
  SetVector<Operation *> ops;
  int64_t bytes = 0;
  Variation variation(loop.getInductionVar());
  for (auto load : loop.getOps<tile::LoadPtrOp>()) {
    SmallVector<Value> inputs = {load.getPtr()};
    if (load.getMask())
      inputs.push_back(load.getMask());
    auto needed = findPrediction(loop, inputs);
    if (!needed || !tile::isWeakLoad(load) || !getPlan<AccessAttr>(load) ||
        load->hasAttr(kScatteredAttr) ||
        findPrediction(loop, load->getOperands()) ||
        variation.of(load.getPtr()) != Variation::Computed ||
        getBytes(load.getResult().getType()) < kMinBytes ||
        llvm::any_of(*needed, llvm::IsaPred<ConvertLayoutOp>))
      continue;
    loads.push_back(load);
    ops.insert_range(*needed);
    bytes += getBytes(load.getResult().getType());
  }
  // A recurrence has few blocks. Other loops tend to have enough of them to
  // keep DRAM busy, unless each asks for very little.
  if (loads.empty() || (bytes > kFewBytes && !carriesState(loop)))
    return;
  tile::TileBuilder b(&loop.getBody()->front());
  b.setLoc(loads.front().getLoc());
  auto [index, reaches] = skipTrips(
      b, loop, std::clamp<int64_t>(kBytesAhead / bytes, 1, kMaxTripsAhead));
  b.setInsertionPointToStart(
      scf::IfOp::create(b, reaches, /*withElseRegion=*/false).thenBlock());
  IRMapping later;
  later.map(loop.getInductionVar(), index);
  for (Operation *op : topologicalSort(ops))
    b.clone(*op, later);
  for (tile::LoadPtrOp load : loads) {
    auto access = getPlan<AccessAttr>(load);
    PrefetchOp::create(b, load.getLoc(), later.lookupOrDefault(load.getPtr()),
                       later.lookupOrDefault(load.getMask()), access.getAxis(),
                       access.getWidth());
    tile::remarkPassed(
        load, kPass, "prefetch",
        "the load follows a write, so later tiles are only brought into L2");
  }
}
