// The body of a host function, as instructions.

#ifndef TILE_TARGET_SEQUENCE_HOSTCODE_H
#define TILE_TARGET_SEQUENCE_HOSTCODE_H

#include "Target/Sequence/LaunchSequence.h"

namespace mlir::tile::sequence {

/// Gives the number of a kernel or of a `memref.global`.
using NumberSymbol = function_ref<FailureOr<int64_t>(Operation *symbol)>;

LogicalResult translateHostCode(func::FuncOp host, NumberSymbol numberSymbol,
                                tilert::Sequence &sequence);

} // namespace mlir::tile::sequence

#endif // TILE_TARGET_SEQUENCE_HOSTCODE_H
