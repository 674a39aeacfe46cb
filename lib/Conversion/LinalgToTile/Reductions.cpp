// Makes the nodes of reductions, and finds the MMAs among them.

#include "Conversion/LinalgToTile/Graph.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

TypedAttr from_linalg::getNeutral(OperationName name, Type type) {
  if (name.getDialectNamespace() != "arith")
    return nullptr;
  if (isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type)) {
    // Upstream's +0 would turn a sum of -0s into +0.
    auto number = llvm::StringSwitch<std::optional<double>>(name.stripDialect())
                      .Case("addf", -0.0)
                      .Case("mulf", 1)
                      .Case("maximumf", -INFINITY)
                      .Case("minimumf", INFINITY)
                      .Cases({"maxnumf", "minnumf"}, NAN)
                      .Default(std::nullopt);
    return number ? FloatAttr::get(type, *number) : nullptr;
  }
  if (!type.isInteger())
    return nullptr;
  unsigned bits = type.getIntOrFloatBitWidth();
  auto number = llvm::StringSwitch<std::optional<APInt>>(name.stripDialect())
                    .Cases({"addi", "ori", "xori", "maxui"}, APInt(bits, 0))
                    .Case("muli", APInt(bits, 1))
                    .Cases({"andi", "minui"}, APInt::getAllOnes(bits))
                    .Case("maxsi", APInt::getSignedMinValue(bits))
                    .Case("minsi", APInt::getSignedMaxValue(bits))
                    .Default(std::nullopt);
  return number ? IntegerAttr::get(type, *number) : nullptr;
}

namespace {
/// A factor of a product, as `scale` times a number that was widened.
struct Factor {
  Expr narrow;
  double scale = 1;
  bool isUnsigned = false;
};
} // namespace

static Factor findNarrow(Expr factor) {
  if (factor->is<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>())
    return {factor->operands[0], 1, factor->is<arith::ExtUIOp>()};
  // A scale of ordinary size makes no product overflow or vanish.
  if (factor->is<arith::MulFOp, arith::DivFOp>() && factor->type.isF32()) {
    double scale = getReal(factor->operands[1]).value_or(0);
    Factor inner = findNarrow(factor->operands[0]);
    inner.scale *= factor->is<arith::MulFOp>() ? scale : 1 / scale;
    if (std::abs(inner.scale) > 0x1p-16 && std::abs(inner.scale) < 0x1p16)
      return inner;
  }
  return {factor};
}

/// Whether some loop varies `factor` and not `other`.
static bool hasOwnLoop(Expr factor, Expr other, const Exprs &summed) {
  return llvm::any_of(factor->free, [&](Expr loop) {
    return !other->dependsOn(loop) && !llvm::is_contained(summed, loop);
  });
}

static Expr matchMma(Graph &graph, const Exprs &loops, Expr term) {
  Type type = term->type;
  // Like the sum, the products of 16-bit floats stay unrounded.
  if (term->is<arith::ExtFOp>() && type.isF32() &&
      isa<Float16Type, BFloat16Type>(term->operands[0]->type))
    term = term->operands[0];
  if (!term->is<arith::MulFOp, arith::MulIOp>())
    return nullptr;
  Expr left = term->operands[0];
  Expr right = term->operands[1];
  if (!hasOwnLoop(left, right, loops) || !hasOwnLoop(right, left, loops) ||
      llvm::none_of(loops, [&](Expr loop) {
        return left->dependsOn(loop) && right->dependsOn(loop);
      }))
    return nullptr;

  Factor lhs = findNarrow(left);
  Factor rhs = findNarrow(right);
  Type narrow = lhs.narrow->type;
  bool takesNarrow =
      narrow == rhs.narrow->type &&
      (type.isInteger(32)
           ? narrow.isInteger(8)
           : type.isF32() && isa<Float16Type, BFloat16Type, FloatTF32Type,
                                 Float8E4M3FNType, Float8E5M2Type>(narrow));
  if (!takesNarrow && type.isInteger())
    return nullptr;
  if (!takesNarrow)
    std::tie(lhs, rhs) = std::pair(Factor{left}, Factor{right});
  Expr mma = graph.intern({.kind = Node::Mma,
                           .type = type,
                           .operands = {lhs.narrow, rhs.narrow},
                           .loops = loops,
                           .number = lhs.isUnsigned + 2U * rhs.isUnsigned});
  if (type.isInteger())
    return mma;
  return graph.apply<arith::MulFOp>(
      {mma, graph.real(type, lhs.scale * rhs.scale)});
}

Expr Graph::reduce(OperationName combiner, const Exprs &loops, Expr term) {
  bool isSum = combiner == getName<arith::AddFOp>() ||
               combiner == getName<arith::AddIOp>();
  // A sum of 16-bit floats would soon stop growing.
  if (isSum && isa<Float16Type, BFloat16Type>(term->type))
    term = convert(term, types.getF32Type());
  if (loops.empty())
    return term;
  if (Expr mma = isSum ? matchMma(*this, loops, term) : nullptr)
    return mma;
  return intern({.kind = Node::Reduce,
                 .type = term->type,
                 .operands = {term},
                 .loops = loops,
                 .name = combiner});
}
