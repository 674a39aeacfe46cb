// Writes the first iteration, the steady state and the last delayed ops.

#include "Analysis/GPU/MmaOperands.h"
#include "Transforms/GPU/Pipeliner.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
class Expander {
public:
  Expander(scf::ForOp loop, const SteadyState &state);

  SmallVector<Value> build();

private:
  SmallVector<Value> buildLoop(Value lower, ValueRange initial);
  SmallVector<Value> buildPeeled();
  SmallVector<Value> buildUnpeeled();
  SmallVector<Value> buildIteration(Value index, ValueRange carried);
  ValueRange buildEarlyLoads(Value index, Value runs);
  void buildOps(ArrayRef<Operation *> ops);
  unsigned countLaterWaits(RingReleaseOp release,
                           ArrayRef<Operation *> ops) const;
  void recoverBuffer(Value buffer);

  tile::TileBuilder b;
  scf::ForOp loop;
  const SteadyState &state;
  /// The delayed MMA, if any, and the place of its sum among the carried
  /// values. The new loop carries its accumulator there, and its left operand
  /// last.
  WgmmaOp late;
  unsigned position = 0;
  /// The values of the iteration that is being written, and of the one before.
  IRMapping current;
  IRMapping previous;
};
} // namespace

Expander::Expander(scf::ForOp loop, const SteadyState &state)
    : b(loop), loop(loop), state(state) {
  for (WgmmaOp mma : loop.getOps<WgmmaOp>())
    if (state.delayed.contains(mma))
      late = mma;
  if (late)
    position = getWait(late)->use_begin()->getOperandNumber();
}

/// A buffer that the iteration before waited for is the last that its ring
/// gave.
void Expander::recoverBuffer(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  if (loop.isDefinedOutsideOfLoop(buffer) || !isa<BufferType>(buffer.getType()))
    return;
  recoverBuffer(op->getOperand(0));
  if (state.delayed.contains(op))
    return;
  if (auto wait = dyn_cast<RingWaitOp>(b.clone(*op, previous)))
    wait.setHeld(true);
}

/// How many of `ops` take a buffer of a later iteration than `release` is for.
unsigned Expander::countLaterWaits(RingReleaseOp release,
                                   ArrayRef<Operation *> ops) const {
  if (!state.delayed.contains(release))
    return release.getKeep();
  return llvm::count_if(ops, [&](Operation *op) {
    auto wait = dyn_cast<RingWaitOp>(op);
    return wait && wait.getRing() == release.getRing() &&
           !state.delayed.contains(op);
  });
}

void Expander::buildOps(ArrayRef<Operation *> ops) {
  auto isAsync = llvm::IsaPred<WgmmaOp, WgmmaWaitOp>;
  SmallVector<Operation *> started;
  int64_t pending = 0;
  // The last f32 tiles computed since a wait, and the releases held back.
  SmallVector<Value> work;
  SmallVector<Operation *> releases;
  for (auto [number, op] : llvm::enumerate(ops)) {
    IRMapping &mapping = state.delayed.contains(op) ? previous : current;
    if (!late && isa<WgmmaWaitOp>(op) && state.delayed.contains(op)) {
      // It leaves alone what this iteration has started so far.
      if (number == 0 || !isa<WgmmaWaitOp>(ops[number - 1]))
        WgmmaWaitOp::create(b, op->getLoc(), TypeRange(), ValueRange(),
                            started.size());
      continue;
    }
    const auto *next = llvm::find_if(ops.drop_front(number), isAsync);
    bool isBetweenWaits =
        next != ops.end() && isa<WgmmaWaitOp>(*next) && pending > 0;
    if (auto release = dyn_cast<RingReleaseOp>(op)) {
      auto copy = release.clone();
      copy.setKeep(countLaterWaits(release, ops.take_front(number)));
      if (isBetweenWaits && (late || !state.delayed.contains(op)))
        releases.push_back(copy);
      else
        b.insert(copy);
      continue;
    }
    // ptxas would lift a wait above the work that it is meant to follow. That
    // work passes through an earlier wait, and a release's branch parts the
    // two.
    if (isa<WgmmaWaitOp>(op)) {
      auto tiles = llvm::map_to_vector(
          work, [&](Value tile) { return current.lookup(tile); });
      if (!tiles.empty())
        current.map(work, WgmmaWaitOp::create(b, ValueRange(tiles).getTypes(),
                                              tiles, pending)
                              .getResults());
      for (Operation *release : std::exchange(releases, {}))
        b.insert(release);
    }
    Operation *copy = b.clone(*op, mapping);

    if (isAsync(op)) {
      work.clear();
      pending = 0;
    }
    if (auto mma = dyn_cast<WgmmaOp>(op)) {
      started.push_back(op);
      if (!late && state.delayed.contains(getWait(mma)))
        current.map(getWait(mma).getResult(0), copy->getResult(0));
    } else if (auto wait = dyn_cast<WgmmaWaitOp>(op)) {
      pending = started.end() -
                llvm::find(started, wait.getTiles()[0].getDefiningOp()) - 1;
      cast<WgmmaWaitOp>(copy).setPending(pending);
      if (&mapping == &previous)
        current.map(loop.getRegionIterArg(position), copy->getResult(0));
    } else if (isBetweenWaits && !op->use_empty() &&
               (isa<tile::ReduceOp>(op) ||
                op->hasTrait<OpTrait::Elementwise>()) &&
               llvm::all_of(op->getResultTypes(), [](Type type) {
                 return isa<RankedTensorType>(type) &&
                        getElementTypeOrSelf(type).isF32();
               })) {
      work.assign(op->result_begin(), op->result_end());
    }
  }
}

/// Their results for the iteration `index`, which comes only if `runs`.
ValueRange Expander::buildEarlyLoads(Value index, Value runs) {
  auto load = [&](OpBuilder &, Location) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    state.early.clone(b, mapping);
    SmallVector<Value> results;
    for (Operation *op : state.early.loads)
      llvm::append_range(results, mapping.lookup(op)->getResults());
    scf::YieldOp::create(b, results);
  };
  auto skip = [&](OpBuilder &, Location) {
    SmallVector<Value> results;
    for (Operation *op : state.early.loads)
      results.append(
          {b.zero(op->getResult(0).getType()), tile::MakeTokenOp::create(b)});
    scf::YieldOp::create(b, results);
  };
  return scf::IfOp::create(b, runs, load, skip).getResults();
}

/// With no `index`, only the delayed ops run. With no left operand among
/// `carried`, none of them does.
SmallVector<Value> Expander::buildIteration(Value index, ValueRange carried) {
  bool hasPrevious = late && carried.size() > loop.getNumResults();
  current.clear();
  previous.clear();
  current.map(loop.getInductionVar(), index);
  current.map(loop.getRegionIterArgs(), carried);
  if (hasPrevious) {
    previous.map(late.getAcc(), carried[position]);
    previous.map(late.getLhs(), carried.back());
    recoverBuffer(late.getRhs());
  }
  ValueRange loaded;
  if (!state.early.loads.empty()) {
    for (auto [number, load] : llvm::enumerate(state.early.loads))
      current.map(load->getResults(),
                  carried.drop_front(loop.getNumResults() + 2 * number));
    Value runsAgain = arith::CmpIOp::create(
        b, arith::CmpIPredicate::ugt,
        arith::SubIOp::create(b, loop.getUpperBound(), index), loop.getStep());
    loaded = buildEarlyLoads(arith::AddIOp::create(b, index, loop.getStep()),
                             runsAgain);
  }
  buildOps(llvm::filter_to_vector(state.order, [&](Operation *op) {
    if (llvm::is_contained(state.early.loads, op))
      return false;
    return state.delayed.contains(op) ? hasPrevious || !late : index != nullptr;
  }));

  SmallVector<Value> next(index ? loop.getYieldedValues()
                                : ValueRange(loop.getRegionIterArgs()));
  if (late && index) {
    next[position] = late.getAcc();
    next.push_back(late.getLhs());
  }
  for (Value &value : next)
    value = current.lookupOrDefault(value);
  llvm::append_range(next, loaded);
  return next;
}

SmallVector<Value> Expander::buildLoop(Value lower, ValueRange initial) {
  auto body = [&](OpBuilder &, Location, Value index, ValueRange arguments) {
    scf::YieldOp::create(b, buildIteration(index, arguments));
  };
  auto steady =
      scf::ForOp::create(b, lower, loop.getUpperBound(), loop.getStep(),
                         initial, body, loop.getUnsignedCmp());
  steady->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  if (state.isReordered)
    steady->setDiscardableAttr(kPipelinedAttr, b.getUnitAttr());
  if (late)
    steady->setDiscardableAttr(kPeeledAttr, b.getUnitAttr());
  return steady.getResults();
}

SmallVector<Value> Expander::buildPeeled() {
  Value lower = loop.getLowerBound();
  SmallVector<Value> carried = buildIteration(lower, loop.getInitArgs());
  // Stops at the upper bound, so as not to overflow.
  Value second = b.createOrFold<arith::AddIOp>(
      lower, b.createOrFold<arith::MinUIOp>(
                 loop.getStep(),
                 b.createOrFold<arith::SubIOp>(loop.getUpperBound(), lower)));
  return buildIteration(nullptr, buildLoop(second, carried));
}

SmallVector<Value> Expander::buildUnpeeled() {
  SmallVector<Value> initial(loop.getInitArgs());
  if (!state.early.loads.empty())
    llvm::append_range(initial, buildEarlyLoads(loop.getLowerBound(),
                                                tile::buildHasTrips(b, loop)));
  SmallVector<Value> results = buildLoop(loop.getLowerBound(), initial);
  results.truncate(loop.getNumResults());
  SmallVector<Value *> inFlight;
  for (auto [result, yielded] : llvm::zip(results, loop.getYieldedValues()))
    if (state.delayed.contains(yielded.getDefiningOp()))
      inFlight.push_back(&result);
  if (!inFlight.empty()) {
    SmallVector<Value> sums(llvm::make_pointee_range(inFlight));
    auto drain = WgmmaWaitOp::create(b, ValueRange(sums).getTypes(), sums, 0);
    for (auto [result, finished] : llvm::zip(inFlight, drain.getResults()))
      *result = finished;
  }
  for (RingReleaseOp release : loop.getOps<RingReleaseOp>())
    if (state.delayed.contains(release))
      b.clone(*release);
  return results;
}

SmallVector<Value> Expander::build() {
  if (!late)
    return buildUnpeeled();
  auto guard = scf::IfOp::create(
      b, tile::buildHasTrips(b, loop),
      [&](OpBuilder &, Location) { scf::YieldOp::create(b, buildPeeled()); },
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(b, loop.getInitArgs());
      });
  guard->setDiscardableAttr(kPipelinedAttr, b.getUnitAttr());
  return guard.getResults();
}

void tile_gpu::expandLoop(scf::ForOp loop, const SteadyState &state) {
  loop.replaceAllUsesWith(Expander(loop, state).build());
  loop.erase();
}
