// The view access that does what an access through pointers does.

#ifndef TILE_TRANSFORMS_POINTERS_VIEWPLAN_H
#define TILE_TRANSFORMS_POINTERS_VIEWPLAN_H

#include "Transforms/Pointers/IndexReader.h"

namespace mlir::tile {

struct ViewPlan {
  /// One for each side above 1 of the tile.
  struct Axis {
    int64_t side;
    Polynomial stride;
    /// The tile's first coordinate in the array, and the array's size.
    Polynomial start, size;
    /// If there are any, the size is instead the least of these, within 0 and
    /// `side`. Such an array starts at the tile.
    SmallVector<Polynomial, 0> limits;
    bool hasWideStride = false;
  };

  /// For a `load_ptr_tko` or `store_ptr_tko`. A remark gives the reason for a
  /// failure.
  static FailureOr<ViewPlan> of(Operation *access, IndexReader &reader);

  /// Builds the view access just before the original, and leaves that in place.
  /// The view itself may go ahead of the loops in which it does not change.
  Operation *build(bool hoistsView) const;

  /// Replaces the original, which a branch must guard by now.
  void apply() const;

  Operation *access;
  /// The array starts `offset` elements past `base`.
  Value base;
  Polynomial offset;
  SmallVector<Axis, 0> axes;
  /// Unless these hold, the mask is false in every element.
  Inequalities switches;
  /// Unless these hold, the plan is wrong.
  Inequalities conditions;
  /// Whether ordinary launches break the conditions, at the edges of arrays.
  bool failsAtEdges = false;
};

/// Says why `access` is not raised.
LogicalResult keepPointers(Operation *access, const Twine &reason);

constexpr StringLiteral kRaisePass = "tile-raise-pointers";

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_POINTERS_VIEWPLAN_H
