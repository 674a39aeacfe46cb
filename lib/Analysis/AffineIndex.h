// Restates tests on a loop's index as inequalities over unbounded integers.

#ifndef TILE_ANALYSIS_AFFINEINDEX_H
#define TILE_ANALYSIS_AFFINEINDEX_H

#include "Analysis/Comparison.h"
#include "Analysis/CountedLoop.h"
#include "Analysis/LoopInvariance.h"

namespace mlir::tile {

/// Values wider than 32 bits are reasoned about only while their magnitude is
/// at most this, which keeps every sum of them within i64.
constexpr int64_t wideValueLimit = int64_t{1} << 40;

/// Whether `op` only repeats or reorders the elements of its operand.
bool isShapeOp(Operation *op);

/// A loop-invariant scalar or tile, read as a number.
struct InvariantTerm {
  Value value;
  bool isSigned;
  int64_t factor = 1;
  /// If set, the number is the size of the memref or tensor along this axis.
  std::optional<unsigned> axis;

  bool isTile() const { return !axis && isa<ShapedType>(value.getType()); }
  bool operator==(const InvariantTerm &) const = default;
};

/// A number, or with `axis` the size of a memref or tensor along it.
struct Size {
  OpFoldResult value;
  std::optional<unsigned> axis;
};

/// Each element is `slope * index + sum of terms + c`, for a c in [low, high].
/// So `j * 64 + iota + base` has slope 64, one term, and c in [0, 63].
struct AffineForm {
  int64_t slope = 0;
  SmallVector<InvariantTerm, 2> terms;
  int64_t low = 0, high = 0;
};

/// A condition that is true in every element on the steps where no element of
/// a form in `tests` is negative. For a scalar the converse holds too. All this
/// is so only on steps where nothing wraps, which is where no element of a form
/// in `domain` is negative, and only if the `wide` values are within the limit.
/// Among those, the loop's index stands for both of its bounds.
struct IndexCondition {
  SmallVector<AffineForm, 1> tests, domain;
  SmallVector<InvariantTerm, 0> wide;
  bool dependsOnIndex = false;

  void conjoin(const IndexCondition &other);
  /// Drops repeats, and each form that differs from a lower one by a constant.
  void removeImplied();
};

class AffineIndexAnalysis {
public:
  /// `indices` holds every value that the loop's index takes.
  AffineIndexAnalysis(CountedLoop loop, const llvm::ConstantRange &indices,
                      const InvariantValues &invariants);

  /// The two sides of `test` under `predicate`, which may be any but `ne`.
  std::optional<IndexCondition> compare(arith::CmpIPredicate predicate,
                                        Comparison test);

  /// `index * step + extent <= size`, with `index` and `size` unsigned.
  std::optional<IndexCondition> fits(Value index, int64_t step, int64_t extent,
                                     OpFoldResult size);

  // The next three take each clamp that they meet to make its usual choice, and
  // the index of a short inner loop as the span of its values. So the converse
  // of their conditions does not hold.

  /// `0 <= start` and `start + extent <= size`. A null `start` is zero.
  std::optional<IndexCondition> fitsVector(Value start, int64_t extent,
                                           Size size);

  /// The outcome that `test` has on all but the first or last few steps.
  std::optional<std::pair<IndexCondition, bool>>
  getUsualOutcome(Comparison test);

  /// The candidate that an `Extremum` picks once the loop is under way: the
  /// first in `max(i - 1, 0)`, `min(i + 1, n - 1)` and `min(8, n - i)`.
  std::optional<std::pair<IndexCondition, unsigned>>
  getUsualChoice(Operation *extremum);

  /// Why the last query had no answer.
  StringRef getObstacle() const { return obstacle; }

  /// False if `condition` is true in every element on no step at all.
  bool canHold(const IndexCondition &condition) const;

private:
  /// A form congruent to a value modulo 2^width. An exact one equals it.
  struct Reading {
    AffineForm form;
    bool isExact = true;
  };

  void startQuery(bool usual = false);
  std::optional<IndexCondition> finishComparison(arith::CmpIPredicate predicate,
                                                 Comparison test);
  std::optional<AffineForm> readAffine(AffineExpr expr, unsigned numDims,
                                       ValueRange operands);
  std::optional<std::pair<AffineForm, unsigned>> readChoice(Operation *op);
  std::optional<AffineForm> readSize(Size size);
  bool isWorthOpening(Operation *op) const;
  std::optional<AffineForm> readExactly(Value value, bool isSigned);
  std::optional<Reading> read(Value value, bool isSigned);
  std::optional<Reading> readResult(Operation *op, bool isSigned);
  std::optional<Reading> readArithmetic(Operation *op, bool isSigned);
  std::optional<AffineForm> combine(AffineForm a, const AffineForm &b,
                                    int64_t factor);
  void require(SmallVectorImpl<AffineForm> &list, AffineForm form);
  /// The least and the greatest that the lowest element of `form` can be.
  std::pair<int64_t, int64_t> getLowestBounds(const AffineForm &form) const;
  /// Steps a little way in from the two ends of the loop. These are guesses,
  /// which decide only what is worth a split.
  std::pair<int64_t, int64_t> getInnerSteps();
  bool holdsBetweenEdges(const IndexCondition &condition);

  CountedLoop loop;
  const InvariantValues &invariants;
  int64_t firstIndex, lastIndex;
  IndexCondition query;
  bool assumesUsual = false;
  unsigned visitsLeft = 0;
  StringRef obstacle;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_AFFINEINDEX_H
