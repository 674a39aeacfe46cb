// Branches whose `else` is there to be right, and need not be fast.

#ifndef TILE_ANALYSIS_RAREBRANCHES_H
#define TILE_ANALYSIS_RAREBRANCHES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// A hint on an `scf.if`: nearly every launch takes only its first arm.
constexpr StringLiteral kRareElseAttr = "tile.rare_else";

inline bool hasRareElse(Operation *op) {
  return isa<scf::IfOp>(op) && op->hasAttr(kRareElseAttr);
}

inline bool isRareElse(Region &region) {
  return hasRareElse(region.getParentOp()) && region.getRegionNumber() == 1;
}

/// Whether `op` is in such an `else`, at any depth.
inline bool runsRarely(Operation *op) {
  for (; op->getParentOp(); op = op->getParentOp())
    if (isRareElse(*op->getParentRegion()))
      return true;
  return false;
}

} // namespace mlir::tile

#endif // TILE_ANALYSIS_RAREBRANCHES_H
