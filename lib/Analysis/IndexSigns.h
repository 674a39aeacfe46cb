// What follows if the arithmetic of indices does not overflow.

#ifndef TILE_ANALYSIS_INDEXSIGNS_H
#define TILE_ANALYSIS_INDEXSIGNS_H

#include "TileDialect/Analysis/AxisInfo.h"

namespace mlir::tile {

/// A unit attribute on a kernel. It promises that no sum or product of 32 or 64
/// bits that leads to an address or a mask overflows as a signed number.
constexpr StringLiteral kExactIndicesAttr = "tile.exact_indices";

/// Whether `index` is made of sums and products of what is not negative.
bool isNegativeOnlyByOverflow(Value index, const AxisInfoAnalysis &facts);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_INDEXSIGNS_H
