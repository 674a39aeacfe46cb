// Changes of layout that need no shared memory, as each warp already holds the
// elements that it wants.

#ifndef TILE_ANALYSIS_GPU_LAYOUTSHUFFLE_H
#define TILE_ANALYSIS_GPU_LAYOUTSHUFFLE_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// Says what becomes of each index bit. From an accumulator to an 8-bit left
/// operand, with columns as bits:
///
///   reg[1, 8, 16], lane[2, 4, ...]  ->  reg[1, 2, 16], lane[4, 8, ...]
///
/// 1 and 16 make a word, 8 trades places with 2, and 4 only changes lanes.
struct LayoutShuffle {
  /// A bit that leaves the registers, and one that comes to them from the
  /// lanes. In round r, a lane sends the word with `leaving = r ^ arriving`, so
  /// that each lane is asked for only one word.
  struct Trade {
    Bits leaving;
    Bits arriving;
  };

  /// Bits that stay in registers, and whose elements move as one word.
  LinearMap word;
  /// Bits that go where threads held copies. Each drops the half it has no use
  /// for, which gives the layout `senders`.
  Bits dropped = 0;
  Layout senders;
  SmallVector<Trade> trades;
  /// Bits that arrive with no partner. Each doubles the shuffles.
  Bits gathered = 0;
  /// Bits that leave with no partner. The receiver picks from both halves.
  Bits picked = 0;
  int64_t numShuffles = 0;
  int64_t numSelects = 0;

  /// Nothing if elements must change warps, or shared memory is cheaper.
  static std::optional<LayoutShuffle> plan(const Layout &from, const Layout &to,
                                           int64_t elementBytes);
  /// Nothing for an op other than `convert_layout`.
  static std::optional<LayoutShuffle> of(Operation *op);
};

/// Whether `op` has no effect beyond its results in registers.
inline bool onlyComputes(Operation *op) {
  return isMemoryEffectFree(op) || LayoutShuffle::of(op);
}

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_LAYOUTSHUFFLE_H
