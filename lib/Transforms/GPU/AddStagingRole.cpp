#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/StoreOrder.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/Channels.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_ADDSTAGINGROLEPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::kWarpsPerGroup;

/// A thread holds its share of a tile at once, in half of these.
static constexpr int64_t kStagingRegisters = 64;
static constexpr int64_t kMaxBytes =
    kStagingRegisters / 2 * 4 * kWarpsPerGroup * tile::kWarpSize;
/// One is filled while an MMA reads another, and waits for a third.
static constexpr int64_t kStages = 3;

namespace {
/// The ops from a ring's wait to the `stage` that is its only use.
using Chain = SmallVector<Operation *>;

/// A ring that only such chains read.
struct StagedRing {
  RingOp ring;
  SmallVector<Chain> chains;
};
} // namespace

static std::optional<Chain> findChain(RingWaitOp wait) {
  Chain chain = {wait};
  while (!isa<StageOp>(chain.back())) {
    if (!chain.back()->hasOneUse())
      return std::nullopt;
    Operation *op = *chain.back()->user_begin();
    if (op->getBlock() != wait->getBlock() || op->getNumOperands() != 1 ||
        op->getNumResults() != 1 ||
        !(isa<LoadSharedOp, StageOp, tile::ReshapeOp, tile::PermuteOp>(op) ||
          (op->hasTrait<OpTrait::Elementwise>() && isMemoryEffectFree(op))) ||
        getNumElements(op->getResult(0).getType()) !=
            getNumElements(wait.getType()) ||
        getBytes(op->getResult(0).getType()) > kMaxBytes)
      return std::nullopt;
    chain.push_back(op);
  }
  // The computing role would wait only in the place of the `stage`.
  for (Operation *op = wait; op != chain.back(); op = op->getNextNode())
    if (tile::containsOp(op, isOrderedWrite))
      return std::nullopt;
  if (!llvm::all_of(getReaders(chain.back()->getResult(0)),
                    [&](Operation *reader) {
                      return isa<WgmmaOp>(reader) &&
                             reader->getBlock() == wait->getBlock();
                    }))
    return std::nullopt;
  return chain;
}

static std::optional<StagedRing> findChains(RingOp ring, Block &compute) {
  StagedRing found{ring};
  WalkResult result = compute.walk([&](RingWaitOp wait) -> WalkResult {
    if (wait.getRing() != ring)
      return success();
    std::optional<Chain> chain = findChain(wait);
    if (!chain || !isa<scf::ForOp>(wait->getParentOp()))
      return failure();
    found.chains.push_back(*chain);
    return success(chain->back()->getResultTypes() ==
                   found.chains.front().back()->getResultTypes());
  });
  auto copies = llvm::count_if(ring->getUsers(), llvm::IsaPred<RingAcquireOp>);
  if (result.wasInterrupted() || copies == 0 ||
      copies != std::ssize(found.chains) || ring.getEngine() != CopyEngine::Tma)
    return std::nullopt;
  return found;
}

/// Each copy that `role` starts becomes the staging of what it brings, and the
/// computing role waits for that instead.
static void moveChains(StagedRing staged, Region &role) {
  RingOp from = staged.ring;
  ImplicitLocOpBuilder b(from.getLoc(), from);
  auto to =
      RingOp::create(b,
                     b.getType<RingType>(
                         cast<StageOp>(staged.chains.front().back()).getType()),
                     kStages, CopyEngine::Threads, /*multicast=*/false);
  ArrayRef<Chain> chains = staged.chains;
  role.walk([&](RingAcquireOp copy) {
    if (copy.getRing() != from)
      return;
    const Chain &chain = chains.consume_front();
    b.setInsertionPoint(copy);
    IRMapping mapping;
    for (Operation *op : llvm::drop_end(chain))
      b.clone(*op, mapping);
    Operation *stage = chain.back();
    StoreSharedOp::create(b, mapping.lookup(stage->getOperand(0)),
                          RingAcquireOp::create(b, to).getBuffer());
    RingCommitOp::create(b, to);
    RingReleaseOp::create(b, from, 0);

    tile::remarkPassed(stage, "tile-gpu-add-staging-role", "stage",
                       "warps of their own stage the operand");
    b.setInsertionPoint(stage);
    stage->replaceAllUsesWith(RingWaitOp::create(b, to));
    for (Operation *op : llvm::reverse(chain))
      op->erase();
  });
  from.getResult().replaceUsesWithIf(
      to, [](OpOperand &use) { return getRole(use.getOwner()) == 0; });
}

/// Leaves only the loops and branches of the copying role, and what was added.
static void eraseCopies(Region &role, const DenseSet<Operation *> &copied) {
  SmallVector<Operation *> ops;
  role.walk([&](Operation *op) {
    if (copied.contains(op) &&
        isa<RingAcquireOp, RingCommitOp, TmaLoadOp, TensorMapsOp, RestrideOp>(
            op))
      ops.push_back(op);
  });
  for (Operation *op : llvm::reverse(ops))
    op->erase();
}

/// With a further group of warps; none if that leaves too few registers.
static ResourcesAttr shareRegisters(ResourcesAttr old, int64_t blocks) {
  constexpr int64_t kStep = 8, kMost = 248, kCopying = 32;
  int64_t computing = old.getWarps() / kWarpsPerGroup, groups = computing + 2;
  int64_t atLaunch =
      llvm::alignDown(tile::kRegistersPerSM /
                          (blocks * groups * kWarpsPerGroup * tile::kWarpSize),
                      kStep);
  if (atLaunch <= kStagingRegisters)
    return nullptr;
  int64_t each = llvm::alignDown(
      (atLaunch * groups - kCopying - kStagingRegisters) / computing, kStep);
  return ResourcesAttr::get(old.getContext(), old.getWarps(),
                            old.getCopyWarps(), atLaunch, std::min(each, kMost),
                            kCopying, old.getSharedBudget(), old.getCluster(),
                            old.getPdl());
}

static void addStagingRole(tile::EntryOp kernel, RolesOp roles,
                           int64_t blocks) {
  SmallVector<StagedRing> rings;
  for (RingOp ring : kernel.getOps<RingOp>())
    if (std::optional<StagedRing> found =
            findChains(ring, getComputeBlock(kernel)))
      rings.push_back(*found);
  if (rings.empty())
    return;
  ResourcesAttr resources =
      shareRegisters(getPlan<ResourcesAttr>(kernel), blocks);
  if (!resources)
    return;
  kernel->setAttr(ResourcesAttr::kKey, resources);

  ImplicitLocOpBuilder b(roles.getLoc(), roles);
  auto all = RolesOp::create(
      b, {resources.getWarps(), 1, kWarpsPerGroup},
      b.getDenseI64ArrayAttr({resources.getComputeRegisters(),
                              resources.getCopyRegisters(), kStagingRegisters}),
      3);
  Region &staging = all->getRegion(2);
  IRMapping mapping;
  roles->getRegion(1).cloneInto(&staging, mapping);
  for (unsigned role : {0, 1})
    all->getRegion(role).takeBody(roles->getRegion(role));
  roles.erase();
  DenseSet<Operation *> copied;
  copied.insert_range(llvm::make_second_range(mapping.getOperationMap()));
  for (const StagedRing &ring : rings)
    moveChains(ring, staging);
  eraseCopies(staging, copied);
  tile::eraseDeadValues(kernel);
}

namespace {
struct AddStagingRole final
    : tile_gpu::impl::AddStagingRolePassBase<AddStagingRole> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)))
      return signalPassFailure();
    auto schedule = getPlan<ScheduleAttr>(kernel);
    auto all = kernel.getOps<RolesOp>();
    if (!schedule || !schedule.getStagingRole() || all.empty() ||
        getPlan<AllocationAttr>(kernel))
      return;
    // One warp that only starts TMA computes no tiles, so it is cheap to
    // repeat.
    RolesOp roles = *all.begin();
    if (roles.getWarps().drop_front() == ArrayRef<int64_t>(1) &&
        roles.getWarps()[0] >= kWarpsPerGroup &&
        !tile::holds<AsyncCopyOp, ConvertLayoutOp, RestrideOp>(roles))
      addStagingRole(kernel, roles, schedule.getBlocks());
  }
};
} // namespace
