#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/LayoutShuffle.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/SharedAccess.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/RareBranches.h"
#include "Schedule/Estimate.h"
#include "Schedule/Iteration.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "Transforms/GPU/Pipeliner.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <deque>

using namespace mlir;
using namespace mlir::tile_gpu;

/// For a loop whose bounds are known only at run time.
static constexpr double kAssumedTrips = 32;
static constexpr double kSharedBytesPerCycle = 128;
/// The cycles between two instructions of one warp.
static constexpr double kIssueInterval = 1.5, kSpecialInterval = 8;
static constexpr double kLoadLatency = 600, kMmaLatency = 60,
                        kBarrierLatency = 60, kShuffleLatency = 25,
                        kClusterLatency = 250;

namespace {
enum Part : uint8_t { Tensor, Special, Issue, Shared, L2, Latency, Stall };
/// The cycles that a block keeps each unit of its SM busy, and those that a
/// warp would take with the units to itself.
using Cost = std::array<double, Stall + 1>;
static_assert(Latency == kNumUnits, "the first parts are the units");

class CycleModel {
public:
  CycleModel(const tile::Target &target, int64_t warps)
      : target(target), warps(warps),
        groups(
            std::max(1.0, static_cast<double>(warps) / tile::kWarpsPerGroup)) {}

  /// Adds to `spans`, if given, as though the block began at `origin`.
  Cost measure(Block &block, Spans *spans = nullptr, double origin = 0);

  int64_t fewestStages = INT64_MAX;

private:
  /// One run through a block of IR.
  struct Timeline {
    Cost cost{};
    /// How many warp groups want each unit at the same time.
    double rivals = 1;
    /// Whether fragments are read ahead, under the MMAs.
    bool readsAhead = false;
    /// When each MMA in flight will end.
    std::deque<double> ends;
    /// The last of them to start, and how long it runs.
    Operation *lastMma = nullptr;
    double lastMmaCycles = 0;
  };

  double countRegisters(Value tile) const {
    return static_cast<double>(
        getLayout(tile.getType(), warps).getNumRegisters());
  }
  /// With every thread's copy.
  double countBytes(Value tile) const {
    return countRegisters(tile) *
           static_cast<double>(warps * tile::kWarpSize *
                               getElementBytes(tile.getType()));
  }
  void issue(Timeline &time, double instructions) const;
  void useShared(Timeline &time, double bytes) const;
  void addMma(Timeline &time, Operation *mma) const;
  void addTcgen05(Timeline &time, Tcgen05MmaOp mma) const;
  void addRingWait(Timeline &time, RingWaitOp wait);
  void addControlFlow(Timeline &time, Operation *op);
  void addTileOp(Timeline &time, Operation *op) const;
  void record(Operation *op, const Cost &before, const Timeline &time,
              Spans &spans, double origin);

  const tile::Target &target;
  int64_t warps;
  double groups;
};
} // namespace

void CycleModel::issue(Timeline &time, double instructions) const {
  time.cost[Issue] += instructions * groups;
  time.cost[Latency] += instructions * std::max(kIssueInterval, time.rivals);
}

void CycleModel::useShared(Timeline &time, double bytes) const {
  time.cost[Shared] += bytes / kSharedBytesPerCycle;
  time.cost[Latency] += bytes / kSharedBytesPerCycle * time.rivals / groups;
}

void CycleModel::addMma(Timeline &time, Operation *mma) const {
  Type lhs = mma->getOperand(0).getType();
  Type result = mma->getResult(0).getType();
  auto depthBytes = static_cast<double>(
      tile::getTileShape(getHeldTile(lhs)).back() * getElementBytes(lhs));
  double results = countRegisters(mma->getResult(0)) * tile::kWarpSize *
                   static_cast<double>(warps);
  bool isAsync = isa<WgmmaOp>(mma);
  // A quarter of the tensor cores serves each warp.
  double cycles =
      results * depthBytes * std::max(1.0, 4.0 / static_cast<double>(warps)) /
      static_cast<double>(isAsync ? target.wgmmaRate : target.mmaSyncRate);
  time.cost[Tensor] += cycles;

  // Each warp reads its rows and columns. A wgmma's four share the columns.
  IndexSpace space = getIndexSpace(result);
  Bits held = ~getLayout(result, warps).warp.getOutputMask();
  double rows = 1 << llvm::popcount(space.getMask(space.getRank() - 2) & held);
  double perWarp = results / static_cast<double>(warps);
  const double lines[] = {rows,
                          perWarp / (isAsync ? fragments::kGroupRows : rows)};
  double bytes = 0;
  for (auto [type, count] : llvm::zip(mma->getOperandTypes(), lines)) {
    if (isa<BufferType>(type))
      bytes += count * depthBytes * static_cast<double>(warps);
    // To round a register takes an instruction for each of its bytes.
    if (getElementTypeOrSelf(getHeldTile(type)).isF32())
      issue(time, count * depthBytes / tile::kWarpSize);
  }
  time.cost[Shared] += bytes / kSharedBytesPerCycle;

  double own =
      std::max(cycles, bytes / kSharedBytesPerCycle) * time.rivals / groups;
  if (!isAsync) {
    time.cost[Latency] += own + (time.readsAhead ? 0 : kMmaLatency);
    return;
  }
  time.ends.push_back(own + std::max(time.cost[Latency] + kMmaLatency,
                                     time.ends.empty() ? 0 : time.ends.back()));
  time.lastMma = mma;
  time.lastMmaCycles = own;
}

/// The issuing warp goes no faster than its MMAs.
void CycleModel::addTcgen05(Timeline &time, Tcgen05MmaOp mma) const {
  BufferType lhs = mma.getLhs().getType(), acc = mma.getAcc().getType();
  // 64 rows take as long as 128.
  int64_t sums = tmem::countColumns(acc) * tile::kTensorMemoryLanes;
  double cycles =
      static_cast<double>(sums * lhs.getShape().back() * getElementBytes(lhs)) /
      static_cast<double>(target.tcgen05Rate);
  int64_t passes =
      llvm::divideCeilSigned(acc.getShape().end()[-2], tmem::kMaxRows);
  double reading =
      static_cast<double>(passes * getBytes(mma.getRhs().getType()) +
                          (lhs.isInTensorMemory() ? 0 : getBytes(lhs))) /
      kSharedBytesPerCycle;
  time.cost[Tensor] += cycles;
  time.cost[Shared] += reading;
  time.cost[Latency] += std::max(cycles, reading);
}

void CycleModel::addRingWait(Timeline &time, RingWaitOp wait) {
  // The cost of a staging or issuing role covers what it hands on.
  if (wait.getHeld() ||
      wait.getRing().getDefiningOp<RingOp>().getEngine() >= CopyEngine::Threads)
    return;
  auto bytes = static_cast<double>(getBytes(wait.getType()));
  time.cost[L2] += bytes / tile::kL2BytesPerCycle;
  time.cost[Shared] += bytes / kSharedBytesPerCycle;
  // Each further buffer hides most of what is left of a load's time.
  int64_t stages = wait.getRing().getDefiningOp<RingOp>().getStages();
  // Warps that copy for themselves meet at a barrier for each buffer. They fill
  // it again under another MMA, which is as good as one more stage.
  if (!wait->getParentOfType<RolesOp>() && !time.readsAhead) {
    time.cost[Latency] += kBarrierLatency;
    auto mmas = wait->getBlock()->getOps<MmaSyncOp>();
    stages += llvm::any_of(mmas, [&](MmaSyncOp mma) {
      return !llvm::is_contained(getReaders(wait), mma);
    });
  }
  // An MMA in flight holds one, which leaves none to fill ahead in a ring of
  // two.
  bool isStarved = stages == 2 &&
                   llvm::any_of(wait.getRing().getUsers(), [](Operation *user) {
                     auto release = dyn_cast<RingReleaseOp>(user);
                     return release && release.getKeep() > 0;
                   });
  double stall = (kLoadLatency + bytes / tile::kL2BytesPerCycle) /
                 std::pow(static_cast<double>(isStarved ? 1 : stages), 3);
  time.cost[Stall] += stall;
  time.cost[Latency] += stall;

  auto loop = dyn_cast<scf::ForOp>(wait->getParentOp());
  if (loop && llvm::none_of(loop.getOps(), [](Operation &op) {
        return tile::holds<scf::ForOp>(&op) &&
               tile::holds<WgmmaOp, MmaSyncOp, Tcgen05MmaOp, TmemLoadOp>(&op);
      }))
    fewestStages = std::min(fewestStages, stages);
}

static double countTrips(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return isa<scf::IfOp>(op) ? 1 : kAssumedTrips;
  if (loop.getLowerBound().getDefiningOp<LogicalGridOp>())
    return 1;
  if (std::optional<APInt> trips = loop.getStaticTripCount())
    return trips->roundToDouble();
  if (auto size = loop->getAttrOfType<IntegerAttr>(kBatchAttr))
    return kAssumedTrips / static_cast<double>(std::max<uint64_t>(
                               size.getValue().getLimitedValue(), 1));
  return kAssumedTrips - (loop->hasAttr(kPeeledAttr) ? 1 : 0);
}

/// A branch counts as its longer arm, unless that is rare.
void CycleModel::addControlFlow(Timeline &time, Operation *op) {
  Cost inner{};
  for (Region &region : op->getRegions()) {
    Cost arm = region.empty() || tile::isRareElse(region)
                   ? Cost{}
                   : measure(region.front());
    for (auto [total, part] : llvm::zip(inner, arm))
      total = isa<scf::IfOp>(op) ? std::max(total, part) : total + part;
  }
  for (auto [total, part] : llvm::zip(time.cost, inner))
    total += part * countTrips(op);
}

void CycleModel::addTileOp(Timeline &time, Operation *op) const {
  if (auto copy = dyn_cast<AsyncCopyOp>(op)) {
    // With its address and mask. The wait accounts for the bytes.
    constexpr double kInstructionsPerCopy = 4;
    issue(time, kInstructionsPerCopy * countRegisters(copy.getPtr()) /
                    static_cast<double>(getAccessWidth(
                        op, getLayout(copy.getPtr().getType(), warps))));
  } else if (Value pointers = getPointers(op)) {
    auto bytes =
        static_cast<double>(getBytes(tile::getPointeeTile(pointers.getType())));
    time.cost[L2] += bytes / tile::kL2BytesPerCycle;
    issue(time, countRegisters(pointers));
    // Single elements pass L1 a line at a time, and may each need an address.
    if (auto repeats = op->getAttrOfType<IntegerAttr>(kScatteredAttr);
        repeats && isa<RankedTensorType>(pointers.getType()))
      useShared(time,
                kSharedBytesPerCycle *
                    static_cast<double>(
                        warps *
                        countLines(op, getLayout(pointers.getType(), warps))) /
                    static_cast<double>(repeats.getInt()));
    if (isa<tile::LoadPtrOp>(op) && !op->hasAttr(kPrefetchedAttr)) {
      time.cost[Stall] += kLoadLatency + bytes / tile::kL2BytesPerCycle;
      time.cost[Latency] += kLoadLatency + bytes / tile::kL2BytesPerCycle;
    }
  } else if (std::optional<LayoutShuffle> shuffle = LayoutShuffle::of(op)) {
    issue(time,
          static_cast<double>(shuffle->numSelects + shuffle->numShuffles));
    time.cost[Latency] += kShuffleLatency;
  } else if (auto stage = dyn_cast<StageOp>(op);
             stage && stage.getType().getShape() ==
                          stage.getSource().getType().getShape()) {
    // A tile that was loaded across the buffer's rows goes in element by
    // element.
    Type tile = stage.getSource().getType();
    int64_t passes =
        SharedAccess::choose(
            getLayout(tile, warps), stage.getType().getOffsetMap(),
            getElementBytes(tile), target.has(tile::Feature::MatrixStore))
            .passes;
    useShared(time, kSharedBytesPerCycle * static_cast<double>(passes * warps));
    time.cost[Latency] += 2 * kBarrierLatency;
  } else if (isa<ConvertLayoutOp, StageOp, StoreSharedOp, TmaStoreOp>(op)) {
    useShared(time, countBytes(op->getOperand(0)));
    if (isa<ConvertLayoutOp>(op))
      useShared(time, countBytes(op->getResult(0)));
    time.cost[Latency] += 2 * kBarrierLatency;
  } else if (isa<TmemLoadOp, TmemStoreOp>(op)) {
    time.cost[Latency] +=
        kMmaLatency + countRegisters(isa<TmemLoadOp>(op) ? op->getResult(0)
                                                         : op->getOperand(0));
  } else if (isa<AllGatherOp>(op)) {
    time.cost[Latency] += kClusterLatency;
  } else if (isa<LoadSharedOp>(op) && op->hasAttr(kPrefetchedAttr)) {
    time.cost[Shared] += countBytes(op->getResult(0)) / kSharedBytesPerCycle;
  } else if (isa<LoadSharedOp>(op)) {
    useShared(time, countBytes(op->getResult(0)));
  } else if (isa<tile::ReduceOp, tile::ScanOp>(op)) {
    Type input = op->getOperand(0).getType();
    Bits along = getIndexSpace(input).getMask(
        op->getAttrOfType<IntegerAttr>("dim").getInt());
    Layout layout = getLayout(input, warps);
    double shuffles = llvm::popcount(layout.lane.getOutputMask() & along);
    double partials = 1 << llvm::popcount(layout.warp.getOutputMask() & along);
    issue(time,
          countRegisters(op->getOperand(0)) +
              2 * (shuffles + partials - 1) * countRegisters(op->getResult(0)));
    time.cost[Latency] +=
        shuffles * kShuffleLatency + (partials > 1 ? 2 * kBarrierLatency : 0);
  } else if (op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() > 0) {
    double count = countRegisters(op->getResult(0));
    issue(time, count);
    if (isa<tile::ExpOp, tile::Exp2Op, tile::TanhOp, tile::RsqrtOp,
            tile::SqrtOp, tile::DivFOp, arith::DivFOp, math::ExpOp,
            math::Exp2Op, math::LogOp, math::Log2Op, math::TanhOp,
            math::RsqrtOp, math::SqrtOp>(op)) {
      time.cost[Special] += count * kSpecialInterval * groups;
      time.cost[Latency] += count * kSpecialInterval * time.rivals / 2;
    }
  }
}

/// Reads the spans of `op` off what it has added to the cost.
void CycleModel::record(Operation *op, const Cost &before, const Timeline &time,
                        Spans &spans, double origin) {
  double start = origin + before[Latency], end = origin + time.cost[Latency];
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    Block *arm = branch.thenBlock(), *other = branch.elseBlock();
    if (other && !tile::hasRareElse(op) &&
        measure(*other)[Latency] > measure(*arm)[Latency])
      arm = other;
    measure(*arm, &spans, start);
    return;
  }
  Cost added;
  llvm::transform(llvm::seq(added.size()), added.begin(),
                  [&](size_t part) { return time.cost[part] - before[part]; });
  auto addUses = [&](double from, double to) {
    for (Part part : {Tensor, Special, Issue, Shared})
      if (added[part] > 0)
        spans.uses.push_back({op, Unit{part}, from, to});
  };
  if (isa<WgmmaOp>(op)) {
    end = origin + time.ends.back();
    return addUses(end - time.lastMmaCycles, end);
  }

  bool isLoop = isa<LoopLikeOpInterface>(op);
  if (added[L2] > 0)
    spans.transfers.push_back(
        {op, Unit::L2, start, isLoop ? end : start + added[L2]});
  if (isa<RingWaitOp, RingReleaseOp, WgmmaWaitOp>(op))
    return spans.path.push_back({op, Unit::None, start, end});
  if (end == start)
    return;
  double stall = isLoop ? 0 : added[Stall];
  auto busiest = static_cast<Unit>(
      std::max_element(added.begin(), added.begin() + L2) - added.begin());
  spans.path.push_back({op, busiest, start, end - stall});
  if (stall > 0)
    spans.path.push_back({op, Unit::None, end - stall, end});
  addUses(start, end - stall);
}

Cost CycleModel::measure(Block &block, Spans *spans, double origin) {
  Timeline time;
  // A barrier keeps the warp groups in step.
  if (llvm::any_of(block, [](Operation &op) {
        return (getPlan<AllocationAttr>(&op) && !isa<TmaStoreOp>(op)) ||
               isa<AsyncCopyOp>(op);
      }))
    time.rivals = groups;
  // A copy takes one address and mask for each run, not for each element.
  DenseSet<Operation *> ofCopies;
  for (Operation &op : llvm::reverse(block)) {
    time.readsAhead |= isa<LoadSharedOp>(op) && op.hasAttr(kPrefetchedAttr);
    if (!op.use_empty() && llvm::all_of(op.getUsers(), [&](Operation *user) {
          return isa<AsyncCopyOp>(user) || ofCopies.contains(user);
        }))
      ofCopies.insert(&op);
  }
  auto finishAllBut = [&](size_t pending) {
    for (; time.ends.size() > pending; time.ends.pop_front())
      time.cost[Latency] = std::max(time.cost[Latency], time.ends.front());
  };
  Cost before{};
  for (Operation &op : block) {
    if (isa<WgmmaOp, MmaSyncOp>(op))
      addMma(time, &op);
    else if (auto mma = dyn_cast<Tcgen05MmaOp>(op))
      addTcgen05(time, mma);
    else if (auto wait = dyn_cast<WgmmaWaitOp>(op))
      finishAllBut(wait.getPending());
    else if (auto wait = dyn_cast<RingWaitOp>(op))
      addRingWait(time, wait);
    else if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
      addControlFlow(time, &op);
    else if (!ofCopies.contains(&op) || !isMemoryEffectFree(&op))
      addTileOp(time, &op);
    if (spans)
      record(&op, std::exchange(before, time.cost), time, *spans, origin);
  }
  if (spans && !time.ends.empty() && time.ends.back() > time.cost[Latency])
    spans->path.push_back({time.lastMma, Unit::None,
                           origin + time.cost[Latency],
                           origin + time.ends.back()});
  finishAllBut(0);
  return time.cost;
}

static Cycles summarize(Cost cost, int64_t blocks) {
  static constexpr StringLiteral kBounds[] = {"the tensor cores",
                                              "special functions",
                                              "issue slots",
                                              "shared memory",
                                              "L2",
                                              "latency"};
  double stalled = cost[Stall] / std::max(cost[Latency], 1.0);
  cost[Latency] /= static_cast<double>(blocks);
  // Near the limit of a unit, warps queue for it and their latency shows.
  double busiest = *std::max_element(cost.begin(), cost.begin() + Latency);
  double total = std::cbrt(std::pow(busiest, 3) + std::pow(cost[Latency], 3));
  return {total,
          kBounds[std::max_element(cost.begin(), cost.begin() + Stall) -
                  cost.begin()],
          stalled};
}

Cycles tile_gpu::estimateCycles(tile::EntryOp kernel,
                                const tile::Target &target, int64_t blocks) {
  CycleModel model(target, getPlan<ResourcesAttr>(kernel).getWarps());
  Cost cost = model.measure(getComputeBlock(kernel));
  // The roles after the copying one share its units, but not its waits.
  bool copies = getPlan<ResourcesAttr>(kernel).getCopyWarps() != 0;
  // With one buffer for its sums, an issuer and the computing role take turns.
  bool takesTurns = llvm::any_of(kernel.getOps<RingOp>(), [](RingOp ring) {
    return ring.getEngine() == CopyEngine::Mma && ring.getStages() == 1;
  });
  for (RolesOp roles : kernel.getOps<RolesOp>()) {
    for (Region &role : roles.getRoles().drop_front(copies ? 2 : 1)) {
      CycleModel other(target, roles.getWarps()[role.getRegionNumber()]);
      Cost own = other.measure(role.front());
      if (tile::holds<Tcgen05MmaOp>(roles))
        model.fewestStages = std::min(model.fewestStages, other.fewestStages);
      for (Part unit : {Tensor, Special, Issue, Shared, L2})
        cost[unit] += own[unit];
      cost[Latency] = takesTurns ? cost[Latency] + own[Latency]
                                 : std::max(cost[Latency], own[Latency]);
    }
  }
  Cycles cycles = summarize(cost, blocks);
  cycles.total *= static_cast<double>(getSpread(kernel));
  cycles.fewestStages = model.fewestStages;
  return cycles;
}

Iteration tile_gpu::traceIteration(Operation *loop, const tile::Target &target,
                                   int64_t blocks) {
  CycleModel model(target, getNumWarps(loop));
  Iteration iteration;
  Spans &spans = iteration.spans;
  Cost cost{};
  for (Region &region : loop->getRegions()) {
    Cost inner = model.measure(region.front(), &spans, cost[Latency]);
    for (auto [total, part] : llvm::zip(cost, inner))
      total += part;
  }
  if (cost[Latency] == 0)
    return {};
  Cycles cycles = summarize(cost, blocks);
  iteration.cycles = cycles.total * static_cast<double>(blocks);
  iteration.bound = cycles.bound;
  for (auto [load, busy] : llvm::zip(iteration.load, cost))
    load = busy / cycles.total;

  // The model knows how long warps queue but not where, so all ops share it.
  double stretch = iteration.cycles / cost[Latency];
  for (Span &span : llvm::concat<Span>(spans.path, spans.uses)) {
    span.start *= stretch;
    span.end *= stretch;
  }
  // No warp waits for these, and L2 serves the blocks in turn.
  for (Span &span : spans.transfers) {
    double length = span.end - span.start;
    span.start *= stretch;
    span.end = span.start + length * (isa<LoopLikeOpInterface>(span.op)
                                          ? stretch
                                          : static_cast<double>(blocks));
  }
  return iteration;
}
