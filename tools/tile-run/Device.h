// The places where kernels can run, each in a file of its own.

#ifndef TILE_RUN_DEVICE_H
#define TILE_RUN_DEVICE_H

#include "Arguments.h"
#include "TileDialect/Compiler/Compile.h"

#include <array>

namespace mlir::tile::run {

struct Launch {
  std::string entry;
  std::array<uint32_t, 3> grid;
  /// Those of the `Sequence` that are this kernel's.
  ArrayRef<Argument> arguments;
};

/// Kernels that run one after another. Only arrays carry over between them:
/// each starts with the initial values of the module's globals.
struct Sequence {
  /// A device may lower this in place.
  ModuleOp module;
  std::vector<Launch> launches;
  /// Of all the launches, in order. The kernels' writes end up in the arrays.
  ArrayRef<Argument> arguments;
  CompileOptions compileOptions;
  /// For the simulator.
  std::optional<uint64_t> seed;
  /// For the GPU.
  bool isTimed = false;
};

/// Runs the sequence to its end, or reports why not through the diagnostic
/// engine.
using Device = LogicalResult (*)(const Sequence &sequence);

LogicalResult runOnInterpreter(const Sequence &sequence);
LogicalResult runOnSimulator(const Sequence &sequence);
LogicalResult runOnGpu(const Sequence &sequence);

/// The name of the GPU that `runOnGpu` uses, if there is one.
std::optional<std::string> findGpu();

} // namespace mlir::tile::run

#endif // TILE_RUN_DEVICE_H
