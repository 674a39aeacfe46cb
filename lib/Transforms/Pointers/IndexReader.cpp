#include "Transforms/Pointers/IndexReader.h"
#include "Transforms/Pointers/Evaluator.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;

static constexpr unsigned kMaxDepth = 64;
static constexpr size_t kMaxInequalities = 48;
/// No polynomial overflows this width.
static constexpr unsigned kRangeBits = 512;

static constexpr StringLiteral kTooComplex = "is too long a computation";
static constexpr StringLiteral kIrregular = "is not linear along each axis";
static constexpr StringLiteral kNoBound = "is not made of bounds on indices";
static constexpr StringLiteral kUnevenSteps =
    "is carried by a loop that does not advance it by a fixed step";

static unsigned getWidth(Value value) {
  return getValueBits(getElementTypeOrSelf(value));
}

static bool isTile(Value value) { return isa<ShapedType>(value.getType()); }

void Reading::dependOn(const Reading &other) {
  conditions.add(other.conditions);
  unwrapped.add(other.unwrapped);
  if (obstacle.empty())
    obstacle = other.obstacle;
}

std::optional<SmallVector<int64_t>> tile::getAxisMoves(Operation *op) {
  if (!isa<BroadcastOp, PermuteOp, ReshapeOp, tensor::SplatOp,
           tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op))
    return std::nullopt;
  ArrayRef<int64_t> from = getShapeOf(op->getOperand(0));
  auto moves = llvm::to_vector(llvm::seq(std::ssize(from)));
  if (isa<BroadcastOp, tensor::SplatOp>(op))
    return moves;
  if (auto permute = dyn_cast<PermuteOp>(op)) {
    for (auto [axis, source] : llvm::enumerate(permute.getPermutation()))
      moves[source] = static_cast<int64_t>(axis);
    return moves;
  }
  ArrayRef<int64_t> to = getShapeOf(op->getResult(0));
  int64_t next = 0;
  for (auto [side, move] : llvm::zip(from, moves)) {
    if (side == 1)
      continue;
    while (to[next] == 1)
      ++next;
    if (to[next] != side)
      return std::nullopt;
    move = next++;
  }
  return moves;
}

//===----------------------------------------------------------------------===//
// What is known before the kernel runs
//===----------------------------------------------------------------------===//

static APInt widen(int64_t number) {
  return {kRangeBits, static_cast<uint64_t>(number), /*isSigned=*/true};
}

ConstantRange IndexReader::getRange(const Symbol &symbol) const {
  if (symbol.kind == Symbol::Coordinate)
    return {widen(0), widen(symbol.side)};
  auto getKnown = [&](Value value, bool isSigned) {
    ConstantRange range = facts.getFacts(value).range;
    if (range.isEmptySet())
      range = ConstantRange::getFull(range.getBitWidth());
    if (isExact && range.getBitWidth() >= 32 && !range.isAllNonNegative() &&
        isNegativeOnlyByOverflow(value, facts))
      range = {APInt::getZero(range.getBitWidth()),
               APInt::getSignedMinValue(range.getBitWidth())};
    return isSigned ? range.signExtend(kRangeBits)
                    : range.zeroExtend(kRangeBits);
  };
  if (symbol.kind == Symbol::Scalar)
    return getKnown(symbol.value, /*isSigned=*/true);
  scf::ForOp loop = symbol.getLoop();
  bool isSigned = !loop.getUnsignedCmp();
  APInt most = llvm::APIntOps::smax(
      getKnown(loop.getUpperBound(), isSigned).getSignedMax() -
          getKnown(loop.getLowerBound(), isSigned).getSignedMin() - 1,
      widen(0));
  if (symbol.kind != Symbol::Distance)
    most = most.udiv(llvm::APIntOps::smax(
        getKnown(loop.getStep(), /*isSigned=*/false).getSignedMin(), widen(1)));
  return {widen(0), most + (symbol.kind == Symbol::TripCount ? 2 : 1)};
}

ConstantRange IndexReader::getRange(const Polynomial &polynomial) const {
  ConstantRange sum(widen(0));
  for (const auto &[monomial, coefficient] : polynomial.getTerms()) {
    ConstantRange term(widen(coefficient));
    for (const Symbol &symbol : monomial)
      term = term.smul_fast(getRange(symbol));
    sum = sum.add(term);
  }
  return sum;
}

bool IndexReader::alwaysHolds(const Polynomial &gap) const {
  return !gap.isTooLarge() && getRange(gap).isAllNonNegative();
}

bool IndexReader::neverHolds(const Polynomial &gap) const {
  return gap.isTooLarge() || getRange(gap).isAllNegative();
}

void IndexReader::require(Reading &reading, const Polynomial &gap) const {
  // Only the lowest element matters.
  Polynomial lowest = gap;
  for (const auto &[monomial, coefficient] : gap.getTerms())
    if (monomial.size() == 1 && monomial[0].kind == Symbol::Coordinate)
      lowest =
          lowest + (Polynomial(coefficient < 0 ? monomial[0].side - 1 : 0) -
                    monomial[0]) *
                       coefficient;
  if (!alwaysHolds(lowest))
    reading.conditions.add(lowest);
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Symbol IndexReader::getSymbol(Symbol::Kind kind, Value value) {
  return {kind, numbers.try_emplace(value, numbers.size()).first->second, 0,
          value};
}

Reading IndexReader::readOpaque(Value scalar) {
  if (isa<PointerType>(scalar.getType()))
    return {.base = scalar};
  Polynomial symbol = getSymbol(Symbol::Scalar, scalar);
  Reading reading{.value = symbol};
  // Read as signed, true is -1.
  if (getWidth(scalar) == 1)
    reading.bounds.add(Polynomial(-1) - symbol);
  return reading;
}

/// A scalar can always stand for itself. What it is made of says more, but may
/// bring conditions that are hard to test, or lose an assumption.
bool IndexReader::isWorthOpening(Value scalar, const Reading &opened) {
  if (!opened.obstacle.empty() || !opened.unwrapped.empty())
    return false;
  if (scalar.getDefiningOp<AssumeOp>())
    return opened.value.mentions([](const Symbol &symbol) {
      return symbol.kind == Symbol::Trip || symbol.kind == Symbol::Distance;
    });
  auto loop = scalar.getParentRegion()->getParentOfType<scf::ForOp>();
  return !loop || Evaluator(loop).canTest(opened.conditions);
}

Reading IndexReader::read(Value value) {
  if (auto found = readings.find(value); found != readings.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Reading reading = depth < kMaxDepth ? readDefinition(value)
                                      : Reading{.obstacle = kTooComplex};
  if (reading.value.isTooLarge() || reading.bounds.size() +
                                            reading.conditions.size() +
                                            reading.unwrapped.size() >
                                        kMaxInequalities)
    reading = {.obstacle = kTooComplex};
  if (!isTile(value) && !isWorthOpening(value, reading))
    reading = readOpaque(value);
  return readings[value] = reading;
}

void IndexReader::requireFit(Reading &reading, unsigned width,
                             bool isSigned) const {
  int64_t limit = int64_t{1} << std::min(width - isSigned, kWideBits - 1);
  require(reading, reading.value + (isSigned ? limit : 0));
  require(reading, Polynomial(limit - 1) - reading.value);
}

Reading IndexReader::readExactly(Value value, bool isSigned) {
  unsigned width = getWidth(value);
  if (width == 1)
    return {.obstacle = kIrregular};
  Reading reading = read(value);
  if (!isExact || !isSigned || width < 32)
    requireFit(reading, width, isSigned);
  return reading;
}

Reading IndexReader::readTruncation(Value source, unsigned width) {
  if (!isTile(source))
    return {.obstacle = kIrregular};
  Reading reading = read(source);
  requireFit(reading, width, /*isSigned=*/true);
  return reading;
}

Reading IndexReader::readDefinition(Value value) {
  using namespace arith;
  Operation *op = value.getDefiningOp();
  auto loop =
      dyn_cast<scf::ForOp>(op ? op : value.getParentBlock()->getParentOp());
  bool isMask = getElementTypeOrSelf(value).isInteger(1);
  if (loop && !isMask) {
    if (op)
      return readCarried(loop, cast<OpResult>(value).getResultNumber(),
                         Symbol::TripCount);
    if (value == loop.getInductionVar())
      return readIndex(loop);
    return readCarried(loop, cast<BlockArgument>(value).getArgNumber() - 1,
                       Symbol::Trip);
  }
  if (!op || op->getNumRegions() != 0)
    return {.obstacle = "comes through control flow or from a reduction"};
  if (isa<AccessOpInterface>(op))
    return {.obstacle = "is loaded from memory"};
  if (isa<AssumeOp>(op))
    return read(op->getOperand(0));
  if (getAxisMoves(op))
    return readShapeOp(op);
  if (isMask)
    return readMask(op);
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return {.value = constant.getSExtValue()};
  if (isa<IotaOp>(op)) {
    int64_t side = getElementCount(value.getType());
    return side == 1 ? Reading() : Reading{Symbol::coordinate(0, side)};
  }
  if (isa<TruncIOp, ExtSIOp, ExtUIOp, IndexCastOp, IndexCastUIOp>(op)) {
    Value source = op->getOperand(0);
    // A truncation is no overflow, and nothing would test for it.
    if (isExact && getWidth(source) > getWidth(value))
      return readTruncation(source, getWidth(value));
    if (getWidth(source) >= getWidth(value))
      return read(source);
    // Narrow scalars, as from packed fields, often mean to wrap.
    if (!isTile(value) && getWidth(source) < 32)
      return {.obstacle = kIrregular};
    return readExactly(source, isa<ExtSIOp, IndexCastOp>(op));
  }
  if (isa<OffsetOp, AddIOp, SubIOp, MulIOp, ShLIOp>(op))
    return readArithmetic(op);
  if (isTile(value) && isa<RemSIOp, RemUIOp, MinSIOp, MinUIOp, SelectOp>(op))
    return readClamp(op);
  return {.obstacle = kIrregular};
}

Reading IndexReader::readShapeOp(Operation *op) {
  SmallVector<int64_t> moves = *getAxisMoves(op);
  Reading reading = read(op->getOperand(0));
  reading.value = reading.value.moveAxes(moves);
  reading.bounds = reading.bounds.moveAxes(moves);
  reading.unwrapped = reading.unwrapped.moveAxes(moves);
  return reading;
}

Reading IndexReader::readArithmetic(Operation *op) {
  Reading left = read(op->getOperand(0));
  Value operand = op->getOperand(1);
  // Addresses wrap as i64 does.
  Reading right = isa<OffsetOp>(op) && getWidth(operand) < 64
                      ? readExactly(operand, /*isSigned=*/true)
                      : read(operand);
  left.dependOn(right);
  std::optional<int64_t> shift = right.value.getConstant();
  if (isa<OffsetOp, arith::AddIOp>(op))
    left.value = left.value + right.value;
  else if (isa<arith::SubIOp>(op))
    left.value = left.value - right.value;
  else if (isa<arith::MulIOp>(op))
    left.value = left.value * right.value;
  else if (shift >= 0 && shift < std::min(getWidth(operand), kWideBits))
    left.value = left.value * (int64_t{1} << *shift);
  else
    return {.obstacle = kIrregular};
  return left;
}

/// `x % m`, `min(x, m)` and `select(x < m, x, y)` are `x` up to a bound.
Reading IndexReader::readClamp(Operation *op) {
  using namespace arith;
  if (auto select = dyn_cast<SelectOp>(op)) {
    Reading chosen = read(select.getTrueValue());
    Reading mask = read(select.getCondition());
    if (!mask.obstacle.empty() ||
        !llvm::all_of(mask.bounds, std::mem_fn(&Polynomial::hasCoordinates)))
      return {.obstacle = kIrregular};
    chosen.dependOn(mask);
    chosen.unwrapped.add(mask.bounds);
    return chosen;
  }
  bool isSigned = isa<RemSIOp, MinSIOp>(op);
  bool isRemainder = isa<RemSIOp, RemUIOp>(op);
  Reading index = readExactly(op->getOperand(0), isSigned);
  Reading limit = readExactly(op->getOperand(1), isSigned);
  if (!isRemainder && limit.value.hasCoordinates())
    std::swap(index, limit);
  index.dependOn(limit);
  if (isRemainder)
    require(index, index.value);
  Polynomial gap = limit.value - index.value - isRemainder;
  if (!alwaysHolds(gap))
    index.unwrapped.add(gap);
  return index;
}

Reading IndexReader::readMask(Operation *op) {
  using enum arith::CmpIPredicate;
  if (matchPattern(op->getResult(0), m_One()))
    return {};
  if (isa<arith::AndIOp>(op)) {
    Reading both = read(op->getOperand(0));
    Reading other = read(op->getOperand(1));
    both.bounds.add(other.bounds);
    both.dependOn(other);
    return both;
  }
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  if (!comparison || !isTile(comparison) ||
      llvm::is_contained({eq, ne}, comparison.getPredicate()))
    return {.obstacle = kNoBound};
  arith::CmpIPredicate predicate = comparison.getPredicate();
  bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, predicate);
  Reading lesser = readExactly(comparison.getLhs(), isSigned);
  Reading greater = readExactly(comparison.getRhs(), isSigned);
  if (llvm::is_contained({sgt, sge, ugt, uge}, predicate))
    std::swap(lesser, greater);
  Reading mask;
  mask.dependOn(lesser);
  mask.dependOn(greater);
  Polynomial gap = greater.value - lesser.value -
                   llvm::is_contained({slt, sgt, ult, ugt}, predicate);
  if (!mask.obstacle.empty() || gap.isTooLarge())
    return {.obstacle = kNoBound};
  if (!alwaysHolds(gap))
    mask.bounds.add(gap);
  return mask;
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Reading IndexReader::readIndex(scf::ForOp loop) {
  Reading index = read(loop.getLowerBound());
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  Polynomial count =
      getSymbol(step ? Symbol::Trip : Symbol::Distance, loop.getInductionVar());
  index.value = index.value + count * step.value_or(1);
  return index;
}

Reading IndexReader::readCarried(scf::ForOp loop, unsigned number,
                                 Symbol::Kind count) {
  Reading carried = read(loop.getInitArgs()[number]);
  Reading step = readStep(loop, number);
  carried.dependOn(step);
  carried.value =
      carried.value + step.value * getSymbol(count, loop.getInductionVar());
  return carried;
}

Reading IndexReader::readStep(scf::ForOp loop, unsigned number) {
  Value carried = loop.getRegionIterArg(number);
  // A step that depends on the value it advances finds this entry.
  if (auto [entry, isNew] =
          steps.try_emplace(carried, Reading{.obstacle = kUnevenSteps});
      !isNew)
    return entry->second;
  Reading step = readAdvance(loop.getYieldedValues()[number], carried);
  Evaluator before(loop);
  auto isKnown = [&](const Polynomial &part) { return before.knows(part); };
  if (!step.obstacle.empty() || !step.unwrapped.empty() ||
      !isKnown(step.value) || !llvm::all_of(step.conditions, isKnown))
    step = {.obstacle = kUnevenSteps};
  return steps[carried] = step;
}

/// `value - from`, if a chain of sums leads from one to the other.
Reading IndexReader::readAdvance(Value value, Value from) {
  if (value == from)
    return {};
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Operation *op = value.getDefiningOp();
  if (depth >= kMaxDepth ||
      !isa_and_present<scf::ForOp, OffsetOp, arith::AddIOp, arith::SubIOp>(op))
    return {.obstacle = kUnevenSteps};

  Value earlier;
  Reading added;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    unsigned number = cast<OpResult>(value).getResultNumber();
    earlier = loop.getInitArgs()[number];
    added = readStep(loop, number);
    added.value =
        added.value * getSymbol(Symbol::TripCount, loop.getInductionVar());
  } else {
    earlier = op->getOperand(0);
    Value step = op->getOperand(1);
    if (isa<arith::AddIOp>(op) && step == from)
      std::swap(earlier, step);
    added = isa<OffsetOp>(op) && getWidth(step) < 64
                ? readExactly(step, /*isSigned=*/true)
                : read(step);
    if (isa<arith::SubIOp>(op))
      added.value = added.value * -1;
  }
  Reading sum = readAdvance(earlier, from);
  sum.dependOn(added);
  sum.value = sum.value + added.value;
  return sum;
}
