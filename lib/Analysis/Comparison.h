// The comparisons of integers that several dialects have, under one name.

#ifndef TILE_ANALYSIS_COMPARISON_H
#define TILE_ANALYSIS_COMPARISON_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile {

/// An `arith.cmpi`, an `index.cmp`, or one constraint of an `affine.if`, which
/// compares an expression with zero.
struct Comparison {
  Operation *op;
  unsigned constraint = 0;

  /// The comparisons that `op` makes. Most ops make none.
  static SmallVector<Comparison, 4> getAll(Operation *op);

  arith::CmpIPredicate getPredicate() const;
  /// A constraint's expression, as a map of the op's operands. Otherwise null.
  AffineMap getExpression() const;
  bool hasSameSides(Comparison other) const;
};

/// A minimum or maximum of scalars, from `arith`, `index` or `affine`.
struct Extremum {
  bool isMaximum, isSigned;
  /// The candidates, as a map of the op's operands. If null, the operands are.
  AffineMap candidates;

  static std::optional<Extremum> match(Operation *op);
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_COMPARISON_H
