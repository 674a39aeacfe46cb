// Pieces of assembly syntax that the generated parsers and printers call.

#ifndef TILE_DIALECT_TILE_SYNTAX_H
#define TILE_DIALECT_TILE_SYNTAX_H

#include "TileDialect/Dialect/Tile/TileTypes.h"

namespace mlir::tile {

/// `div_by<16>`: the attribute without its dialect prefix.
ParseResult parsePredicate(OpAsmParser &parser, Attribute &predicate);
void printPredicate(OpAsmPrinter &printer, Operation *op, Attribute predicate);

/// `weak`, or an order and its scope: `acquire device`.
ParseResult parseOrdering(OpAsmParser &parser, MemoryOrderAttr &order,
                          MemoryScopeAttr &scope);
void printOrdering(OpAsmPrinter &printer, Operation *op, MemoryOrderAttr order,
                   MemoryScopeAttr scope);

} // namespace mlir::tile

#endif // TILE_DIALECT_TILE_SYNTAX_H
