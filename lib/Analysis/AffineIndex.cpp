#include "Analysis/AffineIndex.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// Bounds the recursion, and the work on expressions that share operands.
constexpr unsigned maxVisits = 96;
constexpr unsigned narrowBits = 32;
/// Leaves room in i64 to add a limit of a narrow type, and to negate.
constexpr double maxMagnitude = 0x1p61;

unsigned tile::getIntegerWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? IndexType::kInternalStorageBitWidth
                           : element.getIntOrFloatBitWidth();
}

static std::pair<int64_t, int64_t> getLimits(unsigned width, bool isSigned) {
  if (width > narrowBits)
    return {isSigned ? -wideValueLimit : 0, wideValueLimit};
  if (isSigned)
    return {llvm::minIntN(width), llvm::maxIntN(width)};
  return {0, llvm::maxUIntN(width)};
}

static std::pair<int64_t, int64_t> getLimits(const InvariantTerm &term) {
  return getLimits(getIntegerWidth(term.value.getType()), term.isSigned);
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

AffineIndexAnalysis::AffineIndexAnalysis(scf::ForOp loop,
                                         const llvm::ConstantRange &indices,
                                         const InvariantValues &invariants)
    : loop(loop), invariants(invariants) {
  bool isSigned = !loop.getUnsignedCmp();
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

std::optional<AffineIndexAnalysis::Reading>
AffineIndexAnalysis::readArithmetic(Operation *op, bool isSigned) {
  auto flags = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  bool cannotWrap =
      isSigned ? flags.hasNoSignedWrap() : flags.hasNoUnsignedWrap();
  // Either reading is congruent, and offsets are more often negative than huge.
  bool signedOperands = isSigned || !cannotWrap;
  std::optional<Reading> a = read(op->getOperand(0), signedOperands);
  if (!a)
    return std::nullopt;
  std::optional<Reading> b = read(op->getOperand(1), signedOperands);
  if (!b)
    return std::nullopt;

  if (isa<arith::MulIOp>(op) && getConstant(a->form))
    std::swap(a, b);
  std::optional<int64_t> constant = getConstant(b->form);
  std::optional<AffineForm> form;
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    form = combine(a->form, b->form, isa<arith::AddIOp>(op) ? 1 : -1);
  else if (!constant)
    obstacle = "it scales the index by a value that is not a constant";
  else if (isa<arith::MulIOp>(op))
    form = combine({}, a->form, *constant);
  else if (*constant >= 0 &&
           *constant < std::min(getIntegerWidth(op->getResultTypes()[0]), 62U))
    form = combine({}, a->form, int64_t{1} << *constant);
  if (!form)
    return std::nullopt;
  return Reading{*form, cannotWrap && a->isExact && b->isExact};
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
  if (isa<IotaOp>(op) && isa<ShapedType>(type))
    return Reading{{.high = cast<ShapedType>(type).getNumElements() - 1},
                   false};
  if (isa<BroadcastOp, ReshapeOp, PermuteOp, AssumeOp>(op))
    return read(op->getOperand(0), isSigned);
  if (isa<AddIOp, SubIOp, MulIOp, ShLIOp>(op))
    return readArithmetic(op, isSigned);
  if (!isa<ExtSIOp, ExtUIOp, TruncIOp, IndexCastOp, IndexCastUIOp>(op))
    return std::nullopt;

  Value source = op->getOperand(0);
  if (getIntegerWidth(source.getType()) >= getIntegerWidth(type)) {
    std::optional<Reading> reading = read(source, isSigned);
    if (reading)
      reading->isExact = false;
    return reading;
  }
  bool extendsSign = isa<ExtSIOp, IndexCastOp>(op);
  if (std::optional<AffineForm> form = readExactly(source, extendsSign))
    return Reading{*form, isSigned || !extendsSign};
  return std::nullopt;
}

/// Whether to look inside an invariant. A tile is worth it, to find its span
/// without a reduction. A scalar is best used as the program computed it.
static bool isWorthOpening(Operation *op) {
  return isa<ShapedType>(op->getResultTypes()[0]) ||
         op->hasTrait<OpTrait::ConstantLike>() ||
         isa<arith::ExtSIOp, arith::ExtUIOp, AssumeOp>(op);
}

std::optional<AffineIndexAnalysis::Reading>
AffineIndexAnalysis::read(Value value, bool isSigned) {
  unsigned width = getIntegerWidth(value.getType());
  if (width == 0 || width > 64)
    return std::nullopt;
  if (value == loop.getInductionVar()) {
    bool loopIsSigned = !loop.getUnsignedCmp();
    if (width > narrowBits)
      for (Value bound : {loop.getLowerBound(), loop.getUpperBound()})
        query.wide.push_back({bound, loopIsSigned});
    return Reading{{.slope = 1}, isSigned == loopIsSigned};
  }

  bool isInvariant = invariants.contains(value);
  Operation *op = value.getDefiningOp();
  if (op && visitsLeft > 0 && (!isInvariant || isWorthOpening(op))) {
    --visitsLeft;
    size_t domainSize = query.domain.size(), wideSize = query.wide.size();
    if (std::optional<Reading> reading = readResult(op, isSigned))
      return reading;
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

void AffineIndexAnalysis::startQuery() {
  query = {};
  visitsLeft = maxVisits;
  obstacle = "it is not affine in the index";
}

std::optional<IndexCondition>
AffineIndexAnalysis::compare(arith::CmpIPredicate predicate, Value lhs,
                             Value rhs) {
  using enum arith::CmpIPredicate;
  startQuery();
  bool isSigned = predicate == eq
                      ? !loop.getUnsignedCmp()
                      : llvm::is_contained({slt, sle, sgt, sge}, predicate);
  if (llvm::is_contained({slt, sle, ult, ule}, predicate))
    std::swap(lhs, rhs);
  std::optional<AffineForm> greater = readExactly(lhs, isSigned);
  if (!greater)
    return std::nullopt;
  std::optional<AffineForm> lesser = readExactly(rhs, isSigned);
  if (!lesser)
    return std::nullopt;
  std::optional<AffineForm> gap = combine(*greater, *lesser, -1);
  if (!gap)
    return std::nullopt;

  query.dependsOnIndex = gap->slope != 0;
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
