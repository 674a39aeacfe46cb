#include "Transforms/Pointers/Polynomial.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr size_t kMaxTerms = 32, kMaxDegree = 5;
static constexpr int64_t kMaxCoefficient = int64_t{1} << 60;

static bool isWithinLimit(int64_t coefficient) {
  return -kMaxCoefficient <= coefficient && coefficient <= kMaxCoefficient;
}

void Polynomial::add(Monomial monomial, int64_t coefficient) {
  tooLarge |= !isWithinLimit(coefficient) || monomial.size() > kMaxDegree;
  if (tooLarge)
    return;
  llvm::sort(monomial);
  int64_t sum = terms[monomial] += coefficient;
  if (sum == 0)
    terms.erase(monomial);
  tooLarge = !isWithinLimit(sum) || terms.size() > kMaxTerms;
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  sum.tooLarge |= other.tooLarge;
  for (const auto &[monomial, coefficient] : other.terms)
    sum.add(monomial, coefficient);
  return sum;
}

Polynomial Polynomial::operator-(const Polynomial &other) const {
  return *this + other * -1;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial product;
  product.tooLarge = tooLarge || other.tooLarge;
  for (const auto &[left, leftCoefficient] : terms) {
    for (const auto &[right, rightCoefficient] : other.terms) {
      Monomial both = left;
      llvm::append_range(both, right);
      int64_t coefficient = 0;
      product.tooLarge |= llvm::MulOverflow(leftCoefficient, rightCoefficient,
                                            coefficient) != 0;
      product.add(std::move(both), coefficient);
    }
  }
  return product;
}

int64_t Polynomial::getConstantTerm() const {
  auto found = terms.find({});
  return found == terms.end() ? 0 : found->second;
}

std::optional<int64_t> Polynomial::getConstant() const {
  if (tooLarge || terms.size() > terms.count({}))
    return std::nullopt;
  return getConstantTerm();
}

bool Polynomial::mentions(function_ref<bool(const Symbol &)> test) const {
  return llvm::any_of(
      terms, [&](const auto &term) { return llvm::any_of(term.first, test); });
}

bool Polynomial::hasCoordinates() const {
  return mentions(
      [](const Symbol &symbol) { return symbol.kind == Symbol::Coordinate; });
}

Polynomial Polynomial::getFactorOf(Symbol symbol) const {
  Polynomial factor;
  factor.tooLarge = tooLarge;
  for (const auto &[monomial, coefficient] : terms) {
    Monomial rest = monomial;
    if (auto found = llvm::find(rest, symbol); found != rest.end()) {
      rest.erase(found);
      factor.add(std::move(rest), coefficient);
    }
  }
  return factor;
}

Polynomial Polynomial::getPositiveTerms() const {
  Polynomial positive = *this;
  std::erase_if(positive.terms,
                [](const auto &term) { return term.second < 0; });
  return positive;
}

Polynomial Polynomial::moveAxes(ArrayRef<int64_t> axes) const {
  Polynomial moved;
  moved.tooLarge = tooLarge;
  for (const auto &[original, coefficient] : terms) {
    Monomial monomial = original;
    for (Symbol &symbol : monomial)
      if (symbol.kind == Symbol::Coordinate)
        symbol.number = axes[symbol.number];
    moved.add(std::move(monomial), coefficient);
  }
  return moved;
}

bool Inequalities::implies(const Polynomial &gap) const {
  return llvm::any_of(gaps, [&](const Polynomial &known) {
    return (gap - known).getConstant() >= 0;
  });
}

void Inequalities::add(const Polynomial &gap) {
  if (implies(gap))
    return;
  llvm::erase_if(gaps, [&](const Polynomial &known) {
    return (known - gap).getConstant() >= 0;
  });
  gaps.push_back(gap);
}

void Inequalities::add(const Inequalities &others) {
  for (const Polynomial &gap : others)
    add(gap);
}

Inequalities Inequalities::moveAxes(ArrayRef<int64_t> axes) const {
  Inequalities moved;
  for (const Polynomial &gap : gaps)
    moved.gaps.push_back(gap.moveAxes(axes));
  return moved;
}
