// The two ways from kernels to code that `compile` chooses between.

#ifndef TILE_COMPILER_COMPILEKERNELS_H
#define TILE_COMPILER_COMPILEKERNELS_H

#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile {

/// `compile`, for a module of kernels and of functions that become one each.
FailureOr<CompileResult>
compileKernels(ModuleOp module, const CompileOptions &options, OutputKind kind);

/// A cubin for each kernel, made in parallel. Only the first kernel that fails
/// is reported.
FailureOr<std::vector<CompileResult>>
compileEachKernel(ArrayRef<EntryOp> kernels, const CompileOptions &options);

} // namespace mlir::tile

#endif // TILE_COMPILER_COMPILEKERNELS_H
