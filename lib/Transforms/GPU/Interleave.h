// Overlaps the element-wise work between two chained MMAs with the second.

#ifndef TILE_TRANSFORMS_GPU_INTERLEAVE_H
#define TILE_TRANSFORMS_GPU_INTERLEAVE_H

#include "Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {

/// The wait that directly follows `mma` and takes only its result, or null.
WgmmaWaitOp getWait(WgmmaOp mma);

/// Whether `loop` stages operands both for `mma` and for another. In
/// flight, `mma` would keep the memory that the plan has them use in turn.
bool sharesStagingRoom(WgmmaOp mma, scf::ForOp loop);

/// If the last MMA of `loop` takes its left operand from an earlier one and
/// only feeds a carried accumulator, moves it into the next iteration:
///
///   s = a * b[i]                 s = a * b[i]          (started)
///   p = f(s)           becomes   o = p * c[i-1] + o    (started)
///   o = p * c[i] + g(o)          wait for s;  t = f(s)
///                                wait for o;  o = g(o);  p = t
///
/// The first iteration is peeled, and the last MMA follows the loop. This
/// replaces `loop`.
void interleaveMmas(scf::ForOp loop);

} // namespace mlir::tile_gpu

#endif // TILE_TRANSFORMS_GPU_INTERLEAVE_H
