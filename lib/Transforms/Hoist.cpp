#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/AxisInfo.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/HoistPlan.h"
#include "Transforms/LoopBounds.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_HOISTPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// What a guard gives when the loop has no trips. Nothing ever reads it.
static Value createPlaceholder(OpBuilder &builder, Location loc, Type type) {
  if (isa<TokenType>(type))
    return MakeTokenOp::create(builder, loc, type);
  if (!isa<PointerType>(getElementTypeOrSelf(type)))
    return arith::ConstantOp::create(builder, loc, builder.getZeroAttr(type));
  Type address = withElementType(type, builder.getI64Type());
  return IntToPtrOp::create(builder, loc, type,
                            createPlaceholder(builder, loc, address));
}

static FirstTrip getFirstTrip(scf::ForOp loop, const AxisInfoAnalysis &facts) {
  llvm::ConstantRange lower = facts.getFacts(loop.getLowerBound()).range;
  llvm::ConstantRange upper = facts.getFacts(loop.getUpperBound()).range;
  bool runs = loop.getUnsignedCmp()
                  ? lower.getUnsignedMax().ult(upper.getUnsignedMin())
                  : lower.getSignedMax().slt(upper.getSignedMin());
  return runs ? FirstTrip::Certain : FirstTrip::Testable;
}

static FirstTrip getFirstTrip(LoopLikeOpInterface loop) {
  if (!hasExclusiveBounds(loop))
    return FirstTrip::Unknown;
  auto lowers = loop.getLoopLowerBounds(), uppers = loop.getLoopUpperBounds();
  auto isBelow = [](OpFoldResult lower, OpFoldResult upper) {
    std::optional<int64_t> first = getConstantIntValue(lower);
    return first && first < getConstantIntValue(upper);
  };
  return lowers && uppers && llvm::all_of_zip(*lowers, *uppers, isBelow)
             ? FirstTrip::Certain
             : FirstTrip::Testable;
}

namespace {

/// Carries out the plan for one block of a loop.
class Hoister {
public:
  Hoister(Operation *loop, const HoistPlan &plan) : loop(loop), plan(plan) {}

  void run() {
    for (auto [op, hoist] : plan) {
      if (hoist.isRecomputed)
        continue;
      if (!op->hasTrait<OpTrait::ConstantLike>())
        remarkPassed(
            op, hoistPassName, "Hoisted",
            op->getName().getStringRef() + " moved out of " +
                loop->getName().getStringRef() +
                (hoist.needsGuard ? ", guarded against no trips" : ""));
      // Once `op` has left, the loop's values no longer count as above it.
      const SmallVector<Value> inputs = getInputs(op);
      if (hoist.needsGuard) {
        IRMapping guardedCopies;
        moveIntoGuard(op);
        recomputeInputs(op, inputs, guardedCopies);
      } else {
        op->moveBefore(loop);
        recomputeInputs(op, inputs, copies);
      }
    }
    for (auto [op, hoist] : llvm::reverse(plan))
      if (hoist.isRecomputed && op->use_empty())
        op->erase();
  }

private:
  /// Each op has a guard of its own, which can then leave outer loops alone.
  void moveIntoGuard(Operation *op) {
    OpBuilder builder(loop);
    Location loc = op->getLoc();
    if (!hasTrips)
      hasTrips = buildEntryTest(builder, cast<LoopLikeOpInterface>(loop));
    auto guard =
        scf::IfOp::create(builder, loc, op->getResultTypes(), hasTrips,
                          /*addThenBlock=*/true, /*addElseBlock=*/true);
    op->replaceAllUsesWith(guard);
    builder.setInsertionPointToEnd(guard.thenBlock());
    op->moveBefore(scf::YieldOp::create(builder, loc, op->getResults()));
    builder.setInsertionPointToEnd(guard.elseBlock());
    scf::YieldOp::create(
        builder, loc, llvm::map_to_vector(op->getResultTypes(), [&](Type type) {
          return createPlaceholder(builder, loc, type);
        }));
  }

  /// Gives `op`, which has left the loop, copies of the inputs that stayed.
  void recomputeInputs(Operation *op, ArrayRef<Value> inputs,
                       IRMapping &mapping) {
    SetVector<Operation *> needed;
    auto add = [&](Value input) {
      if (plan.lookup(input.getDefiningOp()).isRecomputed &&
          !mapping.contains(input))
        needed.insert(input.getDefiningOp());
    };
    llvm::for_each(inputs, add);
    for (size_t next = 0; next < needed.size(); ++next)
      llvm::for_each(getInputs(needed[next]), add);
    auto sources = llvm::to_vector(needed);
    llvm::sort(sources, [](Operation *a, Operation *b) {
      return a->isBeforeInBlock(b);
    });
    OpBuilder builder(op);
    for (Operation *source : sources)
      builder.clone(*source, mapping);
    op->walk([&](Operation *user) {
      for (OpOperand &use : user->getOpOperands())
        use.set(mapping.lookupOrDefault(use.get()));
    });
  }

  Operation *loop;
  const HoistPlan &plan;
  IRMapping copies;
  Value hasTrips;
};

struct HoistInvariants final : tile::impl::HoistPassBase<HoistInvariants> {
  using Base::Base;

  void runOnOperation() override {
    // Inner loops come first, so what leaves one is seen again in the next.
    SmallVector<std::pair<Block *, FirstTrip>> bodies;
    AxisInfoAnalysis facts(getOperation());
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      if (isa<scf::ForOp, scf::WhileOp>(op))
        bypassUnchangingChannels(rewriter, op);
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        bodies.emplace_back(loop.getBody(), getFirstTrip(loop, facts));
      } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
        bodies.emplace_back(loop.getBeforeBody(), FirstTrip::Certain);
        bodies.emplace_back(loop.getAfterBody(), FirstTrip::Unknown);
      } else if (isa<ReduceOp, ScanOp>(op)) {
        bodies.emplace_back(&op->getRegion(0).front(), FirstTrip::Unknown);
      } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op);
                 loop && op != getOperation() &&
                 !op->hasTrait<OpTrait::IsIsolatedFromAbove>()) {
        for (Region *region : loop.getLoopRegions())
          if (region->hasOneBlock())
            bodies.emplace_back(&region->front(), getFirstTrip(loop));
      }
    });
    auto &aliases = getAnalysis<AliasAnalysis>();
    for (auto [body, firstTrip] : bodies) {
      HoistPlan plan = planHoisting(*body, firstTrip, aliases, maxLiveBytes);
      Hoister(body->getParentOp(), plan).run();
    }
  }
};

} // namespace
