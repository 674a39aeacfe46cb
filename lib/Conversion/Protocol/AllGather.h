// An all-gather as stores to other blocks' shared memory, counted by mbarriers.

#ifndef TILE_CONVERSION_PROTOCOL_ALLGATHER_H
#define TILE_CONVERSION_PROTOCOL_ALLGATHER_H

#include "Conversion/Protocol/ProtocolBuilder.h"

namespace mlir::tile_gpu {

/// One thread runs this, before any block of the cluster gathers.
void initializeAllGather(ProtocolBuilder &b, AllGatherOp op);

/// Leaves `op` with no uses. `round` counts how often it has run.
void lowerAllGather(AllGatherOp op, Value &round);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_PROTOCOL_ALLGATHER_H
