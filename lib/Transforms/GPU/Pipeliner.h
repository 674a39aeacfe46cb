// Software pipelining of a loop of wgmmas: first an order, then its expansion.

#ifndef TILE_TRANSFORMS_GPU_PIPELINER_H
#define TILE_TRANSFORMS_GPU_PIPELINER_H

#include "TileDialect/Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {

/// What a loop does in its steady state. For attention:
///
///   s = q * k[i]                 s = q * k[i]          (started)
///   p = f(s)           becomes   o = p * v[i-1] + o    (started, delayed)
///   o = p * v[i] + g(o)          wait for s;  t = f(s)
///                                wait for o;  o = g(o);  p = t
///
/// A GEMM delays only its wait and its releases:
///
///   c = a[i] * b[i] + c  becomes   c = a[i] * b[i] + c    (started)
///                                  wait for the MMA before it
///                                  release a[i-1] and b[i-1]
struct SteadyState {
  /// All ops of the body but its terminator.
  SmallVector<Operation *> order;
  /// Those that work on the iteration before.
  DenseSet<Operation *> delayed;
  /// Whether the ops that are not delayed may have left their order.
  bool isReordered = false;
};

/// The waits of all MMAs of `loop`, and their buffers' releases, if they can
/// run one iteration late. If they cannot, says why.
std::optional<StringRef> findDelayedWaits(scf::ForOp loop,
                                          DenseSet<Operation *> &delayed);

/// The same for the last MMA of `loop`, with its wait and its buffers' own ops.
std::optional<StringRef> findDelayedMma(scf::ForOp loop,
                                        DenseSet<Operation *> &delayed);

/// The op that stages `operand` in each iteration, ahead of all the MMAs.
StageOp getStageAhead(Value operand, scf::ForOp loop);

/// Gives each delayed op its place. With `reorders`, also starts each MMA as
/// soon as its operands are there, and waits for it only when its result is
/// needed; the MMAs and ring ops of `loop` must then not be nested in other
/// ops.
SteadyState orderSteadyState(scf::ForOp loop, DenseSet<Operation *> delayed,
                             bool reorders);

/// Replaces `loop`. The last delayed ops follow it. If an MMA is among them,
/// the first iteration is peeled; a wait or a release does nothing there.
void expandLoop(scf::ForOp loop, const SteadyState &state);

} // namespace mlir::tile_gpu

#endif // TILE_TRANSFORMS_GPU_PIPELINER_H
