// Shows that some elements of a tile have no effect. In a GEMM, the rows of A
// from M on reach only the same rows of C, which the store masks out.

#ifndef TILE_TRANSFORMS_POINTERS_UNUSEDELEMENTS_H
#define TILE_TRANSFORMS_POINTERS_UNUSEDELEMENTS_H

#include "Transforms/Pointers/IndexReader.h"

namespace mlir::tile {

/// The conditions under which the elements of `tile` in which `gap` is negative
/// may have any value, if there are such. `gap` must vary along `axis` alone.
std::optional<Inequalities> findWhenUnused(Value tile, int64_t axis,
                                           const Polynomial &gap,
                                           IndexReader &reader);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_POINTERS_UNUSEDELEMENTS_H
