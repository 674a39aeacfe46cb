// What a Triton kernel promises about its values.

#include "Target/Triton/Conversions.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

using arith::CmpIPredicate;

constexpr StringLiteral kDivisibility = "tt.divisibility";

/// Has the ops after the builder's place use `value` with `predicate`.
static Value assume(TileBuilder &b, Value value, Attribute predicate) {
  auto assumption = AssumeOp::create(b, value.getType(), predicate, value);
  value.replaceUsesWithIf(assumption, [&](OpOperand &use) {
    Operation *user = b.getBlock()->findAncestorOpInBlock(*use.getOwner());
    return user && assumption->isBeforeInBlock(user);
  });
  return assumption;
}

/// The powers of two in a hint, which has one for each of `count` axes.
static SmallVector<int64_t> readHint(Attribute hint, size_t count) {
  SmallVector<int64_t> powers;
  auto add = [&](const APInt &number) {
    constexpr unsigned kMaxLog = 30;
    powers.push_back(number.isZero() ? 1
                                     : int64_t{1} << std::min(
                                           number.countr_zero(), kMaxLog));
  };
  if (auto one = dyn_cast_or_null<IntegerAttr>(hint))
    add(one.getValue());
  else if (auto each = dyn_cast_or_null<DenseIntElementsAttr>(hint);
           each && each.size() == static_cast<int64_t>(count))
    llvm::for_each(each.getValues<APInt>(), add);
  if (powers.size() != count)
    powers.assign(count, 1);
  return powers;
}

static bool isCountable(Value value) {
  return isa<IntegerType, PointerType>(getElementTypeOrSelf(value));
}

void triton::assumeMultiple(TileBuilder &b, Value value, Attribute divisor) {
  const int64_t power = readHint(divisor, 1).front();
  if (power > 1 && isCountable(value) && getShapeOf(value).empty())
    assume(b, value, b.getAttr<DivByAttr>(power, std::nullopt, std::nullopt));
}

void triton::assumeUsual(TileBuilder &b, Value value) {
  constexpr int64_t kLargestUsualI32 = INT32_MAX - (1 << 20);
  std::optional<int64_t> largest;
  if (value.getType().isInteger(32))
    largest = kLargestUsualI32;
  assume(b, value, b.getAttr<BoundedAttr>(0, largest));
}

/// Whether some elements of `tile` may have been wrapped or clamped.
static bool mayBeClamped(Value tile) {
  SetVector<Value> sources;
  sources.insert(tile);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op || getShapeOf(sources[next]).empty() || !isMemoryEffectFree(op))
      continue;
    if (isa<arith::MaxSIOp, arith::MaxUIOp, arith::MinSIOp, arith::MinUIOp,
            arith::RemSIOp, arith::RemUIOp, arith::SelectOp>(op))
      return true;
    sources.insert_range(op->getOperands());
  }
  return false;
}

/// Triton's divisor of a tensor holds where each contiguous run starts, so it
/// says something only beside the length of the runs.
static void convertHints(Operation *op) {
  Value value = op->getResult(0);
  ArrayRef<int64_t> shape = getShapeOf(value);
  TileBuilder b(op);
  b.setInsertionPointAfter(op);
  Attribute divisibility = op->getDiscardableAttr(kDivisibility);
  assumeMultiple(b, value, divisibility);
  // Kernels commonly call `rows % M` or `where(rows < M, rows, 0)` contiguous
  // whatever M is. Triton survives that, and the analysis finds what is true.
  const bool hasRuns = op->hasAttr("tt.contiguity");
  if (shape.empty() || !isCountable(value) ||
      !(divisibility || hasRuns || op->hasAttr("tt.constancy")) ||
      mayBeClamped(value))
    return;
  // It says nothing until `placeDivisors`.
  if (divisibility && !hasRuns) {
    value =
        assume(b, value, b.getAttr<DivByAttr>(1, std::nullopt, std::nullopt));
    value.getDefiningOp()->setDiscardableAttr(kDivisibility, divisibility);
  }

  auto readRuns = [&](StringRef name) {
    SmallVector<int64_t> runs =
        readHint(op->getDiscardableAttr(name), shape.size());
    for (auto [run, side] : llvm::zip_equal(runs, shape))
      run = std::min(run, side);
    return runs;
  };
  const SmallVector<int64_t> divisors = readHint(divisibility, shape.size());
  for (auto [axis, run] : llvm::enumerate(readRuns("tt.contiguity")))
    if (run > 1)
      value = assume(b, value,
                     b.getAttr<DivByAttr>(std::min(divisors[axis], run), run,
                                          static_cast<int64_t>(axis)));
  const SmallVector<int64_t> equalRuns = readRuns("tt.constancy");
  if (ShapedType::getNumElements(equalRuns) > 1)
    assume(b, value, b.getAttr<SameElementsAttr>(equalRuns));
}

void triton::placeDivisors(EntryOp kernel, const AxisInfoAnalysis &facts) {
  kernel.walk([&](AssumeOp op) {
    Attribute hint = op->removeDiscardableAttr(kDivisibility);
    if (!hint)
      return;
    auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(op.getType()));
    const int64_t unit = pointer ? getStorageBits(pointer.getPointee()) / 8 : 1;
    for (auto [axis, divisor] :
         llvm::enumerate(readHint(hint, getShapeOf(op).size()))) {
      const auto along = static_cast<int64_t>(axis);
      if (const int64_t run = facts.getContiguity(op, along); run > 1)
        op.setPredicateAttr(Builder(op).getAttr<DivByAttr>(
            std::min(divisor, run * std::max<int64_t>(unit, 1)), run, along));
    }
  });
}

/// Keeps bounds and divisors that are constants. Tile can state no other fact.
static void convertCondition(TileBuilder &b, Value condition, int depth = 0) {
  constexpr int kMaxDepth = 4;
  if (auto both = condition.getDefiningOp<arith::AndIOp>();
      both && depth < kMaxDepth)
    for (Value part : both->getOperands())
      convertCondition(b, part, depth + 1);
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  APInt constant;
  if (!comparison ||
      !matchPattern(comparison.getRhs(), m_ConstantInt(&constant)))
    return;
  Value value = comparison.getLhs();
  const CmpIPredicate predicate = comparison.getPredicate();
  const int64_t limit = constant.getSExtValue();
  auto bound = [&](std::optional<int64_t> lower, std::optional<int64_t> upper) {
    assume(b, value, b.getAttr<BoundedAttr>(lower, upper));
  };
  auto remainder = value.getDefiningOp<arith::RemSIOp>();
  if (predicate == CmpIPredicate::sge)
    bound(limit, std::nullopt);
  else if (predicate == CmpIPredicate::sle)
    bound(std::nullopt, limit);
  else if (predicate == CmpIPredicate::sgt && !constant.isMaxSignedValue())
    bound(limit + 1, std::nullopt);
  else if (predicate == CmpIPredicate::slt && !constant.isMinSignedValue())
    bound(std::nullopt, limit - 1);
  else if (Attribute divisor;
           predicate == CmpIPredicate::eq && limit == 0 && remainder &&
           matchPattern(remainder.getRhs(), m_Constant(&divisor)))
    assumeMultiple(b, remainder.getLhs(), divisor);
}

void triton::convertFacts(EntryOp kernel) {
  kernel.front().walk([](Operation *op) {
    if (op->getName().getStringRef() == "llvm.intr.assume") {
      TileBuilder b(op);
      convertCondition(b, op->getOperand(0));
      op->erase();
    } else if (op->getName().getStringRef() == "gpu.barrier") {
      // It asks for program order, which every access gets.
      op->erase();
    } else if (!op->getRawDictionaryAttrs().empty() && !isa<AssumeOp>(op)) {
      if (op->getNumResults() == 1)
        convertHints(op);
      op->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    }
  });
}
