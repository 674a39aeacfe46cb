// The exact `exp`, `tanh`, `erf` and division take 10 to 40 instructions, which
// can cost an epilogue as much as its MMAs. A result of 16 bits has no use for
// their last digits.

#include "Conversion/LinalgToTile/Kernel.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// `tanh(x * p(min(x * x, 16)))` is within 4e-5 of `erf(x)`. This is a minimax
/// fit of `p`, highest power first.
constexpr double kErfPolynomial[] = {-0.00178647496, 0.104081187, 1.12814338};
constexpr double kErfLimit = 16;

bool from_linalg::storesOnlyHalves(const Kernel &kernel) {
  return llvm::all_of(kernel.stores, [](Expr store) {
    return isa<Float16Type, BFloat16Type>(store->operands[2]->type);
  });
}

template <typename Op>
static Expr applyRounded(Graph &graph, const Exprs &operands,
                         Rounding rounding) {
  return graph.apply<Op>(
      operands[0]->type, operands,
      graph.types.getNamedAttr("rounding",
                               graph.types.getAttr<RoundingAttr>(rounding)));
}

static Expr approximateErf(Graph &graph, Expr x) {
  Expr square = graph.apply<arith::MinNumFOp>(
      {graph.apply<arith::MulFOp>({x, x}), graph.real(x->type, kErfLimit)});
  Expr sum = graph.real(x->type, kErfPolynomial[0]);
  for (double coefficient : llvm::drop_begin(kErfPolynomial))
    sum = graph.apply<math::FmaOp>(
        {sum, square, graph.real(x->type, coefficient)});
  return applyRounded<TanhOp>(graph, {graph.apply<arith::MulFOp>({sum, x})},
                              Rounding::Approx);
}

static Expr approximateOp(Graph &graph, Expr op) {
  if (!op->is<math::ExpOp, math::TanhOp, math::ErfOp, arith::DivFOp>() ||
      !isa<Float16Type, BFloat16Type, Float32Type>(op->type))
    return op;
  Exprs wide = llvm::map_to_vector<4>(op->operands, [&](Expr operand) {
    // Nor need they start from a rounded number.
    if (operand->is<arith::TruncFOp>() && operand->operands[0]->type.isF32())
      return operand->operands[0];
    return graph.convert(operand, graph.types.getF32Type());
  });
  Expr result = nullptr;
  if (op->is<math::ExpOp>())
    result = applyRounded<ExpOp>(graph, wide, Rounding::Approx);
  else if (op->is<math::TanhOp>())
    result = applyRounded<TanhOp>(graph, wide, Rounding::Approx);
  else if (op->is<math::ErfOp>())
    result = approximateErf(graph, wide[0]);
  else if (double divisor = getReal(wide[1]).value_or(0);
           std::isnormal(static_cast<float>(1 / divisor)))
    result = graph.apply<arith::MulFOp>(
        {wide[0], graph.real(wide[0]->type, 1 / divisor)});
  else
    result = applyRounded<DivFOp>(graph, wide, Rounding::Full);
  return graph.convert(result, op->type);
}

/// Whether the last digit of an operand can change much more than that of the
/// result.
static bool isDiscontinuous(Expr node) {
  return node->is<math::FloorOp, math::CeilOp, math::RoundOp, math::RoundEvenOp,
                  math::TruncOp, math::SinOp, math::CosOp, math::TanOp,
                  math::SincosOp, arith::RemFOp>() ||
         node->type.isInteger();
}

void from_linalg::approximate(Graph &graph, Kernel &kernel) {
  if (!storesOnlyHalves(kernel))
    return;
  Rewriter rewriter{graph};
  for (Expr exact : getNodes(
           llvm::filter_to_vector(getNodes(kernel.stores), isDiscontinuous)))
    rewriter.images[exact] = exact;
  rewriter.finish = [&](Expr, Expr node) { return approximateOp(graph, node); };
  kernel.stores = rewriter(kernel.stores);
}
