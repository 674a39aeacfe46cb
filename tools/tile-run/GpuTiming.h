// Times kernels with CUDA events.

#ifndef TILE_RUN_GPUTIMING_H
#define TILE_RUN_GPUTIMING_H

#include "Device.h"
#include "TileDialect/Runtime/Runtime.h"

namespace mlir::tile::run {

/// Repeats `launches`, which have run once, and prints the time of each to
/// standard error. `reset` brings back the state that they started from, and
/// `start` queues one by its number. What they print is dropped.
void timeLaunches(const tilert::Stream &stream, ArrayRef<Launch> launches,
                  function_ref<void()> reset, function_ref<void(size_t)> start);

} // namespace mlir::tile::run

#endif // TILE_RUN_GPUTIMING_H
