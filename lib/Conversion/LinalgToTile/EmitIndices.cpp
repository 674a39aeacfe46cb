// Coordinates, polynomials and masks, in forms whose runs and alignment
// `AxisInfoAnalysis` can see.

#include "Conversion/LinalgToTile/Emitter.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;
using arith::CmpIPredicate;

Value Emitter::getTileIndex(Expr loop) {
  Value index = scopes[findHome(loop)].indices.lookup(loop);
  assert((index || tiling.isWhole(loop)) && "the loop is not open");
  return index ? index : getConstant(0);
}

bool Emitter::mayLeave(Expr loop) const {
  return tiling.isRagged(loop) || scopes[findHome(loop)].mayOverrun;
}

Emitter::Tile Emitter::getCoordinates(Expr loop) {
  int64_t size = tiling.getSize(loop);
  Tile first{
      b.createOrFold<arith::MulIOp>(getTileIndex(loop), getConstant(size))};
  if (size == 1)
    return first;
  return combine<arith::AddIOp>(
      {b.coordinates(size, 0, b.getI32Type()), {loop}}, first);
}

Value Emitter::getExtent(Expr loop, int64_t wanted) {
  Expr extent = graph.sum(loop->index, b.getI32Type());
  Value given = extent->kind == Node::Sum && extent->isOnHost
                    ? parameters.getNumber(extent, wanted)
                    : nullptr;
  return given ? given : emit(extent).value;
}

Emitter::Tile Emitter::isWithin(ArrayRef<Expr> loops) {
  Tile all;
  for (Expr loop : loops) {
    if (!mayLeave(loop))
      continue;
    Tile one = combine<arith::CmpIOp>(emit(loop), {getExtent(loop)},
                                      CmpIPredicate::ult);
    all = all.value ? combine<arith::AndIOp>(all, one) : one;
  }
  return all;
}

Emitter::Tile Emitter::mask(const Tile &tile, TypedAttr otherwise,
                            ArrayRef<Expr> loops) {
  Tile inside = isWithin(loops);
  if (!inside.value)
    return tile;
  Exprs axes = join(tile.axes, inside.axes);
  Value value = arrange(tile, axes);
  return {arith::SelectOp::create(b, arrange(inside, axes), value,
                                  b.splat(value.getType(), otherwise)),
          axes};
}

Type Emitter::getIndexType(ArrayRef<Index> indices) {
  return b.getIntegerType(
      llvm::all_of(indices, [](auto &x) { return x.getBounds().fitsIn(32); })
          ? 32
          : 64);
}

/// For an index that no loop varies.
Value Emitter::getUniform(const Index &index, int64_t wanted) {
  Expr node = graph.sum(index, getIndexType(index));
  Value given = node->kind == Node::Sum && node->isOnHost
                    ? parameters.getNumber(node, wanted)
                    : nullptr;
  return given ? given : emit(node).value;
}

Emitter::Tile Emitter::emitTerms(Index index, Type type, int64_t wanted) {
  auto resize = [&](const Tile &tile) {
    return Tile{b.resize(tile.value, type, Signedness::Signed), tile.axes};
  };
  Tile sum{b.fill(type, 0)};
  // Where a tile's coordinates are divided, only a remainder shows their runs.
  SmallVector<Expr> quotients =
      llvm::filter_to_vector<6>(index.getAtoms(), [&](Expr x) {
        Expr loop = x->kind == Node::Quotient
                        ? Index::of(x->operands[0]).getAtom()
                        : nullptr;
        return loop && loop->kind == Node::Loop &&
               x->operands[1]->kind == Node::Constant;
      });
  sortStably(quotients, [](Expr a, Expr b) {
    return a->operands[1]->bounds.low < b->operands[1]->bounds.low;
  });
  for (Expr quotient : quotients) {
    Index dividend = Index::of(quotient->operands[0]);
    Index divisor = Index::of(quotient->operands[1]);
    int64_t times =
        index.getCoefficient(dividend.getAtom()).getConstant().value_or(0);
    if (times == 0)
      continue;
    index = index - (dividend - Index::of(quotient) * divisor) * times;
    Tile rest = combine<arith::RemUIOp>(emit(dividend.getAtom()),
                                        {getConstant(*divisor.getConstant())});
    sum = combine<arith::AddIOp>(
        combine<arith::MulIOp>(resize(rest), {b.fill(type, times)}), sum);
  }

  for (const Index::Term &term : index.getTerms()) {
    Index uniform = term.coefficient;
    Tile product{b.fill(type, 1)};
    for (Expr atom : term.atoms)
      if (atom->isOnHost &&
          !llvm::all_of(term.atoms, [](Expr x) { return x->isOnHost; }))
        uniform = uniform * Index::of(atom);
      else
        product = combine<arith::MulIOp>(resize(emit(atom)), product);
    product =
        combine<arith::MulIOp>(product, resize({getUniform(uniform, wanted)}));
    sum = combine<arith::AddIOp>(product, sum);
  }
  return sum;
}

/// Terms are added where they have the fewest axes.
Emitter::Tile Emitter::emitIndex(const Index &index, Type type,
                                 int64_t wanted) {
  Expr whole = graph.sum(index, type);
  if (whole->kind == Node::Sum && whole->isOnHost)
    if (Value given =
            parameters.getNumber(graph.sum(index, getIndexType(index)), wanted))
      return {b.resize(given, type, Signedness::Signed)};
  std::map<std::pair<size_t, SmallVector<unsigned>>, Index> parts;
  for (const Index::Term &term : index.getTerms()) {
    Exprs axes = tiling.getAxes(graph.sum(Index(term))->free);
    Index &part = parts[{
        axes.size(), llvm::map_to_vector(axes, [](Expr x) { return x->id; })}];
    part = part + Index(term);
  }
  Tile sum{b.fill(type, 0)};
  for (const Index &part : llvm::make_second_range(parts))
    sum = combine<arith::AddIOp>(emitTerms(part, type, wanted), sum);
  return sum;
}

Emitter::Tile Emitter::emitQuotient(Expr node) {
  Index dividend = Index::of(node->operands[0]);
  Index divisor = Index::of(node->operands[1]);
  Type type = getIndexType({dividend, divisor});
  Tile lhs = emitIndex(dividend, type);
  Tile rhs = emitIndex(divisor, type);
  // Past the end of a loop, a positive divisor need not stay so.
  if (!node->operands[1]->free.empty())
    rhs = combine<arith::MaxSIOp>(rhs, {b.fill(type, 1)});
  return dividend.isNonNegative() ? combine<arith::DivUIOp>(lhs, rhs)
                                  : combine<arith::FloorDivSIOp>(lhs, rhs);
}

/// As `row + 1 >= column`, whose sides have fewer axes than their difference.
Emitter::Tile Emitter::emitNonNegative(Expr node) {
  Index gap = Index::of(node->operands[0]);
  Index above = gap.filter([](auto &term) { return term.coefficient > 0; });
  Index below = above - gap;
  // `x < 64` shows that the answer is the same for each run of 64, and `x <=
  // 63` does not.
  bool isLimit = above.getConstant() && above.getBounds().fitsIn(63);
  above = above + isLimit;
  Type type = getIndexType({above, below});
  Tile high = emitIndex(above, type);
  Tile low = emitIndex(below, type);
  return isLimit ? combine<arith::CmpIOp>(low, high, CmpIPredicate::slt)
                 : combine<arith::CmpIOp>(high, low, CmpIPredicate::sge);
}
