// Keeps tiles in `tile.alloca` memory. It stores and loads them whole, with the
// tokens that order this, and leaves those accesses to be cut like any others.

#ifndef TILE_TRANSFORMS_TILEMEMORY_H
#define TILE_TRANSFORMS_TILEMEMORY_H

#include "Transforms/TileBuilder.h"

namespace mlir::tile {

/// Whether a tile block may wait for one that has not started. They cannot then
/// also wait for room in the pool of allocas.
bool waitsForOtherBlocks(EntryOp kernel);

/// Stores an op's result right after the op, and gives its users a load.
/// Returns the store.
Operation *keepInMemory(Value tile);

/// Makes the loop or branch of `sink` carry a token in place of that tile. An
/// `scf.while` is replaced. Returns the new stores.
SmallVector<Operation *> keepCarriedInMemory(Value sink);

/// The same for each op and sink that `shouldKeep` picks. An `scf.for` that
/// goes on with the tile of another op shares its memory.
void keepCarriedInMemory(EntryOp kernel,
                         function_ref<bool(Operation *, Value)> shouldKeep);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_TILEMEMORY_H
