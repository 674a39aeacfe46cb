// Writes the host function that allocates a program's tensors, follows its
// control flow, and launches its kernels.

#ifndef TILE_CONVERSION_LINALGTOTILE_HOST_H
#define TILE_CONVERSION_LINALGTOTILE_HOST_H

#include "Conversion/LinalgToTile/Program.h"

namespace mlir::tile::from_linalg {

/// Replaces `source` with its launch sequence, whose kernels go to `kernels`.
/// `mmaSizes` is as for `chooseTiling`.
LogicalResult replaceWithSequence(func::FuncOp source, Program &program,
                                  SymbolTable &symbols, SymbolTable &kernels,
                                  ArrayRef<int64_t> mmaSizes);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_HOST_H
