// A kernel before it is tiled: loops, and what is stored at each of their
// points.

#ifndef TILE_CONVERSION_LINALGTOTILE_KERNEL_H
#define TILE_CONVERSION_LINALGTOTILE_KERNEL_H

#include "Conversion/LinalgToTile/Graph.h"

namespace mlir::tile::from_linalg {

struct Kernel {
  Expr makeLoop(Graph &graph, const Index &extent) {
    return graph.loop(loopCount++, extent);
  }
  bool isEmpty() const {
    return llvm::any_of(loops, [](Expr loop) { return loop->index == 0; });
  }
  SmallVector<Expr> find(ArrayRef<Node::Kind> kinds) const;
  /// The kernel's own loops, and then those that only reductions bind.
  Exprs getAllLoops() const;
  /// The kernel's own loops that every reduction varies with. Blocks that
  /// differ only in another loop would repeat a reduction.
  Exprs getParallelLoops() const;

  Exprs loops;
  Exprs stores;
  unsigned loopCount = 0;
};

/// The loops of an MMA: those of only one operand, and those that are summed.
struct MmaLoops {
  explicit MmaLoops(Expr mma);

  Exprs lhs, rhs, summed;
};

/// What a load or store moves by when `loop` steps. None if that varies.
std::optional<Index> getStride(Expr access, Expr loop);
/// Whether a load or store reaches no element twice.
bool isInjective(Expr access);
/// Whether it also reaches each of `count` elements.
bool isBijective(Expr access, const Index &count);
/// Whether the kernel may store to the memory of `tensor` as it reads it, since
/// each element is read only for the store that overwrites it.
bool readsOnlyInPlace(const Kernel &kernel, Value tensor, Expr store);

// Loops.cpp
/// Splits the loops that are divided, as by a reshape, so that they are not.
void splitLoops(Graph &graph, Kernel &kernel);
/// Joins the loops that only ever run together through memory, and those on one
/// side of an MMA that are too short to fill its tiles.
void mergeLoops(Graph &graph, Kernel &kernel);

// Attention.cpp
/// Turns each softmax that feeds an MMA, with that MMA, into one pass.
void rescaleOnline(Graph &graph, Kernel &kernel);

// Approximate.cpp
/// Uses the GPU's approximate functions where results have only 16 bits.
void approximate(Graph &graph, Kernel &kernel);
bool storesOnlyHalves(const Kernel &kernel);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_KERNEL_H
