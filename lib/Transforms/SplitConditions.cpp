#include "Transforms/SplitConditions.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Replay.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// Bounds the recursion through the `and` and `or` of one mask.
constexpr unsigned maxMaskOps = 64;

/// Ranks the arms of a select: the higher is the data, and the lower the fill
/// that stands in for it, as in (x, 0), (0, -inf) or (1, 0).
static int rankAsData(Value arm, const InvariantValues &invariants) {
  Value source = skipShapeOps(arm);
  if (matchPattern(source, m_OneFloat()) || matchPattern(source, m_One()))
    return 2;
  if (matchPattern(source, m_AnyZeroFloat()) || matchPattern(source, m_Zero()))
    return 1;
  if (matchPattern(source, m_Constant()))
    return 0;
  return invariants.contains(source) ? 3 : 4;
}

/// The size of the array behind a view along one of its tile axes, if known.
static OpFoldResult getSize(Value view, int64_t tileAxis) {
  auto type = cast<TileViewType>(view.getType());
  int64_t axis = type.getTensorAxis(tileAxis);
  ArrayRef<int64_t> shape = type.getTensorView().getShape();
  if (ShapedType::isStatic(shape[axis]))
    return Builder(view.getContext()).getI64IntegerAttr(shape[axis]);
  while (
      isa_and_present<MakePartitionViewOp, MakeStridedViewOp,
                      MakeGatherScatterViewOp, AssumeOp>(view.getDefiningOp()))
    view = view.getDefiningOp()->getOperand(0);
  auto array = view.getDefiningOp<MakeTensorViewOp>();
  if (!array)
    return {};
  return array.getDynamicShape()[llvm::count_if(shape.take_front(axis),
                                                ShapedType::isDynamic)];
}

static bool isMasked(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return isa<ShapedType>(skipShapeOps(select.getCondition()).getType());
  return static_cast<bool>(getMask(op));
}

/// `bound`, and the two values that it is the lesser or the greater of.
static SmallVector<Value, 3> getAlternatives(Value bound) {
  SmallVector<Value, 3> values{bound};
  if (isa_and_present<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
                      arith::MaxUIOp>(bound.getDefiningOp()))
    llvm::append_range(values, bound.getDefiningOp()->getOperands());
  return values;
}

/// Whether `loop` goes on from where a loop with no masks stopped. Then the
/// author or the front end has taken the interior out of it already.
static bool isMaskedTail(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return false;
  Operation *earlier = loop->getPrevNode();
  while (earlier && !isa<scf::ForOp>(earlier))
    earlier = earlier->getPrevNode();
  if (!earlier)
    return false;
  SmallVector<Value, 3> ends =
      getAlternatives(cast<scf::ForOp>(earlier).getUpperBound());
  bool continues =
      llvm::any_of(getAlternatives(loop.getLowerBound()), [&](Value start) {
        return llvm::is_contained(ends, start);
      });
  return continues && !containsOp(earlier, isMasked);
}

void tile::markTmaLoads(EntryOp kernel) {
  if (!holds<MmaOpInterface>(kernel))
    return;
  AxisInfoAnalysis facts(kernel);
  kernel.walk([&](LoadViewOp load) {
    if (HintedOpInterface(load).getHint(Hint::AllowTma) != 0 &&
        tile_gpu::feedsMma(load.getResult()) &&
        !tile_gpu::findTmaObstacle(load, facts) &&
        !tile_gpu::Replay().add(load))
      load->setDiscardableAttr(kFeedsByTmaAttr,
                               UnitAttr::get(load.getContext()));
  });
}

static bool risesWithIndex(const IndexCondition &condition) {
  return llvm::any_of(condition.tests,
                      [](const AffineForm &test) { return test.slope > 0; });
}

static bool needsReduction(const IndexCondition &condition) {
  return llvm::any_of(condition.tests, [](const AffineForm &test) {
    return llvm::any_of(
        test.terms, [](const InvariantTerm &term) { return term.isTile(); });
  });
}

namespace {

class InteriorFinder {
public:
  InteriorFinder(CountedLoop loop, const InvariantValues &invariants,
                 AffineIndexAnalysis &affine, MissReporter reportMiss)
      : loop(loop), invariants(invariants), affine(affine),
        reportMiss(reportMiss), isTail(isMaskedTail(loop)) {}

  Interior find() {
    loop.getBody()->walk([&](Operation *op) {
      hasInnerLoop |= isa<LoopLikeOpInterface>(op);
      isFedByTma |= op->hasAttr(kFeedsByTmaAttr);
      if (isa<MmaOpInterface>(op))
        hasInnerMmaLoop |= op->getParentOfType<LoopLikeOpInterface>() != loop;
    });
    loop.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      // A mask under a varying branch is already off the common path.
      auto branch = dyn_cast<scf::IfOp>(op);
      if (op->getNumRegions() != 0 && !getMask(op) &&
          !(branch && invariants.contains(branch.getCondition())))
        return WalkResult::skip();
      visitsLeft = maxMaskOps;
      // Invariant tests join only a split that the op needs anyway.
      if (Interior part = visit(op); part.condition.dependsOnIndex)
        interior.conjoin(part);
      return WalkResult::advance();
    });
    // A second copy of a whole pipelined loop costs more than a mask beside it.
    if (hasInnerMmaLoop && interior.condition.dependsOnIndex) {
      reportMiss(loop, "its masks cost less than a copy of its inner loop of "
                       "MMAs");
      return {};
    }
    return interior;
  }

private:
  Interior visit(Operation *op) {
    if (isMasked(op)) {
      if (isTail)
        return miss(op, "its loop is already the tail of an unmasked one");
      if (Value mask = getMask(op))
        return makeUniform(mask, true);
      return visitSelect(cast<arith::SelectOp>(op));
    }
    return TypeSwitch<Operation *, Interior>(op)
        .Case([&](ViewAccessOpInterface access) { return visitView(access); })
        .Default([](Operation *) { return Interior(); });
  }

  Interior visitSelect(arith::SelectOp select) {
    Value mask = select.getCondition();
    int preference = rankAsData(select.getTrueValue(), invariants) -
                     rankAsData(select.getFalseValue(), invariants);
    Interior part = makeUniform(mask, preference >= 0);
    // Between equals, take the arm of the first steps: it needs no head loop.
    if (preference == 0 && risesWithIndex(part.condition))
      return makeUniform(mask, false);
    return part;
  }

  /// Where every element of `mask` is `wanted`, as far as comparisons tell.
  Interior makeUniform(Value mask, bool wanted) {
    Operation *op = skipShapeOps(mask).getDefiningOp();
    if (!op || visitsLeft == 0)
      return {};
    --visitsLeft;
    if (auto test = dyn_cast<arith::CmpIOp>(op))
      return makeUniform(test, wanted);
    if (isa<arith::XOrIOp>(op))
      for (unsigned side : {0, 1})
        if (std::optional<bool> flips = getKnownCondition(op->getOperand(side)))
          return makeUniform(op->getOperand(1 - side), wanted != *flips);
    if (!isa<arith::AndIOp, arith::OrIOp>(op))
      return {};
    Interior first = makeUniform(op->getOperand(0), wanted);
    Interior second = makeUniform(op->getOperand(1), wanted);
    bool needsBoth = isa<arith::AndIOp>(op) == wanted;
    if (!needsBoth)
      return first.condition.dependsOnIndex ? first : second;
    first.conjoin(second);
    return first;
  }

  Interior makeUniform(arith::CmpIOp test, bool wanted) {
    using enum arith::CmpIPredicate;
    if (interior.facts.conditions.contains(test)) {
      Interior seen;
      seen.condition.dependsOnIndex = !invariants.contains(test);
      return seen;
    }
    arith::CmpIPredicate predicate = test.getPredicate();
    if (predicate == eq || predicate == ne)
      return miss(test, "equality is uniform over no single range of steps");
    std::optional<IndexCondition> condition = affine.compare(
        wanted ? predicate : arith::invertPredicate(predicate), {test});
    if (!condition)
      return miss(test, affine.getObstacle());
    if (!affine.canHold(*condition))
      return miss(test, "it masks some element on every step");
    if (!condition->dependsOnIndex && needsReduction(*condition))
      return {};
    Interior part{*condition};
    part.facts.conditions.insert({test, wanted});
    return part;
  }

  Interior visitView(ViewAccessOpInterface access) {
    auto type = cast<TileViewType>(access.getView().getType());
    DenseBoolArrayAttr inbounds = access.getInboundsAttr();
    Interior part;
    bool checksEachElement = false;
    for (auto [index, axis] :
         llvm::zip(access.getIndices(),
                   llvm::seq<int64_t>(std::ssize(type.getTileShape())))) {
      OpFoldResult size = getSize(access.getView(), axis);
      if (!size || (inbounds && inbounds[axis]))
        continue;
      int64_t side = type.getTileShape()[axis];
      std::optional<IndexCondition> fits =
          affine.fits(index, type.getStep(axis),
                      type.getSparseAxis() == axis ? 1 : side, size);
      if (!fits || !affine.canHold(*fits) ||
          (!fits->dependsOnIndex && needsReduction(*fits)))
        continue;
      checksEachElement |= fits->dependsOnIndex && side > 1;
      part.condition.conjoin(*fits);
      part.facts.inbounds.emplace_back(access, axis);
    }
    if (!checksEachElement)
      return {};
    if (hasInnerLoop)
      return missView(access, "the loop holds another loop");
    if (isFedByTma && access.getHint(Hint::AllowTma) != 0)
      return missView(access, "the loop's MMAs are fed by TMA, which checks "
                              "bounds for free");
    return part;
  }

  /// The reason is the whole loop's, so its first access speaks for the rest.
  Interior missView(Operation *access, const Twine &reason) {
    return std::exchange(hasMissedView, true) ? Interior()
                                              : miss(access, reason);
  }

  Interior miss(Operation *op, const Twine &reason) {
    if (!hasInnerMmaLoop &&
        (op->getNumResults() == 0 || !invariants.contains(op->getResult(0))))
      reportMiss(op, reason);
    return {};
  }

  CountedLoop loop;
  const InvariantValues &invariants;
  AffineIndexAnalysis &affine;
  MissReporter reportMiss;
  bool isTail;
  Interior interior;
  unsigned visitsLeft = 0;
  bool hasInnerLoop = false, hasInnerMmaLoop = false, isFedByTma = false;
  bool hasMissedView = false;
};

} // namespace

std::optional<Interior> tile::findInterior(CountedLoop loop,
                                           const InvariantValues &invariants,
                                           AffineIndexAnalysis &affine,
                                           MissReporter reportMiss) {
  Interior interior =
      InteriorFinder(loop, invariants, affine, reportMiss).find();
  if (!interior.condition.dependsOnIndex)
    return std::nullopt;
  return interior;
}

/// Whether `op` is an `affine.if`: its comparisons are its own.
static bool isAffineBranch(Operation *op) {
  return op->getNumRegions() != 0 && !Comparison::getAll(op).empty();
}

/// Whether a constraint's expression uses an operand that is not invariant.
static bool varies(Comparison test, const InvariantValues &invariants) {
  AffineMap map = test.getExpression();
  unsigned dims = map.getNumDims();
  return llvm::any_of(test.op->getOpOperands(), [&](OpOperand &operand) {
    unsigned number = operand.getOperandNumber();
    return !invariants.contains(operand.get()) &&
           (number < dims ? map.isFunctionOfDim(number)
                          : map.isFunctionOfSymbol(number - dims));
  });
}

SmallVector<Comparison>
tile::findBranchTests(CountedLoop loop, const InvariantValues &invariants) {
  SmallVector<Comparison> tests;
  DenseSet<Value> seen;
  loop.getBody()->walk<WalkOrder::PreOrder>([&](Operation *user) {
    if (isAffineBranch(user))
      for (Comparison test : Comparison::getAll(user))
        if (varies(test, invariants))
          tests.push_back(test);
    if (!isa<scf::IfOp, arith::SelectOp>(user))
      return;
    SmallVector<Value> pending{user->getOperand(0)};
    while (!pending.empty()) {
      Value condition = skipShapeOps(pending.pop_back_val());
      Operation *op = condition.getDefiningOp();
      if (!op || isa<ShapedType>(condition.getType()) ||
          invariants.contains(condition) || !seen.insert(condition).second)
        continue;
      if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
        pending.append({op->getOperand(1), op->getOperand(0)});
      else if (!isAffineBranch(op))
        llvm::append_range(tests, Comparison::getAll(op));
    }
  });
  return tests;
}

Operation *tile::findInvariantBranch(CountedLoop loop,
                                     const InvariantValues &invariants) {
  auto isInvariant = [&](Value value) { return invariants.contains(value); };
  Operation *found = nullptr;
  loop.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return WalkResult::skip();
    if (!(isa<scf::IfOp>(op) || isAffineBranch(op)) ||
        !llvm::all_of(op->getOperands(), isInvariant) ||
        mayDivideByZeroInMap(op))
      return WalkResult::advance();
    if (isMemoryEffectFree(op) && llvm::all_of(getInputs(op), isInvariant))
      return WalkResult::skip();
    found = op;
    return WalkResult::interrupt();
  });
  return found;
}
