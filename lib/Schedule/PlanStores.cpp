// Picks the stores and atomic sums that go by TMA. Any order that tokens ask
// for can be kept by a wait, so the question is only what that wait would cost.

#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/StoreOrder.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/Origins.h"
#include "Schedule/Planner.h"
#include "Support/Pools.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Below this, each thread has only an instruction or two to save.
static constexpr int64_t kMinSumBytes = 4096;

static bool isWeakOrSum(Operation *op) {
  return tile::getMemoryOrder(op) == tile::MemoryOrder::Weak || isBulkSum(op);
}

/// Whether MMAs run between `store` and `later`, and give it time to end.
static bool hasTimeToEnd(Operation *store, Operation *later) {
  Block *block = store->getBlock();
  while (!block->findAncestorOpInBlock(*later))
    block = block->getParentOp()->getBlock();
  Operation *from = block->findAncestorOpInBlock(*store);
  Operation *to = block->findAncestorOpInBlock(*later);
  // After its last iteration, a loop's store is waited for only once.
  if (from != to && from != store && isa<LoopLikeOpInterface>(from))
    return true;
  for (Operation *op = from;;) {
    op = op->getNextNode() ? op->getNextNode() : &block->front();
    if (op == to)
      return false;
    if (tile::holds<tile::MmaOpInterface>(op))
      return true;
  }
}

/// A block frees its slot of the pool with no wait for TMA.
static bool mayWritePool(Operation *store) {
  return tile::containsOp(
             store->getParentOfType<tile::EntryOp>(),
             [](Operation *op) { return op->hasAttr(tile::kPoolAttr); }) &&
         !llvm::all_of(tile::findAddressRoots(tile::getAddress(store).front()),
                       [](Value root) {
                         return isa<BlockArgument>(root) &&
                                isa<tile::EntryOp>(
                                    root.getParentBlock()->getParentOp());
                       });
}

static std::optional<StringRef>
findOwnObstacle(Operation *store, const tile::AxisInfoAnalysis &facts) {
  if (getHint(store, tile::Hint::AllowTma) == 0)
    return "it says allow_tma = false";
  if (!isWeakOrSum(store) ||
      !llvm::all_of(findPredecessors(store), isWeakOrSum) ||
      !llvm::all_of(findSuccessors(store), isWeakOrSum))
    return "it is not weak, or is ordered with an op that is not";
  if (mayWritePool(store))
    return "it may write to an alloca";
  if (isBulkSum(store) &&
      getBytes(store->getOperand(0).getType()) < kMinSumBytes)
    return "it adds less than 4 KiB";
  return findTmaObstacle(store, facts);
}

SmallVector<PlannedStore> tile_gpu::planStores(tile::EntryOp kernel) {
  tile::AxisInfoAnalysis facts(kernel);
  auto decline = [](Operation *store, StringRef obstacle) {
    tile::remarkMissed(
        store, kPlanPass, "stream",
        Twine(isBulkSum(store) ? "the atomic sum" : "the store") +
            " does not use TMA: " + obstacle);
  };
  SetVector<Operation *> candidates;
  kernel.walk([&](Operation *op) {
    if (!(isa<tile::StoreViewOp>(op) || isBulkSum(op)) ||
        !op->getParentOfType<LoopLikeOpInterface>())
      return;
    if (std::optional<StringRef> obstacle = findOwnObstacle(op, facts))
      decline(op, *obstacle);
    else
      candidates.insert(op);
  });

  SmallVector<PlannedStore> stores;
  for (Operation *store : candidates) {
    if (llvm::all_of(findSuccessors(store), [&](Operation *later) {
          return candidates.contains(later) || hasTimeToEnd(store, later);
        }))
      stores.push_back({store, analyzeAccess(store, facts).getAxis()});
    else
      decline(store, "an access that follows at once would wait for it");
  }
  return stores;
}
