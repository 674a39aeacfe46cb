#include "Conversion/LinalgToTile/Graph.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

Type from_linalg::getNodeType(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIndex() ? IntegerType::get(type.getContext(), 64) : type;
}

std::optional<double> from_linalg::getReal(Expr node) {
  if (node->kind != Node::Constant || !isa<FloatAttr>(node->attribute))
    return std::nullopt;
  return cast<FloatAttr>(node->attribute).getValueAsDouble();
}

bool from_linalg::isTrue(Expr condition) {
  return condition->kind == Node::Constant && Index::of(condition) != 0;
}

void Node::Profile(llvm::FoldingSetNodeID &key) const {
  for (size_t count : {size_t{kind}, size_t{number}, operands.size()})
    key.AddInteger(static_cast<unsigned>(count));
  key.AddPointer(type.getAsOpaquePointer());
  key.AddPointer(name ? name->getAsOpaquePointer() : nullptr);
  key.AddPointer(attribute.getAsOpaquePointer());
  key.AddPointer(value.getAsOpaquePointer());
  for (Expr part : llvm::concat<const Expr>(operands, loops))
    key.AddInteger(part->id);
  for (const Index::Term &term : index.getTerms()) {
    key.AddInteger(term.coefficient);
    key.AddInteger(static_cast<unsigned>(term.atoms.size()));
    for (Expr atom : term.atoms)
      key.AddInteger(atom->id);
  }
}

static Bounds findBounds(const Node &node) {
  if (!isa<IntegerType>(node.type))
    return {};
  switch (node.kind) {
  case Node::Constant:
  case Node::Sum:
    return Index::of(&node).getBounds();
  case Node::Size:
  case Node::Stride:
    return {0, INT32_MAX};
  case Node::Loop:
    return {0,
            std::clamp<double>(node.index.getBounds().high, 1, INT32_MAX) - 1};
  case Node::Quotient: {
    Index dividend = Index::of(node.operands[0]);
    Bounds bounds = node.operands[0]->bounds;
    double least = std::max(node.operands[1]->bounds.low, 1.0);
    return {dividend.isNonNegative() ? 0 : std::floor(bounds.low / least),
            std::max(std::floor(bounds.high / least), 0.0)};
  }
  default: {
    double limit = std::exp2(node.type.getIntOrFloatBitWidth() - 1);
    return {-limit, limit - 1};
  }
  }
}

static bool findIsOnHost(const Node &node) {
  if (!llvm::all_of(node.operands, [](Expr x) { return x->isOnHost; }))
    return false;
  if (node.kind != Node::Apply)
    return node.kind < Node::Apply && node.kind != Node::Loop;
  SmallVector<Type> types{node.type};
  for (Expr operand : node.operands)
    types.push_back(operand->type);
  return runsOnHost(*node.name, types);
}

Expr Graph::intern(Node node) {
  llvm::FoldingSetNodeID key;
  node.Profile(key);
  void *place = nullptr;
  if (Node *found = known.FindNodeOrInsertPos(key, place))
    return found;
  Node &made = nodes.emplace_back(std::move(node));
  made.id = nodes.size();
  made.loc = loc;
  if (made.kind == Node::Loop)
    made.free.push_back(&made);
  for (Expr operand : made.operands)
    for (Expr loop : operand->free)
      if (!made.dependsOn(loop) && !llvm::is_contained(made.loops, loop))
        made.free.push_back(loop);
  llvm::sort(made.free, isOlder);
  made.bounds = findBounds(made);
  made.isOnHost = findIsOnHost(made);
  known.InsertNode(&made, place);
  return &made;
}

Expr Graph::constant(TypedAttr value) {
  if (value.getType().isIndex())
    value = types.getI64IntegerAttr(cast<IntegerAttr>(value).getInt());
  return intern(
      {.kind = Node::Constant, .type = value.getType(), .attribute = value});
}

Expr Graph::real(Type type, double value) {
  return constant(types.getFloatAttr(type, value));
}

Expr Graph::zero(Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return constant(FloatAttr::get(
        type, APFloat(real.getFloatSemantics(), APInt(real.getWidth(), 0))));
  return constant(types.getZeroAttr(type));
}

Expr Graph::loop(unsigned number, const Index &extent) {
  return intern({.kind = Node::Loop,
                 .type = types.getI64Type(),
                 .index = extent,
                 .number = number});
}

Expr Graph::sum(const Index &index, Type type) {
  type = type ? type : types.getI64Type();
  if (std::optional<int64_t> number = index.getConstant())
    return constant(types.getIntegerAttr(
        type, APInt(64, *number).sextOrTrunc(type.getIntOrFloatBitWidth())));
  return intern({.kind = Node::Sum,
                 .type = type,
                 .operands = Exprs(index.getAtoms()),
                 .index = index});
}

Index Graph::quotient(const Index &dividend, const Index &divisor) {
  // Only an empty array has a size of 0 to divide by.
  if (divisor == 0)
    return 0;
  auto [whole, rest] = dividend.divide(divisor);
  std::optional<int64_t> fixed = divisor.getConstant();
  if (fixed && *fixed > 0) {
    Index offset = rest.filter([](auto &term) { return term.atoms.empty(); });
    int64_t times = llvm::divideFloorSigned(*offset.getConstant(), *fixed);
    whole = whole + times;
    rest = rest - divisor * times;
  }
  if (rest == 0 ||
      (rest.isNonNegative() && (divisor - rest - 1).isNonNegative()))
    return whole;

  if (Expr inner = rest.getAtom(); inner && inner->kind == Node::Quotient)
    return whole + quotient(Index::of(inner->operands[0]),
                            Index::of(inner->operands[1]) * divisor);
  // (8 * a + b) / 32 is a / 4, if b is below 8.
  for (const Index::Term &term : rest.getTerms()) {
    int64_t factor = fixed ? std::gcd(*fixed, term.coefficient) : 1;
    auto [coarse, fine] = rest.divide(factor);
    if (factor > 1 && fine.isNonNegative() &&
        (Index(factor - 1) - fine).isNonNegative())
      return whole + quotient(coarse, *fixed / factor);
  }
  return whole + Index::of(intern({.kind = Node::Quotient,
                                   .type = types.getI64Type(),
                                   .operands = {sum(rest), sum(divisor)}}));
}

Index Graph::remainder(const Index &dividend, const Index &divisor) {
  return dividend - quotient(dividend, divisor) * divisor;
}

Expr Graph::nonNegative(const Index &index) {
  if (index.isNonNegative())
    return boolean(true);
  if ((Index(-1) - index).isNonNegative())
    return boolean(false);
  return intern({.kind = Node::NonNegative,
                 .type = types.getI1Type(),
                 .operands = {sum(index)}});
}

Expr Graph::isBelow(const Index &index, const Index &size) {
  return both(nonNegative(index), nonNegative(size - index - 1));
}

Expr Graph::load(Value tensor, const Index &offset, Expr guard,
                 Attribute hints) {
  Type type = getNodeType(tensor.getType());
  if (guard == boolean(false))
    return zero(type);
  return intern({.kind = Node::Load,
                 .type = type,
                 .operands = {sum(offset), guard},
                 .attribute = hints,
                 .value = tensor});
}

Expr Graph::checked(Expr element, Expr condition, Attribute message) {
  if (isTrue(condition))
    return element;
  return intern({.kind = Node::Checked,
                 .type = element->type,
                 .operands = {element, condition},
                 .attribute = message});
}

Expr Graph::result(Expr tuple, unsigned number) {
  return intern({.kind = Node::Result,
                 .type = cast<TupleType>(tuple->type).getType(number),
                 .operands = {tuple},
                 .number = number});
}

Expr Graph::rebuild(Expr node, const Exprs &operands, const Exprs &loops) {
  if (operands == node->operands && loops == node->loops)
    return node;
  loc = node->loc;
  switch (node->kind) {
  case Node::Quotient:
    return sum(quotient(Index::of(operands[0]), Index::of(operands[1])));
  case Node::Sum:
    return sum(node->index.substitute([&](Expr atom) {
      return Index::of(
          operands[llvm::find(node->operands, atom) - node->operands.begin()]);
    }),
               node->type);
  case Node::NonNegative:
    return nonNegative(Index::of(operands[0]));
  case Node::Apply:
    return apply(*node->name, node->type, operands,
                 cast<DictionaryAttr>(node->attribute));
  case Node::Load:
    return load(node->value, Index::of(operands[0]), operands[1],
                node->attribute);
  case Node::Checked:
    return checked(operands[0], operands[1], node->attribute);
  case Node::Reduce:
    return reduce(*node->name, loops, operands[0]);
  default:
    return intern({.kind = node->kind,
                   .type = node->type,
                   .operands = operands,
                   .loops = loops,
                   .attribute = node->attribute,
                   .value = node->value,
                   .number = node->number});
  }
}

Expr Rewriter::operator()(Expr node) {
  if (Expr image = images.lookup(node))
    return image;
  SetVector<Expr> loops;
  for (Expr loop : node->loops)
    loops.insert_range(binders.lookup_or(loop, Exprs{loop}));
  Expr image =
      graph.rebuild(node, (*this)(node->operands), Exprs(loops.getArrayRef()));
  graph.loc = node->loc;
  if (finish)
    image = finish(node, image);
  return images[node] = image;
}

Exprs Rewriter::operator()(ArrayRef<Expr> nodes) {
  return llvm::map_to_vector<4>(nodes, [&](Expr x) { return (*this)(x); });
}

SmallVector<Expr> from_linalg::getNodes(ArrayRef<Expr> roots) {
  SetVector<Expr, SmallVector<Expr>> nodes(roots.begin(), roots.end());
  for (size_t next = 0; next < nodes.size(); ++next)
    nodes.insert_range(nodes[next]->operands);
  SmallVector<Expr> sorted = nodes.takeVector();
  llvm::sort(sorted, isOlder);
  return sorted;
}

bool from_linalg::holds(ArrayRef<Expr> roots, ArrayRef<Node::Kind> kinds) {
  return llvm::any_of(getNodes(roots), [&](Expr node) {
    return llvm::is_contained(kinds, node->kind);
  });
}
