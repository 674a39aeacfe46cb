#include "Target/PTX/Libdevice.h"
#include "Target/PTX/Toolkit.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

static std::optional<Location> findFirstCall(ModuleOp source) {
  std::optional<Location> loc;
  source.walk([&](LLVM::CallOp call) {
    if (!call.getCallee().value_or("").starts_with("__nv_"))
      return WalkResult::advance();
    loc = call.getLoc();
    return WalkResult::interrupt();
  });
  return loc;
}

/// nvcc contracts products and sums inside libdevice, so the last bits of its
/// results, which programs compare with, depend on that.
static void adopt(llvm::Module &code, const llvm::StringSet<> &linked) {
  for (StringRef name : linked.keys()) {
    llvm::GlobalValue *global = code.getNamedValue(name);
    if (!global || global->isDeclaration())
      continue;
    global->setLinkage(llvm::GlobalValue::InternalLinkage);
    if (auto *function = dyn_cast<llvm::Function>(global))
      for (llvm::Instruction &instruction : llvm::instructions(function))
        if (llvm::is_contained({llvm::Instruction::FAdd,
                                llvm::Instruction::FSub,
                                llvm::Instruction::FMul},
                               instruction.getOpcode()))
          instruction.setHasAllowContract(true);
  }
}

LogicalResult tile::linkLibdevice(llvm::Module &code, ModuleOp source) {
  const std::optional<Location> loc = findFirstCall(source);
  if (!loc)
    return success();
  FailureOr<std::string> file = findLibdevice(*loc);
  if (failed(file))
    return failure();

  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(*file, error, code.getContext());
  if (!library)
    return emitError(*loc) << "cannot read " << *file << ": "
                           << error.getMessage().str();
  library->setTargetTriple(code.getTargetTriple());
  library->setDataLayout(code.getDataLayout());
  if (llvm::Linker::linkModules(code, std::move(library),
                                llvm::Linker::LinkOnlyNeeded, adopt))
    return emitError(*loc) << "cannot link " << *file;

  // As with nvcc's defaults.
  code.addModuleFlag(llvm::Module::Override, "nvvm-reflect-prec-sqrt", 1);
  for (const llvm::Function &function : code)
    if (function.isDeclaration() && function.getName().starts_with("__nv_") &&
        !function.use_empty())
      return emitError(*loc)
             << *file << " has no function " << function.getName().str();
  return success();
}
