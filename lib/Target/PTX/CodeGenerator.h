// From the llvm and nvvm dialects, through LLVM IR, to PTX.

#ifndef TILE_TARGET_PTX_CODEGENERATOR_H
#define TILE_TARGET_PTX_CODEGENERATOR_H

#include "TileDialect/Support/Target.h"
#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::tile {

class CodeGenerator {
public:
  /// Unless it `hoists`, loop invariants are left to ptxas, which moves only
  /// those that it has registers for.
  CodeGenerator(const Target &target, unsigned optLevel, bool lineInfo,
                bool hoists);
  ~CodeGenerator();

  /// Translates the output of `--convert-tile-nvvm-to-llvm`, links what it
  /// calls of libdevice, and optimises. Changes the locations in `module`.
  LogicalResult translate(ModuleOp module);

  /// These follow `translate`. Nothing follows `emitPTX`.
  std::string printLLVMIR() const;
  FailureOr<std::string> emitPTX(Location loc);

private:
  LogicalResult optimize(Location loc);
  LogicalResult takeErrors(Location loc);

  unsigned optLevel;
  bool lineInfo;
  bool hoists;
  std::string errors;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> code;
};

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_CODEGENERATOR_H
