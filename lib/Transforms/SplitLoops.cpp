#include "Analysis/LoopMemory.h"
#include "Analysis/RareBranches.h"
#include "Analysis/TripCounts.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/SplitConditions.h"
#include "Transforms/SplitEdges.h"
#include "Transforms/SplitPoints.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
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

/// The loops under `root` that are in no other loop under it.
static SmallVector<CountedLoop> getOutermostLoops(Operation *root) {
  SmallVector<CountedLoop> loops;
  root->walk<WalkOrder::PreOrder>([&](CountedLoop loop) {
    if (loop == root)
      return WalkResult::advance();
    loops.push_back(loop);
    return WalkResult::skip();
  });
  return loops;
}

/// Whether threads may have to reach some op of `loop` together, as they do a
/// barrier or a shuffle. MLIR has no interface that tells.
static bool mayBeConvergent(CountedLoop loop) {
  auto isThreaded = [](Operation *op) {
    return llvm::is_contained(
        {"amdgpu", "gpu", "nvgpu", "nvvm", "omp", "rocdl", "spirv", "xegpu"},
        op->getName().getDialectNamespace());
  };
  bool inThread = false;
  for (Operation *op = loop; op; op = op->getParentOp())
    inThread |= isThreaded(op);
  return containsOp(loop, [&](Operation *op) {
    if (isThreaded(op))
      return op->getNumOperands() != 0 || !isPure(op);
    return inThread && !affectsOnlyItsBuffers(op);
  });
}

/// Why `loop` must stay one loop, or nothing.
static StringRef findObstacleToCopies(CountedLoop loop) {
  if (!canLowerToScf(loop))
    return "it may have to become an scf.for, which cannot hold all its ops";
  if (isInKernel(loop))
    return {};
  if (mayBeConvergent(loop))
    return "threads could wait for each other in different copies of it";
  if (isPure(loop) && feedsAffineOperand(loop))
    return "its result would no longer be an affine symbol";
  return {};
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

/// A split would save next to nothing, and hide the trip count from the
/// schedule.
static bool hasFewMmas(Operation *nest) {
  return holds<MmaOpInterface>(nest) && !loopsOverMmas(nest);
}

/// In a window of 3x3 or so, finding the interior takes longer than the masks.
static bool isShortAndLight(Operation *nest) {
  constexpr int64_t kMaxRuns = 32, kMinElements = 64, kMaxElements = 1024;
  int64_t largest = 0;
  bool isLong = containsOp(nest, [&](Operation *op) {
    for (Type type : op->getResultTypes())
      if (auto tile = dyn_cast<RankedTensorType>(type);
          tile && tile.hasStaticShape())
        largest = std::max(largest, tile.getNumElements());
    return countRuns(op, kMaxRuns) == kMaxRuns;
  });
  return isInKernel(nest) && !isLong && largest >= kMinElements &&
         largest <= kMaxElements;
}

namespace {

/// A loop still to be examined, and what is known of its index.
struct Candidate {
  CountedLoop loop;
  ConstantRange indices;
  /// It runs too few steps to be worth another copy.
  bool isEdge = false;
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
    ConstantRange indices = candidate.loop.restrict(
        candidate.indices, std::exchange(begin, piece.end), piece.end);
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

  /// Edges go from the outside in, so that only the middle of an outer loop
  /// has its inner loops split. For the rest, inner loops run most often, and
  /// so have the first claim on the budget.
  void run(CountedLoop loop) {
    Candidate whole{loop, loop.getIndices()};
    if (canSplit(whole) && !isInKernel(loop))
      whole = splitEdges(whole);
    for (CountedLoop inner : getOutermostLoops(whole.loop))
      run(inner);
    // Masks come first and only once: their tail would split for ever.
    if (canSplit(whole) && !splitInterior(whole))
      pending.push_back(whole);
    splitPending();
  }

private:
  static bool canSplit(const Candidate &candidate) {
    unsigned width = candidate.indices.getBitWidth();
    return width >= 2 && width <= 64 && !candidate.indices.isEmptySet();
  }

  void splitPending() {
    while (!pending.empty()) {
      Candidate next = pending.front();
      pending.pop_front();
      InvariantValues invariants(next.loop);
      if (!splitAtBranch(next, invariants) && !next.isEdge)
        unswitch(next, invariants);
    }
  }

  void reportMiss(Operation *op, const Twine &reason) {
    StringAttr message = StringAttr::get(
        op->getContext(),
        "not split on " + op->getName().getStringRef() + ": " + reason);
    if (reported.insert({op->getLoc(), message}).second)
      remarkMissed(op, passName, "NotSplit", message.getValue());
  }

  bool canCopy(CountedLoop loop, Operation *subject, int64_t addedOps) {
    if (addedOps == 0)
      return true;
    if (addedOps > budget) {
      reportMiss(subject, "the loop nest would grow past max-growth");
      return false;
    }
    StringRef obstacle = findObstacleToCopies(loop);
    if (!obstacle.empty())
      reportMiss(loop, obstacle);
    return obstacle.empty();
  }

  static SplitPlan planInterior(const Candidate &candidate,
                                const Interior &interior,
                                SplitPointBuilder &points, StringRef name,
                                StringRef reason) {
    return {.pieces = dropEmptyPieces(
                candidate, points.cutAroundInterior(interior.condition)),
            .whenTrue = interior.facts,
            .subject = CountedLoop(candidate.loop),
            .name = name,
            .reason = reason};
  }

  /// Gives the loop between the edges, which is all of it if there are none.
  Candidate splitEdges(const Candidate &candidate) {
    CountedLoop loop = candidate.loop;
    InvariantValues invariants(loop);
    AffineIndexAnalysis affine(loop, candidate.indices, invariants);
    std::optional<Interior> interior =
        findStepsBetweenEdges(loop, invariants, affine);
    if (!interior)
      return candidate;
    SplitPointBuilder points(loop, invariants);
    SplitPlan plan = planInterior(
        candidate, *interior, points, "SplitEdges",
        "between its edges there are no boundary tests, clamps or masks");
    if (!isWorthwhile(loop, plan, countOps(loop)))
      return candidate;
    Candidate middle = candidate;
    for (auto [piece, copy] :
         llvm::zip_equal(plan.pieces, apply(loop, points, plan))) {
      if (piece.holds)
        middle = {copy, piece.indices};
      else
        pending.push_back({copy, piece.indices, /*isEdge=*/true});
    }
    splitPending();
    return middle;
  }

  bool splitInterior(const Candidate &candidate) {
    CountedLoop loop = candidate.loop;
    InvariantValues invariants(loop);
    AffineIndexAnalysis affine(loop, candidate.indices, invariants);
    std::optional<Interior> interior = findInterior(
        loop, invariants, affine,
        [&](Operation *op, const Twine &reason) { reportMiss(op, reason); });
    if (!interior)
      return false;
    SplitPointBuilder points(loop, invariants);
    SplitPlan plan = planInterior(
        candidate, *interior, points, "SplitInterior",
        "the interior has no masks or bounds checks that move with the index");
    if (!isWorthwhile(loop, plan, countOps(loop)))
      return false;
    for (auto [piece, copy] :
         llvm::zip_equal(plan.pieces, apply(loop, points, plan)))
      pending.push_back({copy, piece.indices});
    return true;
  }

  FailureOr<SplitPlan> planTest(const Candidate &candidate, Comparison test,
                                AffineIndexAnalysis &affine,
                                SplitPointBuilder &points) {
    bool isNegated = test.getPredicate() == arith::CmpIPredicate::ne;
    arith::CmpIPredicate predicate =
        isNegated ? arith::CmpIPredicate::eq : test.getPredicate();
    std::optional<SmallVector<Piece>> pieces =
        points.cutAtBound(predicate, test);
    if (!pieces) {
      std::optional<IndexCondition> condition = affine.compare(predicate, test);
      if (!condition || !condition->dependsOnIndex) {
        reportMiss(test.op, condition ? "the index cancels out of it"
                                      : affine.getObstacle());
        return failure();
      }
      pieces = points.cutAtTest(*condition);
    }
    SplitPlan plan{.pieces = dropEmptyPieces(candidate, *pieces),
                   .subject = test.op,
                   .name = "SplitAtTest",
                   .reason = "this test is settled in advance"};
    plan.whenTrue.add(test, !isNegated);
    plan.whenFalse.add(test, isNegated);
    return plan;
  }

  bool splitAtBranch(const Candidate &candidate,
                     const InvariantValues &invariants) {
    CountedLoop loop = candidate.loop;
    AffineIndexAnalysis affine(loop, candidate.indices, invariants);
    SplitPointBuilder points(loop, invariants);
    SmallVector<Comparison> tests = findBranchTests(loop, invariants);
    int64_t size = countOps(loop);

    // Tests that the bounds decide cost no copy, and are all settled at once.
    SplitPlan decided{.pieces = {{{{}, true}, candidate.indices}},
                      .subject = loop,
                      .name = "Decided",
                      .reason = "its bounds decide some of its tests"};
    std::optional<SplitPlan> first;
    bool isAnyDecided = false;
    for (Comparison test : tests) {
      FailureOr<SplitPlan> plan = planTest(candidate, test, affine, points);
      if (failed(plan) || (candidate.isEdge && plan->pieces.size() > 1) ||
          !isWorthwhile(loop, *plan, size))
        continue;
      if (plan->pieces.size() == 1) {
        decided.whenTrue.add(plan->getFacts(plan->pieces.front()));
        isAnyDecided = true;
      } else if (!first) {
        first = *plan;
        addEquivalents(*first, test, tests);
      }
    }
    if (isAnyDecided)
      first = decided;
    if (!first)
      return false;
    // A piece that settles nothing runs only when the test wraps.
    for (auto [piece, copy] :
         llvm::zip_equal(first->pieces, apply(loop, points, *first)))
      if (piece.holds.has_value())
        pending.push_back({copy, piece.indices, candidate.isEdge});
    return true;
  }

  /// Also settles each of `tests` that repeats or negates the plan's own.
  static void addEquivalents(SplitPlan &plan, Comparison subject,
                             ArrayRef<Comparison> tests) {
    arith::CmpIPredicate predicate = subject.getPredicate();
    bool outcome = predicate != arith::CmpIPredicate::ne;
    for (Comparison test : tests) {
      bool agrees = test.getPredicate() == predicate;
      if (!test.hasSameSides(subject) ||
          (!agrees && test.getPredicate() != arith::invertPredicate(predicate)))
        continue;
      plan.whenTrue.add(test, agrees == outcome);
      plan.whenFalse.add(test, agrees != outcome);
    }
  }

  bool isWorthwhile(CountedLoop loop, const SplitPlan &plan, int64_t size) {
    if (llvm::none_of(plan.pieces, [](const LivePiece &piece) {
          return piece.holds.has_value();
        })) {
      reportMiss(plan.subject, "no range of steps would be simpler");
      return false;
    }
    return canCopy(loop, plan.subject, (std::ssize(plan.pieces) - 1) * size);
  }

  /// Replaces `loop` with a copy for each piece.
  SmallVector<CountedLoop> apply(CountedLoop loop, SplitPointBuilder &points,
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
    SmallVector<CountedLoop> copies;
    ValueRange carried = loop.getInits();
    int64_t growth = -size;
    for (auto [piece, bound] : llvm::zip_equal(plan.pieces, bounds)) {
      CountedLoop copy = specialize(builder, loop, plan.getFacts(piece));
      for (auto [init, value] :
           llvm::zip_equal(copy.getInitsMutable(), carried))
        init.set(value);
      copy = points.setBounds(copy, bound.first, bound.second);
      carried = copy->getResults();
      copies.push_back(copy);
      growth += countOps(copy);
    }
    if (count > 1)
      charge(growth, size);
    loop->replaceAllUsesWith(carried);
    loop->erase();
    eraseUnusedBetween(before, copies.front());
    return copies;
  }

  /// Even copies that shrink to little cost something, which bounds the number
  /// of splits and so the compile time.
  void charge(int64_t growth, int64_t size) {
    budget -= std::max(growth, size / 4);
  }

  void unswitch(const Candidate &candidate, const InvariantValues &invariants) {
    CountedLoop loop = candidate.loop;
    Operation *branch = findInvariantBranch(loop, invariants);
    int64_t size = countOps(loop);
    if (!branch || !canCopy(loop, branch, size))
      return;
    remarkPassed(branch, passName, "Unswitched",
                 "the loop is copied into each arm of this invariant branch");
    SplitPointBuilder points(loop, invariants);
    OperationState state(branch->getLoc(), branch->getName());
    state.addTypes(loop->getResultTypes());
    for (Value operand : branch->getOperands())
      state.addOperands(points.materialize(operand));
    for (StringAttr name : branch->getName().getAttributeNames())
      state.addAttribute(name, branch->getAttr(name));
    state.addRegion();
    state.addRegion();
    Operation *before = loop->getPrevNode();
    points.commit();

    OpBuilder builder(loop);
    Operation *outer = builder.create(state);
    StringAttr yield =
        branch->getRegion(0).front().back().getName().getIdentifier();
    for (bool holds : {true, false}) {
      KnownFacts facts;
      for (Comparison constraint : Comparison::getAll(branch))
        facts.add(constraint, holds);
      if (isa<scf::IfOp>(branch))
        facts.conditions.insert({branch->getOperand(0), holds});
      builder.createBlock(&outer->getRegion(holds ? 0 : 1));
      CountedLoop copy = specialize(builder, loop, facts);
      builder.create(branch->getLoc(), yield, copy->getResults());
      pending.push_back({copy, candidate.indices});
    }
    charge(countOps(outer) - size, size);
    loop->replaceAllUsesWith(outer->getResults());
    loop->erase();
    eraseUnusedBetween(before, outer);
  }

  int64_t budget;
  std::deque<Candidate> pending;
  DenseSet<std::pair<Location, StringAttr>> reported;
};

struct SplitLoops final : tile::impl::SplitLoopsPassBase<SplitLoops> {
  using Base::Base;

  /// Only affine and vector code needs `memref` and `tensor` ops made, and a
  /// kernel should not pay for loading them.
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.addExtension(+[](MLIRContext *context, affine::AffineDialect *) {
      context->loadDialect<memref::MemRefDialect>();
    });
    registry.addExtension(+[](MLIRContext *context, vector::VectorDialect *) {
      context->loadDialect<memref::MemRefDialect, tensor::TensorDialect>();
    });
  }

  void runOnOperation() override {
    if (tma)
      getOperation()->walk(markTmaLoads);
    for (CountedLoop nest : getOutermostLoops(getOperation())) {
      if (runsRarely(nest) || hasFewMmas(nest))
        continue;
      if (isShortAndLight(nest))
        remarkMissed(nest, passName, "NotSplit",
                     "not split: the loop is too short to gain");
      else if (DataLayout::closest(nest).getTypeSizeInBits(
                   IndexType::get(&getContext())) == 64)
        NestSplitter((int64_t{maxGrowth} - 1) * countOps(nest)).run(nest);
      else
        remarkMissed(nest, passName, "NotSplit",
                     "not split: the data layout's index is not 64 bits wide");
    }
    getOperation()->walk(
        [](LoadViewOp load) { load->removeDiscardableAttr(kFeedsByTmaAttr); });
  }
};

} // namespace
