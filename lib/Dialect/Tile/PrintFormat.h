// The format strings of `tile.print_tko`.

#ifndef TILE_DIALECT_TILE_PRINTFORMAT_H
#define TILE_DIALECT_TILE_PRINTFORMAT_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// Removes the next specifier from `format`, with the text before it, and
/// returns it: `%5.2f`. Empty if there is none.
llvm::StringRef takeSpecifier(llvm::StringRef &format);

} // namespace mlir::tile

#endif // TILE_DIALECT_TILE_PRINTFORMAT_H
