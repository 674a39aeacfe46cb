#ifndef TILE_OPS_TD
#define TILE_OPS_TD

include "TileDialect/Dialect/Tile/TileAttrs.td"
include "TileDialect/Dialect/Tile/TileInterfaces.td"
include "TileDialect/Dialect/Tile/TileTypes.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CastInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferIntRangeInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

defvar Tile_NamesResults = DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>;
defvar Tile_InfersRanges =
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRangesFromOptional"]>;
defvar Tile_ViewLike = DeclareOpInterfaceMethods<ViewLikeOpInterface>;

include "TileDialect/Dialect/Tile/KernelOps.td"
include "TileDialect/Dialect/Tile/ShapeOps.td"
include "TileDialect/Dialect/Tile/NumericOps.td"
include "TileDialect/Dialect/Tile/AddressOps.td"
include "TileDialect/Dialect/Tile/MemoryOps.td"

#endif // TILE_OPS_TD
