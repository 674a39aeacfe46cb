// Keeps objects alive for the GPU. A thread of the runtime's drops them
// afterwards, since the driver's callbacks may not call the driver.

#ifndef TILE_RUNTIME_RETENTION_H
#define TILE_RUNTIME_RETENTION_H

#include "Runtime/Stream.h"

namespace tilert {

/// Until the graph, and all that was made from it, is gone and has run.
void keepWithGraph(cu::Graph graph, std::shared_ptr<void> object);

/// Until the work now in `stream` is done, or with the graph that captures it.
/// The stream's context must be current.
void keepUntilDone(const TileRtStreamImpl &stream,
                   std::shared_ptr<void> object);

} // namespace tilert

#endif // TILE_RUNTIME_RETENTION_H
