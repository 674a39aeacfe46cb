#include "Transforms/HoistPlan.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/LoopMemory.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/KnownConditions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

/// A tile up to this size takes a register or two in each of 128 threads.
constexpr int64_t smallTileElements = 256;
/// How many ops deep to look for the sources of an index tile, or for an MMA.
constexpr unsigned searchDepth = 6;

static bool isLarge(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && isScalarOrTile(type) &&
         type.getNumElements() > smallTileElements;
}

/// Whether the ops after `root` might never run, as after a failed assertion.
static bool mayNotReturn(Operation *root) {
  return containsOp(root, [](Operation *op) {
    if (isa_and_present<TileDialect>(op->getDialect()))
      return isa<AssertOp, InlinePtxOp>(op) && !isMemoryEffectFree(op);
    if (auto loop = dyn_cast<LoopLikeOpInterface>(op);
        loop && !loop.getLoopInductionVars())
      return true;
    return op->getNumSuccessors() != 0 || !affectsOnlyItsBuffers(op);
  });
}

/// Whether `op` costs next to nothing, given that its operands do.
static bool isIndexArithmetic(Operation *op) {
  return isa<IotaOp, BroadcastOp, ReshapeOp, PermuteOp, OffsetOp, AssumeOp,
             arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp,
             arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::CmpIOp,
             arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op);
}

/// Whether `value` is small, a splat, or index arithmetic on such values.
static bool isCheap(Value value, unsigned depth = searchDepth) {
  if (SplatElementsAttr splat;
      !isLarge(value) || matchPattern(value, m_Constant(&splat)))
    return true;
  Operation *op = value.getDefiningOp();
  return op && depth > 0 && isIndexArithmetic(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isCheap(operand, depth - 1);
         });
}

static bool feedsOnlyMmas(Value value, unsigned depth = searchDepth) {
  return !value.use_empty() &&
         llvm::all_of(value.getUses(), [&](OpOperand &use) {
           Operation *user = use.getOwner();
           if (isa<ReshapeOp, PermuteOp>(user))
             return depth > 0 && feedsOnlyMmas(user->getResult(0), depth - 1);
           return isa<MmaOpInterface>(user) && use.getOperandNumber() < 2;
         });
}

/// Whether `value` goes from a view to the tensor cores through shared memory.
static bool isStagedOperand(Value value) {
  return feedsOnlyMmas(value) &&
         skipShapeOps(value).getDefiningOp<LoadViewOp>();
}

/// The register space that keeping `value` takes, if it is worth counting.
static int64_t getLiveBytes(Value value) {
  if (isCheap(value) || isStagedOperand(value))
    return 0;
  auto type = cast<RankedTensorType>(value.getType());
  return type.getNumElements() * getStorageBits(type.getElementType()) / 8;
}

/// Whether a guard has something to give for `type` when the loop is empty.
static bool canLeaveGuard(Type type) {
  return isScalarOrTile(type) || isa<TokenType>(type) ||
         (isa<VectorType>(type) && isScalarOrTile(getElementTypeOrSelf(type)));
}

namespace {

class Planner {
public:
  Planner(Block &body, FirstTrip firstTrip, AliasAnalysis &aliases)
      : body(body), loop(body.getParentOp()), firstTrip(firstTrip),
        aliases(aliases) {}

  HoistPlan run(int64_t maxLiveBytes) {
    bool mayBeUnreached = false;
    for (Operation &op : body.without_terminator()) {
      consider(&op, mayBeUnreached);
      mayBeUnreached = mayBeUnreached || mayNotReturn(&op);
    }
    while (declineSpills(maxLiveBytes))
      dropDependents();
    return plan;
  }

private:
  bool isOutside(Value value) const {
    return !loop->isAncestor(value.getParentRegion()->getParentOp());
  }

  bool isInvariant(Value value) const {
    return plan.contains(value.getDefiningOp()) || isOutside(value);
  }

  static void decline(Operation *op, StringRef name, const Twine &reason) {
    remarkMissed(op, hoistPassName, name,
                 op->getName().getStringRef() +
                     " stays in the loop: " + reason);
  }

  void explainVarying(Operation *op, ArrayRef<Value> inputs) const {
    if (isWeakLoad(op) && llvm::all_of(inputs, [&](Value input) {
          return isa<TokenType>(input.getType()) || isInvariant(input);
        }))
      decline(op, "Ordered", "its token orders it after work in the loop");
    if (!isa<scf::IfOp>(op))
      return;
    for (Region &arm : op->getRegions())
      for (Operation &inner : arm.getOps())
        if (isWeakLoad(&inner) &&
            llvm::all_of(inner.getOperands(),
                         [&](Value input) { return isInvariant(input); }))
          decline(&inner, "Conditional", "it runs only under a condition");
  }

  void consider(Operation *op, bool mayBeUnreached) {
    SmallVector<Value> inputs = getInputs(op);
    if (!llvm::all_of(inputs, [&](Value input) { return isInvariant(input); }))
      return explainVarying(op, inputs);
    FailureOr<SmallVector<Value>> buffers = getBuffersIfOnlyReads(op);
    if (failed(buffers))
      return decline(op, "SideEffect", "it has a side effect");
    for (Value buffer : *buffers) {
      if (!writes)
        writes.emplace(loop, aliases);
      if (Operation *writer = writes->findWriter(buffer))
        return decline(op, "Overwritten",
                       writer->getName().getStringRef() +
                           " may change what it reads");
    }

    bool isSafe = isSafeToSpeculate(op);
    bool usesAssumption = llvm::any_of(inputs, [&](Value input) {
      Hoist source = plan.lookup(input.getDefiningOp());
      return source.isRecomputed && source.needsGuard;
    });
    if ((!isSafe || usesAssumption) && mayBeUnreached)
      return decline(op, "Unreached",
                     "it can trap, and an op before it may stop the kernel");
    Hoist hoist{.needsGuard = (!isSafe || usesAssumption) &&
                              firstTrip != FirstTrip::Certain};

    // Facts and views do not survive a guard, so those that need one stay.
    bool canLeave = llvm::all_of(op->getResultTypes(), canLeaveGuard);
    if (hoist.needsGuard && (isIndexArithmetic(op) || (isSafe && !canLeave)))
      hoist.isRecomputed = true;
    else if (op->getNumResults() == 1)
      hoist.isRecomputed =
          isLarge(op->getResult(0)) && isCheap(op->getResult(0));

    if (hoist.needsGuard && !hoist.isRecomputed) {
      if (firstTrip == FirstTrip::Unknown || !canLeave)
        return decline(op, "Unguarded",
                       "it can trap, and cannot be guarded against a loop of "
                       "no trips");
      if (isMemoryEffectFree(op) && feedsAffineOperand(op))
        return decline(op, "AffineOperand",
                       "the loop may have no trips, and the result of a guard "
                       "is no affine symbol");
      if (isa<LoadViewOp>(op) && isStagedOperand(op->getResult(0)))
        return decline(op, "FeedsMma",
                       "the loop may have no trips, and a guard would part the "
                       "load from its MMA");
    }
    plan.insert({op, hoist});
  }

  bool isUsedInLoop(Value value) const {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      Operation *holder = body.findAncestorOpInBlock(*user);
      return holder && !isMoved(holder) &&
             (!plan.contains(holder) || usedInLoop.contains(holder));
    });
  }

  bool isMoved(Operation *op) const {
    const auto *entry = plan.find(op);
    return entry != plan.end() && !entry->second.isRecomputed;
  }

  /// Tiles that live through the loop whatever moves, and its largest result.
  int64_t getBaseBytes() const {
    int64_t bytes = 0, largest = 0;
    for (Value carried : body.getArguments())
      bytes += getLiveBytes(carried);
    DenseSet<Value> seen;
    for (Operation &op : body) {
      if (plan.contains(&op))
        continue;
      for (Value result : op.getResults())
        largest = std::max(largest, getLiveBytes(result));
      for (Value input : getInputs(&op))
        if (isOutside(input) && seen.insert(input).second)
          bytes += getLiveBytes(input);
    }
    return bytes + largest;
  }

  /// Only results that the loop goes on using cost anything, so a large tile
  /// may leave on its way into a small one. Hence users are decided first.
  bool declineSpills(int64_t maxLiveBytes) {
    int64_t liveBytes = getBaseBytes();
    bool changed = false;
    usedInLoop.clear();
    for (Operation &op : llvm::reverse(body)) {
      if (!plan.contains(&op))
        continue;
      int64_t added = 0;
      for (Value result : op.getResults()) {
        if (isUsedInLoop(result)) {
          added += getLiveBytes(result);
          usedInLoop.insert(&op);
        }
      }
      if (!isMoved(&op) || added == 0)
        continue;
      int64_t freed = 0;
      for (Value operand : op.getOperands())
        if (isOutside(operand) && operand.hasOneUse())
          freed += getLiveBytes(operand);
      if (added <= freed || liveBytes + added <= maxLiveBytes) {
        liveBytes += added;
        continue;
      }
      decline(&op, "WouldSpill",
              llvm::formatv("keeping its {0} bytes beside {1} others would "
                            "pass max-live-bytes",
                            added, liveBytes));
      plan.erase(&op);
      changed = true;
    }
    return changed;
  }

  void dropDependents() {
    for (auto [op, hoist] : std::exchange(plan, {}))
      if (llvm::all_of(getInputs(op),
                       [&](Value input) { return isInvariant(input); }))
        plan.insert({op, hoist});
  }

  Block &body;
  Operation *loop;
  FirstTrip firstTrip;
  AliasAnalysis &aliases;
  std::optional<LoopWrites> writes;
  HoistPlan plan;
  /// Planned ops whose results the loop still uses.
  DenseSet<Operation *> usedInLoop;
};

} // namespace

HoistPlan tile::planHoisting(Block &body, FirstTrip firstTrip,
                             AliasAnalysis &aliases, int64_t maxLiveBytes) {
  return Planner(body, firstTrip, aliases).run(maxLiveBytes);
}
