// Finds `sum(exp(s - max(s)) * v)` under the casts, divisions and masks that
// front ends put around it. An `Attention` node then computes the maximum, the
// sum of the weights and the weighted sum in one pass, by rescaling the sums
// whenever the maximum grows (Milakov and Gimelshein, arXiv 1805.02867).

#include "Conversion/LinalgToTile/Kernel.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

static double getLowest(Type type) {
  return APFloat::getLargest(cast<FloatType>(type).getFloatSemantics(),
                             /*Negative=*/true)
      .convertToDouble();
}

/// Masks use the lowest finite number as often as -inf, and bf16's in f32. Any
/// higher one could outweigh a score.
static bool isMask(double value, Type type) {
  return value <= 0.99 * getLowest(type);
}

static Expr skipCasts(Expr node) {
  while (node->is<arith::ExtFOp, arith::TruncFOp>())
    node = node->operands[0];
  return node;
}

/// The reduction by `Op` of `term` along `loop`, up to casts.
template <typename... Ops>
static bool isReduction(Expr node, Expr loop, Expr term) {
  return node->kind == Node::Reduce && node->loops == Exprs{loop} &&
         ((node->name->getStringRef() == Ops::getOperationName()) || ...) &&
         skipCasts(node->operands[0]) == skipCasts(term);
}

namespace {
/// `scale * core`, in f32, with a positive scale.
struct Scores {
  Expr core;
  double scale = 1;
};

class Rescaler {
public:
  Rescaler(Graph &graph, Expr keys) : graph(graph), keys(keys) {}

  /// Sets `power` and `rowOps` from the weights of an MMA.
  bool matchWeights(Expr weights);
  /// Sets `scores` and `top` from `power`.
  bool matchPower();
  void rewrite(Kernel &kernel, Expr mma, Expr values);

private:
  Expr real(double value) {
    return graph.real(graph.types.getF32Type(), value);
  }
  Expr multiplyOut(const Scores &scores);
  bool showsFirstKey(Expr condition, bool shows);
  Scores mask(Expr condition, bool shows, const Scores &shown, double hidden,
              bool mayHide);
  Scores widen(Expr scores, bool keepsFirstKey);
  std::pair<Index, Index> findVisibleKeys(Expr core);

  Graph &graph;
  Expr keys;
  Expr power = nullptr;
  Expr scores = nullptr;
  Expr top = nullptr;
  /// What is done to `power` that can wait until after the sum: each op, and
  /// which operand leads to `power`.
  SmallVector<std::pair<Expr, unsigned>> rowOps;
};
} // namespace

bool Rescaler::matchWeights(Expr weights) {
  for (power = skipCasts(weights); !power->is<math::ExpOp>();) {
    auto varies = [&](Expr operand) { return operand->dependsOn(keys); };
    if (llvm::count_if(power->operands, varies) != 1)
      return false;
    unsigned inner =
        llvm::find_if(power->operands, varies) - power->operands.begin();
    if (!power->is<arith::MulFOp>() &&
        !(power->is<arith::DivFOp>() && inner == 0) &&
        !(power->is<arith::SelectOp>() && inner > 0 &&
          getReal(power->operands[3 - inner]) == 0))
      return false;
    rowOps.emplace_back(power, inner);
    power = skipCasts(power->operands[inner]);
  }
  return true;
}

bool Rescaler::matchPower() {
  Expr shifted = skipCasts(power->operands[0]);
  if (!shifted->is<arith::SubFOp>() || shifted->type.isF64())
    return false;
  scores = shifted->operands[0];
  top = skipCasts(shifted->operands[1]);
  while (top->is<arith::MaximumFOp, arith::MaxNumFOp>() &&
         getReal(top->operands[1]).value_or(0) <= getLowest(top->type))
    top = skipCasts(top->operands[0]);
  return isReduction<arith::MaximumFOp, arith::MaxNumFOp>(top, keys, scores);
}

Expr Rescaler::multiplyOut(const Scores &scaled) {
  return graph.apply<arith::MulFOp>({scaled.core, real(scaled.scale)});
}

bool Rescaler::showsFirstKey(Expr condition, bool shows) {
  Rewriter atFirst{graph};
  atFirst.images[keys] = graph.sum(0);
  return atFirst(condition) == graph.boolean(shows);
}

/// The scores are `shown` where `condition` equals `shows`.
Scores Rescaler::mask(Expr condition, bool shows, const Scores &shown,
                      double hidden, bool mayHide) {
  // Beside a plain product, a masked score has no weight, finite or not.
  if (mayHide && shown.core->kind == Node::Mma &&
      showsFirstKey(condition, shows))
    hidden = -INFINITY;
  Scores result = std::isinf(hidden) ? shown : Scores{multiplyOut(shown)};
  Exprs operands{condition, result.core, real(hidden)};
  if (!shows)
    std::swap(operands[1], operands[2]);
  return {graph.apply<arith::SelectOp>(operands), result.scale};
}

/// Leaves out the roundings on the way from the first MMA, and takes its scale
/// out, which then costs no instruction of its own. `keepsFirstKey` says
/// that nothing after `node` lowers the first key's score.
Scores Rescaler::widen(Expr node, bool keepsFirstKey) {
  if (node->is<arith::ExtFOp, arith::TruncFOp>() &&
      !node->operands[0]->type.isF64())
    return widen(node->operands[0], keepsFirstKey);
  if (node->is<arith::MulFOp, arith::DivFOp>())
    if (double by = getReal(node->operands[1]).value_or(0);
        by > 0 && std::isfinite(by)) {
      Scores inner = widen(node->operands[0], keepsFirstKey);
      return {inner.core,
              inner.scale * (node->is<arith::MulFOp>() ? by : 1 / by)};
    }
  if (node->is<arith::SelectOp>())
    for (unsigned side : {1, 2})
      if (std::optional<double> hidden = getReal(node->operands[3 - side])) {
        bool keeps =
            keepsFirstKey && showsFirstKey(node->operands[0], side == 1);
        return mask(node->operands[0], side == 1,
                    widen(node->operands[side], keeps), *hidden,
                    keepsFirstKey && isMask(*hidden, node->type));
      }
  if (node->is<arith::AddFOp>())
    for (unsigned side : {0, 1}) {
      Expr bias = node->operands[1 - side];
      if (holds(bias, Node::Mma))
        continue;
      Scores inner =
          widen(node->operands[side], keepsFirstKey && getReal(bias) == 0);
      if (getReal(bias) == 0)
        return inner;
      if (Expr choice = skipCasts(bias); choice->is<arith::SelectOp>())
        for (unsigned shown : {1, 2}) {
          double hidden = getReal(choice->operands[3 - shown]).value_or(0);
          if (getReal(choice->operands[shown]) != 0 ||
              !isMask(hidden, node->type))
            continue;
          Scores masked = mask(choice->operands[0], shown == 1, inner, hidden,
                               keepsFirstKey);
          if (llvm::is_contained(masked.core->operands, real(-INFINITY)))
            return masked;
        }
      return {
          graph.apply<math::FmaOp>({inner.core, real(inner.scale),
                                    graph.convert(bias, inner.core->type)})};
    }
  return {graph.convert(node, graph.types.getF32Type())};
}

/// The first and last key that a mask of indices may leave visible.
std::pair<Index, Index> Rescaler::findVisibleKeys(Expr core) {
  std::pair<Index, Index> range{0, keys->index - 1};
  for (Expr test : getNodes(core)) {
    if (test->kind != Node::NonNegative)
      continue;
    for (bool shows : {true, false}) {
      Rewriter hide{graph};
      hide.images[test] = graph.boolean(!shows);
      Index gap = Index::of(test->operands[0]);
      gap = shows ? gap : Index(-1) - gap;
      Index step = gap.getCoefficient(keys);
      Index edge = (gap - step * Index::of(keys)) * step * -1;
      // The edge must rise with the query, so that a tile's corners bound it.
      bool rises = llvm::all_of(edge.getTerms(), [&](const Index::Term &term) {
        return llvm::all_of(term.atoms, [&](Expr atom) {
          return atom->free.empty() ||
                 (atom->kind == Node::Loop && atom != keys &&
                  term.coefficient > 0 && term.atoms.size() == 1);
        });
      });
      if ((step == 1 || step == -1) && rises && hide(core) == real(-INFINITY))
        (step == 1 ? range.first : range.second) = edge;
    }
  }
  return range;
}

void Rescaler::rewrite(Kernel &kernel, Expr mma, Expr values) {
  graph.loc = mma->loc;
  Type f32 = graph.types.getF32Type();
  Scores wide = widen(scores, /*keepsFirstKey=*/true);
  auto [first, last] = findVisibleKeys(wide.core);
  graph.loc = mma->loc;
  Expr attention = graph.intern(
      {.kind = Node::Attention,
       .type = graph.types.getTupleType({f32, f32, f32}),
       .operands = {wide.core, values, graph.sum(first), graph.sum(last)},
       .loops = {keys},
       .attribute = graph.types.getF64FloatAttr(wide.scale)});
  Expr highest = multiplyOut({graph.result(attention, 0), wide.scale});

  Rewriter rewriter{graph};
  for (Expr node : kernel.find(Node::Reduce)) {
    Expr term = node->operands[0];
    if (node == top)
      rewriter.images[node] = graph.convert(highest, node->type);
    if (isReduction<arith::AddFOp>(node, keys, power))
      rewriter.images[node] =
          graph.convert(graph.result(attention, 1), node->type);
    // PyTorch asks whether all of a row is -inf, or any of it is not.
    bool isNegated = term->is<arith::XOrIOp>() && isTrue(term->operands[1]);
    Expr test = isNegated ? term->operands[0] : term;
    if (!test->is<arith::CmpFOp>() || getReal(test->operands[1]) != -INFINITY ||
        skipCasts(test->operands[0]) != skipCasts(scores) ||
        cast<DictionaryAttr>(test->attribute).get("predicate") !=
            graph.types.getAttr<arith::CmpFPredicateAttr>(
                arith::CmpFPredicate::OEQ) ||
        !(isNegated ? isReduction<arith::OrIOp>(node, keys, term)
                    : isReduction<arith::AndIOp>(node, keys, term)))
      continue;
    Expr isEmpty = graph.rebuild(test, {highest, real(-INFINITY)}, {});
    rewriter.images[node] = isNegated ? graph.negate(isEmpty) : isEmpty;
  }

  Expr mixed = graph.result(attention, 2);
  for (auto [op, inner] : llvm::reverse(rowOps)) {
    Exprs operands;
    for (auto [number, operand] : llvm::enumerate(op->operands))
      operands.push_back(number == inner ? mixed
                         : operand->type.isInteger()
                             ? rewriter(operand)
                             : graph.convert(rewriter(operand), f32));
    mixed = graph.apply(*op->name, f32, operands);
  }
  rewriter.images[mma] = mixed;
  kernel.stores = rewriter(kernel.stores);
}

static bool rescaleOne(Graph &graph, Kernel &kernel) {
  for (Expr mma : kernel.find(Node::Mma))
    for (unsigned side : {0, 1}) {
      Rescaler rescaler(graph, mma->loops[0]);
      if (mma->loops.size() > 1 || !mma->type.isF32() ||
          !rescaler.matchWeights(mma->operands[side]) || !rescaler.matchPower())
        continue;
      // Weights may be as coarse as the values and the result both are.
      Expr values = mma->operands[1 - side];
      if (values->is<arith::ExtFOp>() && storesOnlyHalves(kernel) &&
          values->operands[0]->type == kernel.stores[0]->operands[2]->type)
        values = values->operands[0];
      if (values->type.getIntOrFloatBitWidth() < 16)
        continue;
      rescaler.rewrite(kernel, mma, values);
      return true;
    }
  return false;
}

void from_linalg::rescaleOnline(Graph &graph, Kernel &kernel) {
  while (rescaleOne(graph, kernel))
    ;
}
