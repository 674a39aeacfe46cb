// CUDA's math library, which comes as LLVM bitcode.

#ifndef TILE_TARGET_PTX_LIBDEVICE_H
#define TILE_TARGET_PTX_LIBDEVICE_H

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::tile {

/// Adds to `code` the libdevice functions that `source`, from which it was
/// translated, calls. Without such calls, libdevice need not be installed.
LogicalResult linkLibdevice(llvm::Module &code, ModuleOp source);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_LIBDEVICE_H
