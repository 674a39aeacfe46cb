#include "Transforms/GPU/Interleave.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/TokenOrder.h"
#include "Support/Remarks.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-overlap";

namespace {
struct Interleaving {
  WgmmaOp first;
  WgmmaOp second;
  /// Which carried value `second` accumulates.
  unsigned position;
  /// What moves with `second`: getting its buffer, and giving that back.
  SmallVector<Operation *> acquisition;
  Operation *release = nullptr;
  /// The release that follows the wait for `first`, if any.
  Operation *firstRelease = nullptr;
  /// What must wait until the previous `second` is done: all that reads its
  /// result, and the op that overwrites its left operand.
  SetVector<Operation *> late;
  /// If not null, the previous `second` is waited for right after this.
  Operation *cover = nullptr;
};

class Interleaver {
public:
  Interleaver(scf::ForOp loop, const Interleaving &plan)
      : b(loop.getLoc(), loop), loop(loop), plan(plan) {}

  void rewrite();

private:
  SmallVector<Value> buildIterations();
  SmallVector<Value> buildIteration(Value index, ValueRange carried);
  Value startSecond(ValueRange carried);
  Value finishSecond(Value sum);

  ImplicitLocOpBuilder b;
  scf::ForOp loop;
  Interleaving plan;
};
} // namespace

bool tile_gpu::sharesStagingRoom(WgmmaOp mma, scf::ForOp loop) {
  std::array owners = {getOwner(mma.getLhs()), getOwner(mma.getRhs())};
  auto isStagedInLoop = [&](Operation *op) {
    return isa_and_nonnull<StageOp>(op) && loop->isAncestor(op);
  };
  return llvm::any_of(owners, isStagedInLoop) &&
         tile::containsOp(loop, [&](Operation *op) {
           return isa<StageOp>(op) && !llvm::is_contained(owners, op);
         });
}

WgmmaWaitOp tile_gpu::getWait(WgmmaOp mma) {
  auto wait = dyn_cast<WgmmaWaitOp>(mma->getNextNode());
  return wait && llvm::equal(wait.getTiles(), mma->getResults()) ? wait
                                                                 : nullptr;
}

/// A token may order such an op after a streamed load, and only its place after
/// the wait for that load still says so.
static bool isOrderedWrite(Operation *op) {
  return tile::getInputToken(op) && !tile::isWeakLoad(op);
}

/// Finds the ops that get the right operand of `second`, which no other uses.
static LogicalResult matchAcquisition(scf::ForOp loop, Interleaving &plan) {
  for (Value buffer = plan.second.getRhs();
       !loop.isDefinedOutsideOfLoop(buffer);) {
    Operation *op = buffer.getDefiningOp();
    if (!isa_and_nonnull<ViewOp, RingWaitOp>(op) || !buffer.hasOneUse())
      return failure();
    if (isa<RingWaitOp>(op) && tile::containsOp(loop, isOrderedWrite))
      return failure();
    plan.acquisition.insert(plan.acquisition.begin(), op);
    buffer = op->getOperand(0);
    for (RingReleaseOp release : loop.getOps<RingReleaseOp>())
      if (release.getRing() == buffer)
        plan.release = release;
  }
  return success();
}

/// Finds the element-wise ops from the carried accumulator to `second`.
static LogicalResult matchAccumulator(scf::ForOp loop, Interleaving &plan) {
  WgmmaWaitOp wait = getWait(plan.second);
  if (!wait->hasOneUse() ||
      *wait->user_begin() != loop.getBody()->getTerminator())
    return failure();
  plan.position = wait->use_begin()->getOperandNumber();
  for (Value acc = loop.getRegionIterArg(plan.position); acc.hasOneUse();) {
    Operation *user = *acc.user_begin();
    if (user == plan.second)
      return success(acc == plan.second.getAcc());
    if (!user->hasTrait<OpTrait::Elementwise>() || user->getNumResults() != 1 ||
        user->getBlock() != loop.getBody())
      break;
    plan.late.insert(user);
    acc = user->getResult(0);
  }
  return failure();
}

/// With the wait right after the first reduction, ptxas fills the gaps between
/// slow instructions with the `late` ops.
static Operation *findCover(scf::ForOp loop, const Interleaving &plan) {
  for (tile::ReduceOp reduce : loop.getOps<tile::ReduceOp>())
    if (plan.first->isBeforeInBlock(reduce) &&
        reduce->isBeforeInBlock(plan.second))
      return reduce;
  return nullptr;
}

static FailureOr<Interleaving> match(scf::ForOp loop) {
  SmallVector<WgmmaOp> mmas;
  loop.walk([&](WgmmaOp mma) { mmas.push_back(mma); });
  if (mmas.size() < 2 || llvm::any_of(mmas, [&](WgmmaOp mma) {
        return mma->getParentOp() != loop || !getWait(mma);
      }))
    return failure();
  Interleaving plan{mmas[mmas.size() - 2], mmas.back(), 0};
  Value lhs = plan.second.getLhs();
  if (!isa<RankedTensorType>(lhs.getType()) ||
      sharesStagingRoom(plan.first, loop) ||
      sharesStagingRoom(plan.second, loop) ||
      failed(matchAccumulator(loop, plan)) ||
      failed(matchAcquisition(loop, plan)))
    return failure();
  // With one buffer, the copy that the next iteration starts with would wait
  // for it.
  if (auto ring = dyn_cast_or_null<RingOp>(getOwner(plan.second.getRhs()));
      ring && ring.getStages() < 2 && plan.release)
    return failure();
  plan.firstRelease =
      dyn_cast<RingReleaseOp>(getWait(plan.first)->getNextNode());
  Operation *last = lhs.getDefiningOp();
  if (last && last->hasTrait<OpTrait::Elementwise>() && last->hasOneUse() &&
      last->getBlock() == loop.getBody())
    plan.late.insert(last);
  plan.cover = findCover(loop, plan);

  constexpr int64_t kOtherRegisters = 40;
  int64_t warps = getNumWarps(loop);
  int64_t registers = kOtherRegisters;
  for (Type type : std::array<Type, 3>{plan.first.getType(),
                                       plan.second.getType(), lhs.getType()})
    registers +=
        getLayout(type, warps).getNumRegisters() * getElementBytes(type) / 4;
  auto resources =
      getPlan<ResourcesAttr>(loop->getParentOfType<tile::EntryOp>());
  if (registers <= resources.getComputeRegisters())
    return plan;
  tile::remarkMissed(plan.second, kPass, "interleave",
                     "the MMA does not overlap the next iteration: that "
                     "takes about " +
                         Twine(registers) + " registers");
  return failure();
}

/// `carried` ends with the left operand, and has the accumulator in its place.
Value Interleaver::startSecond(ValueRange carried) {
  IRMapping mapping;
  mapping.map(plan.second.getLhs(), carried.back());
  mapping.map(plan.second.getAcc(), carried[plan.position]);
  for (Operation *op : plan.acquisition)
    b.clone(*op, mapping);
  return b.clone(*plan.second, mapping)->getResult(0);
}

Value Interleaver::finishSecond(Value sum) {
  auto wait =
      WgmmaWaitOp::create(b, plan.second.getLoc(), sum.getType(), sum, 0);
  if (plan.release)
    b.clone(*plan.release);
  return wait.getResult(0);
}

SmallVector<Value> Interleaver::buildIteration(Value index,
                                               ValueRange carried) {
  bool hasPrevious = carried.size() > loop.getNumResults();
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), index);
  mapping.map(loop.getRegionIterArgs(), carried);
  Value previous;

  // ptxas would lift the wait above the `work` that it is meant to follow. That
  // work passes through an earlier wait, and a release's branch parts the two.
  auto finishPrevious = [&](ValueRange work) {
    if (!previous)
      return;
    SetVector<Value> originals;
    for (Value tile : work)
      if (getElementTypeOrSelf(tile).isF32())
        originals.insert(tile);
    auto tiles = llvm::map_to_vector(
        originals, [&](Value tile) { return mapping.lookupOrDefault(tile); });
    mapping.map(originals,
                WgmmaWaitOp::create(b, ValueRange(tiles).getTypes(), tiles, 1)
                    .getResults());
    if (plan.firstRelease)
      b.clone(*plan.firstRelease);
    mapping.map(loop.getRegionIterArg(plan.position),
                finishSecond(std::exchange(previous, nullptr)));
  };

  for (Operation &op : loop.getBody()->without_terminator()) {
    if (&op == plan.second) {
      Operation *producer = plan.second.getLhs().getDefiningOp();
      finishPrevious(plan.late.contains(producer) ? producer->getOperands()
                                                  : ValueRange());
      for (Operation *late : plan.late)
        b.clone(*late, mapping);
    } else if (&op == plan.cover) {
      b.clone(op, mapping);
      finishPrevious(op.getResults());
    } else if (&op == plan.first && hasPrevious) {
      b.clone(op, mapping);
      previous = startSecond(carried);
    } else if (&op == getWait(plan.first)) {
      cast<WgmmaWaitOp>(b.clone(op, mapping)).setPending(hasPrevious ? 1 : 0);
    } else if (&op != getWait(plan.second) && &op != plan.release &&
               !(hasPrevious && &op == plan.firstRelease) &&
               !plan.late.contains(&op) &&
               !llvm::is_contained(plan.acquisition, &op)) {
      b.clone(op, mapping);
    }
  }

  SmallVector<Value> next(loop.getYieldedValues());
  next[plan.position] = plan.second.getAcc();
  next.push_back(plan.second.getLhs());
  for (Value &value : next)
    value = mapping.lookupOrDefault(value);
  return next;
}

SmallVector<Value> Interleaver::buildIterations() {
  Value lower = loop.getLowerBound();
  Value upper = loop.getUpperBound();
  SmallVector<Value> carried = buildIteration(lower, loop.getInitArgs());
  // Stops at the upper bound, so as not to overflow.
  Value second = arith::AddIOp::create(
      b, lower,
      arith::MinUIOp::create(b, loop.getStep(),
                             arith::SubIOp::create(b, upper, lower)));
  auto body = [&](OpBuilder &, Location, Value index, ValueRange arguments) {
    scf::YieldOp::create(b, buildIteration(index, arguments));
  };
  carried = scf::ForOp::create(b, second, upper, loop.getStep(), carried, body,
                               loop.getUnsignedCmp())
                .getResults();
  carried[plan.position] = finishSecond(startSecond(carried));
  carried.pop_back();
  return carried;
}

void Interleaver::rewrite() {
  Value runs = tile::buildHasTrips(b, loop);
  auto guard = scf::IfOp::create(
      b, runs,
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(b, buildIterations());
      },
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(b, loop.getInitArgs());
      });
  tile::remarkPassed(plan.second, kPass, "interleave",
                     "the MMA overlaps the next iteration's element-wise "
                     "work");
  loop.replaceAllUsesWith(guard);
  loop.erase();
}

void tile_gpu::interleaveMmas(scf::ForOp loop) {
  FailureOr<Interleaving> plan = match(loop);
  if (succeeded(plan))
    Interleaver(loop, *plan).rewrite();
}
