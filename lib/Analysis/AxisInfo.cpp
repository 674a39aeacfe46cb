#include "TileDialect/Analysis/AxisInfo.h"
#include "Analysis/Channels.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include <deque>

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;
namespace rules = axis_rules;

static AxisFacts lookUp(const DenseMap<Value, AxisFacts> &facts, Value value) {
  auto found = facts.find(value);
  return found == facts.end() ? AxisFacts(value.getType()) : found->second;
}

static ConstantRange getNonNegativeRange(unsigned width) {
  return {APInt::getZero(width), APInt::getSignedMinValue(width)};
}

static AxisFacts compare(arith::CmpIOp op, const AxisFacts &lhs,
                         const AxisFacts &rhs) {
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = op.getPredicate();
  if (predicate == eq || predicate == ne)
    return rules::equal(op.getType(), lhs, rhs);
  bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, predicate);
  if (llvm::is_contained({slt, sge, ult, uge}, predicate))
    return rules::less(op.getType(), lhs, rhs, isSigned);
  return rules::less(op.getType(), rhs, lhs, isSigned);
}

static bool isTestOfZero(Value test, arith::CmpIPredicate predicate,
                         Value tested) {
  auto op = test.getDefiningOp<arith::CmpIOp>();
  return op && op.getPredicate() == predicate && op.getLhs() == tested &&
         matchPattern(op.getRhs(), m_Zero());
}

/// Recognises Python's `x % y`, which front ends build from r = `x remsi y`:
///
///     select(((r < 0) ^ (y < 0)) & (r != 0), r + y, r)
///
/// Without the test of y, it still is that wherever y is positive.
static arith::RemSIOp matchFloorRemainder(arith::SelectOp select) {
  using enum arith::CmpIPredicate;
  auto rest = select.getFalseValue().getDefiningOp<arith::RemSIOp>();
  auto sum = select.getTrueValue().getDefiningOp<arith::AddIOp>();
  auto both = select.getCondition().getDefiningOp<arith::AndIOp>();
  if (!rest || !sum || !both || sum.getLhs() != rest ||
      sum.getRhs() != rest.getRhs() || !isTestOfZero(both.getRhs(), ne, rest))
    return {};
  Value isNegative = both.getLhs();
  if (auto signs = isNegative.getDefiningOp<arith::XOrIOp>();
      signs && isTestOfZero(signs.getRhs(), slt, rest.getRhs()))
    isNegative = signs.getLhs();
  return isTestOfZero(isNegative, slt, rest) ? rest : arith::RemSIOp();
}

/// The facts of a result of `op`, given those of its operands.
static AxisFacts transfer(Operation *op, Type type, ArrayRef<AxisFacts> in) {
  using namespace arith;
  using enum rules::Division;
  auto binary = [&](auto rule, auto... options) {
    return rule(type, in[0], in[1], options...);
  };
  if (Attribute value; matchPattern(op, m_Constant(&value)))
    return rules::constant(type, value);
  if (isa<IotaOp>(op))
    return rules::iota(type);
  if (auto assume = dyn_cast<AssumeOp>(op))
    return rules::assume(in[0], assume.getPredicate());
  if (isa<BroadcastOp>(op))
    return rules::broadcast(type, in[0]);
  if (isa<ReshapeOp>(op))
    return rules::reshape(type, in[0]);
  if (auto permute = dyn_cast<PermuteOp>(op))
    return rules::permute(in[0], permute.getPermutation());
  if (isa<ExtractOp>(op))
    return rules::resize(type, in[0]);
  if (isa<CatOp>(op))
    return rules::join(rules::resize(type, in[0]), rules::resize(type, in[1]));
  if (isa<OffsetOp>(op))
    return binary(rules::offset);
  if (isa<ExtSIOp, IndexCastOp>(op))
    return rules::convert(type, in[0], /*isSigned=*/true);
  if (isa<ExtUIOp, IndexCastUIOp, TruncIOp, IntToPtrOp, PtrToIntOp, PtrToPtrOp,
          MakeTensorViewOp, MakePartitionViewOp, MakeStridedViewOp,
          MakeGatherScatterViewOp>(op))
    return rules::convert(type, in[0], /*isSigned=*/false);
  if (isa<AddIOp>(op))
    return binary(rules::add);
  if (isa<SubIOp>(op))
    return binary(rules::subtract);
  if (isa<MulIOp>(op))
    return binary(rules::multiply);
  if (isa<ShLIOp>(op))
    return binary(rules::shiftLeft);
  if (isa<ShRSIOp, ShRUIOp>(op))
    return binary(rules::shiftRight, isa<ShRSIOp>(op));
  if (isa<DivSIOp, DivUIOp>(op))
    return binary(rules::divide, isa<DivSIOp>(op) ? Truncating : Unsigned);
  if (isa<FloorDivSIOp>(op))
    return binary(rules::divide, Floor);
  if (isa<RemSIOp, RemUIOp>(op))
    return binary(rules::remainder, isa<RemSIOp>(op) ? Truncating : Unsigned);
  if (isa<AndIOp>(op))
    return binary(rules::bitAnd);
  if (isa<OrIOp, XOrIOp>(op))
    return binary(rules::bitOr, isa<XOrIOp>(op));
  if (isa<MinSIOp, MinUIOp, MaxSIOp, MaxUIOp>(op))
    return binary(rules::extremum, isa<MinSIOp, MaxSIOp>(op),
                  isa<MaxSIOp, MaxUIOp>(op));
  if (auto comparison = dyn_cast<CmpIOp>(op))
    return compare(comparison, in[0], in[1]);
  if (isa<SelectOp>(op))
    return rules::select(in[0], in[1], in[2]);
  if (op->hasTrait<OpTrait::Elementwise>() && isMemoryEffectFree(op))
    return rules::elementwise(type, in);

  AxisFacts result(type);
  if (isa<GetTileBlockIdOp, GetNumTileBlocksOp>(op))
    result.range = getNonNegativeRange(result.getWidth());
  if (auto alloca = dyn_cast<AllocaOp>(op))
    result.divisibility = llvm::countr_zero(alloca.getAlignment());
  return result;
}

namespace {

/// A sparse worklist solver. A value's facts only ever weaken, and can do so a
/// bounded number of times, so the work is linear in the size of the IR.
/// Unlike `DataFlowSolver`, it sees into regions with no control-flow
/// interface.
class Solver {
public:
  explicit Solver(DenseMap<Value, AxisFacts> &facts) : facts(facts) {}

  void solve(Operation *root) {
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      inScope.insert(op);
      enqueue(op);
      for (OpOperand &operand : op->getOpOperands())
        enqueueUse(operand);
    });
    while (!worklist.empty()) {
      Task task = worklist.front();
      worklist.pop_front();
      queued.erase(task);
      if (auto *op = dyn_cast<Operation *>(task))
        visit(op);
      else
        forward(*cast<OpOperand *>(task));
    }
  }

private:
  /// An op, or one of the values that control flow carries.
  using Task = llvm::PointerUnion<Operation *, OpOperand *>;

  void enqueue(Task task) {
    if (queued.insert(task).second)
      worklist.push_back(task);
  }

  void enqueueUse(OpOperand &use) {
    if (inScope.contains(use.getOwner()))
      enqueue(getChannelFrom(use) ? Task(&use) : Task(use.getOwner()));
  }

  void update(Value value, const AxisFacts &incoming) {
    AxisFacts next = rules::normalize(incoming);
    auto [entry, isNew] = facts.try_emplace(value, next);
    if (!isNew) {
      next = rules::join(entry->second, next);
      // A counter's range would grow for ever: keep only its sign.
      if (next.range != entry->second.range)
        next.range = next.range.isAllNonNegative()
                         ? getNonNegativeRange(next.getWidth())
                         : ConstantRange::getFull(next.getWidth());
      if (next == entry->second)
        return;
      entry->second = next;
    }
    for (OpOperand &use : value.getUses())
      enqueueUse(use);
  }

  void forward(OpOperand &source) {
    if (std::optional<Channel> channel = getChannelFrom(source))
      for (Value sink : channel->sinks)
        update(sink, lookUp(facts, source.get()));
  }

  void visitFor(scf::ForOp loop) {
    AxisFacts lower = lookUp(facts, loop.getLowerBound());
    AxisFacts upper = lookUp(facts, loop.getUpperBound());
    AxisFacts index(loop.getInductionVar().getType());
    index.divisibility = std::min(lower.divisibility,
                                  lookUp(facts, loop.getStep()).divisibility);
    index.range = loop.getUnsignedCmp()
                      ? ConstantRange::getNonEmpty(lower.range.getUnsignedMin(),
                                                   upper.range.getUnsignedMax())
                      : ConstantRange::getNonEmpty(lower.range.getSignedMin(),
                                                   upper.range.getSignedMax());
    update(loop.getInductionVar(), index);
  }

  void visit(Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return visitFor(loop);
    // Such a select reads the remainder's operands, so it follows them too.
    if (isa<arith::RemSIOp>(op))
      for (OpOperand &use : op->getUses())
        enqueueUse(use);
    if (auto select = dyn_cast<arith::SelectOp>(op))
      if (arith::RemSIOp rest = matchFloorRemainder(select))
        return update(select, rules::remainder(select.getType(),
                                               lookUp(facts, rest.getLhs()),
                                               lookUp(facts, rest.getRhs()),
                                               rules::Division::Floor));
    if (op->getNumRegions() != 0 || op->getNumResults() == 0)
      return;
    auto operands = llvm::map_to_vector<3>(
        op->getOperands(), [&](Value value) { return lookUp(facts, value); });
    for (Value result : op->getResults())
      update(result, transfer(op, result.getType(), operands));
  }

  DenseMap<Value, AxisFacts> &facts;
  std::deque<Task> worklist;
  DenseSet<Task> queued;
  DenseSet<Operation *> inScope;
};

} // namespace

static int64_t powerOfTwo(unsigned exponent) {
  return int64_t{1} << std::min(exponent, 62U);
}

AxisInfoAnalysis::AxisInfoAnalysis(Operation *root) {
  Solver(facts).solve(root);
}

AxisFacts AxisInfoAnalysis::getFacts(Value value) const {
  return lookUp(facts, value);
}

int64_t AxisInfoAnalysis::getDivisibility(Value scalar) const {
  Type type = scalar.getType();
  if (auto tiles = dyn_cast<TileViewType>(type))
    type = tiles.getTensorView();
  if (auto view = dyn_cast<TensorViewType>(type))
    type = PointerType::get(view.getElementType());
  return powerOfTwo(
      std::max(getFacts(scalar).divisibility, AxisFacts(type).unit));
}

int64_t AxisInfoAnalysis::getAccessWidth(Value pointers, int64_t axis) const {
  AxisFacts known = getFacts(pointers);
  return known.axes.empty() ? 1 : powerOfTwo(known.getAlignedRun(axis, false));
}

int64_t AxisInfoAnalysis::getContiguity(Value value, int64_t axis) const {
  AxisFacts known = getFacts(value);
  return known.axes.empty() ? 1 : powerOfTwo(known.axes[axis].contiguity);
}

int64_t AxisInfoAnalysis::getConstancy(Value value, int64_t axis) const {
  AxisFacts known = getFacts(value);
  return known.axes.empty() ? 1 : powerOfTwo(known.axes[axis].constancy);
}
