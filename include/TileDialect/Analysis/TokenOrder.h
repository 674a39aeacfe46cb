// What tokens say about the order of memory ops.

#ifndef TILEDIALECT_ANALYSIS_TOKENORDER_H
#define TILEDIALECT_ANALYSIS_TOKENORDER_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile {

/// The token that an access, a print or a synchronising op follows, or null.
Value getInputToken(Operation *op);

/// The memory order of an access; none for other ops.
std::optional<MemoryOrder> getMemoryOrder(Operation *op);

inline bool isLoad(Operation *op) { return isa<LoadViewOp, LoadPtrOp>(op); }

/// Weak loads need no order among themselves.
bool isWeakLoad(Operation *op);

/// The uses of `token`, also through joins and weak loads, by other ops: those
/// that may write, or that hand the token to another region.
SmallVector<OpOperand *> getFollowers(Value token);

/// The address operands of an access: its pointers, or its view and indices.
SmallVector<Value> getAddress(Operation *access);

} // namespace mlir::tile

#endif // TILEDIALECT_ANALYSIS_TOKENORDER_H
