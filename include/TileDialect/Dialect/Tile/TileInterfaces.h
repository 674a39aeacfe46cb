// What Tile's passes ask of an op: its token, its access, its operands as an
// MMA, and its hints. TileInterfaces.td describes each method.

#ifndef TILEDIALECT_DIALECT_TILE_TILEINTERFACES_H
#define TILEDIALECT_DIALECT_TILE_TILEINTERFACES_H

#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "mlir/IR/OpDefinition.h"

#include "TileDialect/Dialect/Tile/TileInterfaces.h.inc"

#endif // TILEDIALECT_DIALECT_TILE_TILEINTERFACES_H
