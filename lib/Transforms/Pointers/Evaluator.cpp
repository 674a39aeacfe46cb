#include "Transforms/Pointers/Evaluator.h"
#include "Analysis/LoopInvariance.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;
using enum arith::CmpIPredicate;

/// Bounds the recursion, and the ops that are copied.
static constexpr size_t kMaxVisited = 512;

bool Evaluator::knows(Value scalar) {
  if (dominance.properlyDominates(scalar, anchor))
    return true;
  if (auto [entry, isNew] = known.try_emplace(scalar, false); !isNew)
    return entry->second;
  Operation *op = scalar.getDefiningOp();
  bool canCopy =
      op && known.size() < kMaxVisited && op->getNumRegions() == 0 &&
      !isa<ShapedType>(scalar.getType()) &&
      (isa<AssumeOp>(op) || isSafeToSpeculate(op)) &&
      llvm::all_of(op->getOperands(), [&](Value from) { return knows(from); });
  return known[scalar] = canCopy;
}

bool Evaluator::isRange(const Symbol &symbol) const {
  return symbol.kind == Symbol::Coordinate ||
         ((symbol.kind == Symbol::Trip || symbol.kind == Symbol::Distance) &&
          !symbol.getLoop()->isProperAncestor(anchor));
}

bool Evaluator::knowsOrBounds(const Symbol &symbol) {
  if (symbol.kind == Symbol::Coordinate)
    return true;
  if (symbol.kind == Symbol::Scalar)
    return knows(symbol.value);
  scf::ForOp loop = symbol.getLoop();
  return knows(loop.getLowerBound()) && knows(loop.getUpperBound()) &&
         knows(loop.getStep());
}

bool Evaluator::knows(const Polynomial &polynomial) {
  return !polynomial.mentions([&](const Symbol &symbol) {
    return symbol.kind != Symbol::Coordinate &&
           (isRange(symbol) || !knowsOrBounds(symbol));
  });
}

bool Evaluator::canTest(const Inequalities &conditions) {
  return llvm::none_of(conditions, [&](const Polynomial &gap) {
    return gap.mentions(
        [&](const Symbol &symbol) { return !knowsOrBounds(symbol); });
  });
}

Value Evaluator::build(Value scalar) {
  if (dominance.properlyDominates(scalar, anchor))
    return scalar;
  // An assumption need not hold ahead of its place.
  if (auto assume = scalar.getDefiningOp<AssumeOp>())
    return build(assume.getValue());
  if (!copies.contains(scalar)) {
    Operation *op = scalar.getDefiningOp();
    for (Value operand : op->getOperands())
      copies.map(operand, build(operand));
    b.clone(*op, copies);
  }
  return copies.lookup(scalar);
}

/// Unsigned, in the type of the loop's index.
Value Evaluator::buildTripCount(scf::ForOp loop, bool byUnitSteps) {
  Value lower = build(loop.getLowerBound());
  Value upper = build(loop.getUpperBound());
  upper = loop.getUnsignedCmp() ? b.createOrFold<arith::MaxUIOp>(upper, lower)
                                : b.createOrFold<arith::MaxSIOp>(upper, lower);
  Value span = b.createOrFold<arith::SubIOp>(upper, lower);
  if (byUnitSteps)
    return span;
  // The step of a loop that is never reached may be 0.
  Value one = b.fill(span.getType(), 1);
  return b.createOrFold<arith::CeilDivUIOp>(
      span, b.createOrFold<arith::MaxUIOp>(build(loop.getStep()), one));
}

Value Evaluator::build(const Symbol &symbol, unsigned width) {
  if (symbol.kind == Symbol::Scalar)
    return b.resize(build(symbol.value), b.getIntegerType(width),
                    Signedness::Signed);
  scf::ForOp loop = symbol.getLoop();
  if (symbol.kind == Symbol::TripCount)
    return b.toUnsigned(buildTripCount(loop, /*byUnitSteps=*/false), width);
  Value count =
      b.createOrFold<arith::SubIOp>(symbol.value, loop.getLowerBound());
  if (symbol.kind == Symbol::Trip)
    count = b.createOrFold<arith::DivUIOp>(count, loop.getStep());
  return b.toUnsigned(count, width);
}

Value Evaluator::build(const Polynomial &polynomial, unsigned width) {
  Type type = b.getIntegerType(width);
  Value sum = b.fill(type, 0);
  for (const auto &[monomial, coefficient] : polynomial.getTerms()) {
    Value term = b.fill(type, coefficient);
    for (const Symbol &symbol : monomial)
      term = b.createOrFold<arith::MulIOp>(build(symbol, width), term);
    sum = b.createOrFold<arith::AddIOp>(term, sum);
  }
  return sum;
}

void Evaluator::require(arith::CmpIPredicate predicate, Value left,
                        int64_t right) {
  Value holds = b.createOrFold<arith::CmpIOp>(predicate, left,
                                              b.fill(left.getType(), right));
  test = b.createOrFold<arith::AndIOp>(holds, test);
}

Evaluator::Exact Evaluator::narrow(Exact number, unsigned bits) {
  if (number.bits <= bits)
    return number;
  int64_t limit = int64_t{1} << bits;
  Value shifted = b.createOrFold<arith::AddIOp>(number.value,
                                                b.fill(b.getI64Type(), limit));
  require(ult, shifted, 2 * limit);
  return {number.value, bits};
}

Evaluator::Exact Evaluator::multiply(Exact left, Exact right) {
  constexpr unsigned kProductBits = 62;
  if (left.bits < right.bits)
    std::swap(left, right);
  right = narrow(right, kProductBits / 2);
  left = narrow(left, std::min(kProductBits - right.bits, kWideBits));
  return {b.createOrFold<arith::MulIOp>(left.value, right.value),
          left.bits + right.bits};
}

Evaluator::Exact Evaluator::buildExactly(const Symbol &symbol) {
  if (symbol.kind == Symbol::Coordinate)
    return {b.fill(b.getI64Type(), symbol.side - 1),
            llvm::Log2_64(symbol.side)};
  unsigned width = getValueBits(symbol.value.getType());
  if (symbol.kind == Symbol::Scalar)
    return {build(symbol, 64), width - 1};
  Value count;
  if (isRange(symbol)) {
    count = buildTripCount(symbol.getLoop(), symbol.kind == Symbol::Distance);
    Value one = b.fill(count.getType(), 1);
    count = b.createOrFold<arith::SubIOp>(
        b.createOrFold<arith::MaxUIOp>(count, one), one);
    count = b.toUnsigned(count, 64);
  } else {
    count = build(symbol, 64);
  }
  if (width == 64)
    require(sge, count, 0);
  return {count, std::min(width, 63U)};
}

/// Each product of ranges runs from 0 to its last value, so it lowers the sum
/// only if all that it is multiplied by is negative.
Value Evaluator::buildLeast(const Polynomial &polynomial) {
  Value zero = b.fill(b.getI64Type(), 0);
  std::map<Monomial, Value> sums;
  for (const auto &[monomial, coefficient] : polynomial.getTerms()) {
    // Without its sign, a term is the same in a lower and an upper limit.
    Exact term{b.fill(b.getI64Type(), std::abs(coefficient)),
               llvm::Log2_64_Ceil(std::abs(coefficient))};
    Monomial ranges;
    for (const Symbol &symbol : monomial) {
      term = multiply(buildExactly(symbol), term);
      if (isRange(symbol))
        ranges.push_back(symbol);
    }
    Value &sum = sums.try_emplace(ranges, zero).first->second;
    Value part = narrow(term, kWideBits).value;
    sum = coefficient > 0 ? b.createOrFold<arith::AddIOp>(part, sum)
                          : b.createOrFold<arith::SubIOp>(sum, part);
  }
  Value least = zero;
  for (const auto &[ranges, sum] : sums)
    least = b.createOrFold<arith::AddIOp>(
        ranges.empty() ? sum : b.createOrFold<arith::MinSIOp>(sum, zero),
        least);
  return least;
}

Value Evaluator::buildTest(const Inequalities &conditions) {
  test = b.fill(b.getI1Type(), 1);
  for (const Polynomial &gap : conditions)
    require(sge, buildLeast(gap), 0);
  return test;
}
