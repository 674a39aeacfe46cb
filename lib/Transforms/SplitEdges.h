// Finds what sets the first and last steps of a loop apart from the rest.

#ifndef TILE_TRANSFORMS_SPLITEDGES_H
#define TILE_TRANSFORMS_SPLITEDGES_H

#include "Transforms/SplitConditions.h"

namespace mlir::tile {

/// The steps away from the edges of an array: those on which boundary tests
/// and clamps come out as usual, `vector.create_mask` masks nothing, and
/// transfers are in bounds. Those in inner loops count too, so the outer loop
/// of a stencil sheds its first and last rows.
std::optional<Interior> findStepsBetweenEdges(CountedLoop loop,
                                              const InvariantValues &invariants,
                                              AffineIndexAnalysis &affine);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_SPLITEDGES_H
