// The kernels of a module at any stage.

#ifndef TILE_COMPILER_KERNELS_H
#define TILE_COMPILER_KERNELS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// The parameters of each kernel, by name.
using Kernels = llvm::MapVector<StringRef, ArrayRef<Type>>;

Kernels findKernels(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_COMPILER_KERNELS_H
