#include "TileDialect/Analysis/AxisFacts.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include <bit>

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;
using std::max;
using std::min;

constexpr unsigned addressBits = 64;

static unsigned countTwos(uint64_t value) { return std::countr_zero(value); }

static unsigned getElementWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (auto integer = dyn_cast<IntegerType>(element))
    return max(integer.getWidth(), 1U);
  return addressBits;
}

AxisFacts::AxisFacts(Type type)
    : range(ConstantRange::getFull(getElementWidth(type))) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    for (int64_t size : tile.getShape())
      axes.push_back({.size = size > 0 ? countTwos(size) : 0});
  if (auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(type)))
    unit = countTwos(max(getStorageBits(pointer.getPointee()) / 8, 1U));
}

unsigned AxisFacts::getDivisibility(size_t axis, unsigned run) const {
  const Axis &facts = axes[axis];
  if (run >= facts.contiguity)
    return facts.divisibility;
  return min(facts.divisibility, run + unit);
}

unsigned AxisFacts::getAlignedRun(size_t axis, bool isSigned) const {
  const Axis &facts = axes[axis];
  return min({facts.contiguity, max(facts.divisibility, unit) - unit,
              getWidth() - (isSigned ? 1 : 0)});
}

static auto eachAxis(const AxisFacts &facts) {
  return llvm::seq(facts.axes.size());
}

/// Gives `result` contiguous runs whose starts divide as those of `a` and `b`.
static void setRun(AxisFacts &result, size_t axis, unsigned run,
                   const AxisFacts &a, const AxisFacts &b) {
  result.axes[axis].contiguity = run;
  result.axes[axis].divisibility =
      min(a.getDivisibility(axis, run), b.getDivisibility(axis, run));
}

static void raise(unsigned &fact, unsigned atLeast) {
  fact = max(fact, atLeast);
}

/// The longest runs in which `rising` changes only bits that are zero in
/// `level`, and `level` does not change.
static unsigned getRunBelow(const AxisFacts &rising, const AxisFacts &level,
                            size_t axis, bool isSigned) {
  return min({rising.getAlignedRun(axis, isSigned), level.axes[axis].constancy,
              level.divisibility});
}

static bool isConstant(const AxisFacts &facts, uint64_t value) {
  return facts.getConstant() && *facts.getConstant() == value;
}

AxisFacts axis_rules::normalize(AxisFacts facts) {
  unsigned width = facts.getWidth();
  // Only undefined behaviour gives an empty range.
  if (facts.range.isEmptySet())
    facts.range = ConstantRange::getFull(width);
  if (const APInt *value = facts.getConstant()) {
    facts.divisibility = value->countr_zero();
    for (AxisFacts::Axis &axis : facts.axes)
      axis = {.size = axis.size, .constancy = axis.size};
  }
  for (size_t axis : eachAxis(facts))
    raise(facts.divisibility, facts.getDivisibility(axis, 0));
  facts.divisibility = min(facts.divisibility, width);
  for (AxisFacts::Axis &axis : facts.axes)
    axis.divisibility =
        std::clamp(axis.divisibility, facts.divisibility, width);
  return facts;
}

AxisFacts axis_rules::join(const AxisFacts &a, const AxisFacts &b) {
  AxisFacts result = a;
  result.divisibility = min(a.divisibility, b.divisibility);
  result.range = a.range.unionWith(b.range, ConstantRange::Signed);
  for (size_t axis : eachAxis(a)) {
    setRun(result, axis, min(a.axes[axis].contiguity, b.axes[axis].contiguity),
           a, b);
    result.axes[axis].constancy =
        min(a.axes[axis].constancy, b.axes[axis].constancy);
  }
  return result;
}

/// Reads the facts of one axis off the elements, which are `stride` apart.
static void measureAxis(AxisFacts::Axis &axis, ArrayRef<APInt> values,
                        size_t size, size_t stride) {
  axis.contiguity = axis.constancy = axis.size;
  for (auto [index, value] : llvm::enumerate(values)) {
    size_t coordinate = index / stride % size;
    if (coordinate == 0)
      continue;
    const APInt &previous = values[index - stride];
    if (value != previous + 1)
      axis.contiguity = min(axis.contiguity, countTwos(coordinate));
    if (value != previous)
      axis.constancy = min(axis.constancy, countTwos(coordinate));
  }
  axis.divisibility = values.front().getBitWidth();
  for (auto [index, value] : llvm::enumerate(values))
    if (countTwos(index / stride % size) >= axis.contiguity)
      axis.divisibility = min(axis.divisibility, value.countr_zero());
}

AxisFacts axis_rules::constant(Type type, Attribute value) {
  AxisFacts result(type);
  if (auto splat = dyn_cast<SplatElementsAttr>(value)) {
    value = splat.getSplatValue<Attribute>();
    for (AxisFacts::Axis &axis : result.axes)
      axis.constancy = axis.size;
  }
  if (auto integer = dyn_cast<IntegerAttr>(value))
    result.range = integer.getValue().sextOrTrunc(result.getWidth());
  auto elements = dyn_cast<DenseIntElementsAttr>(value);
  if (!elements || elements.empty() || !isa<RankedTensorType>(type))
    return result;

  auto values = llvm::to_vector(elements.getValues<APInt>());
  result.range = values.front();
  for (const APInt &element : values)
    result.range = result.range.unionWith(element, ConstantRange::Signed);
  size_t stride = values.size();
  for (auto [axis, size] :
       llvm::zip_equal(result.axes, elements.getType().getShape())) {
    stride /= size;
    measureAxis(axis, values, size, stride);
  }
  return result;
}

AxisFacts axis_rules::iota(Type type) {
  AxisFacts result(type);
  if (result.axes.size() != 1)
    return result;
  AxisFacts::Axis &axis = result.axes.front();
  unsigned width = result.getWidth();
  axis.contiguity = axis.size;
  axis.divisibility = width;
  if (axis.size < width)
    result.range = {APInt::getZero(width),
                    APInt::getOneBitSet(width, axis.size)};
  return result;
}

static void assumeDivisible(AxisFacts &facts, DivByAttr predicate) {
  unsigned divisor = countTwos(predicate.getDivisor());
  std::optional<int64_t> every = predicate.getEvery();
  std::optional<int64_t> along = predicate.getAlong();
  if (!every || !along) {
    raise(facts.divisibility, divisor);
    return;
  }
  if (*along < 0 || *along >= std::ssize(facts.axes) || *every <= 0)
    return;
  AxisFacts::Axis &axis = facts.axes[*along];
  unsigned run = min(countTwos(*every), axis.size);
  if (!llvm::isPowerOf2_64(*every))
    divisor = min(divisor, run + facts.unit);
  raise(axis.contiguity, run);
  raise(axis.divisibility, divisor);
}

static void assumeBounded(AxisFacts &facts, BoundedAttr predicate) {
  unsigned width = facts.getWidth();
  auto getLimit = [&](std::optional<int64_t> limit, const APInt &otherwise) {
    return limit && llvm::isIntN(width, *limit) ? APInt(width, *limit, true)
                                                : otherwise;
  };
  APInt lower = getLimit(predicate.getLower(), APInt::getSignedMinValue(width));
  APInt upper = getLimit(predicate.getUpper(), APInt::getSignedMaxValue(width));
  facts.range = facts.range.intersectWith(
      ConstantRange::getNonEmpty(lower, upper + 1), ConstantRange::Signed);
}

AxisFacts axis_rules::assume(AxisFacts facts, Attribute predicate) {
  if (auto divisible = dyn_cast<DivByAttr>(predicate))
    assumeDivisible(facts, divisible);
  else if (auto bounded = dyn_cast<BoundedAttr>(predicate))
    assumeBounded(facts, bounded);
  else if (auto same = dyn_cast<SameElementsAttr>(predicate))
    for (auto [axis, run] : llvm::zip(facts.axes, same.getRuns()))
      if (run > 0)
        raise(axis.constancy, min(countTwos(run), axis.size));
  return facts;
}

/// The facts that any rearrangement of the elements of `source` keeps.
static AxisFacts rearrange(Type type, const AxisFacts &source) {
  AxisFacts result(type);
  result.divisibility = source.divisibility;
  result.range = source.range;
  return result;
}

AxisFacts axis_rules::broadcast(Type type, const AxisFacts &source) {
  AxisFacts result = rearrange(type, source);
  bool keepsAxes = source.axes.size() == result.axes.size();
  if (!keepsAxes && !source.axes.empty())
    return result;
  for (auto [index, axis] : llvm::enumerate(result.axes)) {
    if (keepsAxes && source.axes[index].size == axis.size)
      axis = source.axes[index];
    else
      axis.constancy = axis.size;
  }
  return result;
}

AxisFacts axis_rules::reshape(Type type, const AxisFacts &source) {
  // Each axis owns some bits of the row-major position, and a reshape only
  // deals those bits out anew.
  uint64_t constantBits = 0;
  llvm::SmallDenseMap<unsigned, size_t> axisStartingAt;
  unsigned bit = 0;
  for (size_t index : llvm::reverse(eachAxis(source))) {
    const AxisFacts::Axis &axis = source.axes[index];
    if (axis.size == 0)
      continue;
    constantBits |= llvm::maskTrailingOnes<uint64_t>(axis.constancy) << bit;
    axisStartingAt[bit] = index;
    bit += axis.size;
  }

  AxisFacts result = rearrange(type, source);
  bit = 0;
  for (AxisFacts::Axis &axis : llvm::reverse(result.axes)) {
    axis.constancy = min(countTwos(~(constantBits >> bit)), axis.size);
    if (auto from = axisStartingAt.find(bit); from != axisStartingAt.end()) {
      axis.contiguity = min(source.axes[from->second].contiguity, axis.size);
      axis.divisibility = source.getDivisibility(from->second, axis.contiguity);
    }
    bit += axis.size;
  }
  return result;
}

AxisFacts axis_rules::permute(const AxisFacts &source,
                              ArrayRef<int32_t> permutation) {
  AxisFacts result = source;
  for (auto [axis, from] : llvm::zip(result.axes, permutation))
    axis = source.axes[from];
  return result;
}

AxisFacts axis_rules::resize(Type type, const AxisFacts &source) {
  AxisFacts result = rearrange(type, source);
  if (source.axes.size() != result.axes.size())
    return result;
  for (auto [index, axis] : llvm::enumerate(result.axes)) {
    axis.contiguity = min(source.axes[index].contiguity, axis.size);
    axis.divisibility = source.getDivisibility(index, axis.contiguity);
    axis.constancy = min(source.axes[index].constancy, axis.size);
  }
  return result;
}

AxisFacts axis_rules::elementwise(Type type, ArrayRef<AxisFacts> operands) {
  AxisFacts result(type);
  for (auto [index, axis] : llvm::enumerate(result.axes)) {
    axis.constancy = axis.size;
    for (const AxisFacts &operand : operands)
      if (!operand.axes.empty())
        axis.constancy = min(axis.constancy, operand.axes[index].constancy);
  }
  return result;
}

/// The longest runs that rise without passing the largest value of the type.
static unsigned getRunWithoutWrap(const AxisFacts &facts, size_t axis,
                                  bool isSigned) {
  unsigned width = facts.getWidth();
  bool mayWrap = facts.range.contains(isSigned ? APInt::getSignedMaxValue(width)
                                               : APInt::getMaxValue(width));
  return mayWrap ? facts.getAlignedRun(axis, isSigned)
                 : facts.axes[axis].contiguity;
}

AxisFacts axis_rules::convert(Type type, const AxisFacts &source,
                              bool isSigned) {
  AxisFacts result = elementwise(type, source);
  unsigned width = result.getWidth();
  result.divisibility = source.divisibility;
  result.range = isSigned ? source.range.sextOrTrunc(width)
                          : source.range.zextOrTrunc(width);
  if (result.unit != source.unit)
    return result;
  for (size_t axis : eachAxis(result))
    setRun(result, axis,
           width > source.getWidth() ? getRunWithoutWrap(source, axis, isSigned)
                                     : source.axes[axis].contiguity,
           source, source);
  return result;
}

AxisFacts axis_rules::offset(Type type, const AxisFacts &pointer,
                             const AxisFacts &count) {
  Type pointee = cast<PointerType>(getElementTypeOrSelf(type)).getPointee();
  if (getStorageBits(pointee) < 8)
    return elementwise(type, {pointer, count});
  Type address = IntegerType::get(type.getContext(), addressBits);
  AxisFacts bytes =
      normalize(convert(withElementType(type, address), count, true));
  bytes.unit = pointer.unit;
  bytes.range = ConstantRange::getFull(addressBits);
  bytes.divisibility += bytes.unit;
  for (AxisFacts::Axis &axis : bytes.axes)
    axis.divisibility += bytes.unit;
  return add(type, pointer, bytes);
}

AxisFacts axis_rules::add(Type type, const AxisFacts &a, const AxisFacts &b) {
  AxisFacts result = elementwise(type, {a, b});
  result.divisibility = min(a.divisibility, b.divisibility);
  result.range = a.range.add(b.range);
  for (size_t axis : eachAxis(result))
    setRun(result, axis,
           max(min(a.axes[axis].contiguity, b.axes[axis].constancy),
               min(b.axes[axis].contiguity, a.axes[axis].constancy)),
           a, b);
  return result;
}

AxisFacts axis_rules::subtract(Type type, const AxisFacts &a,
                               const AxisFacts &b) {
  AxisFacts result = equal(type, a, b);
  result.divisibility = min(a.divisibility, b.divisibility);
  result.range = a.range.sub(b.range);
  for (size_t axis : eachAxis(result))
    setRun(result, axis, min(a.axes[axis].contiguity, b.axes[axis].constancy),
           a, b);
  return result;
}

AxisFacts axis_rules::multiply(Type type, const AxisFacts &a,
                               const AxisFacts &b) {
  if (isConstant(a, 1))
    return b;
  if (isConstant(b, 1))
    return a;
  AxisFacts result = elementwise(type, {a, b});
  result.divisibility = a.divisibility + b.divisibility;
  result.range = a.range.multiply(b.range);
  return result;
}

static unsigned getLeastShift(const AxisFacts &amount) {
  return amount.range.getUnsignedMin().getLimitedValue(amount.getWidth());
}

/// ConstantRange takes it that no shift reaches the width. One that does leaves
/// zeros, or copies of the sign.
static ConstantRange
getShiftedRange(const AxisFacts &a, const AxisFacts &amount,
                ConstantRange (ConstantRange::*shift)(const ConstantRange &)
                    const) {
  const APInt last(a.getWidth(), a.getWidth() - 1);
  ConstantRange range = (a.range.*shift)(amount.range.umin(last));
  if (shift == &ConstantRange::ashr || amount.range.getUnsignedMax().ule(last))
    return range;
  return range.unionWith(APInt::getZero(a.getWidth()));
}

AxisFacts axis_rules::shiftLeft(Type type, const AxisFacts &a,
                                const AxisFacts &b) {
  if (isConstant(b, 0))
    return a;
  AxisFacts result = elementwise(type, {a, b});
  result.divisibility = a.divisibility + getLeastShift(b);
  result.range = getShiftedRange(a, b, &ConstantRange::shl);
  return result;
}

AxisFacts axis_rules::shiftRight(Type type, const AxisFacts &a,
                                 const AxisFacts &b, bool isSigned) {
  if (isConstant(b, 0))
    return a;
  AxisFacts result = elementwise(type, {a, b});
  unsigned shift = getLeastShift(b);
  if (b.getConstant())
    result.divisibility = max(a.divisibility, shift) - shift;
  result.range = getShiftedRange(
      a, b, isSigned ? &ConstantRange::ashr : &ConstantRange::lshr);
  for (auto [index, axis] : llvm::enumerate(result.axes))
    raise(axis.constancy, min({a.getAlignedRun(index, isSigned),
                               b.axes[index].constancy, shift}));
  return result;
}

/// The longest runs that rise within one quotient. Truncation moves the steps
/// of negative dividends off the multiples, as flooring does for a negative
/// divisor: -4/4 is -1, but -3/4 is 0.
static unsigned getRunInQuotient(const AxisFacts &a, const AxisFacts &b,
                                 size_t axis, axis_rules::Division kind) {
  using enum axis_rules::Division;
  if ((kind == Truncating && !a.range.isAllNonNegative()) ||
      (kind == Floor && !b.range.isAllNonNegative()))
    return 0;
  return getRunBelow(a, b, axis, kind != Unsigned);
}

AxisFacts axis_rules::divide(Type type, const AxisFacts &a, const AxisFacts &b,
                             Division kind) {
  if (isConstant(b, 1))
    return a;
  AxisFacts result = elementwise(type, {a, b});
  if (b.getConstant() && b.getConstant()->isPowerOf2())
    result.divisibility = max(a.divisibility, b.divisibility) - b.divisibility;
  if (kind == Division::Truncating)
    result.range = a.range.sdiv(b.range);
  else if (kind == Division::Unsigned ||
           (a.range.isAllNonNegative() && b.range.isAllNonNegative()))
    result.range = a.range.udiv(b.range);
  for (auto [index, axis] : llvm::enumerate(result.axes))
    raise(axis.constancy, getRunInQuotient(a, b, index, kind));
  return result;
}

AxisFacts axis_rules::remainder(Type type, const AxisFacts &a,
                                const AxisFacts &b, Division kind) {
  AxisFacts result = elementwise(type, {a, b});
  result.divisibility = min(a.divisibility, b.divisibility);
  if (kind == Division::Truncating)
    result.range = a.range.srem(b.range);
  else if (kind == Division::Unsigned)
    result.range = a.range.urem(b.range);
  else if (b.range.isAllNonNegative())
    result.range = ConstantRange::getFull(a.getWidth()).urem(b.range);
  for (size_t axis : eachAxis(result))
    setRun(result, axis, getRunInQuotient(a, b, axis, kind), a, b);
  return result;
}

AxisFacts axis_rules::bitAnd(Type type, const AxisFacts &a,
                             const AxisFacts &b) {
  if (a.getConstant() && !b.getConstant())
    return bitAnd(type, b, a);
  const APInt *mask = b.getConstant();
  if (mask && mask->isAllOnes())
    return a;
  AxisFacts result = elementwise(type, {a, b});
  result.divisibility = max(a.divisibility, b.divisibility);
  result.range = a.range.binaryAnd(b.range);
  for (auto [index, axis] : llvm::enumerate(result.axes)) {
    raise(axis.constancy, max(getRunBelow(a, b, index, false),
                              getRunBelow(b, a, index, false)));
    if (mask)
      setRun(result, index,
             min(a.getAlignedRun(index, false), mask->countr_one()), a, a);
  }
  return result;
}

AxisFacts axis_rules::bitOr(Type type, const AxisFacts &a, const AxisFacts &b,
                            bool isExclusive) {
  AxisFacts result = elementwise(type, {a, b});
  result.divisibility = min(a.divisibility, b.divisibility);
  result.range =
      isExclusive ? a.range.binaryXor(b.range) : a.range.binaryOr(b.range);
  for (size_t axis : eachAxis(result))
    setRun(result, axis,
           max(getRunBelow(a, b, axis, false), getRunBelow(b, a, axis, false)),
           a, b);
  return result;
}

AxisFacts axis_rules::less(Type type, const AxisFacts &a, const AxisFacts &b,
                           bool isSigned) {
  AxisFacts result = elementwise(type, {a, b});
  for (auto [index, axis] : llvm::enumerate(result.axes)) {
    raise(axis.constancy, getRunBelow(a, b, index, isSigned));
    raise(axis.constancy, min(getRunWithoutWrap(a, index, isSigned),
                              getRunWithoutWrap(b, index, isSigned)));
    // `a < b` turns true where b reaches a + 1.
    if (const APInt *limit = a.getConstant())
      raise(axis.constancy,
            min(b.getAlignedRun(index, isSigned), limit->countr_one()));
  }
  return result;
}

AxisFacts axis_rules::equal(Type type, const AxisFacts &a, const AxisFacts &b) {
  AxisFacts result = elementwise(type, {a, b});
  for (auto [index, axis] : llvm::enumerate(result.axes))
    raise(axis.constancy,
          min(a.axes[index].contiguity, b.axes[index].contiguity));
  return result;
}

AxisFacts axis_rules::select(const AxisFacts &condition, const AxisFacts &a,
                             const AxisFacts &b) {
  if (const APInt *choice = condition.getConstant())
    return choice->isZero() ? b : a;
  AxisFacts result = join(a, b);
  for (size_t axis : eachAxis(condition)) {
    unsigned run = condition.axes[axis].constancy;
    setRun(result, axis, min(result.axes[axis].contiguity, run), a, b);
    result.axes[axis].constancy = min(result.axes[axis].constancy, run);
  }
  return result;
}

AxisFacts axis_rules::extremum(Type type, const AxisFacts &a,
                               const AxisFacts &b, bool isSigned,
                               bool isMaximum) {
  AxisFacts result = select(less(getMaskType(type), a, b, isSigned), a, b);
  if (isSigned)
    result.range = isMaximum ? a.range.smax(b.range) : a.range.smin(b.range);
  else
    result.range = isMaximum ? a.range.umax(b.range) : a.range.umin(b.range);
  return result;
}
