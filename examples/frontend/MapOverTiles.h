#ifndef FORMULA_MAPOVERTILES_H
#define FORMULA_MAPOVERTILES_H

#include "mlir/Pass/Pass.h"

namespace formula {

/// Replaces each function of f32 scalars with a kernel that applies it to
/// vectors, `tileSize` elements for each tile block. The caller promises
/// that the vectors start on multiples of `alignment` bytes.
std::unique_ptr<mlir::Pass> createMapOverTilesPass(int64_t tileSize,
                                                   uint64_t alignment);

} // namespace formula

#endif // FORMULA_MAPOVERTILES_H
