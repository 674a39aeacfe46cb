// Whole functions: those that are called with arrays, and become several
// kernels and a launch sequence.

#ifndef TILE_COMPILER_FUNCTIONS_H
#define TILE_COMPILER_FUNCTIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// The public functions. Beside kernels, which may call those of `tile` ops,
/// only the ones that hold linalg count.
SmallVector<func::FuncOp> findFunctions(ModuleOp module);

/// That of this name; null, with an error that lists the others, if there is
/// none.
func::FuncOp lookUpFunction(ModuleOp module, StringRef name);

/// Whether `--convert-linalg-to-tile` makes one kernel of it. Reports nothing.
bool convertsToOneKernel(func::FuncOp function);

/// A copy of `module` without `functions` and what only they use.
OwningOpRef<ModuleOp> copyWithout(ModuleOp module,
                                  ArrayRef<func::FuncOp> functions);

/// Leaves nothing else in the function's module, and keeps it from becoming one
/// kernel as well.
void keepOnlySequence(func::FuncOp function);

struct Partitioned {
  /// Of the kernels, the weights and `host`.
  OwningOpRef<ModuleOp> module;
  func::FuncOp host;
};

/// Runs `--tile-partition-linalg` on a copy, unless it has run already.
FailureOr<Partitioned> partitionFunction(func::FuncOp function);

} // namespace mlir::tile

#endif // TILE_COMPILER_FUNCTIONS_H
