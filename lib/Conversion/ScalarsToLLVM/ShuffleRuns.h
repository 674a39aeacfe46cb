// ptxas 13.0 takes half a minute for sm_80 on a run of 2,000 shuffles, as in a
// sort, and a few seconds if `bar.warp.sync` breaks the run up.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_SHUFFLERUNS_H
#define TILE_CONVERSION_SCALARSTOLLVM_SHUFFLERUNS_H

#include "mlir/IR/Operation.h"

namespace mlir::tile::scalars {

/// Synchronises the warp at intervals in each block with very many shuffles.
/// The same lanes meet at each shuffle, so this adds no wait.
void breakUpShuffleRuns(Operation *root);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_SHUFFLERUNS_H
