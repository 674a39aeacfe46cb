// Which memory a loop may change. Tile's own accesses are ordered by their
// tokens instead: see TokenOrder.h.

#ifndef TILE_ANALYSIS_LOOPMEMORY_H
#define TILE_ANALYSIS_LOOPMEMORY_H

#include "mlir/Analysis/AliasAnalysis.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// The buffers that `root` and the ops in it read. Fails if they have any other
/// effect than that and Tile's weak loads.
FailureOr<SmallVector<Value>> getBuffersIfOnlyReads(Operation *root);

/// Whether all the effects of `op` itself are known, and on buffers it names.
bool affectsOnlyItsBuffers(Operation *op);

class LoopWrites {
public:
  LoopWrites(Operation *loop, AliasAnalysis &aliases);

  /// An op in the loop that may write or free some of `buffer`, or null.
  Operation *findWriter(Value buffer);

private:
  AliasAnalysis &aliases;
  /// An op that may write anywhere, as a call may.
  Operation *anyWriter = nullptr;
  llvm::MapVector<Value, Operation *> writers;
  DenseMap<Value, Operation *> answers;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_LOOPMEMORY_H
