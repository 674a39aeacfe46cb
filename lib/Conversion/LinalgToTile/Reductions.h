// Recognises what the body of a `linalg.generic` does along its reduction
// loops.

#ifndef TILE_CONVERSION_LINALGTOTILE_REDUCTIONS_H
#define TILE_CONVERSION_LINALGTOTILE_REDUCTIONS_H

#include "Conversion/LinalgToTile/Program.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"

namespace mlir::tile::from_linalg {

/// `result = op(result, term)`, where `op` is associative and commutative and
/// the term depends on no result.
struct Combiner {
  Operation *op;
  Value term;
  /// Changes no bit of what it is combined with. Partial results have its
  /// type, which may be wider than the term's.
  TypedAttr neutral;
};

/// `result[m, n] += lhs[m, k] * rhs[k, n]`, in types that `tile.mmaf` or
/// `tile.mmai` takes. Any other loop is a batch or a further sum.
struct Contraction {
  unsigned m, n, k;
  /// Values of the body, from before any widening.
  Value lhs, rhs;
  Signedness lhsSignedness, rhsSignedness;
  Type accumulator;
};

/// One for each result; none unless every result has one.
SmallVector<Combiner> matchCombiners(linalg::GenericOp op);

std::optional<Contraction> matchContraction(linalg::GenericOp op);

/// The values that `roots`, which the body of `op` can see, are computed from.
DenseSet<Value> getBodySlice(linalg::GenericOp op, ValueRange roots);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_REDUCTIONS_H
