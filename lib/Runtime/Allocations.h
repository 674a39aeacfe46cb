// The runtime's own memory, with the streams and graphs that have been given an
// address in it, so that freeing it can wait for them.

#ifndef TILE_RUNTIME_ALLOCATIONS_H
#define TILE_RUNTIME_ALLOCATIONS_H

#include "Runtime/Stream.h"
#include "tile-c/Runtime.h"

#include <span>

namespace tilert {

// In each of these, the stream's context must be current.

void trackAllocation(TileRtStreamImpl &stream, TileRtMemoryKind kind,
                     void *address, size_t bytes);

/// Notes that the work just queued may use those of `values` that are pointers
/// into tracked memory. `graph` is the one that captures the stream, or null.
void noteUses(TileRtStreamImpl &stream, cu::Graph graph,
              std::span<const TileRtArgument> values);

/// Frees after the work in `stream` and every noted use.
void freeAllocation(TileRtStreamImpl &stream, TileRtMemoryKind kind,
                    void *address);

} // namespace tilert

#endif // TILE_RUNTIME_ALLOCATIONS_H
