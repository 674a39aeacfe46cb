// How a command-line tool ends when something outside it goes wrong. After
// SIGINT, SIGTERM or SIGHUP it finishes the files that it is writing, and dies
// of that signal. Only SIGKILL, in that moment, can leave a `.tile-N.tmp`.

#ifndef TILE_SUPPORT_TOOLSCOPE_H
#define TILE_SUPPORT_TOOLSCOPE_H

#include "llvm/Support/InitLLVM.h"

#include <optional>

namespace mlir::tile {

/// `llvm::InitLLVM`, and one line of error for a signal, a closed pipe, a lack
/// of memory, and standard output that cannot be written. For `main` only: a
/// library must leave the handlers of its host alone. It also calls
/// `hideRegisteredOptions`.
class ToolScope {
public:
  ToolScope(int &argc, char **&argv);

private:
  std::optional<llvm::InitLLVM> init;
};

/// Moves the options that exist so far, such as the hundreds that LLVM
/// registers at start-up, from `--help` to `--help-hidden`.
void hideRegisteredOptions();

} // namespace mlir::tile

#endif // TILE_SUPPORT_TOOLSCOPE_H
