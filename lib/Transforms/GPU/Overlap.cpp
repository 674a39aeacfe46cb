#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Products.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Interleave.h"
#include "Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_OVERLAPPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kOverlappedAttr = "tile_gpu.overlapped";

/// The release that ends the hold that `wait` starts.
static RingReleaseOp findRelease(RingWaitOp wait) {
  for (Operation *op = wait->getNextNode(); op; op = op->getNextNode())
    if (auto release = dyn_cast<RingReleaseOp>(op);
        release && release.getRing() == wait.getRing())
      return release;
  return nullptr;
}

static void releaseEarly(RingWaitOp wait) {
  RingReleaseOp release = findRelease(wait);
  if (!release || release.getKeep() != 0)
    return;
  Operation *last = wait;
  for (Operation *reader : getReaders(wait)) {
    // A product reads until it has been waited for.
    while (isa<WgmmaOp>(reader) && reader->hasOneUse())
      reader = *reader->user_begin();
    reader = wait->getBlock()->findAncestorOpInBlock(*reader);
    if (reader->hasTrait<OpTrait::IsTerminator>())
      return;
    if (last->isBeforeInBlock(reader))
      last = reader;
  }
  if (isa<scf::ForOp>(last) && isa<WgmmaWaitOp>(last->getNextNode()))
    last = last->getNextNode();
  release->moveAfter(last);
}

/// The op that stages `operand` in each iteration, ahead of all the products.
static StageOp getStageAhead(Value operand, ArrayRef<WgmmaOp> products) {
  auto stage = dyn_cast_or_null<StageOp>(getOwner(operand));
  return stage && stage->getBlock() == products.front()->getBlock() &&
                 stage->isBeforeInBlock(products.front())
             ? stage
             : nullptr;
}

/// Whether the products of `loop` can stay in flight into the next iteration:
/// each only adds to a carried accumulator, and its operands are in buffers.
static bool onlyAccumulates(scf::ForOp loop, ArrayRef<WgmmaOp> products) {
  auto isSteady = [&](Value operand) {
    if (!isa<BufferType>(operand.getType()))
      return false;
    auto ring = dyn_cast_or_null<RingOp>(getOwner(operand));
    return loop.isDefinedOutsideOfLoop(operand) ||
           (ring && ring.getStages() > 1) || getStageAhead(operand, products);
  };
  for (WgmmaOp product : products) {
    WgmmaWaitOp wait = getWait(product);
    if (product->getParentOp() != loop || !isSteady(product.getLhs()) ||
        !isSteady(product.getRhs()) || !wait || !wait->hasOneUse() ||
        !product.getAcc().hasOneUse() || sharesStagingRoom(product, loop))
      return false;
  }
  // Follow each chain from its block argument to the same position's yield.
  size_t chained = 0;
  for (auto [argument, yielded] :
       llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    Value acc = argument;
    size_t length = 0;
    for (; acc.hasOneUse(); ++length) {
      auto product = dyn_cast<WgmmaOp>(*acc.user_begin());
      if (!product)
        break;
      acc = product->getNextNode()->getResult(0);
    }
    chained += acc == yielded ? length : 0;
  }
  return chained == products.size();
}

static void deferWaits(scf::ForOp loop) {
  SmallVector<WgmmaOp> products;
  loop.walk([&](WgmmaOp product) { products.push_back(product); });
  if (products.empty() || !onlyAccumulates(loop, products))
    return;

  SetVector<Operation *> rings;
  StageOp firstStage;
  for (WgmmaOp product : products) {
    Operation *wait = product->getNextNode();
    wait->replaceAllUsesWith(product);
    wait->erase();
    for (Value operand : product->getOperands().take_front(2)) {
      rings.insert(getOwner(operand));
      if (StageOp stage = getStageAhead(operand, products);
          stage && (!firstStage || stage->isBeforeInBlock(firstStage)))
        firstStage = stage;
    }
  }
  OpBuilder builder(loop.getContext());
  Location loc = products.back().getLoc();
  // A staged operand has one buffer, which is free once the products are done.
  if (firstStage)
    builder.setInsertionPoint(firstStage);
  else
    builder.setInsertionPointAfter(products.back());
  Operation *lateWait =
      WgmmaWaitOp::create(builder, loc, TypeRange(), ValueRange(),
                          firstStage ? 0 : products.size());

  SmallVector<Value> results;
  for (auto [result, yielded] :
       llvm::zip(loop.getResults(), loop.getYieldedValues()))
    if (yielded.getDefiningOp<WgmmaOp>())
      results.push_back(result);
  builder.setInsertionPointAfter(loop);
  auto drain = WgmmaWaitOp::create(builder, loc, ValueRange(results).getTypes(),
                                   results, 0);
  for (auto [result, finished] : llvm::zip(results, drain.getResults()))
    result.replaceAllUsesExcept(finished, drain);

  for (RingReleaseOp release :
       llvm::to_vector(loop.getBody()->getOps<RingReleaseOp>())) {
    if (!rings.contains(getOwner(release.getRing())))
      continue;
    builder.clone(*release);
    release.setKeep(1);
    if (release->isBeforeInBlock(lateWait))
      release->moveAfter(lateWait);
  }
  tile::remarkPassed(products.back(), "tile-gpu-overlap", "in-flight",
                     "the product stays in flight into the next iteration");
}

namespace {
struct Overlap final : tile_gpu::impl::OverlapPassBase<Overlap> {
  using OverlapPassBase::OverlapPassBase;

  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    if (failed(requireSchedule(getOperation())))
      return signalPassFailure();
    // Barriers already placed would not fit the new order.
    if (getPlan<AllocationAttr>(getOperation()) ||
        getOperation()->hasAttr(kOverlappedAttr))
      return;
    getOperation()->setAttr(kOverlappedAttr, UnitAttr::get(&getContext()));
    SmallVector<RingWaitOp> waits;
    getOperation().walk([&](RingWaitOp wait) { waits.push_back(wait); });
    getOperation().walk(deferWaits);
    llvm::for_each(waits, releaseEarly);
    if (interleave)
      getOperation().walk(interleaveProducts);
  }
};
} // namespace
