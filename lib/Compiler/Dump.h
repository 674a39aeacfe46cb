// Saves the stages of one compilation, in memory or under $TILE_DUMP_DIR.

#ifndef TILE_COMPILER_DUMP_H
#define TILE_COMPILER_DUMP_H

#include "TileDialect/Compiler/Compile.h"

namespace mlir::tile {

/// Does nothing unless the variable or `keepStages` is set. A file that cannot
/// be written does not stop the compilation at once; `hasFailed` tells.
class Dump {
public:
  /// Makes a new folder, with the input and a reproducer in it.
  Dump(ModuleOp input, const CompileOptions &options);
  Dump(const Dump &) = delete;
  Dump &operator=(const Dump &) = delete;
  ~Dump();

  bool isEnabled() const { return keepsStages || !folder.empty(); }
  bool hasFailed() const { return writeFailed; }

  void save(const Twine &file, StringRef contents);
  /// Saves the whole module, under the next number.
  void saveStage(StringRef name, Operation *op);
  void saveLLVMIR(std::string text);
  /// Has `passes` save the module after each pass.
  void watch(PassManager &passes);
  std::vector<CompileStage> takeStages() { return std::move(kept); }

private:
  MLIRContext &context;
  const bool wasMultithreaded;
  const bool keepsStages;
  std::vector<CompileStage> kept;
  std::string folder;
  unsigned stages = 0;
  bool writeFailed = false;
};

} // namespace mlir::tile

#endif // TILE_COMPILER_DUMP_H
