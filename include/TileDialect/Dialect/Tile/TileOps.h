// The ops of the `tile` dialect.

#ifndef TILEDIALECT_DIALECT_TILE_TILEOPS_H
#define TILEDIALECT_DIALECT_TILE_TILEOPS_H

#include "TileDialect/Dialect/Tile/TileInterfaces.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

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

/// Checks that the elements of the operand and of the result have one width.
LogicalResult verifySameValueBits(Operation *op);

template <typename ConcreteType>
class SameValueBits : public OpTrait::TraitBase<ConcreteType, SameValueBits> {
public:
  static LogicalResult verifyTrait(Operation *op) {
    return verifySameValueBits(op);
  }
};

} // namespace mlir::tile

#define GET_OP_CLASSES
#include "TileDialect/Dialect/Tile/TileOps.h.inc"

#endif // TILEDIALECT_DIALECT_TILE_TILEOPS_H
