// Computes polynomials at one place in a kernel.

#ifndef TILE_TRANSFORMS_POINTERS_EVALUATOR_H
#define TILE_TRANSFORMS_POINTERS_EVALUATOR_H

#include "Transforms/Pointers/Polynomial.h"
#include "Transforms/TileBuilder.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// A polynomial that is tested counts as negative if a term of it may be wider
/// than this, so no sum of terms overflows i64.
constexpr unsigned kWideBits = 56;

class Evaluator {
public:
  /// Builds just before `anchor`.
  explicit Evaluator(Operation *anchor) : anchor(anchor), b(anchor) {}

  /// Whether `scalar` is defined by now, or can safely be computed early.
  bool knows(Value scalar);
  /// Whether `polynomial` has one value here in each element.
  bool knows(const Polynomial &polynomial);
  /// Whether `buildTest` can take these.
  bool canTest(const Inequalities &conditions);

  Value build(Value scalar);
  /// Modulo 2^width. It must have no coordinates.
  Value build(const Polynomial &polynomial, unsigned width);
  /// An i1 that is true only if `conditions` hold in every element, and on
  /// every step of the loops that have yet to start.
  Value buildTest(const Inequalities &conditions);

  TileBuilder &getBuilder() { return b; }

private:
  /// An i64 that has not wrapped, and whose magnitude is at most 2^bits.
  struct Exact {
    Value value;
    unsigned bits;
  };

  /// Whether `symbol` stands for all values from 0 to some last one.
  bool isRange(const Symbol &symbol) const;
  bool knowsOrBounds(const Symbol &symbol);
  Value buildTripCount(scf::ForOp loop, bool byUnitSteps);
  Value build(const Symbol &symbol, unsigned width);
  /// For a range, its last value.
  Exact buildExactly(const Symbol &symbol);
  Exact narrow(Exact number, unsigned bits);
  Exact multiply(Exact left, Exact right);
  Value buildLeast(const Polynomial &polynomial);
  void require(arith::CmpIPredicate predicate, Value left, int64_t right);

  Operation *anchor;
  TileBuilder b;
  DominanceInfo dominance;
  DenseMap<Value, bool> known;
  IRMapping copies;
  Value test;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_POINTERS_EVALUATOR_H
