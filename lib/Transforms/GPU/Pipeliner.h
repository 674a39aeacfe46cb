// Software pipelining of a loop: first an order, then its expansion.

#ifndef TILE_TRANSFORMS_GPU_PIPELINER_H
#define TILE_TRANSFORMS_GPU_PIPELINER_H

#include "TileDialect/Transforms/GPU/Passes.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {

/// On a loop over batches of iterations, and on the loop over the rest: the
/// size of a batch.
constexpr StringLiteral kBatchAttr = "tile_gpu.batch";

/// Loads into registers whose operands follow from the loop's index alone.
struct EarlyLoads {
  SmallVector<Operation *> loads;
  /// The loads, and the ops of the body that compute their operands.
  SetVector<Operation *> ops;

  /// For the iteration that `mapping` gives.
  void clone(OpBuilder &b, IRMapping &mapping) const;
};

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
///
/// A loop with no ring loads for the iteration after:
///
///   x = load(i)          becomes   y = load(i+1)
///   f(x)                           f(x);  x = y
struct SteadyState {
  /// All ops of the body but its terminator.
  SmallVector<Operation *> order;
  /// Those that work on the iteration before.
  DenseSet<Operation *> delayed;
  /// Whether the ops that are not delayed may have left their order.
  bool isReordered = false;
  EarlyLoads early;
};

/// The ops of `loop` that compute `values`, if they need only its index,
/// outer values and the results of `known`.
std::optional<SetVector<Operation *>>
findPrediction(scf::ForOp loop, ValueRange values,
               ArrayRef<Operation *> known = {});

/// None if a thread has no room for them.
EarlyLoads findEarlyLoads(scf::ForOp loop);

/// Brings into L2 what the loads of `loop` will take that must wait for its
/// writes.
void prefetchIntoL2(scf::ForOp loop);

/// If `loop` is light, takes batches of iterations off its front, each of which
/// first makes all its early loads, and those that they give the addresses of.
void batchLoads(scf::ForOp loop, const EarlyLoads &early);

/// Moves small loads up to the load before them, so that their waits overlap.
/// ptxas moves none past a store, a barrier or the branch of a mask.
void gatherSmallLoads(Block &block);

/// Moves the loads that follow a GEMM's loop ahead of it, as far as they fit.
void startEpilogueLoads(Block &block, int64_t registerLimit);

/// Puts a scheduling barrier after each run of loads. To save registers, ptxas
/// would sink some to their uses, and a thread would wait for them in turn.
void keepLoadsTogether(Block &block, int64_t registerLimit);

/// In a kernel whose warps fill their own rings, moves each copy as far ahead
/// as its ring allows. Releases must follow the last reads of their buffers.
void pipelineCopies(tile::EntryOp kernel, bool prefetchesFragments);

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
