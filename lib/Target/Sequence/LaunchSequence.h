// Turns the host function that --tile-partition-linalg leaves into the data
// that lib/Runtime/Executor.h carries out.

#ifndef TILE_TARGET_SEQUENCE_LAUNCHSEQUENCE_H
#define TILE_TARGET_SEQUENCE_LAUNCHSEQUENCE_H

#include "Runtime/Sequence.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <list>

namespace mlir::tile {

/// Marks a host function.
constexpr StringLiteral kSequenceAttr = "tile.sequence";
/// On its results whose type has lost the `u` that the user wrote.
constexpr StringLiteral kUnsignedAttr = "tile.unsigned";

/// It refers to the function's module and context, which must outlive it.
struct LaunchSequence {
  /// Reports the first op or type that a sequence cannot hold.
  static FailureOr<LaunchSequence> of(func::FuncOp host);

  struct Kernel {
    EntryOp entry;
    /// The kernel's text without its name, which equal kernels share.
    std::string key;
  };
  struct Global : tilert::GlobalRecord {
    /// Equal for two that may share their memory; null if none may.
    Attribute key;
  };

  tilert::FunctionRecord function;
  /// Each by the number that the function's instructions give it.
  std::vector<Kernel> kernels;
  std::vector<Global> globals;
  /// The contents of globals whose attributes store them in another form.
  std::list<std::string> expanded;
};

/// A module that holds a copy of `entry` alone.
OwningOpRef<ModuleOp> isolateKernel(EntryOp entry);

} // namespace mlir::tile

#endif // TILE_TARGET_SEQUENCE_LAUNCHSEQUENCE_H
