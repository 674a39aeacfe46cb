#include "Compiler/Input.h"
#include "Compiler/InputLimits.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Target/TileIR.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;

static constexpr StringLiteral kByteOrderMark = "\xEF\xBB\xBF";

static InFlightDiagnostic refuse(StringRef name, MLIRContext &context) {
  return emitError(UnknownLoc::get(&context))
         << "cannot read '" << name << "': ";
}

static LogicalResult checkSize(size_t bytes, StringRef name,
                               MLIRContext &context) {
  if (bytes <= kMaxInputBytes)
    return success();
  return refuse(name, context)
         << "input is limited to " << (kMaxInputBytes >> 20) << " MiB";
}

/// The parser wants a terminating NUL, and bytecode wants alignment.
static std::unique_ptr<llvm::MemoryBuffer> copyInput(StringRef bytes,
                                                     StringRef name) {
  bytes.consume_front(kByteOrderMark);
  return llvm::MemoryBuffer::getMemBufferCopy(bytes, name);
}

/// Stops just past the size limit, as a pipe may never end.
static llvm::Expected<std::string> readBytes(StringRef path) {
  llvm::Expected<fs::file_t> file =
      path == "-" ? fs::getStdinHandle() : fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  const llvm::scope_exit close([&] {
    if (path != "-")
      (void)fs::closeFile(*file);
  });
  std::string bytes;
  std::vector<char> chunk(size_t{1} << 16);
  while (bytes.size() <= kMaxInputBytes) {
    llvm::Expected<size_t> count = fs::readNativeFile(*file, chunk);
    if (!count)
      return count.takeError();
    if (*count == 0)
      break;
    bytes.append(chunk.data(), *count);
  }
  return bytes;
}

std::unique_ptr<llvm::MemoryBuffer> tile::readInput(StringRef path,
                                                    MLIRContext &context) {
  const StringRef name = path == "-" ? "<stdin>" : path;
  llvm::Expected<std::string> bytes = readBytes(path);
  if (!bytes) {
    refuse(name, context) << toString(bytes.takeError());
    return nullptr;
  }
  if (failed(checkSize(bytes->size(), name, context)))
    return nullptr;
  return copyInput(*bytes, name);
}

bool tile::isAnyBytecode(llvm::MemoryBufferRef input) {
  return isBytecode(input) || isTileIRBytecode(input.getBuffer());
}

LogicalResult tile::checkText(llvm::MemoryBufferRef text,
                              MLIRContext &context) {
  const StringRef bytes = text.getBuffer();
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    return refuse(text.getBufferIdentifier(), context)
           << "it is UTF-16; save it as UTF-8";
  if (bytes.contains('\0'))
    return refuse(text.getBufferIdentifier(), context)
           << "it is neither MLIR text, MLIR bytecode nor Tile IR bytecode";
  return checkTextLimits(text, context);
}

/// Loads the main buffer of `sources`.
static OwningOpRef<ModuleOp> load(const llvm::SourceMgr &sources,
                                  MLIRContext &context, StringRef arch) {
  const llvm::MemoryBufferRef input =
      *sources.getMemoryBuffer(sources.getMainFileID());
  if (isTileIRBytecode(input.getBuffer()))
    return importTileIR(input, &context, arch.empty() ? kDefaultArch : arch);

  const bool isText = !isBytecode(input);
  if (isText && failed(checkText(input, context)))
    return nullptr;
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/isText));
  if (module && !isText &&
      (failed(checkNestingLimits(*module)) || failed(verify(*module))))
    return nullptr;
  return module;
}

OwningOpRef<ModuleOp> tile::loadModule(llvm::MemoryBufferRef input,
                                       MLIRContext &context, StringRef arch) {
  const StringRef name = input.getBufferIdentifier();
  if (failed(checkSize(input.getBufferSize(), name, context)))
    return nullptr;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(copyInput(input.getBuffer(), name), SMLoc());
  return load(sources, context, arch);
}

OwningOpRef<ModuleOp> tile::loadModuleFile(StringRef path,
                                           llvm::SourceMgr &sources,
                                           MLIRContext &context,
                                           StringRef arch) {
  std::unique_ptr<llvm::MemoryBuffer> buffer = readInput(path, context);
  if (!buffer)
    return nullptr;
  llvm::SourceMgr input;
  input.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*buffer), SMLoc());
  if (!isAnyBytecode(*buffer))
    sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  return load(input, context, arch);
}
