// What another role must run again to issue a load or an MMA for the computing
// one.

#ifndef TILE_ANALYSIS_GPU_REPLAY_H
#define TILE_ANALYSIS_GPU_REPLAY_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::tile_gpu {

/// The part of a kernel that decides whether, how often and from where some
/// loads run. Tokens are no part of it: a load is only accepted if it follows
/// no write.
class Replay {
public:
  /// Adds the address of `load` and the control flow around it. If another role
  /// could not run those, returns why not; the slice is then of no use.
  std::optional<StringRef> add(Operation *load);

  /// Why the warps that use `load` could not make it earlier themselves.
  static std::optional<StringRef> findOrderObstacle(Operation *load);

  /// The same as `add` for any op, and just these of its operands.
  std::optional<StringRef> add(Operation *user, ValueRange operands);

  bool contains(Operation *op) const { return ops.contains(op); }
  bool contains(Value value) const { return values.contains(value); }
  /// Whether some load follows a `gdc_wait_tko`.
  bool waitsForPrerequisites() const { return waits; }
  /// Whether the slice computes tiles that are too large for one warp. The
  /// default is two registers a tile, as in a search through a table of
  /// experts.
  bool hasTiles(int64_t maxElements = 64) const;

private:
  void require(Value value);
  void requireControl(Operation *op);
  std::optional<StringRef> checkLoad(Operation *load);

  DenseSet<Operation *> ops;
  DenseSet<Value> values;
  SmallVector<Value> pending;
  bool waits = false;
};

/// The ops that compute `value`, operands first, if they can all run at the
/// start of the kernel.
std::optional<SmallVector<Operation *>> getPrologue(Value value);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_REPLAY_H
