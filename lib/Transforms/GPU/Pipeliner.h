// Software pipelining of a loop of wgmmas: first an order, then its expansion.

#ifndef TILE_TRANSFORMS_GPU_PIPELINER_H
#define TILE_TRANSFORMS_GPU_PIPELINER_H

#include "Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {

/// What a loop does in its steady state. For attention:
///
///   s = q * k[i]                 s = q * k[i]          (started)
///   p = f(s)           becomes   o = p * v[i-1] + o    (started, delayed)
///   o = p * v[i] + g(o)          wait for s;  t = f(s)
///                                wait for o;  o = g(o);  p = t
struct SteadyState {
  /// All ops of the body but its terminator.
  SmallVector<Operation *> order;
  /// Those that work on the iteration before.
  DenseSet<Operation *> delayed;
};

/// The last MMA of `loop`, with its wait and its buffers' own ops, if they can
/// run one iteration late. If they cannot, says why.
std::optional<StringRef> findDelayed(scf::ForOp loop,
                                     DenseSet<Operation *> &delayed);

/// Starts each MMA as soon as its operands are there, and waits for it only
/// when its result is needed. The MMAs and ring ops of `loop` must not be
/// nested in other ops.
SteadyState orderSteadyState(scf::ForOp loop, DenseSet<Operation *> delayed);

/// Replaces `loop`. If ops are delayed, the first iteration is peeled, and the
/// last delayed ops follow the loop.
void expandLoop(scf::ForOp loop, const SteadyState &state);

} // namespace mlir::tile_gpu

#endif // TILE_TRANSFORMS_GPU_PIPELINER_H
