// Which MMAs can sum in tensor memory, and how long their sums can stay there.

#ifndef TILE_ANALYSIS_GPU_SUMCHAINS_H
#define TILE_ANALYSIS_GPU_SUMCHAINS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// A tile that goes from one MMA's result to the next one's accumulator, maybe
/// round loops and through branches, and that nothing else reads on the way. It
/// starts and ends in one block, at an MMA, a loop or a branch.
struct SumChain {
  OpOperand *start = nullptr;
  Value end;
  SmallVector<Operation *> mmas;
  /// The arguments and results of control flow that it passes through.
  SmallVector<Value> carried;
};

/// Why tcgen05 cannot make an MMA that `mma.sync` could, with any warps.
std::optional<StringRef> findTcgen05Obstacle(Operation *mma,
                                             const tile::Target &target);

/// Whether the plan gives `op` to tcgen05.
bool usesTcgen05(Operation *op);

/// Each such MMA is in just one of these, which are in program order.
SmallVector<SumChain, 0> findSumChains(tile::EntryOp kernel);

/// Whether `role` is one that issues such MMAs.
bool issuesMmas(Region &role);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_SUMCHAINS_H
