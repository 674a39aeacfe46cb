// Waits take the place of the tokens of TMA's stores.

#ifndef TILE_CONVERSION_TILETOGPU_ORDERSTORES_H
#define TILE_CONVERSION_TILETOGPU_ORDERSTORES_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// A store that follows only other stores, of its own iteration or of earlier
/// ones, would wait for all of their time. So it does only if they overlap.
void orderStores(tile::EntryOp kernel);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOGPU_ORDERSTORES_H
