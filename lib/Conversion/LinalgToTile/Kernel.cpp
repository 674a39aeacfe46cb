#include "Conversion/LinalgToTile/Kernel.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

SmallVector<Expr> Kernel::find(ArrayRef<Node::Kind> kinds) const {
  return llvm::filter_to_vector<6>(getNodes(stores), [&](Expr node) {
    return llvm::is_contained(kinds, node->kind);
  });
}

Exprs Kernel::getAllLoops() const {
  SetVector<Expr> all(loops.begin(), loops.end());
  const SmallVector<Expr> nodes = getNodes(stores);
  for (Expr node : llvm::reverse(nodes))
    all.insert_range(node->loops);
  return Exprs(all.getArrayRef());
}

Exprs Kernel::getParallelLoops() const {
  Exprs parallel = loops;
  for (Expr node : find({Node::Reduce, Node::Fold}))
    llvm::erase_if(parallel, [&](Expr loop) { return !node->dependsOn(loop); });
  return parallel;
}

MmaLoops::MmaLoops(Expr mma) : summed(mma->loops) {
  for (Expr loop : mma->free)
    if (!mma->operands[1]->dependsOn(loop))
      lhs.push_back(loop);
    else if (!mma->operands[0]->dependsOn(loop))
      rhs.push_back(loop);
}

std::optional<Index> from_linalg::getStride(Expr access, Expr loop) {
  Index offset = Index::of(access->operands[0]);
  Index stride = offset.getCoefficient(loop);
  auto varies = [](Expr atom) { return !atom->free.empty(); };
  if (llvm::any_of(stride.getAtoms(), varies) ||
      llvm::any_of(offset.getAtoms(), [&](Expr atom) {
        return atom != loop && atom->dependsOn(loop);
      }))
    return std::nullopt;
  return stride;
}

/// How many elements an access spans, if each loop steps over all that the
/// finer ones reach.
static std::optional<Index> getSpan(Expr access) {
  SmallVector<std::pair<Index, Index>> steps;
  for (Expr loop : access->operands[0]->free) {
    std::optional<Index> stride = getStride(access, loop);
    if (!stride)
      return std::nullopt;
    steps.emplace_back(stride->getBounds().high < 0 ? *stride * -1 : *stride,
                       loop->index);
  }
  sortStably(steps, [](auto &first, auto &second) {
    return first.first.estimate() < second.first.estimate();
  });
  Index span = 1;
  for (auto &[stride, extent] : steps) {
    if (!(stride - span).isNonNegative())
      return std::nullopt;
    span = stride * extent;
  }
  return span;
}

bool from_linalg::isInjective(Expr access) {
  return getSpan(access).has_value();
}

bool from_linalg::isBijective(Expr access, const Index &count) {
  Index points = 1;
  for (Expr loop : access->operands[0]->free)
    points = points * loop->index;
  return isTrue(access->operands[1]) && points == count &&
         getSpan(access) == count;
}

bool from_linalg::readsOnlyInPlace(const Kernel &kernel, Value tensor,
                                   Expr store) {
  auto readsIt = [&](Expr node) {
    return node->kind == Node::Load && node->value == tensor;
  };
  for (Expr node : getNodes(kernel.stores)) {
    if (readsIt(node) && (!store || node->operands[0] != store->operands[0]))
      return false;
    // Under a reduction along one of its loops, the same offset is another.
    if (store &&
        llvm::any_of(
            node->loops,
            [&](Expr x) { return store->operands[0]->dependsOn(x); }) &&
        llvm::any_of(getNodes(node), readsIt))
      return false;
  }
  return true;
}
