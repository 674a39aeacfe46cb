// `--function`: one call of a whole function.

#ifndef TILE_RUN_CALL_H
#define TILE_RUN_CALL_H

#include "Arguments.h"
#include "TileDialect/Compiler/Compile.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tile-c/Runtime.h"

namespace mlir::tile::run {

struct Call {
  llvm::Error parseArguments(ArrayRef<std::string> words);
  /// Each reports a failure through the diagnostic engine. Afterwards only the
  /// arguments that the function may have written still have their arrays.
  LogicalResult runOnCpu(bool interprets);
  LogicalResult runOnGpu();

  func::FuncOp function;
  CompileOptions compileOptions;
  /// For the simulator.
  std::optional<uint64_t> seed;
  /// For the GPU.
  bool isTimed = false;
  /// All are arrays, scalars too.
  std::vector<Argument> arguments, results;
};

} // namespace mlir::tile::run

#endif // TILE_RUN_CALL_H
