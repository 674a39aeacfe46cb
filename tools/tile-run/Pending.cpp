// Stands in for the parts of Compile.h that are declared but not yet defined.

#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Target/TileIR.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

OwningOpRef<ModuleOp> tile::loadModuleFile(StringRef path,
                                           llvm::SourceMgr &sources,
                                           MLIRContext &context) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (file && isTileIRBytecode((*file)->getBuffer()))
    return importTileIR(**file, &context, "sm_90a");
  return parseSourceFile<ModuleOp>(path, sources, &context);
}

LogicalResult tile::writeFile(StringRef path, StringRef contents,
                              MLIRContext &context) {
  if (llvm::Error error = llvm::writeToOutput(path, [&](raw_ostream &stream) {
        stream << contents;
        return llvm::Error::success();
      }))
    return emitError(UnknownLoc::get(&context)) << toString(std::move(error));
  return success();
}

FailureOr<tile::CompileResult>
tile::compile(ModuleOp module, const CompileOptions &, OutputKind) {
  return emitError(module.getLoc()) << "this build has no code generator";
}
