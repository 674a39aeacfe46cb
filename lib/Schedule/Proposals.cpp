#include "Schedule/Proposals.h"
#include "Analysis/Channels.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/ShortRows.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/TripCounts.h"
#include "Schedule/Planner.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Transforms/Pointers/Passes.h"
#include "Transforms/CutMma.h"
#include "Transforms/LongAxis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::kWarpSize;
using tile::kWarpsPerGroup;

namespace {
/// The sizes that the usual number of warps follows from, in elements.
struct Sizes {
  Sizes(tile::EntryOp kernel, ArrayRef<PlannedMma> mmas);

  int64_t largestTile;
  int64_t largestSum = 0;
  /// The most that one loop carries.
  int64_t carried = 0;
  /// The most accumulators that one block of IR keeps at a time.
  int64_t accumulators = 0;
  /// Whether a loop loads, and none reduces: so more warps cost no barrier.
  bool onlyStreams = false;
  /// Whether a small kernel loads its largest tiles one element at a time.
  bool gathers = false;
};
} // namespace

Sizes::Sizes(tile::EntryOp kernel, ArrayRef<PlannedMma> mmas)
    : largestTile(getLargestTile(kernel)) {
  bool reduces = false;
  kernel.walk([&](scf::ForOp loop) {
    onlyStreams |= tile::holds<tile::LoadViewOp, tile::LoadPtrOp>(loop);
    reduces |= tile::holds<tile::ReduceOp, tile::ScanOp>(loop);
    int64_t sum = 0;
    for (Type type : loop.getResultTypes())
      if (isa<RankedTensorType>(type))
        sum += getNumElements(type);
    carried = std::max(carried, sum);
  });
  onlyStreams &= !reduces;
  if (mmas.empty() && largestTile < 8 * kWarpsPerGroup * kWarpSize &&
      !tile::holds<tile::ReduceOp, tile::ScanOp>(kernel)) {
    tile::AxisInfoAnalysis facts(kernel);
    gathers = tile::containsOp(kernel, [&](Operation *op) {
      return tile::isLoad(op) &&
             getNumElements(op->getResult(0).getType()) == largestTile &&
             analyzeAccess(op, facts).getWidth() == 1;
    });
  }
  DenseMap<Block *, int64_t> perBlock;
  for (const PlannedMma &mma : mmas) {
    Operation *earlier = mma.op->getOperand(2).getDefiningOp();
    int64_t copies =
        (earlier && isMma(earlier) ? 0 : 1) + (needsPromotion(mma.op) ? 1 : 0);
    int64_t &sum = perBlock[mma.op->getBlock()];
    sum += copies * getNumElements(mma.op->getResult(0).getType());
    accumulators = std::max(accumulators, sum);
    largestSum =
        std::max(largestSum, getNumElements(mma.op->getResult(0).getType()));
  }
}

static int64_t getUsualWarps(const Sizes &sizes, ArrayRef<PlannedMma> mmas,
                             int64_t limit) {
  // The warps that give each thread `share` of `elements`, up to `most`.
  auto spread = [](int64_t elements, int64_t share, int64_t most) {
    return std::clamp<int64_t>(llvm::bit_ceil<uint64_t>(llvm::divideCeilSigned(
                                   elements, share * kWarpSize)),
                               1, most);
  };
  // Sums stay in tensor memory, but for the one that is being read.
  if (uses(mmas, MmaPath::Tcgen05))
    return std::max(kWarpsPerGroup, spread(sizes.largestSum, 64, 8));
  bool hasWgmma = uses(mmas, MmaPath::Wgmma);
  if (!hasWgmma && !uses(mmas, MmaPath::MmaSync)) {
    // Fill four warps with one wide access each, then give each thread more
    // loads in flight, and only then add warps. Kernels that loop have few
    // blocks, and need more warps in each to fill the GPU.
    return std::max({spread(sizes.largestTile, sizes.gathers ? 2 : 8, 4),
                     sizes.onlyStreams ? spread(sizes.largestTile, 16, 8) : 1,
                     spread(std::max(sizes.largestTile, sizes.carried), 32, 16),
                     spread(sizes.largestTile, 64, limit)});
  }
  int64_t warps = std::max(
      {spread(sizes.largestTile, kMaxThreadElements, limit),
       spread(sizes.accumulators, 192, 16), spread(sizes.accumulators, 4, 4),
       spread(sizes.accumulators, 64, 8) / (hasWgmma ? 2 : 1)});
  for (const PlannedMma &mma : mmas) {
    Type result = mma.op->getResult(0).getType();
    int64_t rows = getNumElements(result) / tile::getTileShape(result).back();
    // Two groups keep the tensor cores busy while one of them does other work.
    if (mma.path == MmaPath::Wgmma)
      warps = std::max(warps, std::min<int64_t>(rows / fragments::kRows, 8));
  }
  return warps;
}

/// What each trip of the loops loads ahead for their MMAs.
static int64_t countStepBytes(ArrayRef<PlannedRing> rings, CopyEngine engine) {
  int64_t bytes = 0;
  for (const PlannedRing &ring : rings)
    if (!ring.isReused && !ring.isOptional && ring.engine == engine)
      bytes += std::ssize(ring.loads) / ring.parts * ring.getBytes();
  return bytes;
}

Proposals tile_gpu::proposeOccupancies(tile::EntryOp kernel,
                                       const tile::Target &target,
                                       const Schedule &schedule,
                                       Occupancy constraint) {
  // The warps are still to be chosen, and should rule out no instruction.
  Schedule open = schedule;
  open.warps = constraint.warps ? constraint.warps : kWarpsPerGroup;
  SmallVector<PlannedMma> mmas = planMmas(kernel, target, open);
  SmallVector<PlannedRing> rings = planRings(kernel, target, schedule);
  Sizes sizes(kernel, mmas);
  int64_t warps = constraint.warps;
  if (!warps)
    warps = limitWarpsForShortRow(
        kernel, getUsualWarps(sizes, mmas, getMaxWarps(rings)));

  Proposals proposals;
  auto add = [&](SmallVector<Occupancy> &list, Occupancy each) {
    if (each.warps > 0 && each.warps <= getMaxWarps(rings) &&
        (!constraint.warps || each.warps == constraint.warps) &&
        !llvm::is_contained(proposals.usual, each))
      list.push_back(each);
  };
  // Two blocks of one group each do not wait for each other, and one's epilogue
  // runs under the other's MMAs.
  bool onlyAccumulates =
      !mmas.empty() && llvm::all_of(mmas, [&](const PlannedMma &each) {
        return each.path == MmaPath::Wgmma &&
               isa<BlockArgument>(each.op->getOperand(2)) &&
               isa_and_nonnull<tile::LoadViewOp, tile::LoadPtrOp>(
                   traceOperand(each.op->getOperand(0), rings)
                       .root.getDefiningOp());
      });
  if (onlyAccumulates && !rings.empty() && warps == 2 * kWarpsPerGroup &&
      constraint.blocks != 1)
    add(proposals.usual, {warps / 2, std::max<int64_t>(constraint.blocks, 2)});
  // The same holds for mma.sync, where larger shares also read fewer operands.
  if (uses(mmas, MmaPath::MmaSync) && !(target.hasWgmma() && schedule.wgmma) &&
      !rings.empty() && warps == 2 * kWarpsPerGroup && constraint.blocks != 1)
    add(proposals.usual, {warps / 2, std::max<int64_t>(constraint.blocks, 2)});
  // In a block that is to be alone, one group measures faster too, unless its
  // steps are short.
  constexpr int64_t kLongStepBytes = 32768;
  if (onlyAccumulates && warps == 2 * kWarpsPerGroup &&
      constraint.blocks == 1 &&
      countStepBytes(rings, CopyEngine::Tma) >= kLongStepBytes)
    add(proposals.usual, {warps / 2, 1});
  // A second block hides the first one's start and end. Left alone, ptxas may
  // give a wide block a few registers too many for that.
  bool isWideAndLight =
      mmas.empty() &&
      (warps == 16 || (warps == 8 && sizes.carried > sizes.largestTile)) &&
      sizes.largestTile <= 16 * warps * kWarpSize;
  // A persistent block of tcgen05 does that itself, with all of tensor memory.
  bool overlapsItself =
      uses(mmas, MmaPath::Tcgen05) && tile::holds<LogicalGridOp>(kernel);
  if (!constraint.blocks && !overlapsItself &&
      (!rings.empty() || isWideAndLight))
    add(proposals.usual, {warps, 2});
  int64_t blocks = std::max<int64_t>(constraint.blocks, 1);
  add(proposals.usual, {warps, blocks});
  add(proposals.others, {warps * 2, blocks});
  add(proposals.others, {warps / 2, blocks});
  // Only further blocks hide the start of one that runs a single tile block.
  if (!constraint.blocks && !mmas.empty() && !rings.empty() &&
      !tile::holds<LogicalGridOp>(kernel))
    for (int64_t more : {2, 3})
      proposals.others.push_back({warps, more});
  return proposals;
}

/// The constant by which `use` moves a counter of tile blocks on, if it does.
static std::optional<int64_t> getCounterStep(OpOperand &use) {
  if (auto loop = dyn_cast<scf::ForOp>(use.getOwner());
      loop && &use == &loop.getLowerBoundMutable() &&
      tile::holds<tile::MmaOpInterface>(loop))
    return getConstantIntValue(loop.getStep());
  auto sum = dyn_cast<arith::AddIOp>(use.getOwner());
  if (!sum || llvm::none_of(sum->getUses(), [](OpOperand &next) {
        return next.getOwner()->hasTrait<OpTrait::IsTerminator>() &&
               isa<LoopLikeOpInterface>(next.getOwner()->getParentOp());
      }))
    return std::nullopt;
  return getConstantIntValue(sum.getRhs());
}

bool tile_gpu::hasOneBlockPerSM(tile::EntryOp kernel) {
  // A smaller step is more likely to split one tile block's work.
  constexpr int64_t kFewestSMs = 32, kMostSMs = 160;
  SetVector<Value> counters;
  bool isLinear = true;
  kernel.walk([&](tile::GetTileBlockIdOp id) {
    counters.insert(id.getX());
    isLinear &= id.getY().use_empty() && id.getZ().use_empty();
  });
  if (!isLinear || !tile::holds<tile::MmaOpInterface>(kernel))
    return false;
  for (size_t next = 0; next < counters.size(); ++next) {
    for (OpOperand &use : counters[next].getUses()) {
      if (std::optional<int64_t> step = getCounterStep(use);
          step >= kFewestSMs && step <= kMostSMs)
        return true;
      if (std::optional<tile::Channel> carried = tile::getChannelFrom(use))
        counters.insert_range(carried->sinks);
      else if (isa<tile::AssumeOp, arith::ExtSIOp, arith::ExtUIOp>(
                   use.getOwner()))
        counters.insert(use.getOwner()->getResult(0));
    }
  }
  return false;
}

Schedule tile_gpu::withoutCopyingRole(Schedule schedule) {
  schedule.copies = CopyMode::Multistage;
  schedule.grid = std::min(schedule.grid, GridMode::Bands);
  return schedule;
}

/// Whether a loop that loads nothing, such as a triangular solve, waits for
/// reductions or MMAs of its own. Only further blocks hide that.
static bool iteratesOnChip(tile::EntryOp kernel) {
  return tile::containsOp(kernel, [](Operation *op) {
    return isa<LoopLikeOpInterface>(op) &&
           tile::holds<tile::ReduceOp, tile::MmaOpInterface>(op) &&
           !tile::holds<tile::AccessOpInterface>(op);
  });
}

bool tile_gpu::prefersMultistage(tile::EntryOp kernel,
                                 const tile::Target &target,
                                 const Schedule &schedule) {
  SmallVector<PlannedRing> own =
      planRings(kernel, target, withoutCopyingRole(schedule));
  SmallVector<PlannedRing> byRole = planRings(kernel, target, schedule);
  if (byRole.empty() && !tile::loopsOverMmas(kernel)) {
    // A short tile block copies all at once, and needs another to hide that.
    int64_t all = 0;
    for (const PlannedRing &ring : own)
      all += ring.wantedStages * ring.getBytes();
    return all > 0 && all < target.getSharedBytesPerSM() / 2;
  }
  int64_t bytes = countStepBytes(own, CopyEngine::CpAsync);
  // Where pointers were raised, small tiles go as they would have anyway.
  auto isSmall = [](const PlannedRing &ring) {
    Operation *load = ring.loads.front();
    return ring.isReused || (getNumElements(load->getResult(0).getType()) <=
                                 kSmallCopyElements &&
                             !tile::holds<tile::StorePtrOp, tile::StoreViewOp>(
                                 load->getParentOp()));
  };
  return bytes > 0 &&
         llvm::all_of(own,
                      [](const PlannedRing &ring) {
                        return ring.isOptional || ring.isInSight();
                      }) &&
         (3 * countStepBytes(byRole, CopyEngine::Tma) <= 2 * bytes ||
          iteratesOnChip(kernel) ||
          (kernel->hasAttr(tile::kRaisePointersAttr) &&
           llvm::all_of(own, isSmall)));
}

SmallVector<Schedule> tile_gpu::proposeTileCuts(tile::EntryOp kernel,
                                                const Schedule &schedule) {
  // Where smaller tiles spill, it is for their number, which no cut lowers.
  constexpr int64_t kMinPiece = 2048;
  Schedule cut = schedule;
  cut.maxElements = std::min(
      tile::kRegistersPerSM,
      (cut.maxElements ? cut.maxElements : getLargestTile(kernel)) / 2);
  return SmallVector<Schedule>(cut.maxElements >= kMinPiece ? 1 : 0, cut);
}

int64_t tile_gpu::proposeSpread(tile::EntryOp kernel) {
  return std::clamp<int64_t>(getLargestTile(kernel) / kSpreadPiece, 2,
                             kMaxClusterBlocks);
}

SmallVector<Schedule> tile_gpu::proposeMmaCuts(tile::EntryOp kernel,
                                               const Schedule &schedule) {
  SmallVector<Schedule> cuts;
  Operation *main = tile::findMainMma(kernel);
  if (!main)
    return cuts;
  for (auto [axis, pieces] :
       {std::pair(tile::MmaAxis::Rows, &Schedule::rowPieces),
        std::pair(tile::MmaAxis::Columns, &Schedule::columnPieces)})
    if (schedule.*pieces < kMaxPieces &&
        getSide(main, axis) / schedule.*pieces >= 2 * fragments::kRows)
      cuts.emplace_back(schedule).*pieces *= 2;

  // Where shared memory is scarce, what other cuts have left is sliced too.
  constexpr int64_t kAmpleSharedBytes = int64_t{128} * 1024;
  bool isScarce =
      tile::Target::of(kernel)->getMaxSharedBytesPerBlock() < kAmpleSharedBytes;
  int64_t largest = 0;
  int64_t least = INT64_MAX;
  kernel.walk([&](tile::MmaOpInterface mma) {
    bool isCut = isScarce && isa<BlockArgument>(mma.getAcc());
    largest = std::max(
        {largest,
         getBytes(mma.getLhs().getType()) / (isCut ? schedule.rowPieces : 1),
         getBytes(mma.getRhs().getType()) /
             (isCut ? schedule.columnPieces : 1)});
    least = std::min(least, getOperandBytes(mma) /
                                std::max<int64_t>(getMostSlices(mma), 1));
  });
  // No ring has room for two slices of more.
  constexpr int64_t kMaxSliceBytes = 32768;
  int64_t bytes = std::min(
      kMaxSliceBytes,
      (schedule.sliceBytes ? std::min(schedule.sliceBytes, largest) : largest) /
          2);
  if (bytes >= std::max(least, kMinCutLimit))
    cuts.emplace_back(schedule).sliceBytes = bytes;
  return cuts;
}

/// The MMAs whose results reach `operand` element by element, and whether each
/// arrives transposed.
static SmallVector<std::pair<Operation *, bool>> findProducers(Value operand) {
  SmallVector<std::pair<Operation *, bool>> producers;
  SetVector<std::pair<Value, unsigned>> reached;
  reached.insert({operand, 0});
  for (size_t next = 0; next < reached.size(); ++next) {
    auto [tile, isTransposed] = reached[next];
    Operation *op = tile.getDefiningOp();
    if (!op || tile::getTileShape(tile.getType()).size() < 2)
      continue;
    if (isMma(op))
      producers.emplace_back(op, isTransposed);
    else if (auto permute = dyn_cast<tile::PermuteOp>(op))
      reached.insert({permute.getSource(),
                      isTransposed ^ (permute.getPermutation().back() + 1 !=
                                      std::ssize(permute.getPermutation()))});
    else if (op->hasTrait<OpTrait::Elementwise>())
      for (Value source : op->getOperands())
        reached.insert({source, isTransposed});
  }
  return producers;
}

SmallVector<SmallVector<int64_t>> tile_gpu::proposeSwaps(tile::EntryOp kernel,
                                                         bool hasWgmma) {
  SmallVector<Operation *> mmas = getMmas(kernel);
  // Each MMA that takes another's result votes on both.
  DenseMap<Operation *, int> votes;
  for (Operation *mma : mmas) {
    auto producers = findProducers(mma->getOperand(0));
    bool isOnRight = producers.empty();
    if (isOnRight)
      producers = findProducers(mma->getOperand(1));
    if (!producers.empty())
      votes[mma] += isOnRight ? 2 : -2;
    for (auto [producer, isTransposed] : producers)
      votes[producer] += isTransposed != isOnRight ? 1 : -1;
  }

  SmallVector<int64_t> chained;
  SmallVector<int64_t> lowOnRows;
  SmallVector<int64_t> converted;
  auto isLoaded = [](Operation *mma, unsigned number) {
    Value root = Rearranged::of(mma->getOperand(number)).root;
    if (auto rounding = root.getDefiningOp<tile::FToFOp>();
        rounding && getElementTypeOrSelf(root).isTF32())
      root = Rearranged::of(rounding->getOperand(0)).root;
    return isa_and_nonnull<tile::LoadViewOp, tile::LoadPtrOp>(
        root.getDefiningOp());
  };
  int64_t neededRows = hasWgmma ? fragments::kGroupRows : fragments::kRows;
  for (auto [number, mma] : llvm::enumerate(mmas)) {
    int64_t rows = getSide(mma, tile::MmaAxis::Rows);
    if (votes.lookup(mma) > 0)
      chained.push_back(static_cast<int64_t>(number));
    if (rows >= fragments::kColumns && rows < neededRows &&
        getSide(mma, tile::MmaAxis::Columns) >= neededRows)
      lowOnRows.push_back(static_cast<int64_t>(number));
    // wgmma can transpose only 16-bit elements as it reads them.
    bool mayBeStaged =
        !isLoaded(mma, 1) || getElementBytes(mma->getOperand(1).getType()) != 2;
    if (hasWgmma && !votes.contains(mma) && isLoaded(mma, 0) && mayBeStaged &&
        getSide(mma, tile::MmaAxis::Columns) >= neededRows)
      converted.push_back(static_cast<int64_t>(number));
  }
  SmallVector<SmallVector<int64_t>> sets;
  for (const SmallVector<int64_t> &set : {chained, lowOnRows, converted})
    if (!set.empty() && !llvm::is_contained(sets, set))
      sets.push_back(set);
  return sets;
}
