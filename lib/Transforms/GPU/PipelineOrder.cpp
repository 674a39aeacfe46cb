// A list scheduler over the dependence graph of a loop's body.

#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/TokenOrder.h"
#include "Transforms/GPU/Pipeliner.h"
#include "mlir/Transforms/RegionUtils.h"

#include <deque>

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
class ListScheduler {
public:
  ListScheduler(scf::ForOp loop, DenseSet<Operation *> delayed)
      : loop(loop), body(*loop.getBody()), state{{}, std::move(delayed)} {}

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

/// A token may order such an op after a streamed load, and only its place after
/// the wait for that load still says so.
static bool isOrderedWrite(Operation *op) {
  return isa<TmaStoreWaitOp>(op) ||
         (tile::getInputToken(op) && !tile::isWeakLoad(op));
}

std::optional<StringRef> tile_gpu::findDelayed(scf::ForOp loop,
                                               DenseSet<Operation *> &delayed) {
  WgmmaOp last = llvm::to_vector(loop.getOps<WgmmaOp>()).back();
  WgmmaWaitOp wait = getWait(last);
  if (isa<BufferType>(last.getLhs().getType()))
    return "its left operand is not computed in registers";
  if (llvm::count_if(last.getLhs().getUsers(), llvm::IsaPred<WgmmaOp>) > 1)
    return "another MMA takes the same left operand";
  if (!wait->hasOneUse() || !isa<scf::YieldOp>(*wait->user_begin()))
    return "its result is used in the same iteration";

  DenseSet<Operation *> ops = {last, wait};
  bool isOwn = true;
  for (Value buffer = last.getRhs(); !loop.isDefinedOutsideOfLoop(buffer);) {
    Operation *op = buffer.getDefiningOp();
    if (!isa<ViewOp, RingWaitOp>(op))
      return "its right operand is staged in each iteration";
    isOwn &= buffer.hasOneUse();
    if (isOwn)
      ops.insert(op);
    buffer = op->getOperand(0);
    if (!isa<RingWaitOp>(op))
      continue;
    // The copy that the next iteration starts with would wait for the buffer.
    if (buffer.getDefiningOp<RingOp>().getStages() < 2)
      return "its right operand has only one buffer";
    if (isOwn && tile::containsOp(loop, isOrderedWrite))
      return "a write may be ordered after the load of its right operand";
    for (RingReleaseOp release : loop.getOps<RingReleaseOp>())
      if (release.getRing() == buffer)
        ops.insert(release);
  }
  delayed = std::move(ops);
  return std::nullopt;
}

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
    if (isDelayed(source) && !isDelayed(op))
      predecessors[op].push_back(source);
  }
  // The next left operand takes the registers of the one in flight.
  if (auto mma = dyn_cast<WgmmaOp>(op); mma && isDelayed(op)) {
    Operation *source = Rearranged::of(mma.getLhs()).root.getDefiningOp();
    if (source && source->getBlock() == &body &&
        source->hasTrait<OpTrait::Elementwise>() && source->hasOneUse())
      predecessors[source].push_back(getWait(mma));
  }
}

void ListScheduler::addMemoryEdges() {
  // Ops with effects keep their order, and follow the ring waits before them.
  SmallVector<Operation *> earlier;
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
    } else if (wait ? sharesStagingRoom(
                          wait.getTiles()[0].getDefiningOp<WgmmaOp>(), loop)
                    : !isa<WgmmaOp>(op) && !isMemoryEffectFree(&op) &&
                          !isReadLate(&op)) {
      for (Operation *other : std::exchange(earlier, {&op}))
        addEdge(other, &op);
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

void ListScheduler::place(Operation *op) {
  if (placed.contains(op))
    return;
  for (bool isLate : {false, true})
    for (Operation *earlier : predecessors.lookup(op))
      if (onDemand.contains(earlier) == isLate)
        place(earlier);
  if (isa<WgmmaWaitOp>(op)) {
    while (inFlight.front() != op)
      place(inFlight.front());
    inFlight.pop_front();
  } else if (tile::holds<scf::ForOp, scf::WhileOp>(op)) {
    // ptxas serialises an MMA that is in flight through a loop.
    waitForAll();
  }
  placed.insert(op);
  state.order.push_back(op);
  if (auto mma = dyn_cast<WgmmaOp>(op); mma && getWait(mma))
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

SteadyState ListScheduler::run() {
  for (Operation &op : body.without_terminator()) {
    addDataEdges(&op);
    if (isReadLate(&op) ||
        (getSourceIndexMap(&op) &&
         onDemand.contains(op.getOperand(0).getDefiningOp())))
      onDemand.insert(&op);
  }
  addMemoryEdges();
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
  for (Operation &op : body.without_terminator())
    place(&op);
  return state;
}

SteadyState tile_gpu::orderSteadyState(scf::ForOp loop,
                                       DenseSet<Operation *> delayed) {
  return ListScheduler(loop, std::move(delayed)).run();
}
