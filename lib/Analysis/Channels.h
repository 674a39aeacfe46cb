// One view of the values that `scf.for`, `scf.if` and `scf.while` carry.

#ifndef TILE_ANALYSIS_CHANNELS_H
#define TILE_ANALYSIS_CHANNELS_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Operands and the values they flow into, which come and go together. For an
/// `iter_args` entry, the sources are its initial and its yielded value, and
/// the sinks its block argument and its result.
struct Channel {
  SmallVector<OpOperand *, 2> sources;
  SmallVector<Value, 2> sinks;
};

/// Whether `op` is one of the three ops.
bool hasChannels(Operation *op);

SmallVector<Channel> getChannels(Operation *op);

/// The channel that `sink` reads, if it is a sink.
std::optional<Channel> getChannelInto(Value sink);

/// The channel that `source` feeds, if it is a source.
std::optional<Channel> getChannelFrom(OpOperand &source);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_CHANNELS_H
