#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/SumChains.h"
#include "Analysis/LoopInvariance.h"
#include "Schedule/Planner.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "TileDialect/Schedule/Passes.h"
#include "TileDialect/Support/Remarks.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PLANPASS
#include "TileDialect/Schedule/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

std::optional<int64_t> tile_gpu::getHint(Operation *op, tile::Hint hint) {
  auto hinted = dyn_cast<tile::HintedOpInterface>(op);
  return hinted ? hinted.getHint(hint) : std::nullopt;
}

static std::pair<MmaPath, StringRef> choosePath(Operation *mma, bool hasWgmma) {
  Type lhs = mma->getOperand(0).getType();
  ArrayRef<int64_t> result = tile::getTileShape(mma->getResult(0).getType());
  int64_t rows = result[result.size() - 2];
  int64_t depthBytes = tile::getTileShape(lhs).back() * getElementBytes(lhs);
  if (isa<Float32Type, Float64Type>(getElementTypeOrSelf(lhs)))
    return {MmaPath::Fma, "f32 and f64 operands keep their precision"};
  if (rows < fragments::kRows || result.back() < fragments::kColumns ||
      depthBytes < fragments::kDepthBytes)
    return {MmaPath::Fma, "the tensor cores need at least 16 rows, 8 columns "
                          "and 32 bytes of depth"};
  if (!hasWgmma)
    return {MmaPath::MmaSync, ""};
  if (rows < fragments::kGroupRows)
    return {MmaPath::MmaSync, "wgmma needs at least 64 rows"};
  return {MmaPath::Wgmma, ""};
}

SmallVector<PlannedMma> tile_gpu::planMmas(tile::EntryOp kernel,
                                           const tile::Target &target,
                                           const Schedule &schedule) {
  bool hasWgmma = target.hasWgmma() && schedule.wgmma;
  SmallVector<PlannedMma> mmas;
  kernel.walk([&](Operation *op) {
    if (!isMma(op))
      return;
    auto [path, obstacle] = choosePath(op, hasWgmma);
    if (path == MmaPath::MmaSync && schedule.tcgen05) {
      obstacle = findTcgen05Obstacle(op, target)
                     .value_or(tmem::suitsWarps(schedule.warps)
                                   ? ""
                                   : "tcgen05 needs 4 or 8 computing warps");
      path = obstacle.empty() ? MmaPath::Tcgen05 : path;
    }
    mmas.push_back({op, path});
    std::string decision = ("the MMA uses " + stringifyMmaPath(path)).str();
    if (obstacle.empty())
      tile::remarkPassed(op, kPlanPass, "mma", decision);
    else
      tile::remarkMissed(op, kPlanPass, "mma", decision + ": " + obstacle);
  });
  return mmas;
}

LogicalResult tile_gpu::checkTcgen05(tile::EntryOp kernel,
                                     const tile::Target &target, bool isAsked) {
  if (!isAsked || target.hasTcgen05())
    return success();
  return emitError(kernel.getLoc())
         << "tcgen05=true needs sm_100, sm_103 or sm_110, but the target is "
         << target.getName();
}

static bool needsTcgen05(Operation *mma, const tile::Target &target) {
  return isa<PairMmaOp>(mma) ||
         (isa<ScaledMmaOp>(mma) && !target.has(tile::Feature::ScaledMmaSync));
}

/// Only our own launcher knows to launch a kernel with PDL. One that may say
/// itself when it waits is left to do so, and a grid barrier needs all the GPU.
/// One that is to run beside its predecessor, and never wait for it, needs
/// `early-start=false`.
static bool canUsePdl(tile::EntryOp kernel, tile::Target target) {
  return target.native && target.has(tile::Feature::Pdl) &&
         !tile::holds<tile::LaunchDependentsOp, tile::WaitForPrerequisitesOp,
                      tile::InlinePtxOp, tile::GridBarrierOp>(kernel);
}

static LogicalResult plan(tile::EntryOp kernel, const Schedule &schedule) {
  FailureOr<tile::Target> target = tile::Target::of(kernel);
  if (failed(target))
    return failure();
  if (failed(checkTcgen05(kernel, *target, schedule.tcgen05)))
    return failure();
  SmallVector<PlannedMma> mmas = planMmas(kernel, *target, schedule);
  SmallVector<PlannedRing> rings = planRings(kernel, *target, schedule);
  SmallVector<PlannedStore> stores;
  if (target->hasTma() && schedule.copies == CopyMode::Tma &&
      schedule.tmaStore && needsCopyingRole(rings))
    stores = planStores(kernel);
  FailureOr<ResourcesAttr> resources =
      planResources(kernel, *target, schedule, mmas, rings, stores);
  if (failed(resources))
    return failure();

  for (const PlannedMma &mma : mmas)
    if ((mma.path != MmaPath::Tcgen05 && needsTcgen05(mma.op, *target)) ||
        isa<PairMmaOp>(mma.op) != (getSpread(kernel) > 1))
      return emitError(mma.op->getLoc(),
                       "no instruction makes this MMA under this schedule");

  bool isPaired = getSpread(kernel) == 1 &&
                  planCluster(kernel, *target, schedule.cluster, mmas, rings);
  bool usesPdl = schedule.pdl && canUsePdl(kernel, *target);
  setPlan<ResourcesAttr>(
      kernel, resources->getWarps(), resources->getCopyWarps(),
      resources->getRegisters(), resources->getComputeRegisters(),
      resources->getCopyRegisters(), resources->getSharedBudget(),
      isPaired ? 2 : getSpread(kernel), usesPdl);
  if (usesPdl)
    tile::remarkPassed(
        kernel, kPlanPass, "launch",
        "the kernel uses PDL, and starts while the one before it ends");
  tile::remarkPassed(kernel, kPlanPass, "schedule",
                     Twine(resources->getWarps()) + " warps compute and " +
                         Twine(resources->getCopyWarps()) + " copy");
  for (const PlannedMma &mma : mmas)
    setPlan<MmaAttr>(mma.op, mma.path, mma.slices);
  for (const PlannedStore &store : stores) {
    setPlan<BulkStoreAttr>(store.op, store.innerAxis, /*followsRing=*/false);
    tile::remarkPassed(store.op, kPlanPass, "stream",
                       isa<tile::StoreViewOp>(store.op)
                           ? "the store uses TMA"
                           : "the atomic sum uses TMA");
  }
  for (auto [number, ring] : llvm::enumerate(rings)) {
    if (ring.parts > 1)
      tile::remarkPassed(
          ring.loads.front(), kPlanPass, "stream",
          Twine(ring.parts) +
              " loads fill one buffer, which needs no concatenating");
    for (Operation *load : ring.loads) {
      setPlan<StreamAttr>(load, ring.engine, static_cast<int64_t>(number),
                          ring.stages, ring.innerAxis, ring.roundsToTf32,
                          ring.isMulticast, ring.parts);
      tile::remarkPassed(load, kPlanPass, "stream",
                         "the load runs ahead by " +
                             stringifyCopyEngine(ring.engine) + " in " +
                             Twine(ring.stages) + " stages");
    }
  }
  return success();
}

namespace {
struct Plan final : tile_gpu::impl::PlanPassBase<Plan> {
  void runOnOperation() override {
    if (failed(restructure(getOperation(), plan)))
      signalPassFailure();
  }
};
} // namespace
