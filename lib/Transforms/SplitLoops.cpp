#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/KnownConditions.h"
#include "Transforms/SplitConditions.h"
#include "Transforms/SplitPoints.h"
#include "mlir/IR/Matchers.h"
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
static ConstantRange restrictIndices(const ConstantRange &indices, Value begin,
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

static void markInbounds(ViewAccessOpInterface access, int64_t axis) {
  // llvm::to_vector would turn the two iterators themselves into bools.
  SmallVector<bool> inbounds(access.getInboundsAttr()
                                 ? access.getInboundsAttr().asArrayRef()
                                 : ArrayRef<bool>());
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
    markInbounds(cast<ViewAccessOpInterface>(copies.lookup(access)), axis);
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

/// A piece that may have steps, and what is known of their indices.
struct LivePiece : Piece {
  ConstantRange indices;
};

SmallVector<LivePiece> dropEmptyPieces(Candidate candidate,
                                       ArrayRef<Piece> pieces) {
  SmallVector<LivePiece> live;
  Value begin;
  for (const Piece &piece : pieces) {
    ConstantRange indices =
        restrictIndices(candidate.indices, std::exchange(begin, piece.end),
                        piece.end, !candidate.loop.getUnsignedCmp());
    if (!indices.isEmptySet())
      live.push_back({piece, indices});
  }
  return live;
}

/// A way to run a loop as several in a row.
struct SplitPlan {
  SmallVector<LivePiece> pieces;
  /// What is known in a piece whose condition is true, or false.
  KnownFacts whenTrue, whenFalse;
  /// Whether pieces that settle nothing run too rarely to be split again.
  bool fallbackIsCold = false;
  /// Where the remarks go, and what they call the reason for the split.
  Operation *subject = nullptr;
  StringRef name, reason;

  KnownFacts getFacts(const Piece &piece) const {
    if (!piece.holds)
      return {};
    return *piece.holds ? whenTrue : whenFalse;
  }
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
    SplitPlan plan{
        .pieces = dropEmptyPieces(
            candidate, points.cutAroundInterior(interior->condition)),
        .whenTrue = interior->facts,
        .subject = loop,
        .name = "SplitInterior",
        .reason = "the interior has no masks or bounds checks that "
                  "move with the index"};
    if (!isWorthwhile(plan, countOps(loop)))
      return false;
    apply(loop, points, plan);
    return true;
  }

  FailureOr<SplitPlan> planTest(const Candidate &candidate, arith::CmpIOp test,
                                AffineIndexAnalysis &affine,
                                SplitPointBuilder &points) {
    bool isNegated = test.getPredicate() == arith::CmpIPredicate::ne;
    arith::CmpIPredicate predicate =
        isNegated ? arith::CmpIPredicate::eq : test.getPredicate();
    Value lhs = test.getLhs(), rhs = test.getRhs();
    std::optional<SmallVector<Piece>> pieces =
        points.cutAtBound(predicate, lhs, rhs);
    if (!pieces) {
      std::optional<IndexCondition> condition =
          affine.compare(predicate, lhs, rhs);
      if (!condition || !condition->dependsOnIndex) {
        reportMiss(test, condition ? "the index cancels out of it"
                                   : affine.getObstacle());
        return failure();
      }
      pieces = points.cutAtTest(*condition);
    }
    SplitPlan plan{.pieces = dropEmptyPieces(candidate, *pieces),
                   .fallbackIsCold = true,
                   .subject = test,
                   .name = "SplitAtTest",
                   .reason = "this test is settled in advance"};
    plan.whenTrue.conditions.insert({test, !isNegated});
    plan.whenFalse.conditions.insert({test, isNegated});
    return plan;
  }

  bool splitAtBranch(const Candidate &candidate,
                     const InvariantValues &invariants) {
    scf::ForOp loop = candidate.loop;
    AffineIndexAnalysis affine(loop, candidate.indices, invariants);
    SplitPointBuilder points(loop, invariants);
    SetVector<arith::CmpIOp> tests = findBranchTests(loop, invariants);
    int64_t size = countOps(loop);

    // Tests that the bounds decide cost no copy, and are all settled at once.
    SplitPlan decided{.pieces = {{{{}, true}, candidate.indices}},
                      .subject = loop,
                      .name = "Decided",
                      .reason = "its bounds decide some of its tests"};
    std::optional<SplitPlan> first;
    for (arith::CmpIOp test : tests) {
      FailureOr<SplitPlan> plan = planTest(candidate, test, affine, points);
      if (failed(plan) || !isWorthwhile(*plan, size))
        continue;
      if (plan->pieces.size() == 1)
        decided.whenTrue.conditions.insert(
            plan->getFacts(plan->pieces.front()).conditions.front());
      else if (!first)
        first = *plan;
    }
    if (!decided.whenTrue.conditions.empty())
      first = decided;
    else if (first)
      addEquivalents(*first, tests.getArrayRef());
    if (first)
      apply(loop, points, *first);
    return first.has_value();
  }

  /// Also settles each of `tests` that repeats or negates the plan's own.
  static void addEquivalents(SplitPlan &plan, ArrayRef<arith::CmpIOp> tests) {
    auto subject = cast<arith::CmpIOp>(plan.subject);
    bool outcome = plan.whenTrue.conditions.front().second;
    for (arith::CmpIOp test : tests) {
      bool agrees = test.getPredicate() == subject.getPredicate();
      if (test.getLhs() != subject.getLhs() ||
          test.getRhs() != subject.getRhs() ||
          (!agrees && test.getPredicate() !=
                          arith::invertPredicate(subject.getPredicate())))
        continue;
      plan.whenTrue.conditions.insert({test, agrees == outcome});
      plan.whenFalse.conditions.insert({test, agrees != outcome});
    }
  }

  bool isWorthwhile(const SplitPlan &plan, int64_t size) {
    if (llvm::any_of(plan.pieces, [](const LivePiece &piece) {
          return piece.holds.has_value();
        }))
      return canAfford(plan.subject, (std::ssize(plan.pieces) - 1) * size);
    reportMiss(plan.subject, "no range of steps would be simpler");
    return false;
  }

  void apply(scf::ForOp loop, SplitPointBuilder &points,
             const SplitPlan &plan) {
    int64_t count = std::ssize(plan.pieces), size = countOps(loop);
    remarkPassed(plan.subject, passName, plan.name,
                 llvm::formatv("the loop runs as {0} {1}: {2}", count,
                               count == 1 ? "loop" : "loops", plan.reason));
    SmallVector<std::pair<Value, Value>> bounds;
    Value begin;
    for (const LivePiece &piece : plan.pieces) {
      Value end = &piece == &plan.pieces.back() ? Value() : piece.end;
      bounds.push_back(points.getBounds(std::exchange(begin, end), end));
    }
    Operation *before = loop->getPrevNode();
    points.commit();

    OpBuilder builder(loop);
    SmallVector<scf::ForOp> copies;
    ValueRange carried = loop.getInitArgs();
    int64_t growth = -size;
    for (auto [piece, bound] : llvm::zip_equal(plan.pieces, bounds)) {
      scf::ForOp copy = specialize(builder, loop, plan.getFacts(piece));
      copy.setLowerBound(bound.first);
      copy.setUpperBound(bound.second);
      copy.getInitArgsMutable().assign(carried);
      carried = copy.getResults();
      copies.push_back(copy);
      growth += countOps(copy);
      if (piece.holds.has_value() || !plan.fallbackIsCold)
        pending.push_back({copy, piece.indices});
    }
    if (count > 1)
      charge(growth, size);
    loop.replaceAllUsesWith(carried);
    loop.erase();
    eraseUnusedBetween(before, copies.front());
  }

  /// Even copies that shrink to little cost something, which bounds the number
  /// of splits and so the compile time.
  void charge(int64_t growth, int64_t size) {
    budget -= std::max(growth, size / 4);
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
    charge(countOps(outer) - size, size);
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
    if (tma)
      getOperation()->walk(markTmaLoads);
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
    getOperation()->walk(
        [](LoadViewOp load) { load->removeDiscardableAttr(kFeedsByTmaAttr); });
  }
};

} // namespace
