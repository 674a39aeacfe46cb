// Saves the stages of one compilation under $TILE_DUMP_DIR.

#ifndef TILE_COMPILER_DUMP_H
#define TILE_COMPILER_DUMP_H

#include "TileDialect/Compiler/Compile.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace mlir::tile {

/// Does nothing unless the variable is set. A file that cannot be written does
/// not stop the compilation at once; `hasFailed` tells.
class Dump {
public:
  /// Makes a new folder, with the input and a reproducer in it.
  Dump(ModuleOp input, const CompileOptions &options);
  Dump(const Dump &) = delete;
  Dump &operator=(const Dump &) = delete;
  ~Dump();

  bool isEnabled() const { return !folder.empty(); }
  bool hasFailed() const { return writeFailed; }

  void save(const Twine &file, StringRef contents);
  /// Saves the whole module, under the next number.
  void saveStage(StringRef name, Operation *op);
  /// Has `passes` save the module after each pass.
  void watch(PassManager &passes);

private:
  MLIRContext &context;
  const bool wasMultithreaded;
  std::string folder;
  unsigned stages = 0;
  bool writeFailed = false;
};

} // namespace mlir::tile

#endif // TILE_COMPILER_DUMP_H
