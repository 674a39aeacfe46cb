// Indices, sizes and addresses, as polynomials.
//
// Their atoms are nodes of a `Graph`: loops, sizes, quotients, and integers
// that come from data. Unlike an affine expression, an index may scale a loop
// by a run-time stride. A remainder is written `a - b * (a / b)`, so an index
// that a reshape has taken apart comes together again by plain addition.

#ifndef TILE_CONVERSION_LINALGTOTILE_INDEX_H
#define TILE_CONVERSION_LINALGTOTILE_INDEX_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::tile::from_linalg {

struct Node;
using Expr = const Node *;

/// Inclusive limits of an integer, which may be infinite.
struct Bounds {
  double low, high;

  bool fitsIn(unsigned signedBits) const;
};

class Index {
public:
  struct Term {
    int64_t coefficient;
    /// In the order of their creation.
    SmallVector<Expr, 2> atoms;

    bool operator==(const Term &) const = default;
  };

  Index(int64_t constant = 0);
  explicit Index(const Term &term);
  /// The value of any integer node.
  static Index of(Expr integer);

  Index operator+(const Index &other) const;
  Index operator-(const Index &other) const { return *this + other * -1; }
  Index operator*(const Index &other) const;
  bool operator==(const Index &) const = default;

  ArrayRef<Term> getTerms() const { return terms; }
  SmallVector<Expr> getAtoms() const;
  std::optional<int64_t> getConstant() const;
  /// The atom that this index is, or null.
  Expr getAtom() const;
  /// The terms that hold `atom`, divided by it.
  Index getCoefficient(Expr atom) const;
  /// The terms that `keep` accepts.
  Index filter(function_ref<bool(const Term &)> keep) const;
  /// The terms that are multiples of `divisor`, divided by it, and the rest.
  std::pair<Index, Index> divide(const Index &divisor) const;
  Index substitute(function_ref<Index(Expr atom)> replace) const;

  /// A number that divides it; 0 for 0.
  int64_t getDivisor() const;
  Bounds getBounds() const;
  /// Whether it provably is, while each loop is within its extent.
  bool isNonNegative() const;
  /// A guess at its size, by which to compare extents or strides.
  double estimate() const;

private:
  void add(const Term &term);

  /// Sorted by their atoms. No coefficient is zero.
  SmallVector<Term, 1> terms;
};

using Indices = SmallVector<Index, 4>;

/// For short lists. `std::stable_sort` would allocate.
template <typename List, typename Less>
void sortStably(List &list, Less less) {
  for (auto next = list.begin(); next != list.end(); ++next)
    std::rotate(std::upper_bound(list.begin(), next, *next, less), next,
                next + 1);
}

Index getProduct(ArrayRef<Index> factors);
Indices getRowMajorStrides(ArrayRef<Index> sizes);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_INDEX_H
