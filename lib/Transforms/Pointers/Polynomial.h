// Polynomials with integer coefficients, in which to state addresses and masks.
// Unlike an `AffineForm`, they can scale an index by a run-time stride, and say
// which element has which value.

#ifndef TILE_TRANSFORMS_POINTERS_POLYNOMIAL_H
#define TILE_TRANSFORMS_POINTERS_POLYNOMIAL_H

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace mlir::tile {

struct Symbol {
  enum Kind : uint8_t {
    /// A scalar, read as signed.
    Scalar,
    /// How many steps a loop makes in all.
    TripCount,
    /// How many steps a loop has made so far.
    Trip,
    /// How far a loop's index is from its lower bound.
    Distance,
    /// An element's place along an axis of its tile.
    Coordinate
  };

  static Symbol coordinate(int64_t axis, int64_t side) {
    return {Coordinate, axis, side};
  }

  scf::ForOp getLoop() const { return scf::getForInductionVarOwner(value); }

  auto operator<=>(const Symbol &other) const {
    return std::tie(kind, number, side) <=>
           std::tie(other.kind, other.number, other.side);
  }
  bool operator==(const Symbol &other) const { return (*this <=> other) == 0; }

  Kind kind;
  /// The axis, or else a number for `value` that is the same in every run.
  int64_t number;
  int64_t side = 0;
  /// The scalar, or the loop's index.
  Value value;
};

/// A product of symbols, sorted.
using Monomial = std::vector<Symbol>;

class Polynomial {
public:
  Polynomial(int64_t constant = 0) { add({}, constant); }
  Polynomial(Symbol symbol) { add({symbol}, 1); }

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const;
  Polynomial operator*(const Polynomial &other) const;
  bool operator==(const Polynomial &) const = default;

  void add(Monomial monomial, int64_t coefficient);

  /// Whether it, or one that it was made from, outgrew the limits on terms,
  /// degree or coefficients. It then means nothing.
  bool isTooLarge() const { return tooLarge; }

  /// No coefficient is zero.
  const std::map<Monomial, int64_t> &getTerms() const { return terms; }
  std::optional<int64_t> getConstant() const;
  int64_t getConstantTerm() const;
  bool mentions(function_ref<bool(const Symbol &)> test) const;
  bool hasCoordinates() const;

  /// The terms that hold `symbol`, divided by it.
  Polynomial getFactorOf(Symbol symbol) const;
  /// The terms whose coefficient is above zero.
  Polynomial getPositiveTerms() const;
  /// Moves each coordinate from its axis `a` to `axes[a]`.
  Polynomial moveAxes(ArrayRef<int64_t> axes) const;

private:
  std::map<Monomial, int64_t> terms;
  bool tooLarge = false;
};

/// Polynomials of which none is to be negative.
class Inequalities {
public:
  /// Of two that differ by a constant, keeps the lower.
  void add(const Polynomial &gap);
  void add(const Inequalities &others);
  Inequalities moveAxes(ArrayRef<int64_t> axes) const;
  /// Whether one of these is `gap`, or lower by a constant.
  bool implies(const Polynomial &gap) const;

  auto begin() const { return gaps.begin(); }
  auto end() const { return gaps.end(); }
  bool empty() const { return gaps.empty(); }
  size_t size() const { return gaps.size(); }

private:
  std::vector<Polynomial> gaps;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_POINTERS_POLYNOMIAL_H
