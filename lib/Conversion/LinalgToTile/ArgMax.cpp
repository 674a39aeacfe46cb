// An arg-max carries the best value so far and its place, one step after
// another. Plain reductions can find the element that will win, in parallel;
// the op's own body then runs on that element alone.
//
// Front ends differ in how they write the body, and in what it does with ties
// and NaNs. A body that only compares and selects cannot tell apart numbers in
// the same order, so a few trials show all that it does.

#include "Conversion/LinalgToTile/Graph.h"
#include "Conversion/LinalgToTile/Program.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

namespace {
/// The values of a body that trials set.
struct Roles {
  Value element, best, place;
  /// What holds the number of the step.
  Values steps;
  unsigned loop;
};

struct Outcome {
  bool movesPlace;
  double best;
};

struct Policy {
  OperationName extremum;
  bool takesLastTie;
  /// If a NaN becomes the best value, and stays so: whether the place moves to
  /// it, and on to later ones.
  bool keepsNaN = false, movesToNaN = false, movesToLastNaN = false;
};
} // namespace

/// Whether `operand` is `0, 1, 2, ...` along `loop`.
static bool isIota(linalg::GenericOp op, OpOperand &operand, unsigned loop) {
  auto iota = operand.get().getDefiningOp<linalg::GenericOp>();
  if (!iota || iota.getNumResults() != 1 ||
      !iota.getIndexingMapsArray().back().isIdentity())
    return false;
  auto cast =
      iota.getBody()->back().getOperand(0).getDefiningOp<arith::IndexCastOp>();
  auto index = cast ? cast.getIn().getDefiningOp<linalg::IndexOp>() : nullptr;
  return index &&
         op.getMatchingIndexingMap(&operand).getResult(index.getDim()) ==
             getAffineDimExpr(loop, op.getContext());
}

/// Whether values meet only values, places only places, and neither a constant.
static bool onlyCompares(linalg::GenericOp op, const Roles &roles) {
  DenseSet<Value> values{roles.element, roles.best};
  DenseSet<Value> places(llvm::from_range, roles.steps);
  places.insert(roles.place);
  for (Operation &inner : op.getBody()->without_terminator()) {
    if (isa<linalg::IndexOp>(inner))
      continue;
    ValueRange operands =
        inner.getOperands().drop_front(isa<arith::SelectOp>(inner));
    if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(
            inner) &&
        inner.getResult(0).getType().isInteger(1))
      continue;
    DenseSet<Value> &kind =
        !operands.empty() && values.contains(operands[0]) ? values : places;
    if (!isa<arith::CmpFOp, arith::CmpIOp, arith::SelectOp, arith::MaximumFOp,
             arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
             arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp,
             arith::IndexCastOp>(inner) ||
        !llvm::all_of(operands, [&](Value x) { return kind.contains(x); }))
      return false;
    if (!isa<arith::CmpFOp, arith::CmpIOp>(inner))
      kind.insert(inner.getResult(0));
  }
  auto getNext = [&](Value state) {
    return op.getBody()->back().getOperand(
        cast<BlockArgument>(state).getArgNumber() - op.getNumDpsInputs());
  };
  return values.contains(getNext(roles.best)) &&
         places.contains(getNext(roles.place));
}

static std::optional<Roles> findRoles(linalg::GenericOp op) {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  if (loops.size() != 1 || op.getNumResults() != 2)
    return std::nullopt;
  Roles roles{.loop = loops[0]};
  for (linalg::IndexOp index : op.getBody()->getOps<linalg::IndexOp>())
    if (index.getDim() == roles.loop)
      roles.steps.push_back(index);
  for (OpOperand *input : op.getDpsInputOperands())
    if (isIota(op, *input, roles.loop))
      roles.steps.push_back(op.getMatchingBlockArgument(input));
    else if (std::exchange(roles.element, op.getMatchingBlockArgument(input)))
      return std::nullopt;
  for (unsigned best : {0, 1}) {
    roles.best = op.getRegionOutputArgs()[best];
    roles.place = op.getRegionOutputArgs()[1 - best];
    if (roles.element && roles.element.getType() == roles.best.getType() &&
        !roles.best.getType().isInteger(1) && !roles.best.getType().isIndex() &&
        getNodeType(roles.place.getType()).isInteger() &&
        getNodeType(roles.place.getType()).getIntOrFloatBitWidth() >= 32 &&
        onlyCompares(op, roles))
      return roles;
  }
  return std::nullopt;
}

/// One step, at a place after the best one's or, as at the start, before it.
static std::optional<Outcome> tryStep(linalg::GenericOp op, const Roles &roles,
                                      double element, double best,
                                      bool isAfter = true) {
  constexpr int64_t kStep = 5;
  Graph graph(op.getLoc());
  DenseMap<Value, Expr> known;
  auto set = [&](Value value, double number) {
    Type type = getNodeType(value.getType());
    known[value] = type.isInteger()
                       ? graph.sum(static_cast<int64_t>(number), type)
                       : graph.real(type, number);
  };
  set(roles.element, element);
  set(roles.best, best);
  set(roles.place, isAfter ? kStep - 1 : kStep + 1);
  for (Value step : roles.steps)
    set(step, kStep);
  for (Operation &inner : op.getBody()->without_terminator()) {
    if (isa<linalg::IndexOp>(inner))
      continue;
    Exprs operands;
    for (Value operand : inner.getOperands()) {
      if (auto constant = operand.getDefiningOp<arith::ConstantOp>())
        known[operand] = graph.constant(constant.getValue());
      if (!operands.emplace_back(known.lookup(operand)))
        return std::nullopt;
    }
    known[inner.getResult(0)] = graph.apply(&inner, operands)[0];
  }
  unsigned bestNumber = roles.best != op.getRegionOutputArgs()[0];
  Expr nextBest = known.lookup(op.getBody()->back().getOperand(bestNumber));
  Expr nextPlace =
      known.lookup(op.getBody()->back().getOperand(1 - bestNumber));
  if (nextBest->kind != Node::Constant || nextPlace->kind != Node::Constant)
    return std::nullopt;
  return Outcome{Index::of(nextPlace) == kStep,
                 getReal(nextBest).value_or(nextBest->bounds.low)};
}

static std::optional<Policy> findPolicy(linalg::GenericOp op,
                                        const Roles &roles) {
  bool isConsistent = true;
  // Only a tie may turn on which place is earlier.
  auto step = [&](double element, double best) {
    std::optional<Outcome> after = tryStep(op, roles, element, best);
    std::optional<Outcome> before =
        tryStep(op, roles, element, best, /*isAfter=*/false);
    isConsistent &=
        after && before &&
        (element == best || after->movesPlace == before->movesPlace);
    return after.value_or(Outcome{});
  };
  auto beats = [&](double first, double second) {
    Outcome forth = step(first, second);
    Outcome back = step(second, first);
    isConsistent &= forth.movesPlace != back.movesPlace &&
                    forth.best == back.best &&
                    forth.best == (forth.movesPlace ? first : second);
    return forth.movesPlace;
  };
  bool isMax = beats(2, 1);
  bool isSigned = beats(1, -1) == isMax;
  bool isFloat = isa<FloatType>(roles.best.getType());
  StringRef kind = isFloat ? "imumf" : isSigned ? "si" : "ui";
  Policy policy{
      OperationName((Twine(isMax ? "arith.max" : "arith.min") + kind).str(),
                    op.getContext()),
      step(1, 1).movesPlace};
  if (isFloat) {
    Outcome meets = step(NAN, 1), follows = step(1, NAN),
            repeats = step(NAN, NAN);
    policy.keepsNaN = std::isnan(meets.best);
    policy.movesToNaN = meets.movesPlace;
    policy.movesToLastNaN = repeats.movesPlace;
    isConsistent &= policy.keepsNaN
                        ? std::isnan(follows.best) && !follows.movesPlace &&
                              (meets.movesPlace || !repeats.movesPlace)
                        : !meets.movesPlace && !repeats.movesPlace &&
                              follows.movesPlace != std::isnan(follows.best);
  }
  if (!isConsistent || !getNeutral(policy.extremum, roles.best.getType()))
    return std::nullopt;
  return policy;
}

static LogicalResult decomposeArgMax(linalg::GenericOp op,
                                     PatternRewriter &rewriter) {
  if (llvm::all_of(op.getResults(), [](OpResult x) {
        return x.use_empty() || matchCombiner(x);
      }))
    return rewriter.notifyMatchFailure(
        op, "what is used of it is parallel already");
  std::optional<Roles> roles = findRoles(op);
  std::optional<Policy> policy = roles ? findPolicy(op, *roles) : std::nullopt;
  if (!policy || op.getIndexingMapMatchingResult(op->getResult(0)) !=
                     op.getIndexingMapMatchingResult(op->getResult(1)))
    return rewriter.notifyMatchFailure(op, "it is no arg-max");

  GenericBuilder b(op, rewriter.getListener());
  Type type = roles->best.getType();
  Type i32 = b.getI32Type();
  Sizes sizes = b.getSizes(op.getOutputs()[0]);
  Sizes extent{b.getExtents(op)[roles->loop]};
  Value zero = b.index(0);
  auto getLoops = [&](const Values &at, Value step) {
    auto loops = getLoopIndices<Value>(op->getResult(0), at, zero);
    loops[roles->loop] = step;
    return loops;
  };
  auto read = [&](const Values &at, Value step) {
    IRMapping known;
    b.inlineBody(op, getLoops(at, step), known);
    return known.lookup(roles->element);
  };
  auto compare = [&](arith::CmpFPredicate predicate, Value lhs,
                     Value rhs) -> Value {
    if (type.isInteger())
      return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, lhs, rhs);
    return arith::CmpFOp::create(b, predicate, lhs, rhs);
  };
  auto getFinder = [&](bool last) {
    return OperationName(last ? "arith.maxsi" : "arith.minsi", b.getContext());
  };
  auto find = [&](bool last, function_ref<Value(const Values &, Value)> test) {
    return b.reduce(getFinder(last), sizes, extent, i32,
                    [&](const Values &at, const Values &step) {
                      Value passes = test(at, step[0]);
                      Value place = b.convert(step[0], i32);
                      return arith::SelectOp::create(
                          b, passes, place,
                          b.constant(getNeutral(getFinder(last), i32)));
                    });
  };

  Value nan =
      !policy->keepsNaN
          ? Value()
          : find(policy->movesToLastNaN, [&](auto &at, Value step) {
              Value element = read(at, step);
              return compare(arith::CmpFPredicate::UNO, element, element);
            });
  Value best = b.reduce(
      policy->extremum, sizes, extent, type,
      [&](const Values &at, const Values &step) {
        Value element = read(at, step[0]);
        Value counts = compare(arith::CmpFPredicate::ORD, element, element);
        // Nothing after the first NaN moves the place.
        if (nan && !policy->movesToNaN) {
          Value place = b.convert(step[0], i32);
          counts = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, place,
                                         b.extract(nan, at));
        }
        return arith::SelectOp::create(
            b, counts, element, b.constant(getNeutral(policy->extremum, type)));
      });
  Value winner = find(policy->takesLastTie, [&](auto &at, Value step) -> Value {
    Value element = read(at, step);
    Value isBest =
        compare(arith::CmpFPredicate::OEQ, element, b.extract(best, at));
    if (!nan || policy->movesToNaN)
      return isBest;
    Value place = b.convert(step, i32);
    return arith::AndIOp::create(
        b, isBest,
        arith::CmpIOp::create(b, arith::CmpIPredicate::slt, place,
                              b.extract(nan, at)));
  });

  Values results;
  for (OpResult result : op.getResults())
    results.push_back(
        b.generate(sizes, getElementTypeOrSelf(result), [&](const Values &at) {
          Values state = llvm::map_to_vector(
              op.getOutputs(), [&](Value x) { return b.extract(x, at); });
          auto takeStep = [&](Value places, bool last, Value element) {
            Value place = b.extract(places, at);
            Value exists = arith::CmpIOp::create(
                b, arith::CmpIPredicate::ne, place,
                b.constant(getNeutral(getFinder(last), i32)));
            IRMapping known;
            known.map(op.getRegionOutputArgs(), state);
            known.map(roles->element, element);
            for (Value step : roles->steps)
              known.map(step, b.convert(place, step.getType()));
            for (auto [value, next] : llvm::zip_equal(
                     state,
                     b.inlineBody(
                         op, getLoops(at, b.convert(place, b.getIndexType())),
                         known)))
              value = arith::SelectOp::create(b, exists, next, value);
          };
          takeStep(winner, policy->takesLastTie, b.extract(best, at));
          if (nan)
            takeStep(nan, policy->movesToLastNaN,
                     b.constant(b.getFloatAttr(type, NAN)));
          return state[result.getResultNumber()];
        }));
  replaceWithCasts(rewriter, op, results);
  return success();
}

void from_linalg::populateArgMaxDecomposition(RewritePatternSet &patterns) {
  patterns.add(decomposeArgMax);
}
