// Computes, ahead of a loop, the indices at which its conditions change.

#ifndef TILE_TRANSFORMS_SPLITPOINTS_H
#define TILE_TRANSFORMS_SPLITPOINTS_H

#include "Analysis/AffineIndex.h"
#include "Transforms/LoopBounds.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// Consecutive steps of a loop: from the end of the piece before, up to `end`.
struct Piece {
  /// Of the index's type. It may lie outside the loop's bounds, but ends never
  /// fall. It is null in the last piece.
  Value end;
  /// The value of the condition throughout the piece, if it has one.
  std::optional<bool> holds;
};

/// Writes its ops to a block of its own, so that a split can still be declined
/// once constant folding has shown which pieces are empty.
class SplitPointBuilder {
public:
  SplitPointBuilder(CountedLoop loop, const InvariantValues &invariants);

  /// For a comparison of the bare index with an invariant, in the loop's own
  /// signedness: nothing can wrap, so the test is settled in every piece.
  std::optional<SmallVector<Piece>> cutAtBound(arith::CmpIPredicate predicate,
                                               Comparison test);

  /// For a scalar condition. A last, unsettled piece takes over if it wraps.
  SmallVector<Piece> cutAtTest(const IndexCondition &condition);

  /// One piece in which `condition` holds, with unsettled ones around it.
  SmallVector<Piece> cutAroundInterior(const IndexCondition &condition);

  /// The loop bounds that run the steps in [begin, end). Either may be null.
  std::pair<Value, Value> getBounds(Value begin, Value end);

  /// A copy of an invariant value that is available before the loop.
  Value materialize(Value invariant);

  /// Puts the ops made so far before the loop.
  void commit();

  /// Gives `copy`, a copy of the loop, bounds from `getBounds`. An `affine.for`
  /// needs symbols, so they are computed at the top level of its affine scope.
  /// If they cannot be, it is replaced with an `scf.for`, which is returned.
  CountedLoop setBounds(CountedLoop copy, Value lower, Value upper);

private:
  /// The indices in [from, to), as i64, provided `valid`. Each may be null.
  struct Interval {
    Value from, to, valid;
  };

  template <typename Op, typename... Args>
  Value make(Args... args) {
    return builder.createOrFold<Op>(loop.getLoc(), args...);
  }
  /// Applies `Op` if neither operand is null, and else gives the other.
  template <typename Op>
  Value merge(Value a, Value b) {
    return a && b ? make<Op>(a, b) : a ? a : b;
  }

  Value getWide(int64_t value);
  Value getIndexLimit(bool greatest);
  Value earlier(Value a, Value b);
  Value later(Value a, Value b);
  Value isAtMost(Value a, Value b);
  Value widen(const InvariantTerm &term, bool greatest);
  Value narrow(Value wide);
  Interval solve(ArrayRef<AffineForm> forms, ArrayRef<InvariantTerm> wide);
  Value getEndOfPrefix(const Interval &interval);
  SmallVector<Piece> cutAround(Value from, Value to, Value limit);

  CountedLoop loop;
  const InvariantValues &invariants;
  bool isSigned;
  Block ops;
  OpBuilder builder;
  LoopBounds whole;
  IRMapping copies, symbols;
  DenseMap<std::pair<Value, unsigned>, Value> widened;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_SPLITPOINTS_H
