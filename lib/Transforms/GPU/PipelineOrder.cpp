// A list scheduler over the dependence graph of a loop's body.

#include "Analysis/GPU/LayoutShuffle.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/GPU/Pipeliner.h"
#include "mlir/Transforms/RegionUtils.h"

#include <deque>

using namespace mlir;
using namespace mlir::tile_gpu;

/// A ring that gives a buffer back late still has one to fill meanwhile.
static constexpr int64_t kStagesToReleaseLate = 3;

namespace {
class ListScheduler {
public:
  ListScheduler(scf::ForOp loop, DenseSet<Operation *> delayed, bool reorders)
      : loop(loop), body(*loop.getBody()),
        state{{}, std::move(delayed), reorders} {}

  SteadyState run();

private:
  void addDataEdges(Operation *op);
  void addMemoryEdges();
  void addEdge(Operation *earlier, Operation *later);
  bool isDelayed(Operation *op) const { return state.delayed.contains(op); }
  bool isReady(Operation *op) const;
  void place(Operation *op);
  void placeReadyOps();
  void waitForAll();
  void placeInOrder();
  void holdBackLastSum();
  void placeSmallLoads();
  void placeByReadiness();
  void delayLastReleases();

  scf::ForOp loop;
  Block &body;
  SteadyState state;
  DenseMap<Operation *, SmallVector<Operation *, 2>> predecessors;
  DenseSet<Operation *> placed;
  /// The MMAs and releases that are left, which go as early as they can.
  SmallVector<Operation *> eager;
  /// The reads that go as late as they can, with their broadcasts.
  DenseSet<Operation *> onDemand;
  /// The waits of the MMAs in flight, which end in the order they start.
  std::deque<Operation *> inFlight;
};
} // namespace

void ListScheduler::addEdge(Operation *earlier, Operation *later) {
  earlier = earlier ? body.findAncestorOpInBlock(*earlier) : nullptr;
  if (earlier && earlier != later && isDelayed(earlier) == isDelayed(later))
    predecessors[later].push_back(earlier);
}

void ListScheduler::addDataEdges(Operation *op) {
  SetVector<Value> operands(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), operands);
  for (Value operand : operands) {
    addEdge(operand.getDefiningOp(), op);
    // What a delayed op carries to this iteration, it makes in this one.
    auto argument = dyn_cast<BlockArgument>(operand);
    OpOperand *yielded =
        argument ? loop.getTiedLoopYieldedValue(argument) : nullptr;
    Operation *source = yielded ? yielded->get().getDefiningOp() : nullptr;
    if (isDelayed(source) && !isDelayed(op) &&
        isDelayed(source->getOperand(0).getDefiningOp()))
      predecessors[op].push_back(source);
  }
  // The next left operand takes the registers of the one in flight.
  if (auto mma = dyn_cast<WgmmaOp>(op); mma && isDelayed(op)) {
    Operation *source = Rearranged::of(mma.getLhs()).root.getDefiningOp();
    if (source && source->getBlock() == &body &&
        (source->hasTrait<OpTrait::Elementwise>() ||
         LayoutShuffle::of(source)) &&
        source->hasOneUse())
      predecessors[source].push_back(getWait(mma));
  }
}

static bool isSmallLoad(Operation *op) {
  return tile::isWeakLoad(op) &&
         getBytes(op->getResult(0).getType()) <= kSmallTileBytes;
}

/// Whether only its token could keep a load after `op`. A load that follows a
/// store by TMA has a wait of its own, which is in no branch.
static bool letsLoadsPass(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return !branch.elseBlock() &&
           llvm::all_of(branch.thenBlock()->without_terminator(),
                        llvm::IsaPred<TmaStoreWaitOp>);
  return tile::isWeakLoad(op) || isa<StageOp, TmaStoreOp, BarrierOp>(op);
}

void ListScheduler::addMemoryEdges() {
  // Ops with effects keep their order, and follow the ring waits before them.
  SmallVector<Operation *> earlier;
  Operation *lastObstacle = nullptr;
  for (Operation &op : body.without_terminator()) {
    auto release = dyn_cast<RingReleaseOp>(op);
    auto wait = dyn_cast<WgmmaWaitOp>(op);
    if (release) {
      for (Operation *user : release.getRing().getUsers())
        if (isa<RingWaitOp>(user) && user->getBlock() == &body) {
          addEdge(user, &op);
          for (Operation *reader : getReaders(user->getResult(0)))
            addEdge(getEndOfRead(reader), &op);
        }
    } else if (isa<RingWaitOp>(op)) {
      earlier.push_back(&op);
    } else if (isSmallLoad(&op)) {
      addEdge(lastObstacle, &op);
      earlier.push_back(&op);
    } else if (wait) {
      // It follows only its MMA, as waits must come in the order of those.
      if (sharesStagingRoom(wait.getTiles()[0].getDefiningOp<WgmmaOp>(), loop))
        earlier.push_back(&op);
    } else if (!isa<WgmmaOp>(op) && !onlyComputes(&op) && !isReadLate(&op)) {
      // A load may pass a ring wait, which the next write must still follow.
      llvm::erase_if(earlier, [&](Operation *other) {
        if (isa<RingWaitOp>(other) && tile::isWeakLoad(&op))
          return false;
        addEdge(other, &op);
        return true;
      });
      earlier.push_back(&op);
      if (!letsLoadsPass(&op))
        lastObstacle = &op;
    }
  }
}

/// Whether all that is left to do before `op` takes no time.
bool ListScheduler::isReady(Operation *op) const {
  return llvm::all_of(predecessors.lookup(op), [&](Operation *earlier) {
    bool isFree = isa<ViewOp>(earlier) ||
                  (isa<RingWaitOp>(earlier) && !isa<RingReleaseOp>(op)) ||
                  earlier->hasTrait<OpTrait::ConstantLike>();
    return placed.contains(earlier) || (isFree && isReady(earlier));
  });
}

/// Whether `op` is a late read that takes few registers, or a view of one.
static bool isShortRead(Operation *op) {
  constexpr int64_t kMaxRegisters = 16;
  while (getSourceIndexMap(op))
    op = op->getOperand(0).getDefiningOp();
  return getLayout(op->getResult(0).getType(), getNumWarps(op))
             .getNumRegisters() <= kMaxRegisters;
}

void ListScheduler::place(Operation *op) {
  if (placed.contains(op))
    return;
  // A short read goes ahead of the wait for an MMA, which then hides it.
  enum Turn : uint8_t { ShortRead, Other, LongRead };
  auto getTurn = [&](Operation *earlier) {
    if (!onDemand.contains(earlier))
      return Other;
    return isShortRead(earlier) ? ShortRead : LongRead;
  };
  for (Turn turn : {ShortRead, Other, LongRead})
    for (Operation *earlier : predecessors.lookup(op))
      if (getTurn(earlier) == turn)
        place(earlier);
  if (llvm::is_contained(inFlight, op)) {
    while (inFlight.front() != op)
      place(inFlight.front());
    inFlight.pop_front();
  } else if (tile::holds<scf::ForOp, scf::WhileOp>(op)) {
    // ptxas serialises an MMA that is in flight through a loop.
    waitForAll();
  }
  placed.insert(op);
  state.order.push_back(op);
  if (auto mma = dyn_cast<WgmmaOp>(op);
      mma && getWait(mma) && isDelayed(getWait(mma)) == isDelayed(mma))
    inFlight.push_back(getWait(mma));
  if (isa<WgmmaWaitOp>(op))
    for (Operation *release : eager)
      if (isa<RingReleaseOp>(release) && isReady(release))
        place(release);
}

void ListScheduler::placeReadyOps() {
  for (Operation *op : eager)
    if (isReady(op))
      place(op);
  llvm::erase_if(eager, [&](Operation *op) { return placed.contains(op); });
}

void ListScheduler::waitForAll() {
  while (!inFlight.empty())
    place(inFlight.front());
}

/// The delayed waits go as late as they can: before a staged operand's only
/// buffer is written, or else once the next MMAs have started.
void ListScheduler::placeInOrder() {
  auto mmas = llvm::to_vector(loop.getOps<WgmmaOp>());
  DenseSet<Operation *> stages;
  for (WgmmaOp mma : mmas)
    for (Value operand : mma->getOperands().take_front(2))
      stages.insert(getStageAhead(operand, loop));
  auto placeWaits = [&] {
    for (WgmmaOp mma : mmas)
      place(getWait(mma));
  };
  for (Operation &op : body.without_terminator()) {
    if (stages.contains(&op))
      placeWaits();
    if (!isDelayed(&op))
      place(&op);
    if (&op == mmas.back())
      placeWaits();
  }
}

/// If the iteration goes on to use its last MMA's result, the MMA before runs
/// under that work instead, provided that it only adds to a carried sum.
void ListScheduler::holdBackLastSum() {
  auto mmas = llvm::to_vector(loop.getOps<WgmmaOp>());
  // With no third MMA, the tensor cores would be idle until the last starts.
  if (mmas.size() < 3)
    return;
  auto isCarried = [](WgmmaOp mma) {
    return llvm::all_of(getWait(mma)->getUsers(), llvm::IsaPred<scf::YieldOp>);
  };
  WgmmaOp sum = mmas.end()[-2], last = mmas.back();
  if (getWait(sum) && isCarried(sum) && !isCarried(last) &&
      !sharesStagingRoom(sum, loop))
    addEdge(last, sum);
}

/// A load of scales or the like takes longer than an MMA, and few registers. It
/// goes first, unless its address would hold up the MMA by waiting for another.
void ListScheduler::placeSmallLoads() {
  DenseSet<Operation *> independent;
  auto isLoaded = [&](Value value) {
    Operation *source = value.getDefiningOp();
    return placed.contains(source) && tile::isWeakLoad(source) &&
           value == source->getResult(0);
  };
  for (Operation &op : body.without_terminator()) {
    if (isa<WgmmaOp>(op) || !(isSmallLoad(&op) || isMemoryEffectFree(&op)) ||
        llvm::any_of(op.getOperands(), isLoaded) ||
        !llvm::all_of(predecessors.lookup(&op), [&](Operation *earlier) {
          return independent.contains(earlier);
        }))
      continue;
    independent.insert(&op);
    if (isSmallLoad(&op))
      place(&op);
  }
}

void ListScheduler::placeByReadiness() {
  for (Operation &op : body)
    if (isReadLate(&op) ||
        (getSourceIndexMap(&op) &&
         onDemand.contains(op.getOperand(0).getDefiningOp())))
      onDemand.insert(&op);
  for (Operation &op : body)
    if (isa<WgmmaOp>(op) ||
        (isa<RingReleaseOp>(op) &&
         llvm::none_of(predecessors.lookup(&op), isReadLate)))
      eager.push_back(&op);
  placeReadyOps();

  // What needs the result of a delayed MMA is put off, to leave it time.
  SmallVector<Operation *> putOff;
  DenseSet<Operation *> blocked = state.delayed;
  auto placeNext = [&](Operation *op) {
    if (!isa<WgmmaWaitOp, RingReleaseOp>(op) && !onDemand.contains(op))
      place(op);
    placeReadyOps();
  };
  for (Operation &op : body.without_terminator()) {
    if (isDelayed(&op) || placed.contains(&op))
      continue;
    if (llvm::any_of(predecessors.lookup(&op), [&](Operation *earlier) {
          return blocked.contains(earlier);
        })) {
      blocked.insert(&op);
      putOff.push_back(&op);
      continue;
    }
    placeNext(&op);
    // With the wait right after the first reduction, ptxas fills the gaps
    // between slow instructions with the ops that were put off.
    if (isa<tile::ReduceOp>(op) && !inFlight.empty() &&
        isDelayed(inFlight.front()))
      place(inFlight.front());
  }
  llvm::for_each(putOff, placeNext);
  waitForAll();
}

/// Between the last wait and the next iteration's first MMAs the tensor cores
/// have nothing from this group. The releases there move under those MMAs.
void ListScheduler::delayLastReleases() {
  SmallVector<Operation *> &order = state.order;
  auto isWait = llvm::IsaPred<WgmmaWaitOp>;
  SmallVector<Operation *> releases;
  for (Operation *op : llvm::make_range(
           llvm::find_if(llvm::reverse(order), isWait).base(), order.end()))
    if (auto release = dyn_cast<RingReleaseOp>(op);
        release && release.getRing().getDefiningOp<RingOp>().getStages() >=
                       kStagesToReleaseLate)
      releases.push_back(op);
  state.delayed.insert_range(releases);
  llvm::erase_if(order, [&](Operation *op) { return isDelayed(op); });
  auto *started = llvm::find_if(order, isWait);
  while (!isa<WgmmaOp>(started[-1]))
    --started;
  order.insert(started, releases.begin(), releases.end());
}

SteadyState ListScheduler::run() {
  for (Operation &op : body.without_terminator())
    addDataEdges(&op);
  addMemoryEdges();
  // Only then does an iteration start and end with no MMA to hide behind.
  bool drains = state.delayed.empty();
  if (drains) {
    holdBackLastSum();
    placeSmallLoads();
  }
  state.isReordered ? placeByReadiness() : placeInOrder();
  for (Operation &op : body.without_terminator())
    place(&op);
  if (drains)
    delayLastReleases();
  return state;
}

SteadyState tile_gpu::orderSteadyState(scf::ForOp loop,
                                       DenseSet<Operation *> delayed,
                                       bool reorders) {
  return ListScheduler(loop, std::move(delayed), reorders).run();
}
