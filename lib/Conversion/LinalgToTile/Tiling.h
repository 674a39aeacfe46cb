// Chooses how many steps of each loop a tile holds.

#ifndef TILE_CONVERSION_LINALGTOTILE_TILING_H
#define TILE_CONVERSION_LINALGTOTILE_TILING_H

#include "Conversion/LinalgToTile/Kernel.h"

namespace mlir::tile::from_linalg {

/// Of an H100 or H200. Other GPUs get the same tiles.
constexpr int64_t kMultiprocessors = 132;
/// The widest head whose sums fit in registers beside the scores.
constexpr int64_t kMaxHead = 256;

struct Tiling {
  int64_t getSize(Expr loop) const { return sizes.lookup_or(loop, 1); }
  /// Whether one tile covers the loop.
  bool isWhole(Expr loop) const;
  /// Whether the last tile may cross the loop's end.
  bool isRagged(Expr loop) const;
  /// Those of `loops` that are axes of tiles, in order.
  Exprs getAxes(ArrayRef<Expr> loops) const;

  DenseMap<Expr, int64_t> sizes{};
  /// All loops, in the order of the axes of tiles.
  Exprs order;
  /// The loops along the rows and columns of the last MMA, if it has them.
  Expr rows = nullptr;
  Expr columns = nullptr;
  bool avoidsClusters = false;
};

/// `given` sizes stand. `mmaSizes` may ask for the M, N and K of each MMA, with
/// 0 for no wish.
Tiling chooseTiling(const Kernel &kernel, DenseMap<Expr, int64_t> given,
                    ArrayRef<int64_t> mmaSizes = {});

/// Of an `Mma` or an `Attention`.
bool usesTensorCores(Expr node);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_TILING_H
