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

namespace mlir::tile {

/// On a parameter: a unit attribute, or a boolean.
constexpr llvm::StringLiteral kNoAliasAttr = "tile.noalias";

/// Checks each operand and result of `op` with `verifyTileType`.
LogicalResult verifySupportedTypes(Operation *op);

template <typename ConcreteType>
class SupportedTypes : public OpTrait::TraitBase<ConcreteType, SupportedTypes> {
public:
  static LogicalResult verifyTrait(Operation *op) {
    return verifySupportedTypes(op);
  }
};

} // namespace mlir::tile

#include "TileDialect/Dialect/Tile/TileInterfaces.h.inc"

#define GET_OP_CLASSES
#include "TileDialect/Dialect/Tile/TileOps.h.inc"

#endif // TILEDIALECT_DIALECT_TILE_TILEOPS_H
