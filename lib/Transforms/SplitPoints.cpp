#include "Transforms/SplitPoints.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::arith;

static APInt getLimit(unsigned width, bool isSigned, bool greatest) {
  if (greatest)
    return isSigned ? APInt::getSignedMaxValue(width)
                    : APInt::getMaxValue(width);
  return isSigned ? APInt::getSignedMinValue(width) : APInt::getZero(width);
}

/// The least or the greatest element of a tile.
static Value reduceToExtreme(OpBuilder &builder, Location loc, Value tile,
                             bool isSigned, bool greatest) {
  auto type = cast<ShapedType>(tile.getType());
  Type element = type.getElementType();
  if (type.getRank() != 1)
    tile = ReshapeOp::create(builder, loc,
                             getTileType(type.getNumElements(), element), tile);
  Attribute identity = builder.getIntegerAttr(
      element, getLimit(getIntegerWidth(element), isSigned, !greatest));
  auto reduce = ReduceOp::create(builder, loc, element, tile, uint64_t{0},
                                 builder.getArrayAttr(identity));
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&reduce.getCombiner(), {},
                                    {element, element}, {loc, loc});
  AtomicRMWKind kind =
      greatest ? (isSigned ? AtomicRMWKind::maxs : AtomicRMWKind::maxu)
               : (isSigned ? AtomicRMWKind::mins : AtomicRMWKind::minu);
  tile::YieldOp::create(builder, loc,
                        getReductionOp(kind, builder, loc, body->getArgument(0),
                                       body->getArgument(1)));
  return reduce.getResult(0);
}

SplitPointBuilder::SplitPointBuilder(CountedLoop loop,
                                     const InvariantValues &invariants)
    : loop(loop), invariants(invariants), isSigned(loop.isSigned()),
      builder(loop.getContext()) {
  builder.setInsertionPointToEnd(&ops);
  whole = buildBounds(builder, loop);
}

void SplitPointBuilder::commit() {
  loop->getBlock()->getOperations().splice(loop->getIterator(),
                                           ops.getOperations());
}

/// Copies the ops in a loop that `invariant` comes from to `builder`.
static Value copySlice(OpBuilder &builder, const InvariantValues &invariants,
                       Value invariant, IRMapping &copies) {
  if (Value copy = copies.lookupOrNull(invariant))
    return copy;
  for (Operation *op : invariants.getSlice(invariant)) {
    if (copies.contains(op->getResult(0)))
      continue;
    // An assumption holds only where the program states it.
    if (auto assume = dyn_cast<AssumeOp>(op)) {
      copies.map(assume.getResult(), copies.lookupOrDefault(assume.getValue()));
      continue;
    }
    // So does a promise not to wrap, and a bound must not be poison.
    auto copy = dyn_cast<ArithIntegerOverflowFlagsInterface>(
        builder.clone(*op, copies));
    if (copy && !isInKernel(op))
      copy->setAttr(copy.getIntegerOverflowAttrName(),
                    IntegerOverflowFlagsAttr::get(op->getContext(),
                                                  IntegerOverflowFlags::none));
  }
  return copies.lookupOrDefault(invariant);
}

Value SplitPointBuilder::materialize(Value invariant) {
  return copySlice(builder, invariants, invariant, copies);
}

CountedLoop SplitPointBuilder::setBounds(CountedLoop copy, Value lower,
                                         Value upper) {
  SmallVector<Value, 2> changed{lower == whole.lower ? Value() : lower,
                                upper == whole.upper ? Value() : upper};
  if (isa<affine::AffineForOp>(*copy) && (changed[0] || changed[1])) {
    Region *scope = affine::getAffineScope(copy);
    if (!scope)
      return lowerToScf(copy, {lower, upper, whole.step});
    Operation *nest = scope->findAncestorOpInRegion(*copy);
    InvariantValues topLevel(nest);
    if (llvm::any_of(changed, [&](Value bound) {
          return bound && !topLevel.contains(bound);
        }))
      return lowerToScf(copy, {lower, upper, whole.step});
    OpBuilder ahead(nest);
    for (Value &bound : changed)
      if (bound)
        bound = copySlice(ahead, topLevel, bound, symbols);
  }
  tile::setBounds(copy, changed[0], changed[1]);
  return copy;
}

Value SplitPointBuilder::getWide(int64_t value) {
  return make<ConstantOp>(builder.getI64IntegerAttr(value));
}

Value SplitPointBuilder::getIndexLimit(bool greatest) {
  Type type = whole.step.getType();
  return make<ConstantOp>(builder.getIntegerAttr(
      type, getLimit(getIntegerWidth(type), isSigned, greatest)));
}

Value SplitPointBuilder::earlier(Value a, Value b) {
  return isSigned ? merge<MinSIOp>(a, b) : merge<MinUIOp>(a, b);
}

Value SplitPointBuilder::later(Value a, Value b) {
  return isSigned ? merge<MaxSIOp>(a, b) : merge<MaxUIOp>(a, b);
}

Value SplitPointBuilder::isAtMost(Value a, Value b) {
  return a && b ? make<CmpIOp>(CmpIPredicate::sle, a, b) : Value();
}

Value SplitPointBuilder::widen(const InvariantTerm &term, bool greatest) {
  bool isTile = term.isTile();
  unsigned reading =
      term.axis ? 4 + *term.axis
                : (term.isSigned ? 1 : 0) + (isTile && greatest ? 2 : 0);
  Value &value = widened[{term.value, reading}];
  if (value)
    return value;
  value = materialize(term.value);
  if (term.axis)
    value = isa<MemRefType>(value.getType())
                ? make<memref::DimOp>(value, int64_t{*term.axis})
                : make<tensor::DimOp>(value, int64_t{*term.axis});
  if (isTile)
    value =
        reduceToExtreme(builder, loop.getLoc(), value, term.isSigned, greatest);
  Type wide = builder.getI64Type();
  if (value.getType().isIndex())
    value = make<IndexCastOp>(wide, value);
  else if (value.getType() != wide)
    value =
        term.isSigned ? make<ExtSIOp>(wide, value) : make<ExtUIOp>(wide, value);
  return value;
}

/// Saturates to the index's type. That loses nothing at the top, since an index
/// is below its upper bound and so is never the greatest value.
Value SplitPointBuilder::narrow(Value wide) {
  if (!wide)
    return {};
  Type type = whole.step.getType();
  unsigned width = getIntegerWidth(type);
  if (width < 64 || !isSigned)
    wide = make<MaxSIOp>(wide, getWide(isSigned ? llvm::minIntN(width) : 0));
  if (width == 64)
    return type.isIndex() ? make<IndexCastOp>(type, wide) : wide;
  int64_t greatest = llvm::maxIntN(isSigned ? width : width + 1);
  return make<TruncIOp>(type, make<MinSIOp>(wide, getWide(greatest)));
}

SplitPointBuilder::Interval
SplitPointBuilder::solve(ArrayRef<AffineForm> forms,
                         ArrayRef<InvariantTerm> wide) {
  Interval result;
  auto require = [&](Value holds) {
    result.valid = merge<AndIOp>(result.valid, holds);
  };
  auto requireWithinLimit = [&](const InvariantTerm &term) {
    Value greatest = widen(term, true);
    if (term.isSigned)
      require(isAtMost(getWide(-wideValueLimit), widen(term, false)));
    require(
        make<CmpIOp>(term.isSigned ? CmpIPredicate::sle : CmpIPredicate::ule,
                     greatest, getWide(wideValueLimit)));
  };
  for (const InvariantTerm &term : wide) {
    if (term.value != loop.getIndex()) {
      requireWithinLimit(term);
      continue;
    }
    for (Value bound : {whole.lower, whole.upper})
      requireWithinLimit({bound, isSigned});
  }

  for (const AffineForm &form : forms) {
    // The lowest element is `slope * index + rest`.
    Value rest = getWide(form.low);
    for (const InvariantTerm &term : form.terms)
      rest = make<AddIOp>(rest, make<MulIOp>(widen(term, term.factor < 0),
                                             getWide(term.factor)));
    if (form.slope == 0) {
      require(isAtMost(getWide(0), rest));
      continue;
    }
    int64_t rate = std::abs(form.slope);
    Value steps = llvm::isPowerOf2_64(rate)
                      ? make<ShRSIOp>(rest, getWide(llvm::Log2_64(rate)))
                      : make<FloorDivSIOp>(rest, getWide(rate));
    if (form.slope > 0)
      result.from =
          merge<MaxSIOp>(result.from, make<SubIOp>(getWide(0), steps));
    else
      result.to = merge<MinSIOp>(result.to, make<AddIOp>(steps, getWide(1)));
  }
  return result;
}

/// The end of `interval` if the loop's first step is in it, and else an end
/// before every step. Null stands for an end after every step.
Value SplitPointBuilder::getEndOfPrefix(const Interval &interval) {
  Value first = widen({whole.lower, isSigned}, false);
  Value valid = merge<AndIOp>(interval.valid, isAtMost(interval.from, first));
  Value end = narrow(interval.to);
  if (!valid)
    return end;
  return make<SelectOp>(valid, end ? end : getIndexLimit(true),
                        getIndexLimit(false));
}

/// For a test that holds in [from, to), as far as `limit`. Each may be null.
SmallVector<Piece> SplitPointBuilder::cutAround(Value from, Value to,
                                                Value limit) {
  SmallVector<Piece> pieces;
  if (from)
    pieces.push_back({earlier(from, limit), false});
  pieces.push_back({earlier(to, limit), true});
  if (to)
    pieces.push_back({limit, false});
  if (limit)
    pieces.push_back({});
  return pieces;
}

std::optional<SmallVector<Piece>>
SplitPointBuilder::cutAtBound(CmpIPredicate predicate, Comparison test) {
  using enum CmpIPredicate;
  if (test.getExpression())
    return std::nullopt;
  Value lhs = test.op->getOperand(0), rhs = test.op->getOperand(1);
  bool indexFirst = lhs == loop.getIndex();
  if (!indexFirst)
    std::swap(lhs, rhs);
  if (lhs != loop.getIndex() || !invariants.contains(rhs) ||
      (predicate != eq &&
       llvm::is_contained({slt, sle, sgt, sge}, predicate) != isSigned))
    return std::nullopt;

  Value bound = materialize(rhs);
  Value one = make<ConstantOp>(builder.getOneAttr(bound.getType()));
  Value pastBound =
      make<AddIOp>(earlier(bound, make<SubIOp>(getIndexLimit(true), one)), one);
  if (predicate == eq)
    return cutAround(bound, pastBound, {});
  bool isStrict = llvm::is_contained({slt, sgt, ult, ugt}, predicate);
  if (llvm::is_contained({slt, sle, ult, ule}, predicate) == indexFirst)
    return cutAround({}, isStrict ? bound : pastBound, {});
  return cutAround(isStrict ? pastBound : bound, {}, {});
}

SmallVector<Piece>
SplitPointBuilder::cutAtTest(const IndexCondition &condition) {
  Interval holds = solve(condition.tests, {});
  Value limit = getEndOfPrefix(solve(condition.domain, condition.wide));
  Value from = narrow(holds.from), to = narrow(holds.to);
  return cutAround(from, to, limit);
}

SmallVector<Piece>
SplitPointBuilder::cutAroundInterior(const IndexCondition &condition) {
  SmallVector<AffineForm> forms(condition.tests);
  llvm::append_range(forms, condition.domain);
  Interval interior = solve(forms, condition.wide);

  // An edge that only wrapping could cause earns no loop of its own: if it is
  // met, the unsettled loop runs every step. The halo of `i * 8 + iota - 1`,
  // compared unsigned, is a real edge.
  int64_t first = getConstantIntValue(whole.lower).value_or(0);
  auto rises = [](const AffineForm &form) { return form.slope > 0; };
  auto falls = [](const AffineForm &form) { return form.slope < 0; };
  auto startsNegative = [&](const AffineForm &form) {
    return rises(form) && first < llvm::divideCeilSigned(-form.low, form.slope);
  };
  if (llvm::none_of(condition.tests, rises) &&
      llvm::none_of(condition.domain, startsNegative))
    return cutAround({}, {}, getEndOfPrefix(interior));

  Value start = narrow(interior.from);
  if (llvm::any_of(condition.tests, falls)) {
    Value end = getEndOfPrefix({.to = interior.to, .valid = interior.valid});
    return {{earlier(start, end)}, {end, true}, {}};
  }
  Value upper = widen({whole.upper, isSigned}, true);
  if (Value valid = merge<AndIOp>(interior.valid, isAtMost(upper, interior.to)))
    start = make<SelectOp>(valid, start, getIndexLimit(true));
  return {{start}, {{}, true}};
}

std::pair<Value, Value> SplitPointBuilder::getBounds(Value begin, Value end) {
  Value first = whole.lower, step = whole.step;
  Value lower = later(first, begin), upper = earlier(whole.upper, end);
  if (!begin || matchPattern(step, m_One()))
    return {lower, upper};

  // Go on to the next step, as a multiple so that its alignment stays visible.
  // A loop with no trips may have a step of zero.
  Value divisor =
      make<MaxUIOp>(step, make<ConstantOp>(builder.getOneAttr(step.getType())));
  Value skipped = make<CeilDivUIOp>(make<SubIOp>(lower, first), divisor);
  Value next = make<AddIOp>(first, make<MulIOp>(skipped, step));
  Value wrapped = make<CmpIOp>(
      isSigned ? CmpIPredicate::slt : CmpIPredicate::ult, next, lower);
  return {next, make<SelectOp>(wrapped, next, upper)};
}
