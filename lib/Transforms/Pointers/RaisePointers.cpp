// Picks the accesses to raise, and places the tests that their plans need.

#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/Lookahead.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Replay.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/RareBranches.h"
#include "Analysis/TripCounts.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/Pointers/Passes.h"
#include "Transforms/CarriedSteps.h"
#include "Transforms/Pointers/Evaluator.h"
#include "Transforms/Pointers/ViewPlan.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Versioning.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/ControlFlowSinkUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_RAISEPOINTERSPASS
#include "TileDialect/Transforms/Pointers/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Each may copy all of the kernel.
static constexpr size_t kMaxGuards = 4;

namespace {
/// A test that chooses between two forms of the ops from `first` to the end of
/// its block. So a tile that is loaded ahead of a loop, as Q is in attention,
/// meets its MMA in the same arm, and can stay in shared memory.
struct Guard {
  Operation *first;
  Inequalities conditions;
  bool failsAtEdges = false;

  bool covers(Operation *op) const {
    op = first->getBlock()->findAncestorOpInBlock(*op);
    return op && !op->isBeforeInBlock(first);
  }
};

class Raiser {
public:
  Raiser(EntryOp kernel, bool onlyForTma)
      : kernel(kernel), onlyForTma(onlyForTma) {}

  void run();

private:
  void makePlans();
  void dropPlansWithoutTma();
  std::optional<StringRef>
  findWhyPointersDo(const AxisInfoAnalysis &facts) const;
  LogicalResult placeTest(const ViewPlan &plan);

  EntryOp kernel;
  bool onlyForTma;
  SmallVector<ViewPlan, 0> plans;
  SmallVector<Guard, 0> guards;
};
} // namespace

static bool isInLoop(Operation *op) {
  return op->getParentOfType<LoopLikeOpInterface>() != nullptr;
}

static bool isSideInput(Operation *access) {
  return isa<LoadPtrOp>(access) && tile_gpu::isSideInput(access);
}

/// Only a kernel with a loop of MMAs gets a role that copies. The others run at
/// the speed of memory with pointers too.
static std::optional<StringRef> findWhyTmaIsIdle(Operation *access,
                                                 bool hasMmaLoop) {
  if (!hasMmaLoop)
    return "the kernel has no loop of MMAs";
  if (!isa<LoadPtrOp>(access))
    return std::nullopt;
  if (!tile_gpu::feedsMma(access->getResult(0)) && !isSideInput(access))
    return "no MMA is near it";
  return tile_gpu::Replay().add(access);
}

void Raiser::makePlans() {
  bool hasMmaLoop = loopsOverMmas(kernel);
  // A scalar can stand for itself, however unevenly a loop advances it.
  if (onlyForTma && hasMmaLoop)
    carryStepsAsScalars(kernel, /*maxElements=*/1);
  IndexReader reader(kernel);
  kernel.walk([&](Operation *op) {
    if (!isa<LoadPtrOp, StorePtrOp>(op) || runsRarely(op))
      return;
    if (std::optional<StringRef> reason =
            onlyForTma ? findWhyTmaIsIdle(op, hasMmaLoop) : std::nullopt)
      (void)keepPointers(op, *reason);
    else if (FailureOr<ViewPlan> plan = ViewPlan::of(op, reader);
             succeeded(plan))
      plans.push_back(*plan);
  });
}

/// Asks the lowering about each view access, which is built only for that.
void Raiser::dropPlansWithoutTma() {
  SmallVector<Operation *> added, trials;
  for (const ViewPlan &plan : plans) {
    Operation *previous = plan.access->getPrevNode();
    trials.push_back(plan.build(/*hoistsView=*/false));
    for (Operation *op = trials.back(); op != previous; op = op->getPrevNode())
      added.push_back(op);
  }
  AxisInfoAnalysis facts(kernel);
  SmallVector<ViewPlan, 0> all = std::exchange(plans, {});
  for (auto [plan, trial] : llvm::zip(all, trials)) {
    if (std::optional<StringRef> obstacle =
            tile_gpu::findTmaObstacle(trial, facts))
      (void)keepPointers(plan.access, "TMA could not take it, as " + *obstacle);
    else
      plans.push_back(plan);
  }
  for (Operation *op : added)
    op->erase();

  if (std::optional<StringRef> reason = findWhyPointersDo(facts))
    for (const ViewPlan &plan : std::exchange(plans, {}))
      (void)keepPointers(plan.access, *reason);
}

/// Why the kernel would gain nothing from the plans that TMA could take.
std::optional<StringRef>
Raiser::findWhyPointersDo(const AxisInfoAnalysis &facts) const {
  auto getBytes = [](Operation *load) {
    return tile_gpu::getBytes(load->getResult(0).getType());
  };
  auto isOperand = [](Operation *op) {
    return isa<LoadPtrOp>(op) && isInLoop(op) &&
           tile_gpu::feedsMma(op->getResult(0));
  };
  int64_t raised = 0;
  bool areSmall = true;
  DenseSet<Operation *> planned;
  for (const ViewPlan &plan : plans) {
    planned.insert(plan.access);
    if (isOperand(plan.access)) {
      raised += getBytes(plan.access);
      areSmall &=
          tile_gpu::getNumElements(plan.access->getResult(0).getType()) <=
              tile_gpu::kSmallCopyElements &&
          tile_gpu::Lookahead::of(plan.access) &&
          !holds<StorePtrOp>(plan.access->getParentOp()) &&
          // A longer chain may need a role, which TMA relieves.
          llvm::hasNItemsOrLess(
              plan.access->getBlock()->getOps<MmaOpInterface>(), 2);
    }
  }
  if (raised == 0)
    return "no load in a loop would use TMA";
  int64_t left = 0;
  bool isInSight = true;
  kernel->walk([&](Operation *op) {
    if (!isOperand(op) || runsRarely(op) ||
        tile_gpu::findCpAsyncObstacle(op, facts))
      return;
    left += planned.contains(op) ? 0 : getBytes(op);
    isInSight &= tile_gpu::Lookahead::of(op).has_value();
  });
  if (isInSight && 2 * left >= raised)
    return "much of what its loop loads needs cp.async anyway";
  if (areSmall)
    return "the loop's tiles are too small for TMA to gain";
  return std::nullopt;
}

LogicalResult Raiser::placeTest(const ViewPlan &plan) {
  if (plan.conditions.empty())
    return success();
  Operation *first = nullptr;
  for (Operation *op = plan.access; op != kernel; op = op->getParentOp())
    if (Evaluator(op).canTest(plan.conditions))
      first = op;

  auto *guard = llvm::find_if(guards, [&](const Guard &guard) {
    return guard.covers(plan.access) &&
           Evaluator(guard.first).canTest(plan.conditions);
  });
  // It gains too little to take MMAs off their fast path, or to copy them.
  if (onlyForTma && isSideInput(plan.access) &&
      (guard == guards.end() || plan.failsAtEdges))
    return keepPointers(plan.access, "it would need a test of its own");
  if (guard == guards.end()) {
    if (!first)
      return keepPointers(plan.access, "its test needs a later value");
    // A store gains too little to have loops of MMAs copied for it.
    if (onlyForTma && isa<StorePtrOp>(plan.access)) {
      first = plan.access;
      if (std::any_of(first->getIterator(), first->getBlock()->end(),
                      [](Operation &op) { return holds<MmaOpInterface>(&op); }))
        return keepPointers(plan.access, "its test would copy an MMA");
    }
    auto loop = first->getParentOfType<LoopLikeOpInterface>();
    if (onlyForTma && loop && !containsOp(loop, [&](Operation *op) {
          return op != loop && isa<LoopLikeOpInterface>(op);
        }))
      return keepPointers(plan.access,
                          "each step of its loop would need a test");
    if (guards.size() == kMaxGuards)
      return keepPointers(plan.access, "the kernel has too many tests");
    guard = &guards.emplace_back(Guard{first});
  }
  guard->conditions.add(plan.conditions);
  guard->failsAtEdges |= plan.failsAtEdges;
  return success();
}

static void buildBranch(const Guard &guard) {
  scf::IfOp branch = versionFrom(
      guard.first, Evaluator(guard.first).buildTest(guard.conditions));
  if (!guard.failsAtEdges)
    branch->setAttr(kRareElseAttr, UnitAttr::get(branch.getContext()));
}

/// The tiles of pointers and masks from ahead of a test now serve its second
/// arm only. In a rare one they even go into the loops, to save registers.
static void sinkAddresses(EntryOp kernel) {
  DominanceInfo dominance;
  auto isAddressing = [](Operation *op, Region *) {
    return isSafeToSpeculate(op) && !isa<MmaOpInterface>(op) &&
           llvm::all_of(op->getResultTypes(), [](Type type) {
             return isa<IntegerType, PointerType>(getElementTypeOrSelf(type));
           });
  };
  auto moveInto = [](Operation *op, Region *region) {
    op->moveBefore(&region->front(), region->front().begin());
  };
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<scf::IfOp>(op) || (isa<scf::ForOp>(op) && runsRarely(op)))
      controlFlowSink(op->getRegions().take_back(), dominance, isAddressing,
                      moveInto);
  });
}

void Raiser::run() {
  makePlans();
  if (onlyForTma && !plans.empty()) {
    dropPlansWithoutTma();
    // Side inputs go last, to join the tests that the others have placed.
    auto isSide = [](const ViewPlan &plan) { return isSideInput(plan.access); };
    auto sides = llvm::filter_to_vector<0>(plans, isSide);
    llvm::erase_if(plans, isSide);
    plans.append(sides);
  }
  for (const ViewPlan &plan : std::exchange(plans, {})) {
    if (failed(placeTest(plan)))
      continue;
    plans.push_back(plan);
    remarkPassed(plan.access, kRaisePass, "raise",
                 Twine(isa<LoadPtrOp>(plan.access) ? "the load" : "the store") +
                     " goes through a view" +
                     (plan.failsAtEdges         ? " in interior tiles"
                      : plan.conditions.empty() ? ""
                                                : ", if a test passes"));
  }
  if (plans.empty())
    return;

  // Outer tests come first, so that their copies hold no inner ones.
  SmallVector<const Guard *> ordered;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (const Guard &guard : guards)
      if (guard.first == op)
        ordered.push_back(&guard);
  });
  for (const Guard *guard : ordered)
    buildBranch(*guard);
  for (const ViewPlan &plan : plans)
    plan.apply();
  simplify(kernel);
  sinkAddresses(kernel);
}

namespace {
struct RaisePointers final : tile::impl::RaisePointersPassBase<RaisePointers> {
  using Base::Base;

  void runOnOperation() override {
    for (EntryOp kernel : getOperation().getOps<EntryOp>())
      if (!onlyMarked || kernel->hasAttr(kRaisePointersAttr))
        Raiser(kernel, onlyForTma).run();
  }
};
} // namespace
