// The rings between the computing role and the roles that issue MMAs.

#ifndef TILE_CONVERSION_TILETOGPU_MMARINGS_H
#define TILE_CONVERSION_TILETOGPU_MMARINGS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

class MmaRings {
public:
  /// The sums of a ring that threads fill go there and back, in its one stage.
  enum class Use : uint8_t { Sums, Operand };

  explicit MmaRings(RolesOp roles) : roles(roles) {}

  /// Rings of operands can only be shared if they have the same `issuer`.
  RingOp add(Location loc, Use use, BufferType buffer, CopyEngine engine,
             int64_t stages = 1, unsigned issuer = 0);

  /// Makes one ring of those that are alike and never in use at the same time.
  /// The ops of all roles must still stand in the first, in program order.
  void share(Use use);

  /// Places the rings in at most `budget` columns of tensor memory, and spends
  /// what is left on second stages.
  LogicalResult allocate(int64_t budget);

private:
  struct Entry {
    RingOp ring;
    Use use;
    unsigned issuer;
  };

  RolesOp roles;
  SmallVector<Entry> entries;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOGPU_MMARINGS_H
