// The places where a kernel can run, each in a file of its own.

#ifndef TILE_RUN_DEVICE_H
#define TILE_RUN_DEVICE_H

#include "Arguments.h"
#include "TileDialect/Compiler/Compile.h"

#include <array>

namespace mlir::tile::run {

struct Launch {
  /// A device may lower this in place.
  ModuleOp module;
  std::string entry;
  std::array<uint32_t, 3> grid;
  /// The kernel's writes end up in these arrays.
  std::vector<Argument> arguments;
  CompileOptions compileOptions;
  std::optional<uint64_t> seed;
};

/// Runs the launch to its end, or reports why not through the diagnostic
/// engine.
using Device = LogicalResult (*)(Launch &launch);

LogicalResult runOnInterpreter(Launch &launch);
LogicalResult runOnSimulator(Launch &launch);
LogicalResult runOnGpu(Launch &launch);

/// The name of the GPU that `runOnGpu` uses, if there is one.
std::optional<std::string> findGpu();

} // namespace mlir::tile::run

#endif // TILE_RUN_DEVICE_H
