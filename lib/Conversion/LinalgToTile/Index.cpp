#include "Conversion/LinalgToTile/Graph.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::tile::from_linalg;

/// No array has more elements, so no product of sizes alone is larger.
constexpr double kMaxElements = 0x1p48;
constexpr double kUsualSize = 1024;

/// Coefficients wrap, as `index` does.
static int64_t multiply(uint64_t first, uint64_t second) {
  return static_cast<int64_t>(first * second);
}

bool Bounds::fitsIn(unsigned signedBits) const {
  double limit = std::ldexp(1.0, static_cast<int>(signedBits) - 1);
  return low >= -limit && high < limit;
}

Index::Index(int64_t constant) { add({constant, {}}); }

Index::Index(const Term &term) { add(term); }

Index Index::of(Expr integer) {
  if (integer->kind == Node::Sum)
    return integer->index;
  if (integer->kind == Node::Constant)
    return cast<IntegerAttr>(integer->attribute).getValue().getSExtValue();
  return Index(Term{1, {integer}});
}

void Index::add(const Term &term) {
  auto *place = llvm::lower_bound(terms, term, [](auto &first, auto &second) {
    return std::ranges::lexicographical_compare(first.atoms, second.atoms,
                                                isOlder);
  });
  if (place == terms.end() || place->atoms != term.atoms)
    place = terms.insert(place, {0, term.atoms});
  llvm::AddOverflow(place->coefficient, term.coefficient, place->coefficient);
  if (place->coefficient == 0)
    terms.erase(place);
}

Index Index::operator+(const Index &other) const {
  Index sum = *this;
  for (const Term &term : other.terms)
    sum.add(term);
  return sum;
}

Index Index::operator*(const Index &other) const {
  Index product;
  for (const Term &first : terms)
    for (const Term &second : other.terms) {
      Term term{multiply(first.coefficient, second.coefficient), first.atoms};
      term.atoms.append(second.atoms);
      llvm::sort(term.atoms, isOlder);
      product.add(term);
    }
  return product;
}

SmallVector<Expr> Index::getAtoms() const {
  SetVector<Expr, SmallVector<Expr>> atoms;
  for (const Term &term : terms)
    atoms.insert_range(term.atoms);
  return atoms.takeVector();
}

std::optional<int64_t> Index::getConstant() const {
  if (terms.empty())
    return 0;
  if (terms.back().atoms.empty())
    return terms.back().coefficient;
  return std::nullopt;
}

Expr Index::getAtom() const {
  bool isAtom = terms.size() == 1 && terms[0].coefficient == 1 &&
                terms[0].atoms.size() == 1;
  return isAtom ? terms[0].atoms[0] : nullptr;
}

Index Index::getCoefficient(Expr atom) const {
  return divide(Index(Term{1, {atom}})).first;
}

Index Index::filter(function_ref<bool(const Term &)> keep) const {
  Index part;
  llvm::copy_if(terms, std::back_inserter(part.terms), keep);
  return part;
}

std::pair<Index, Index> Index::divide(const Index &divisor) const {
  if (divisor.terms.empty())
    return {0, *this};
  // A sum such as `n + 1` goes by its term of the highest degree.
  const Term &leading = *llvm::max_element(divisor.terms, [](auto &a, auto &b) {
    return a.atoms.size() < b.atoms.size();
  });
  Index quotient;
  for (const Term &term : terms)
    if (leading.coefficient > 0 &&
        term.coefficient % leading.coefficient == 0 &&
        std::ranges::includes(term.atoms, leading.atoms, isOlder)) {
      Term part{term.coefficient / leading.coefficient, {}};
      std::ranges::set_difference(term.atoms, leading.atoms,
                                  std::back_inserter(part.atoms), isOlder);
      quotient.add(part);
    }
  return {quotient, *this - quotient * divisor};
}

Index Index::substitute(function_ref<Index(Expr)> replace) const {
  Index sum;
  for (const Term &term : terms) {
    Index product = term.coefficient;
    for (Expr atom : term.atoms)
      product = product * replace(atom);
    sum = sum + product;
  }
  return sum;
}

int64_t Index::getDivisor() const {
  uint64_t divisor = 0;
  for (const Term &term : terms)
    divisor = std::gcd(divisor, llvm::AbsoluteValue(term.coefficient));
  return static_cast<int64_t>(divisor);
}

Bounds Index::getBounds() const {
  Bounds sum{0, 0};
  for (const Term &term : terms) {
    Bounds product{1, 1};
    auto scale = [&](Bounds by) {
      auto [low, high] =
          std::minmax({product.low * by.low, product.low * by.high,
                       product.high * by.low, product.high * by.high});
      product = {low, high};
    };
    for (Expr atom : term.atoms)
      scale(atom->bounds);
    if (llvm::all_of(term.atoms, [](Expr x) { return x->kind == Node::Size; }))
      product.high = std::min(product.high, kMaxElements);
    auto coefficient = static_cast<double>(term.coefficient);
    scale({coefficient, coefficient});
    sum = {sum.low + product.low, sum.high + product.high};
  }
  return sum;
}

/// What an atom that is not negative cannot exceed.
static Index getUpperBound(Expr atom) {
  if (atom->kind == Node::Loop)
    return atom->index - 1;
  if (atom->kind == Node::Quotient && !atom->free.empty())
    return static_cast<int64_t>(std::min(atom->bounds.high, kMaxElements));
  return Index::of(atom);
}

/// Takes each term at its lowest, but keeps the sizes symbolic.
static bool isNonNegativeByTerms(const Index &index) {
  Index lowest;
  for (const Index::Term &term : index.getTerms()) {
    if (llvm::any_of(term.atoms, [](Expr x) { return x->bounds.low < 0; }))
      return false;
    if (term.coefficient < 0)
      lowest = lowest + Index(term).substitute(getUpperBound);
    else if (llvm::all_of(term.atoms, [](Expr x) { return x->free.empty(); }))
      lowest = lowest + Index(term);
  }
  return lowest.getBounds().low >= 0;
}

bool Index::isNonNegative() const {
  if (getBounds().low >= 0 || isNonNegativeByTerms(*this))
    return true;
  // `b * (a / b)` is from `a - b + 1` to `a`. Later quotients hold earlier
  // ones.
  SmallVector<Expr> atoms = getAtoms();
  llvm::sort(atoms, isOlder);
  for (Expr atom : llvm::reverse(atoms)) {
    if (atom->kind != Node::Quotient)
      continue;
    Index dividend = Index::of(atom->operands[0]);
    Index divisor = Index::of(atom->operands[1]);
    auto [multiple, rest] = getCoefficient(atom).divide(divisor);
    std::optional<int64_t> times = multiple.getConstant();
    if (times && rest == 0) {
      Index limit = *times < 0 ? dividend : dividend - divisor + 1;
      return (*this + (limit - Index::of(atom) * divisor) * *times)
          .isNonNegative();
    }
  }
  return false;
}

double Index::estimate() const {
  double sum = 0;
  for (const Term &term : terms) {
    auto product = static_cast<double>(term.coefficient);
    for (Expr atom : term.atoms)
      // An earlier axis is taken to have a larger stride.
      product *= atom->kind == Node::Stride
                     ? kUsualSize * kUsualSize / (1.0 + atom->number)
                     : kUsualSize;
    sum += product;
  }
  return std::abs(sum);
}

Index mlir::tile::from_linalg::getProduct(ArrayRef<Index> factors) {
  return llvm::accumulate(factors, Index(1), std::multiplies());
}

Indices mlir::tile::from_linalg::getRowMajorStrides(ArrayRef<Index> sizes) {
  return llvm::map_to_vector<4>(llvm::seq(sizes.size()), [&](size_t axis) {
    return getProduct(sizes.drop_front(axis + 1));
  });
}
