#include "Support/Remarks.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/KnownConditions.h"
#include "Transforms/SplitConditions.h"
#include "Transforms/SplitPoints.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include <deque>

namespace mlir::tile {
#define GEN_PASS_DEF_SPLITLOOPSPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;

constexpr StringLiteral passName = "tile-split-loops";

static int64_t countOps(Operation *root) {
  int64_t count = 0;
  root->walk([&](Operation *) { ++count; });
  return count;
}

/// The part of `indices` in [begin, end), as far as those are constants.
static ConstantRange restrictIndices(ConstantRange indices, Value begin,
                                     Value end, bool isSigned) {
  unsigned width = indices.getBitWidth();
  APInt least =
      isSigned ? APInt::getSignedMinValue(width) : APInt::getZero(width);
  APInt from = least, to = least - 1;
  if (begin)
    matchPattern(begin, m_ConstantInt(&from));
  if (end)
    matchPattern(end, m_ConstantInt(&to));
  if (isSigned ? from.sge(to) : from.uge(to))
    return ConstantRange::getEmpty(width);
  return indices.intersectWith({from, to});
}

template <typename Access>
static void markInbounds(Access access, int64_t axis) {
  auto inbounds =
      llvm::to_vector(access.getInbounds().value_or(ArrayRef<bool>()));
  inbounds.resize(access.getIndices().size(), false);
  inbounds[axis] = true;
  access.setInboundsAttr(
      DenseBoolArrayAttr::get(access.getContext(), inbounds));
}

/// A copy of `loop`, rid of everything that `facts` make needless.
static scf::ForOp specialize(OpBuilder &builder, scf::ForOp loop,
                             const KnownFacts &facts) {
  IRMapping copies;
  auto copy = cast<scf::ForOp>(builder.clone(*loop, copies));
  auto inside = OpBuilder::atBlockBegin(copy.getBody());
  for (auto [condition, holds] : facts.conditions) {
    Type type = condition.getType();
    Value known = arith::ConstantOp::create(inside, condition.getLoc(),
                                            holds ? inside.getOneAttr(type)
                                                  : inside.getZeroAttr(type));
    copies.lookupOrDefault(condition).replaceUsesWithIf(
        known,
        [&](OpOperand &use) { return copy->isProperAncestor(use.getOwner()); });
  }
  for (auto [access, axis] : facts.inbounds)
    TypeSwitch<Operation *>(copies.lookup(access))
        .Case<LoadViewOp, StoreViewOp, AtomicRedViewOp>(
            [&](auto op) { markInbounds(op, axis); });
  foldKnownConditions(copy);
  eraseUnusedOps(copy);
  return copy;
}

/// Erases the unused ops between `before` (null at the start of the block) and
/// `after`.
static void eraseUnusedBetween(Operation *before, Operation *after) {
  for (Operation *op = after->getPrevNode(); op != before;) {
    Operation *current = std::exchange(op, op->getPrevNode());
    if (isOpTriviallyDead(current))
      current->erase();
  }
}

namespace {

/// A loop still to be examined, and what is known of its index.
struct Candidate {
  scf::ForOp loop;
  ConstantRange indices;
};

/// A way to run a loop as several in a row.
struct SplitPlan {
  SmallVector<Piece> pieces;
  /// What is known in a piece whose condition is true, or false.
  KnownFacts whenTrue, whenFalse;
  /// Whether pieces that settle nothing run too rarely to be split again.
  bool fallbackIsCold = false;
  /// Where the remarks go, and what they call the reason for the split.
  Operation *subject = nullptr;
  StringRef name, reason;
};

/// Splits the loops of one nest, which share a budget of added ops.
class NestSplitter {
public:
  explicit NestSplitter(int64_t budget) : budget(budget) {}

  void run(scf::ForOp loop) {
    unsigned width = getIntegerWidth(loop.getStep().getType());
    if (width < 2 || width > 64)
      return;
    Candidate whole{loop,
                    restrictIndices(ConstantRange::getFull(width),
                                    loop.getLowerBound(), loop.getUpperBound(),
                                    !loop.getUnsignedCmp())};
    if (whole.indices.isEmptySet())
      return;
    // Masks come first and only once: their tail would split for ever.
    if (!splitInterior(whole))
      pending.push_back(whole);
    while (!pending.empty()) {
      Candidate next = pending.front();
      pending.pop_front();
      InvariantValues invariants(next.loop);
      if (!splitAtBranch(next, invariants))
        unswitch(next, invariants);
    }
  }

private:
  void reportMiss(Operation *op, const Twine &reason) {
    StringAttr message = StringAttr::get(
        op->getContext(),
        "not split on " + op->getName().getStringRef() + ": " + reason);
    if (reported.insert({op->getLoc(), message}).second)
      remarkMissed(op, passName, "NotSplit", message.getValue());
  }

  bool canAfford(Operation *subject, int64_t addedOps) {
    if (addedOps == 0 || addedOps <= budget)
      return true;
    reportMiss(subject, "the loop nest would grow past max-growth");
    return false;
  }

  bool splitInterior(const Candidate &candidate) {
    scf::ForOp loop = candidate.loop;
    InvariantValues invariants(loop);
    AffineIndexAnalysis affine(loop, candidate.indices, invariants);
    std::optional<Interior> interior = findInterior(
        loop, invariants, affine,
        [&](Operation *op, const Twine &reason) { reportMiss(op, reason); });
    if (!interior)
      return false;
    SplitPointBuilder points(loop, invariants);
    return apply(candidate, countOps(loop), points,
                 {.pieces = points.cutAroundInterior(interior->condition),
                  .whenTrue = interior->facts,
                  .subject = loop,
                  .name = "SplitInterior",
                  .reason = "the interior has no masks or bounds checks that "
                            "move with the index"});
  }

  bool splitAtBranch(const Candidate &candidate,
                     const InvariantValues &invariants) {
    AffineIndexAnalysis affine(candidate.loop, candidate.indices, invariants);
    SetVector<arith::CmpIOp> tests =
        findBranchTests(candidate.loop, invariants);
    int64_t size = countOps(candidate.loop);
    for (arith::CmpIOp test : tests) {
      arith::CmpIPredicate predicate = test.getPredicate();
      if (predicate == arith::CmpIPredicate::ne)
        predicate = arith::CmpIPredicate::eq;
      SplitPlan plan{.fallbackIsCold = true,
                     .subject = test,
                     .name = "SplitAtTest",
                     .reason = "this test is settled in advance"};
      SplitPointBuilder points(candidate.loop, invariants);
      Value lhs = test.getLhs(), rhs = test.getRhs();
      if (auto pieces = points.cutAtBound(predicate, lhs, rhs)) {
        plan.pieces = *pieces;
      } else if (auto condition = affine.compare(predicate, lhs, rhs);
                 condition && condition->dependsOnIndex) {
        plan.pieces = points.cutAtTest(*condition);
      } else {
        reportMiss(test, condition ? "the index cancels out of it"
                                   : affine.getObstacle());
        continue;
      }
      addEquivalents(plan, tests.getArrayRef(), predicate, lhs, rhs);
      if (apply(candidate, size, points, plan))
        return true;
    }
    return false;
  }

  /// Settles each of `tests` that repeats or negates `lhs predicate rhs`.
  static void addEquivalents(SplitPlan &plan, ArrayRef<arith::CmpIOp> tests,
                             arith::CmpIPredicate predicate, Value lhs,
                             Value rhs) {
    for (arith::CmpIOp test : tests) {
      bool agrees = test.getPredicate() == predicate;
      if (test.getLhs() != lhs || test.getRhs() != rhs ||
          (!agrees && test.getPredicate() != arith::invertPredicate(predicate)))
        continue;
      plan.whenTrue.conditions.insert({test, agrees});
      plan.whenFalse.conditions.insert({test, !agrees});
    }
  }

  bool apply(const Candidate &candidate, int64_t size,
             SplitPointBuilder &points, const SplitPlan &plan) {
    scf::ForOp loop = candidate.loop;
    SmallVector<std::pair<Piece, ConstantRange>> pieces;
    Value begin;
    for (const Piece &piece : plan.pieces) {
      ConstantRange indices = restrictIndices(
          candidate.indices, begin, piece.end, !loop.getUnsignedCmp());
      if (!indices.isEmptySet())
        pieces.emplace_back(piece, indices);
      begin = piece.end;
    }
    if (llvm::none_of(pieces, [](auto &piece) { return piece.first.holds; })) {
      reportMiss(plan.subject, "no range of steps would be simpler");
      return false;
    }
    if (!canAfford(plan.subject, (std::ssize(pieces) - 1) * size))
      return false;
    remarkPassed(plan.subject, passName, plan.name,
                 llvm::formatv("the loop runs as {0} {1}: {2}", pieces.size(),
                               pieces.size() == 1 ? "loop" : "loops",
                               plan.reason));

    pieces.back().first.end = {};
    SmallVector<std::pair<Value, Value>> bounds;
    begin = {};
    for (auto &[piece, indices] : pieces)
      bounds.push_back(
          points.getBounds(std::exchange(begin, piece.end), piece.end));
    Operation *before = loop->getPrevNode();
    points.commit();

    OpBuilder builder(loop);
    SmallVector<scf::ForOp> copies;
    ValueRange carried = loop.getInitArgs();
    for (auto [entry, bound] : llvm::zip_equal(pieces, bounds)) {
      std::optional<bool> holds = entry.first.holds;
      scf::ForOp copy = specialize(builder, loop,
                                   !holds   ? KnownFacts()
                                   : *holds ? plan.whenTrue
                                            : plan.whenFalse);
      copy.setLowerBound(bound.first);
      copy.setUpperBound(bound.second);
      copy.getInitArgsMutable().assign(carried);
      carried = copy.getResults();
      copies.push_back(copy);
      budget -= countOps(copy);
      if (holds.has_value() || !plan.fallbackIsCold)
        pending.push_back({copy, entry.second});
    }
    budget += size;
    loop.replaceAllUsesWith(carried);
    loop.erase();
    eraseUnusedBetween(before, copies.front());
    return true;
  }

  void unswitch(const Candidate &candidate, const InvariantValues &invariants) {
    scf::ForOp loop = candidate.loop;
    scf::IfOp branch = findInvariantBranch(loop, invariants);
    int64_t size = countOps(loop);
    if (!branch || !canAfford(branch, size))
      return;
    remarkPassed(branch, passName, "Unswitched",
                 "the loop is copied into each arm of this invariant branch");
    SplitPointBuilder points(loop, invariants);
    Value condition = points.materialize(branch.getCondition());
    points.commit();

    auto buildArm = [&](bool holds) {
      return [&, holds](OpBuilder &builder, Location loc) {
        KnownFacts facts;
        facts.conditions.insert({branch.getCondition(), holds});
        scf::ForOp copy = specialize(builder, loop, facts);
        scf::YieldOp::create(builder, loc, copy.getResults());
        pending.push_back({copy, candidate.indices});
      };
    };
    OpBuilder builder(loop);
    auto outer = scf::IfOp::create(builder, branch.getLoc(), condition,
                                   buildArm(true), buildArm(false));
    budget -= countOps(outer) - size;
    loop.replaceAllUsesWith(outer.getResults());
    loop.erase();
  }

  int64_t budget;
  std::deque<Candidate> pending;
  DenseSet<std::pair<Location, StringAttr>> reported;
};

struct SplitLoops final : tile::impl::SplitLoopsPassBase<SplitLoops> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<scf::ForOp> nests;
    getOperation()->walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
      nests.push_back(loop);
      return WalkResult::skip();
    });
    for (scf::ForOp nest : nests) {
      NestSplitter splitter((int64_t{maxGrowth} - 1) * countOps(nest));
      // Inner loops run most often, so they have the first claim on the budget.
      SmallVector<scf::ForOp> loops;
      nest.walk([&](scf::ForOp loop) { loops.push_back(loop); });
      for (scf::ForOp loop : loops)
        splitter.run(loop);
    }
  }
};

} // namespace
