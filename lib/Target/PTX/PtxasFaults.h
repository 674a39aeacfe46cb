// Rewords the instructions that ptxas miscompiles, and that LLVM has no other
// way to write.

#ifndef TILE_TARGET_PTX_PTXASFAULTS_H
#define TILE_TARGET_PTX_PTXASFAULTS_H

#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir::tile {

std::string avoidPtxasFaults(StringRef ptx);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_PTXASFAULTS_H
