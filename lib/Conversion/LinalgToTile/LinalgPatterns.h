// Upstream's header of linalg transforms declares a function `mlir::tile`, so
// it cannot meet our namespace. This file is all that uses it.

#ifndef TILE_CONVERSION_LINALGTOTILE_LINALGPATTERNS_H
#define TILE_CONVERSION_LINALGTOTILE_LINALGPATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tile_linalg {

/// Lowers `linalg.pack` and `unpack`, and arithmetic on whole tensors.
void populateLinalgPatterns(RewritePatternSet &patterns);

} // namespace mlir::tile_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_LINALGPATTERNS_H
