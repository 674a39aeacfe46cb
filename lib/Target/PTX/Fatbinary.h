// Runs NVIDIA's `fatbinary`, which lies beside its assembler.

#ifndef TILE_TARGET_PTX_FATBINARY_H
#define TILE_TARGET_PTX_FATBINARY_H

#include "mlir/IR/Location.h"

#include <string>

namespace mlir::tile {

struct FatbinImage {
  /// As in "sm_90a".
  std::string gpuName;
  std::string cubin;
};

/// One file, from which the driver takes the cubin that suits its GPU.
FailureOr<std::string> createFatbin(ArrayRef<FatbinImage> images, Location loc);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_FATBINARY_H
