// Lets kernels and globals have any name, although PTX identifiers cannot.

#ifndef TILE_TARGET_PTX_SYMBOLNAMES_H
#define TILE_TARGET_PTX_SYMBOLNAMES_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir::tile {

/// `name` itself if PTX allows it; otherwise `__tile_x` and its bytes in hex.
std::string escapeSymbol(StringRef name);

/// The inverse of `escapeSymbol`.
std::string unescapeSymbol(StringRef identifier);

/// Gives every escaped symbol of a cubin its own name back. Fails unless
/// `cubin` is a whole ELF file.
LogicalResult unescapeCubinSymbols(std::string &cubin);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_SYMBOLNAMES_H
