// How warps can find the operands that a load will have some iterations later.

#ifndef TILE_ANALYSIS_GPU_LOOKAHEAD_H
#define TILE_ANALYSIS_GPU_LOOKAHEAD_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile_gpu {

struct Lookahead {
  /// For a load or copy right inside an `scf.for`, if all that computes its
  /// operands there may also run past the loop's end.
  static std::optional<Lookahead> of(Operation *load);

  scf::ForOp getOutermost() const {
    return cast<scf::ForOp>(bodies.front()->getParentOp());
  }
  /// Whether the look ends with a short loop, which starts again and again.
  bool isShortSighted() const;

  /// Those of the loops that it sees through, outermost first. All but the
  /// first have a few trips, and always the same.
  SmallVector<Block *, 2> bodies;
  /// What the operands, and the next values of `carried`, come from. Each op
  /// follows those that it uses.
  SmallVector<Operation *> ops;
  /// Arguments of the loop. There are none if there are several loops.
  SmallVector<BlockArgument, 2> carried;
};

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_LOOKAHEAD_H
