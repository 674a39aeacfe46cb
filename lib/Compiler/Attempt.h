// One pass from kernels to code. A compilation makes more where ptxas spills.

#ifndef TILE_COMPILER_ATTEMPT_H
#define TILE_COMPILER_ATTEMPT_H

#include "Schedule/SearchLog.h"
#include "TileDialect/Compiler/Compile.h"

namespace mlir::tile {

/// The choices below the schedule that change how many registers code takes.
struct CodeVariant {
  /// Whether LLVM hoists out of inner loops.
  bool hoists = true;
  /// As in AssemblerOptions.
  std::optional<int> registerUsage;
};

/// Compiles a copy of `module`, with the schedules that `log` leads to.
FailureOr<CompileResult> attempt(ModuleOp module, const CompileOptions &options,
                                 OutputKind kind, tile_gpu::SearchLog &log,
                                 CodeVariant variant);

} // namespace mlir::tile

#endif // TILE_COMPILER_ATTEMPT_H
