#include "Analysis/AffineIndex.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// Bounds the recursion, and the work on expressions that share operands.
constexpr unsigned maxVisits = 96;
constexpr unsigned narrowBits = 32;
/// Leaves room in i64 to add a limit of a narrow type, and to negate.
constexpr double maxMagnitude = 0x1p61;
/// The most steps that are taken for the edge of a loop, or for a short loop.
constexpr int64_t edgeSteps = 16;
/// What a size is guessed to be when it is not a constant.
constexpr int64_t largeSize = int64_t{1} << 30;

static std::pair<int64_t, int64_t> getLimits(unsigned width, bool isSigned) {
  if (width > narrowBits)
    return {isSigned ? -wideValueLimit : 0, wideValueLimit};
  if (isSigned)
    return {llvm::minIntN(width), llvm::maxIntN(width)};
  return {0, llvm::maxUIntN(width)};
}

static std::pair<int64_t, int64_t> getLimits(const InvariantTerm &term) {
  return getLimits(term.axis ? 64 : getIntegerWidth(term.value.getType()),
                   term.isSigned);
}

static AffineForm makeConstant(int64_t value) {
  return {.low = value, .high = value};
}

static std::optional<int64_t> getConstant(const AffineForm &form) {
  if (form.slope == 0 && form.terms.empty() && form.low == form.high)
    return form.low;
  return std::nullopt;
}

void IndexCondition::conjoin(const IndexCondition &other) {
  llvm::append_range(tests, other.tests);
  llvm::append_range(domain, other.domain);
  llvm::append_range(wide, other.wide);
  dependsOnIndex |= other.dependsOnIndex;
}

void IndexCondition::removeImplied() {
  for (auto *list : {&tests, &domain}) {
    for (const AffineForm &form : std::exchange(*list, {})) {
      auto *like = llvm::find_if(*list, [&](const AffineForm &other) {
        return other.slope == form.slope && other.terms == form.terms;
      });
      if (like == list->end())
        list->push_back(form);
      else if (form.low < like->low)
        *like = form;
    }
  }
  for (const InvariantTerm &term : std::exchange(wide, {}))
    if (!llvm::is_contained(wide, term))
      wide.push_back(term);
}

AffineIndexAnalysis::AffineIndexAnalysis(CountedLoop loop,
                                         const llvm::ConstantRange &indices,
                                         const InvariantValues &invariants)
    : loop(loop), invariants(invariants) {
  bool isSigned = loop.isSigned();
  auto [least, greatest] = getLimits(indices.getBitWidth(), isSigned);
  auto clamp = [&](const APInt &index) {
    return isSigned ? std::clamp(index.getSExtValue(), least, greatest)
                    : static_cast<int64_t>(index.getLimitedValue(greatest));
  };
  firstIndex =
      clamp(isSigned ? indices.getSignedMin() : indices.getUnsignedMin());
  lastIndex =
      clamp(isSigned ? indices.getSignedMax() : indices.getUnsignedMax());
}

std::pair<int64_t, int64_t>
AffineIndexAnalysis::getLowestBounds(const AffineForm &form) const {
  int64_t least = form.low, greatest = form.low;
  auto add = [&](int64_t factor, std::pair<int64_t, int64_t> limits) {
    least += std::min(factor * limits.first, factor * limits.second);
    greatest += std::max(factor * limits.first, factor * limits.second);
  };
  add(form.slope, {firstIndex, lastIndex});
  for (const InvariantTerm &term : form.terms)
    add(term.factor, getLimits(term));
  return {least, greatest};
}

bool AffineIndexAnalysis::canHold(const IndexCondition &condition) const {
  return llvm::all_of(
      llvm::concat<const AffineForm>(condition.tests, condition.domain),
      [&](const AffineForm &form) {
        return getLowestBounds(form).second >= 0;
      });
}

/// `a + b * factor`, unless evaluating that might overflow i64.
std::optional<AffineForm> AffineIndexAnalysis::combine(AffineForm a,
                                                       const AffineForm &b,
                                                       int64_t factor) {
  auto size = [](int64_t value) {
    return std::abs(static_cast<double>(value));
  };
  auto getMagnitude = [&](const AffineForm &form) {
    double sum =
        std::max(size(form.low), size(form.high)) +
        size(form.slope) * std::max({size(firstIndex), size(lastIndex), 1.0});
    for (const InvariantTerm &term : form.terms)
      sum += size(term.factor) * (size(getLimits(term).second) + 1);
    return sum;
  };
  if (getMagnitude(a) + getMagnitude(b) * size(factor) > maxMagnitude) {
    obstacle = "its constants are too large to solve for the index in 64 bits";
    return std::nullopt;
  }
  a.slope += b.slope * factor;
  a.low += std::min(b.low * factor, b.high * factor);
  a.high += std::max(b.low * factor, b.high * factor);
  for (InvariantTerm term : b.terms) {
    term.factor *= factor;
    a.terms.push_back(term);
  }
  return a;
}

void AffineIndexAnalysis::require(SmallVectorImpl<AffineForm> &list,
                                  AffineForm form) {
  if (getLowestBounds(form).first < 0)
    list.push_back(std::move(form));
}

/// The span of the elements of an integer constant.
static std::optional<AffineForm> readConstant(Attribute constant,
                                              bool isSigned) {
  SmallVector<APInt> values;
  if (auto scalar = dyn_cast<IntegerAttr>(constant))
    values.push_back(scalar.getValue());
  else if (auto splat = dyn_cast<SplatElementsAttr>(constant))
    values.push_back(splat.getSplatValue<APInt>());
  else if (auto dense = dyn_cast<DenseIntElementsAttr>(constant))
    llvm::append_range(values, dense.getValues<APInt>());

  std::optional<AffineForm> form;
  for (const APInt &value : values) {
    APInt number = isSigned ? value.sext(128) : value.zext(128);
    if (number.abs().ugt(wideValueLimit))
      return std::nullopt;
    int64_t element = number.getSExtValue();
    form = AffineForm{.low = form ? std::min(form->low, element) : element,
                      .high = form ? std::max(form->high, element) : element};
  }
  return form;
}

bool tile::isShapeOp(Operation *op) {
  return isa<BroadcastOp, ReshapeOp, PermuteOp, vector::BroadcastOp,
             vector::ShapeCastOp, vector::TransposeOp>(op);
}

std::optional<AffineIndexAnalysis::Reading>
AffineIndexAnalysis::readArithmetic(Operation *op, bool isSigned) {
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  bool cannotWrap =
      flags && (isSigned ? flags.hasNoSignedWrap() : flags.hasNoUnsignedWrap());
  // Either reading is congruent, and offsets are more often negative than huge.
  bool signedOperands = isSigned || !cannotWrap;
  std::optional<Reading> a = read(op->getOperand(0), signedOperands);
  if (!a)
    return std::nullopt;
  std::optional<Reading> b = read(op->getOperand(1), signedOperands);
  if (!b)
    return std::nullopt;

  bool adds = isa<arith::AddIOp, index::AddOp>(op);
  bool multiplies = isa<arith::MulIOp, index::MulOp>(op);
  if (multiplies && getConstant(a->form))
    std::swap(a, b);
  std::optional<int64_t> constant = getConstant(b->form);
  std::optional<AffineForm> form;
  if (adds || isa<arith::SubIOp, index::SubOp>(op))
    form = combine(a->form, b->form, adds ? 1 : -1);
  else if (!constant)
    obstacle = "it scales the index by a value that is not a constant";
  else if (multiplies)
    form = combine({}, a->form, *constant);
  else if (*constant >= 0 &&
           *constant < std::min(getIntegerWidth(op->getResultTypes()[0]), 62U))
    form = combine({}, a->form, int64_t{1} << *constant);
  if (!form)
    return std::nullopt;
  return Reading{*form, cannotWrap && a->isExact && b->isExact};
}

std::optional<AffineForm> AffineIndexAnalysis::readAffine(AffineExpr expr,
                                                          unsigned numDims,
                                                          ValueRange operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return combine({}, makeConstant(1), constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return readExactly(operands[dim.getPosition()], /*isSigned=*/true);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return readExactly(operands[numDims + symbol.getPosition()],
                       /*isSigned=*/true);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<AffineForm> a = readAffine(binary.getLHS(), numDims, operands);
  if (!a)
    return std::nullopt;
  std::optional<AffineForm> b = readAffine(binary.getRHS(), numDims, operands);
  if (!b)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    return combine(*a, *b, 1);
  std::optional<int64_t> factor = getConstant(*b);
  if (expr.getKind() == AffineExprKind::Mul && factor)
    return combine({}, *a, *factor);
  return std::nullopt;
}

/// The lowest element of `form` at `index`, if sizes are large and the loops
/// around have only begun.
static int64_t guessValue(const AffineForm &form, int64_t index) {
  int64_t value = form.low + form.slope * index;
  for (const InvariantTerm &term : form.terms)
    if (!getLoopOfIndex(term.value))
      value += term.factor * std::min(largeSize, getLimits(term).second);
  return value;
}

std::pair<int64_t, int64_t> AffineIndexAnalysis::getInnerSteps() {
  int64_t first = firstIndex == -wideValueLimit
                      ? std::min<int64_t>(0, lastIndex)
                      : firstIndex;
  int64_t last =
      lastIndex == wideValueLimit ? std::max(first, largeSize) : lastIndex;
  int64_t step = std::clamp<int64_t>(
      getConstantIntValue(*loop.getSingleStep()).value_or(1), 1, largeSize);
  int64_t margin = std::min(((last - first) / step + 1) / 4, edgeSteps) * step;
  return {first + margin, last - margin};
}

std::optional<std::pair<AffineForm, unsigned>>
AffineIndexAnalysis::readChoice(Operation *op) {
  auto [isMaximum, isSigned, map] = *Extremum::match(op);
  SmallVector<AffineForm> forms;
  for (unsigned number : llvm::seq(map ? map.getNumResults() : 2)) {
    std::optional<AffineForm> form =
        map ? readAffine(map.getResult(number), map.getNumDims(),
                         op->getOperands())
            : readExactly(op->getOperand(number), isSigned);
    if (!form)
      return std::nullopt;
    forms.push_back(*form);
  }
  int64_t step = getInnerSteps().first, sign = isMaximum ? 1 : -1;
  const AffineForm *chosen =
      llvm::max_element(forms, [&](const AffineForm &a, const AffineForm &b) {
        return sign * guessValue(a, step) < sign * guessValue(b, step);
      });
  for (const AffineForm &other : forms) {
    if (&other == chosen)
      continue;
    std::optional<AffineForm> lead =
        isMaximum ? combine(*chosen, other, -1) : combine(other, *chosen, -1);
    if (!lead || guessValue(*lead, step) < 0)
      return std::nullopt;
    query.dependsOnIndex |= lead->slope != 0;
    require(query.tests, *lead);
  }
  return std::pair(*chosen, chosen - forms.begin());
}

std::optional<AffineIndexAnalysis::Reading>
AffineIndexAnalysis::readResult(Operation *op, bool isSigned) {
  using namespace arith;
  Type type = op->getResultTypes()[0];
  if (Attribute constant; matchPattern(op, m_Constant(&constant))) {
    if (std::optional<AffineForm> form = readConstant(constant, isSigned))
      return Reading{*form};
    return std::nullopt;
  }
  auto lanes = dyn_cast<VectorType>(type);
  if ((isa<IotaOp>(op) && isa<ShapedType>(type)) ||
      (isa<vector::StepOp>(op) && !lanes.isScalable()))
    return Reading{{.high = cast<ShapedType>(type).getNumElements() - 1},
                   false};
  if (isShapeOp(op) || isa<AssumeOp>(op))
    return read(op->getOperand(0), isSigned);
  if (isa<AddIOp, SubIOp, MulIOp, ShLIOp, index::AddOp, index::SubOp,
          index::MulOp, index::ShlOp>(op))
    return readArithmetic(op, isSigned);
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    AffineMap map = apply.getMap();
    if (auto form =
            readAffine(map.getResult(0), map.getNumDims(), op->getOperands()))
      return Reading{*form, isSigned};
    return std::nullopt;
  }
  if (auto extremum = Extremum::match(op); extremum && assumesUsual) {
    if (auto choice = readChoice(op))
      return Reading{choice->first, isSigned == extremum->isSigned};
    return std::nullopt;
  }
  if (!isa<ExtSIOp, ExtUIOp, TruncIOp, IndexCastOp, IndexCastUIOp,
           index::CastSOp, index::CastUOp>(op))
    return std::nullopt;

  Value source = op->getOperand(0);
  if (getIntegerWidth(source.getType()) >= getIntegerWidth(type)) {
    std::optional<Reading> reading = read(source, isSigned);
    if (reading)
      reading->isExact = false;
    return reading;
  }
  bool extendsSign = isa<ExtSIOp, IndexCastOp, index::CastSOp>(op);
  if (std::optional<AffineForm> form = readExactly(source, extendsSign))
    return Reading{*form, isSigned || !extendsSign};
  return std::nullopt;
}

/// Whether to look inside an invariant. A tile is worth it, to find its span
/// without a reduction. A scalar is best used as the program computed it,
/// unless its value must be guessed: `n - 1` is near the end of a loop up to n.
bool AffineIndexAnalysis::isWorthOpening(Operation *op) const {
  if (assumesUsual)
    return !Extremum::match(op);
  return isa<ShapedType>(op->getResultTypes()[0]) ||
         op->hasTrait<OpTrait::ConstantLike>() ||
         isa<arith::ExtSIOp, arith::ExtUIOp, AssumeOp>(op);
}

std::optional<AffineIndexAnalysis::Reading>
AffineIndexAnalysis::read(Value value, bool isSigned) {
  if (!getElementTypeOrSelf(value).isIntOrIndex())
    return std::nullopt;
  unsigned width = getIntegerWidth(value.getType());
  if (width == 0 || width > 64)
    return std::nullopt;
  if (value == loop.getIndex()) {
    if (width > narrowBits)
      query.wide.push_back({value, loop.isSigned()});
    return Reading{{.slope = 1}, isSigned == loop.isSigned()};
  }
  if (CountedLoop inner = getLoopOfIndex(value);
      inner && assumesUsual && loop->isAncestor(inner)) {
    llvm::ConstantRange span = inner.getIndices();
    if (span.isEmptySet() || span.isSizeLargerThan(edgeSteps) ||
        span.isSignWrappedSet() || !span.getLower().isSignedIntN(narrowBits))
      return std::nullopt;
    return Reading{{.low = span.getSignedMin().getSExtValue(),
                    .high = span.getSignedMax().getSExtValue()},
                   isSigned};
  }

  bool isInvariant = invariants.contains(value);
  Operation *op = value.getDefiningOp();
  if (op && visitsLeft > 0 && (!isInvariant || isWorthOpening(op))) {
    --visitsLeft;
    size_t domainSize = query.domain.size(), wideSize = query.wide.size();
    size_t testsSize = query.tests.size();
    if (std::optional<Reading> reading = readResult(op, isSigned))
      return reading;
    query.tests.truncate(testsSize);
    query.domain.truncate(domainSize);
    query.wide.truncate(wideSize);
  }
  if (!isInvariant) {
    if (llvm::is_contained(loop.getRegionIterArgs(), value))
      obstacle = "it tests a loop-carried value";
    return std::nullopt;
  }
  // The span of an invariant tile is found by tile.reduce.
  if (isa<ShapedType>(value.getType()) &&
      (!isScalarOrTile(value.getType()) ||
       getElementTypeOrSelf(value).isIndex()))
    return std::nullopt;
  if (width > narrowBits)
    query.wide.push_back({value, isSigned});
  return Reading{{.terms = {{value, isSigned}}}};
}

std::optional<AffineForm> AffineIndexAnalysis::readExactly(Value value,
                                                           bool isSigned) {
  std::optional<Reading> reading = read(value, isSigned);
  if (!reading)
    return std::nullopt;
  if (reading->isExact)
    return reading->form;

  // A form always fits i64, so a 64-bit value can wrap only below zero.
  unsigned width = getIntegerWidth(value.getType());
  auto [least, greatest] = getLimits(width, isSigned);
  std::optional<AffineForm> above =
      combine(makeConstant(-least), reading->form, 1);
  std::optional<AffineForm> below =
      combine(makeConstant(greatest), reading->form, -1);
  if (!above || !below || (width > narrowBits && width < 64))
    return std::nullopt;
  if (width < 64 || !isSigned)
    require(query.domain, *above);
  if (width < 64)
    require(query.domain, *below);
  return reading->form;
}

void AffineIndexAnalysis::startQuery(bool usual) {
  query = {};
  assumesUsual = usual;
  visitsLeft = maxVisits;
  obstacle = "it is not affine in the index";
}

std::optional<IndexCondition>
AffineIndexAnalysis::compare(arith::CmpIPredicate predicate, Comparison test) {
  startQuery();
  return finishComparison(predicate, test);
}

std::optional<IndexCondition>
AffineIndexAnalysis::finishComparison(arith::CmpIPredicate predicate,
                                      Comparison test) {
  using enum arith::CmpIPredicate;
  bool isSigned = predicate == eq
                      ? loop.isSigned()
                      : llvm::is_contained({slt, sle, sgt, sge}, predicate);
  auto readSide = [&](bool isRight) -> std::optional<AffineForm> {
    AffineMap map = test.getExpression();
    if (!map)
      return readExactly(test.op->getOperand(isRight ? 1 : 0), isSigned);
    if (isRight)
      return makeConstant(0);
    return readAffine(map.getResult(0), map.getNumDims(),
                      test.op->getOperands());
  };
  bool rightIsGreater = llvm::is_contained({slt, sle, ult, ule}, predicate);
  std::optional<AffineForm> greater = readSide(rightIsGreater);
  if (!greater)
    return std::nullopt;
  std::optional<AffineForm> lesser = readSide(!rightIsGreater);
  if (!lesser)
    return std::nullopt;
  std::optional<AffineForm> gap = combine(*greater, *lesser, -1);
  if (!gap)
    return std::nullopt;

  query.dependsOnIndex |= gap->slope != 0;
  if (predicate == eq) {
    std::optional<AffineForm> opposite = combine(*lesser, *greater, -1);
    if (!opposite)
      return std::nullopt;
    require(query.tests, *opposite);
  }
  if (llvm::is_contained({slt, sgt, ult, ugt}, predicate)) {
    --gap->low;
    --gap->high;
  }
  require(query.tests, *gap);
  return query;
}

std::optional<IndexCondition> AffineIndexAnalysis::fits(Value index,
                                                        int64_t step,
                                                        int64_t extent,
                                                        OpFoldResult size) {
  startQuery();
  std::optional<AffineForm> origin = readExactly(index, /*isSigned=*/false);
  std::optional<AffineForm> room =
      isa<Value>(size) ? readExactly(cast<Value>(size), /*isSigned=*/false)
                       : readConstant(cast<Attribute>(size), false);
  if (!origin || !room)
    return std::nullopt;
  room->low -= extent;
  room->high -= extent;
  room = combine(*room, *origin, -step);
  if (!room)
    return std::nullopt;
  query.dependsOnIndex = room->slope != 0;
  require(query.tests, *room);
  return query;
}

std::optional<AffineForm> AffineIndexAnalysis::readSize(Size size) {
  if (auto constant = dyn_cast<Attribute>(size.value))
    return readConstant(constant, /*isSigned=*/true);
  auto value = cast<Value>(size.value);
  if (!size.axis)
    return readExactly(value, /*isSigned=*/true);
  if (!invariants.contains(value))
    return std::nullopt;
  InvariantTerm term{.value = value, .isSigned = false, .axis = size.axis};
  query.wide.push_back(term);
  return AffineForm{.terms = {term}};
}

std::optional<IndexCondition>
AffineIndexAnalysis::fitsVector(Value start, int64_t extent, Size size) {
  startQuery(/*usual=*/true);
  std::optional<AffineForm> origin =
      start ? readExactly(start, /*isSigned=*/false) : makeConstant(0);
  std::optional<AffineForm> room = readSize(size);
  if (room)
    room = combine(*room, makeConstant(1), -extent);
  if (!origin || !room)
    return std::nullopt;
  room = combine(*room, *origin, -1);
  if (!room)
    return std::nullopt;
  query.dependsOnIndex |= room->slope != 0;
  require(query.tests, *room);
  return query;
}

/// Whether `value` is one of `values`, or goes into one within `depth` ops.
static bool goesInto(Value value, ValueRange values, unsigned depth = 3) {
  return llvm::any_of(values, [&](Value other) {
    Operation *op = other.getDefiningOp();
    return other == value ||
           (op && depth > 0 && goesInto(value, op->getOperands(), depth - 1));
  });
}

bool AffineIndexAnalysis::holdsBetweenEdges(const IndexCondition &condition) {
  // Nothing tells where in the loop any other invariant falls.
  auto isAtEnd = [&](const InvariantTerm &term) {
    return !getLoopOfIndex(term.value) &&
           goesInto(term.value, loop.getUpperBoundOperands());
  };
  auto [early, late] = getInnerSteps();
  return llvm::all_of(
      llvm::concat<const AffineForm>(condition.tests, condition.domain),
      [&](const AffineForm &form) {
        return llvm::all_of(form.terms, isAtEnd) &&
               guessValue(form, early) >= 0 && guessValue(form, late) >= 0;
      });
}

std::optional<std::pair<IndexCondition, bool>>
AffineIndexAnalysis::getUsualOutcome(Comparison test) {
  using enum arith::CmpIPredicate;
  using Case = std::pair<arith::CmpIPredicate, bool>;
  arith::CmpIPredicate own = test.getPredicate();
  std::array cases{Case{own, true}, Case{arith::invertPredicate(own), false}};
  if (own == eq || own == ne)
    cases = {Case{sgt, own == ne}, Case{slt, own == ne}};
  for (auto [predicate, outcome] : cases) {
    startQuery(/*usual=*/true);
    std::optional<IndexCondition> condition = finishComparison(predicate, test);
    if (condition && holdsBetweenEdges(*condition))
      return std::pair(*condition, outcome);
  }
  return std::nullopt;
}

std::optional<std::pair<IndexCondition, unsigned>>
AffineIndexAnalysis::getUsualChoice(Operation *extremum) {
  startQuery(/*usual=*/true);
  if (auto choice = readChoice(extremum))
    return std::pair(query, choice->second);
  return std::nullopt;
}
