// The ops of the `tile` dialect.

#ifndef TILEDIALECT_DIALECT_TILE_TILEOPS_H
#define TILEDIALECT_DIALECT_TILE_TILEOPS_H

#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "TileDialect/Dialect/Tile/TileOps.h.inc"

#endif // TILEDIALECT_DIALECT_TILE_TILEOPS_H
