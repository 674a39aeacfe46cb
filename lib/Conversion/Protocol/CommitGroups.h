// Rings that the same warps fill and empty, as commit groups of cp.async.
//
// Each commit ends a group. A wait lets as many groups be pending as are sure
// to have been committed after its own. The barriers are there already.

#ifndef TILE_CONVERSION_PROTOCOL_COMMITGROUPS_H
#define TILE_CONVERSION_PROTOCOL_COMMITGROUPS_H

#include "Conversion/Protocol/Ring.h"

namespace mlir::tile_gpu {

class CommitGroups {
public:
  /// Counts the groups for each wait of a kernel with no roles. Reports a ring
  /// that is not filled and emptied in step.
  LogicalResult count(tile::EntryOp kernel);
  /// Replaces an acquire, commit, wait or release, and moves `place` on.
  void lower(Operation *user, Ring::Place &place) const;

private:
  /// For each ring's buffers on their way, oldest first: the commits since.
  using Ages = DenseMap<Value, SmallVector<int64_t, 4>>;

  LogicalResult visit(Region &region, Ages &ages);
  LogicalResult visitControlFlow(Operation *op, Ages &ages);

  DenseMap<Operation *, int64_t> pending;
  DenseSet<Operation *> readByWgmma;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_PROTOCOL_COMMITGROUPS_H
