// Restates tests on a loop's index as inequalities over unbounded integers.

#ifndef TILE_ANALYSIS_AFFINEINDEX_H
#define TILE_ANALYSIS_AFFINEINDEX_H

#include "Analysis/LoopInvariance.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/IR/ConstantRange.h"

namespace mlir::tile {

/// Values wider than 32 bits are reasoned about only while their magnitude is
/// at most this, which keeps every sum of them within i64.
constexpr int64_t wideValueLimit = int64_t{1} << 40;

/// The width of an integer or index, or of the elements of a tile of them.
unsigned getIntegerWidth(Type type);

/// A loop-invariant scalar or tile, read as a number.
struct InvariantTerm {
  Value value;
  bool isSigned;
  int64_t factor = 1;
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
struct IndexCondition {
  SmallVector<AffineForm, 1> tests, domain;
  SmallVector<InvariantTerm, 0> wide;
  bool dependsOnIndex = false;

  void conjoin(const IndexCondition &other);
};

class AffineIndexAnalysis {
public:
  /// `indices` holds every value that the loop's index takes.
  AffineIndexAnalysis(scf::ForOp loop, const llvm::ConstantRange &indices,
                      const InvariantValues &invariants);

  /// `lhs predicate rhs`, for any predicate but `ne`.
  std::optional<IndexCondition> compare(arith::CmpIPredicate predicate,
                                        Value lhs, Value rhs);

  /// `index * step + extent <= size`, with `index` and `size` unsigned.
  std::optional<IndexCondition> fits(Value index, int64_t step, int64_t extent,
                                     OpFoldResult size);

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

  void startQuery();
  std::optional<AffineForm> readExactly(Value value, bool isSigned);
  std::optional<Reading> read(Value value, bool isSigned);
  std::optional<Reading> readResult(Operation *op, bool isSigned);
  std::optional<Reading> readArithmetic(Operation *op, bool isSigned);
  std::optional<AffineForm> combine(AffineForm a, const AffineForm &b,
                                    int64_t factor);
  void require(SmallVectorImpl<AffineForm> &list, AffineForm form);
  /// The least and the greatest that the lowest element of `form` can be.
  std::pair<int64_t, int64_t> getLowestBounds(const AffineForm &form) const;

  scf::ForOp loop;
  const InvariantValues &invariants;
  int64_t firstIndex, lastIndex;
  IndexCondition query;
  unsigned visitsLeft = 0;
  StringRef obstacle;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_AFFINEINDEX_H
