// Whole modules: their life, their stored form and pass pipelines.

#include "CAPI/Handles.h"
#include "Compiler/Input.h"
#include "Compiler/InputLimits.h"
#include "Compiler/UpstreamPasses.h"
#include "Support/LargeStack.h"
#include "TileDialect/Compiler/Registration.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassRegistry.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::capi;

TileModule tileModuleCreate(void) {
  auto *module = new TileModuleImpl;
  module->root = ModuleOp::create(UnknownLoc::get(&module->context));
  return module;
}

TileModule tileModuleLoad(const void *bytes, size_t size, const char *name,
                          const char *arch) {
  auto module = std::make_unique<TileModuleImpl>();
  const Call call(*module);
  const StringRef input(static_cast<const char *>(bytes), size);
  module->root =
      loadModule(llvm::MemoryBufferRef(input, name), module->context, arch);
  return module->root ? module.release() : nullptr;
}

void tileModuleDestroy(TileModule module) { delete module; }

TileOp tileModuleGetOp(TileModule module) {
  return wrap(module->root->getOperation());
}

bool tileModuleVerify(TileModule module) {
  const Call call(*module);
  return succeeded(verify(*module->root));
}

bool tileModuleWriteBytecode(TileModule module, TileWriter writer,
                             void *userData) {
  const Call call(*module);
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  if (failed(verify(*module->root)) ||
      failed(writeBytecodeToFile(*module->root, stream)))
    return false;
  writer(bytes.data(), bytes.size(), userData);
  return true;
}

void capi::registerPassesOnce() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    registerPasses();
    registerUpstreamPasses();
  });
}

bool tileModuleRunPasses(TileModule module, const char *pipeline) {
  registerPassesOnce();
  const Call call(*module);
  StringRef text = StringRef(pipeline).trim();
  if (failed(checkText(llvm::MemoryBufferRef(text, "<pipeline>"),
                       module->context)) ||
      failed(verify(*module->root)) || failed(checkCallLimits(*module->root)))
    return false;
  if (text.ends_with(")") && text.consume_front("builtin.module("))
    text = text.drop_back();

  PassManager passes(&module->context, ModuleOp::getOperationName(),
                     PassManager::Nesting::Implicit);
  std::string reason;
  llvm::raw_string_ostream stream(reason);
  if (failed(parsePassPipeline(text, passes, stream))) {
    call.fail() << "invalid pass pipeline: " << StringRef(reason).trim();
    return false;
  }
  OwningOpRef<ModuleOp> copy = module->root->clone();
  if (failed(runOnLargeStack([&] { return passes.run(*copy); })))
    return false;
  module->bury(module->root.release());
  module->root = std::move(copy);
  return true;
}
