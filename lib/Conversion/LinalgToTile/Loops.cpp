// Splits and joins a kernel's loops, so that they suit its accesses and tiles.

#include "Conversion/LinalgToTile/Kernel.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// A loop fills an MMA's tiles well enough if it is a multiple of the first
/// number or reaches the second.
constexpr std::pair<int64_t, int64_t> kGoodSide{128, 768}, kGoodDepth{32, 96};

/// Puts `fresh` in place of `old`, each of which becomes its index.
static void replaceLoops(Graph &graph, Kernel &kernel, const Exprs &old,
                         const Indices &indices, const Exprs &fresh) {
  Rewriter rewriter{graph};
  for (auto [loop, index] : llvm::zip_equal(old, indices)) {
    rewriter.images[loop] = graph.sum(index);
    rewriter.binders[loop] = fresh;
  }
  kernel.stores = rewriter(kernel.stores);
  SetVector<Expr> loops;
  for (Expr loop : kernel.loops)
    loops.insert_range(rewriter.binders.lookup_or(loop, Exprs{loop}));
  kernel.loops = Exprs(loops.getArrayRef());
}

static bool splitOneLoop(Graph &graph, Kernel &kernel) {
  for (Expr quotient : kernel.find(Node::Quotient))
    for (Expr loop : quotient->free) {
      Index step = Index::of(quotient->operands[0]).getCoefficient(loop);
      auto [inner, uneven] = Index::of(quotient->operands[1]).divide(step);
      auto [outer, ragged] = loop->index.divide(inner);
      if (uneven != 0 || ragged != 0 || inner == 1 || outer == 1 || outer == 0)
        continue;
      Exprs parts{kernel.makeLoop(graph, outer), kernel.makeLoop(graph, inner)};
      replaceLoops(graph, kernel, {loop},
                   {Index::of(parts[0]) * inner + Index::of(parts[1])}, parts);
      return true;
    }
  return false;
}

void from_linalg::splitLoops(Graph &graph, Kernel &kernel) {
  while (splitOneLoop(graph, kernel))
    ;
}

/// Whether whatever binds one of `loops` binds them all, in any order.
static bool areBoundTogether(const Kernel &kernel, const Exprs &loops) {
  auto count = [&](const Exprs &bound) {
    return llvm::count_if(loops,
                          [&](Expr x) { return llvm::is_contained(bound, x); });
  };
  return count(kernel.loops) % loops.size() == 0 &&
         llvm::all_of(getNodes(kernel.stores), [&](Expr node) {
           return count(node->loops) == 0 ||
                  (count(node->loops) == std::ssize(loops) &&
                   node->kind != Node::Fold);
         });
}

/// `loops` go from the outermost in.
static bool merge(Graph &graph, Kernel &kernel, const Exprs &loops) {
  Indices extents =
      llvm::map_to_vector<4>(loops, [](Expr x) { return x->index; });
  Index extent = getProduct(extents);
  if (extent.estimate() > INT32_MAX || !areBoundTogether(kernel, loops))
    return false;
  Expr merged = kernel.makeLoop(graph, extent);
  Indices indices;
  Index outer;
  for (auto [size, stride] :
       llvm::zip_equal(extents, getRowMajorStrides(extents))) {
    Index steps = graph.quotient(Index::of(merged), stride);
    indices.push_back(steps - outer * size);
    outer = steps;
  }
  replaceLoops(graph, kernel, loops, indices, {merged});
  return true;
}

/// Joins two loops that every index uses as `outer * extent + inner`.
static bool mergeOnePair(Graph &graph, Kernel &kernel) {
  SmallVector<Expr> sums = kernel.find(Node::Sum);
  SmallVector<Expr> accesses = kernel.find({Node::Load, Node::Store});
  Exprs loops = kernel.getAllLoops();
  for (Expr outer : loops)
    for (Expr inner : loops) {
      // All the elements of a dynamic array may be too many for one loop.
      bool isRow = llvm::any_of(
          accesses, [&](Expr x) { return getStride(x, inner) == 1; });
      if (outer == inner ||
          (isRow && !(outer->index * inner->index).getConstant()))
        continue;
      bool runTogether = llvm::all_of(sums, [&](Expr sum) {
        return sum->index.getCoefficient(outer) ==
               sum->index.getCoefficient(inner) * inner->index;
      });
      if (runTogether && merge(graph, kernel, {outer, inner}))
        return true;
    }
  return false;
}

/// Joins the loops of one side of an MMA, as an implicit GEMM does with the
/// pixels of a convolution. The accesses then have to divide.
static bool mergeSide(Graph &graph, Kernel &kernel, Exprs loops, Expr operand,
                      std::pair<int64_t, int64_t> good) {
  if (loops.size() < 2)
    return false;
  auto getStep = [&](Expr loop) {
    for (Expr node : getNodes(operand))
      if (node->kind == Node::Load && node->dependsOn(loop))
        return getStride(node, loop).value_or(INT32_MAX).estimate();
    return 0.0;
  };
  sortStably(loops, [&](Expr a, Expr b) { return getStep(a) > getStep(b); });
  auto fills = [&](Expr loop) {
    auto extent = static_cast<int64_t>(loop->index.estimate());
    return extent % good.first == 0 || extent >= good.second;
  };
  // Tiles along another loop would leave a convolution's windows far apart.
  return !fills(loops.back()) && merge(graph, kernel, loops);
}

static bool mergeOneSide(Graph &graph, Kernel &kernel) {
  if (!kernel.find(Node::Attention).empty())
    return false;
  return llvm::any_of(kernel.find(Node::Mma), [&](Expr mma) {
    MmaLoops loops(mma);
    return mergeSide(graph, kernel, loops.lhs, mma->operands[0], kGoodSide) ||
           mergeSide(graph, kernel, loops.rhs, mma->operands[1], kGoodSide) ||
           mergeSide(graph, kernel, loops.summed, mma->operands[0], kGoodDepth);
  });
}

void from_linalg::mergeLoops(Graph &graph, Kernel &kernel) {
  while (mergeOnePair(graph, kernel) || mergeOneSide(graph, kernel))
    ;
}
