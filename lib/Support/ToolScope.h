// How a command-line tool ends when something outside it goes wrong.

#ifndef TILE_SUPPORT_TOOLSCOPE_H
#define TILE_SUPPORT_TOOLSCOPE_H

#include "llvm/Support/InitLLVM.h"

#include <optional>

namespace mlir::tile {

/// `llvm::InitLLVM`, and one line of error for a signal, a closed pipe, a lack
/// of memory, and standard output that cannot be written. For `main` only: a
/// library must leave the handlers of its host alone.
class ToolScope {
public:
  ToolScope(int &argc, char **&argv);

private:
  std::optional<llvm::InitLLVM> init;
};

} // namespace mlir::tile

#endif // TILE_SUPPORT_TOOLSCOPE_H
