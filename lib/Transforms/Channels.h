// Edits of the values that `scf.for`, `scf.if` and `scf.while` carry.

#ifndef TILE_TRANSFORMS_CHANNELS_H
#define TILE_TRANSFORMS_CHANNELS_H

#include "Analysis/Channels.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::tile {

/// Replaces `op` with a copy that has one more result of each of `types`. A
/// loop also gets arguments of these types in each block. The caller must
/// append the operands that feed them, to the copy and to each terminator.
Operation *appendSinks(Operation *op, TypeRange types);

void appendOperands(Operation *op, ValueRange values);

/// Removes channels whose sinks have no use left. This replaces `op`.
void eraseChannels(RewriterBase &rewriter, Operation *op,
                   ArrayRef<Channel> channels);

/// Where all that reaches a sink of `op` is one value from outside, gives its
/// users that value. Returns whether there was such a user.
bool bypassUnchangingChannels(RewriterBase &rewriter, Operation *op);

/// Erases the ops and channels under `root` on which no side effect depends,
/// cycles through loops included. Returns whether there were any.
bool eraseDeadValues(Operation *root);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_CHANNELS_H
