// How values flow through scf.for, scf.while and scf.if.

#ifndef TILE_ANALYSIS_GPU_CARRIED_H
#define TILE_ANALYSIS_GPU_CARRIED_H

#include "mlir/IR/Operation.h"

namespace mlir::tile_gpu {

/// One value that control flow carries: the operands that set it, and the
/// block arguments and results that read it. They all have one type.
struct Carried {
  SmallVector<OpOperand *, 2> sources;
  SmallVector<Value, 2> readers;
};

/// Everything that `op` carries; nothing unless it is an `scf` op.
SmallVector<Carried> getCarried(Operation *op);

/// What `reader` reads, if it is a carried value.
std::optional<Carried> getCarriedInto(Value reader);

/// What `source` sets, if it is a carried value.
std::optional<Carried> getCarriedFrom(OpOperand &source);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_CARRIED_H
