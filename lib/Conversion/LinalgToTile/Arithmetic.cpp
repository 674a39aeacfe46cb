// Makes the nodes of scalar ops: folds them, and turns what they do to indices
// into polynomials.

#include "Conversion/LinalgToTile/Graph.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;
using arith::CmpIPredicate;

constexpr size_t kMaxTerms = 32;
constexpr int64_t kMaxUnrolledPower = 4;

bool from_linalg::runsOnHost(OperationName name, ArrayRef<Type> types) {
  if (name.getDialectNamespace() != "arith" ||
      name.stripDialect().ends_with("_extended"))
    return false;
  auto isWide = [](Type type) { return type.isF32() || type.isF64(); };
  if (llvm::none_of(types, llvm::IsaPred<FloatType>) ||
      llvm::is_contained({"constant", "select", "bitcast"},
                         name.stripDialect()))
    return true;
  return llvm::all_of(types,
                      [&](Type x) { return x.isIntOrIndex() || isWide(x); }) &&
         llvm::is_contained({"addf", "subf", "mulf", "divf", "negf", "cmpf",
                             "sitofp", "uitofp", "fptosi", "extf", "truncf"},
                            name.stripDialect());
}

bool from_linalg::isIntegerDivision(OperationName name) {
  return llvm::is_contained({"divsi", "divui", "remsi", "remui", "ceildivsi",
                             "ceildivui", "floordivsi"},
                            name.stripDialect());
}

template <typename Attr>
static Attr getAttribute(const Node &op, StringRef name) {
  return cast<DictionaryAttr>(op.attribute).getAs<Attr>(name);
}

static CmpIPredicate getPredicate(const Node &comparison) {
  return getAttribute<arith::CmpIPredicateAttr>(comparison, "predicate")
      .getValue();
}

static bool isIndex(Expr node) {
  return isa<IntegerType>(node->type) && !node->type.isInteger(1) &&
         (node->kind == Node::Sum || node->kind == Node::Constant);
}

/// Runs upstream's folder on a stand-in for the op.
static Expr fold(Graph &graph, const Node &op) {
  auto isConstant = [](Expr node) { return node->kind == Node::Constant; };
  if (llvm::none_of(op.operands, isConstant) || isa<TupleType>(op.type))
    return nullptr;
  Block block;
  OperationState state(graph.loc, *op.name);
  SmallVector<Attribute> constants;
  for (Expr operand : op.operands) {
    state.addOperands(block.addArgument(operand->type, graph.loc));
    constants.push_back(isConstant(operand) ? operand->attribute : nullptr);
  }
  state.addTypes(op.type);
  state.addAttributes(cast<DictionaryAttr>(op.attribute).getValue());
  block.push_back(Operation::create(state));
  SmallVector<OpFoldResult> results;
  if (failed(block.front().fold(constants, results)) || results.empty())
    return nullptr;
  if (auto argument =
          dyn_cast_if_present<BlockArgument>(dyn_cast<Value>(results[0])))
    return op.operands[argument.getArgNumber()];
  auto number = dyn_cast<Attribute>(results[0]);
  return isa_and_present<IntegerAttr, FloatAttr>(number)
             ? graph.constant(cast<TypedAttr>(number))
             : nullptr;
}

static Expr compareIndices(Graph &graph, CmpIPredicate predicate,
                           const Index &lhs, const Index &rhs) {
  if (predicate >= CmpIPredicate::ult &&
      !(lhs.isNonNegative() && rhs.isNonNegative()))
    return nullptr;
  switch (predicate) {
  case CmpIPredicate::slt:
  case CmpIPredicate::ult:
    return graph.nonNegative(rhs - lhs - 1);
  case CmpIPredicate::sle:
  case CmpIPredicate::ule:
    return graph.nonNegative(rhs - lhs);
  case CmpIPredicate::sgt:
  case CmpIPredicate::ugt:
    return graph.nonNegative(lhs - rhs - 1);
  case CmpIPredicate::sge:
  case CmpIPredicate::uge:
    return graph.nonNegative(lhs - rhs);
  default:
    if (lhs != rhs && !(lhs - rhs - 1).isNonNegative() &&
        !(rhs - lhs - 1).isNonNegative())
      return nullptr;
    return graph.boolean((lhs == rhs) == (predicate == CmpIPredicate::eq));
  }
}

/// The polynomial that `op` gives for its polynomials, if nothing wraps.
static std::optional<Index> computeIndex(Graph &graph, const Node &op) {
  using namespace arith;
  Index lhs = Index::of(op.operands.front());
  Index rhs = Index::of(op.operands.back());
  if (op.is<AddIOp>())
    return lhs + rhs;
  if (op.is<SubIOp>())
    return lhs - rhs;
  if (op.is<MulIOp>())
    return lhs * rhs;
  bool areNatural = lhs.isNonNegative() && rhs.isNonNegative();
  if (op.is<ExtSIOp, TruncIOp>() || (op.is<ExtUIOp>() && areNatural))
    return lhs;
  if (op.is<MaxSIOp, MinSIOp>() || (op.is<MaxUIOp, MinUIOp>() && areNatural))
    for (auto [high, low] : {std::pair(lhs, rhs), std::pair(rhs, lhs)})
      if ((high - low).isNonNegative())
        return op.is<MaxSIOp, MaxUIOp>() ? high : low;
  if (!rhs.isNonNegative() || rhs == 0)
    return std::nullopt;
  if (op.is<FloorDivSIOp>() || (op.is<DivSIOp, DivUIOp>() && areNatural))
    return graph.quotient(lhs, rhs);
  if (op.is<CeilDivSIOp, CeilDivUIOp>() && areNatural)
    return graph.quotient(lhs + rhs - 1, rhs);
  if (op.is<RemSIOp, RemUIOp>() && areNatural)
    return graph.remainder(lhs, rhs);
  return std::nullopt;
}

static Expr simplifyIndices(Graph &graph, const Node &op) {
  // Their products and differences must not overflow unseen.
  if (!llvm::all_of(op.operands, [](Expr operand) {
        return isIndex(operand) && operand->bounds.fitsIn(53);
      }))
    return nullptr;
  if (op.is<arith::CmpIOp>())
    return compareIndices(graph, getPredicate(op), Index::of(op.operands[0]),
                          Index::of(op.operands[1]));
  if (op.is<arith::MulIOp>() && llvm::any_of(op.operands, [](Expr operand) {
        return llvm::any_of(Index::of(operand).getTerms(), [](auto &term) {
          return !llvm::isInt<32>(term.coefficient);
        });
      }))
    return nullptr;
  std::optional<Index> index = computeIndex(graph, op);
  if (!index || op.type.isInteger(1) || index->getTerms().size() > kMaxTerms ||
      !index->getBounds().fitsIn(op.type.getIntOrFloatBitWidth()))
    return nullptr;
  return graph.sum(*index, op.type);
}

/// A dynamic broadcast reads at `size == 1 ? 0 : i`, which is `i` if that is
/// below the size.
static Expr simplifyBroadcast(Graph &graph, const Node &select) {
  Expr test = select.operands[0];
  Expr index = select.operands[2];
  if (!test->is<arith::CmpIOp>() || getPredicate(*test) != CmpIPredicate::eq ||
      !isIndex(index) || select.operands[1] != graph.zero(select.type) ||
      Index::of(test->operands[1]) != 1)
    return nullptr;
  return isTrue(graph.isBelow(Index::of(index), Index::of(test->operands[0])))
             ? index
             : nullptr;
}

/// A square or cube needs no logarithm.
static Expr unrollPower(Graph &graph, const Node &op) {
  Expr exponent = op.operands[1];
  if (exponent->kind != Node::Constant)
    return nullptr;
  double count = getReal(exponent).value_or(exponent->bounds.low);
  if (count < 1 || count > kMaxUnrolledPower || count != std::floor(count))
    return nullptr;
  Expr base = graph.convert(
      op.operands[0], op.type.isF64() ? op.type : graph.types.getF32Type());
  Expr power = base;
  for (auto left = static_cast<int>(count); left > 1; --left)
    power = graph.apply<arith::MulFOp>({power, base});
  return graph.convert(power, op.type);
}

static Expr simplifyTruncation(Graph &graph, const Node &op) {
  Expr wide = op.operands[0];
  if (wide->is<arith::ExtFOp>() && wide->operands[0]->type == op.type)
    return wide->operands[0];
  // Upstream folds only what is exact.
  if (wide->kind != Node::Constant || op.type.getIntOrFloatBitWidth() < 16 ||
      getAttribute<Attribute>(op, "roundingmode"))
    return nullptr;
  APFloat number = cast<FloatAttr>(wide->attribute).getValue();
  bool isInexact = false;
  number.convert(cast<FloatType>(op.type).getFloatSemantics(),
                 APFloat::rmNearestTiesToEven, &isInexact);
  return graph.constant(FloatAttr::get(op.type, number));
}

/// Upstream folds functions only in f32 and f64. The GPU computes them in f32
/// too.
static Expr foldNarrowFunction(Graph &graph, const Node &op) {
  if (op.name->getDialectNamespace() != "math" ||
      !isa<Float16Type, BFloat16Type>(op.type) || op.operands.size() != 1 ||
      !getReal(op.operands[0]))
    return nullptr;
  Type f32 = graph.types.getF32Type();
  Expr wide = graph.apply(*op.name, f32, {graph.convert(op.operands[0], f32)});
  return getReal(wide) ? graph.convert(wide, op.type) : nullptr;
}

/// Masks pass through casts and arithmetic on their way to a select. Each of
/// those is a choice between two constants again.
static Expr keepChoice(Graph &graph, const Node &op) {
  auto varies = [](Expr node) { return node->kind != Node::Constant; };
  if (op.is<arith::SelectOp>() || isa<TupleType>(op.type) ||
      llvm::count_if(op.operands, varies) != 1)
    return nullptr;
  size_t place = llvm::find_if(op.operands, varies) - op.operands.begin();
  Expr choice = op.operands[place];
  Exprs parts = choice->operands;
  if (choice->kind == Node::NonNegative)
    parts = {choice, graph.boolean(true), graph.boolean(false)};
  else if (!choice->is<arith::SelectOp>() || varies(parts[1]) ||
           varies(parts[2]))
    return nullptr;
  for (Expr &outcome : llvm::drop_begin(parts)) {
    Exprs operands = op.operands;
    operands[place] = outcome;
    outcome = graph.apply(*op.name, op.type, operands,
                          cast<DictionaryAttr>(op.attribute));
    if (varies(outcome))
      return nullptr;
  }
  return graph.apply<arith::SelectOp>(parts);
}

static Expr simplifySelect(Graph &graph, const Node &op) {
  Expr condition = op.operands[0];
  if (op.operands[1] == op.operands[2])
    return op.operands[1];
  if (op.operands[1] == graph.boolean(false) &&
      op.operands[2] == graph.boolean(true))
    return graph.negate(condition);
  return simplifyBroadcast(graph, op);
}

static Expr simplify(Graph &graph, const Node &op) {
  if (Expr folded = fold(graph, op))
    return folded;
  if (Expr folded = foldNarrowFunction(graph, op))
    return folded;
  Expr first = op.operands.front();
  Expr last = op.operands.back();
  if (op.is<arith::AndIOp, arith::OrIOp>() && first == last)
    return first;
  if (op.is<arith::XOrIOp>() && first->kind == Node::NonNegative &&
      isTrue(last))
    return graph.nonNegative(Index(-1) - Index::of(first->operands[0]));
  if (op.is<arith::SelectOp>())
    return simplifySelect(graph, op);
  if (Expr choice = keepChoice(graph, op))
    return choice;
  if (op.is<math::PowFOp, math::FPowIOp>())
    return unrollPower(graph, op);
  if (op.is<arith::TruncFOp>())
    return simplifyTruncation(graph, op);
  return simplifyIndices(graph, op);
}

Expr Graph::apply(OperationName name, Type type, Exprs operands,
                  DictionaryAttr attributes) {
  if (name.hasTrait<OpTrait::IsCommutative>() &&
      operands[0]->kind == Node::Constant)
    std::swap(operands[0], operands[1]);
  Node op{.kind = Node::Apply,
          .type = type,
          .operands = std::move(operands),
          .name = name,
          .attribute = attributes ? attributes : types.getDictionaryAttr({})};
  Expr simpler = simplify(*this, op);
  return simpler ? simpler : intern(std::move(op));
}

Exprs Graph::apply(Operation *op, Exprs operands) {
  if (auto number = dyn_cast<arith::ConstantOp>(op))
    return {constant(number.getValue())};
  SmallVector<Type> results =
      llvm::map_to_vector(op->getResultTypes(), getNodeType);
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    unsigned from = operands[0]->type.getIntOrFloatBitWidth();
    unsigned to = results[0].getIntOrFloatBitWidth();
    if (from == to)
      return operands;
    if (from > to)
      return {apply<arith::TruncIOp>(results[0], operands)};
    return {isa<arith::IndexCastOp>(op)
                ? apply<arith::ExtSIOp>(results[0], operands)
                : apply<arith::ExtUIOp>(results[0], operands)};
  }

  // Promises need not hold past the edge of an array.
  NamedAttrList attributes;
  for (NamedAttribute attribute : op->getAttrDictionary()) {
    auto flags = dyn_cast<arith::FastMathFlagsAttr>(attribute.getValue());
    if (op->getInherentAttr(attribute.getName()) &&
        !isa<arith::IntegerOverflowFlagsAttr, UnitAttr>(attribute.getValue()) &&
        !(flags && flags.getValue() == arith::FastMathFlags::none))
      attributes.push_back(attribute);
  }
  Expr all =
      apply(op->getName(),
            results.size() == 1 ? results[0] : types.getTupleType(results),
            std::move(operands), attributes.getDictionary(op->getContext()));
  if (results.size() == 1)
    return {all};
  return llvm::map_to_vector<4>(
      llvm::seq(op->getNumResults()),
      [&](unsigned number) { return result(all, number); });
}

Expr Graph::both(Expr first, Expr second) {
  if (isTrue(first) || isTrue(second))
    return isTrue(first) ? second : first;
  return apply<arith::AndIOp>({first, second});
}

Expr Graph::negate(Expr condition) {
  return apply<arith::XOrIOp>({condition, boolean(true)});
}

Expr Graph::equal(const Index &first, const Index &second) {
  if (first == second)
    return boolean(true);
  return apply<arith::CmpIOp>(
      types.getI1Type(), {sum(first), sum(second)},
      types.getNamedAttr("predicate", types.getAttr<arith::CmpIPredicateAttr>(
                                          CmpIPredicate::eq)));
}

Expr Graph::convert(Expr number, Type type) {
  if (number->type == type)
    return number;
  unsigned from = number->type.getIntOrFloatBitWidth();
  if (from == type.getIntOrFloatBitWidth())
    return convert(convert(number, types.getF32Type()), type);
  return from < type.getIntOrFloatBitWidth()
             ? apply<arith::ExtFOp>(type, {number})
             : apply<arith::TruncFOp>(type, {number});
}

Expr Graph::pad(Expr isInside, Expr inside, Expr outside) {
  if (isTrue(isInside))
    return inside;
  if (outside == zero(outside->type)) {
    if (inside->kind == Node::Load) {
      Expr guard = inside->operands[1];
      bool isImplied =
          guard == isInside || (guard->is<arith::AndIOp>() &&
                                llvm::is_contained(guard->operands, isInside));
      return load(inside->value, Index::of(inside->operands[0]),
                  isImplied ? guard : both(guard, isInside), inside->attribute);
    }
    if (inside->is<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>()) {
      Expr narrow = inside->operands[0];
      if (!isa<Float8E8M0FNUType>(narrow->type))
        return rebuild(inside, {pad(isInside, narrow, zero(narrow->type))}, {});
    }
  }
  return apply<arith::SelectOp>({isInside, inside, outside});
}
