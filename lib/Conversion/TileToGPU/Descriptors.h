// The descriptors and coordinates of the view accesses that a role gives to
// TMA.

#ifndef TILE_CONVERSION_TILETOGPU_DESCRIPTORS_H
#define TILE_CONVERSION_TILETOGPU_DESCRIPTORS_H

#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "Transforms/TileBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {

struct TensorMaps {
  /// A map whose `axes` take their strides from `view`, wherever that is made.
  struct Moving {
    Value map;
    Value view;
    SmallVector<int64_t> axes;
  };

  DenseMap<Operation *, Value> ofAccess;
  SmallVector<Moving, 0> moving;
};

/// Makes, at the start of a role, the tensor map of each of its view accesses.
TensorMaps makeTensorMaps(tile::TileBuilder &b, ArrayRef<Operation *> accesses,
                          bool isNative, bool loadsMustWait);

/// `mapping` gives the role's own copy of each view, if it has one.
void addRestrides(const TensorMaps &maps, const IRMapping &mapping);

Panels getPanels(Operation *op);

/// The coordinates of a view access, in the order of its tensor map.
SmallVector<Value> buildOrigin(tile::TileBuilder &b, Operation *op,
                               const IRMapping &mapping);

/// Clones `op` for a role that knows none of the kernel's tokens.
void cloneUnordered(tile::TileBuilder &b, Operation *op, IRMapping &mapping);

void waitForPrerequisites(tile::TileBuilder &b);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOGPU_DESCRIPTORS_H
