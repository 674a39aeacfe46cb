#include "Compiler/Input.h"
#include "Compiler/InputLimits.h"
#include "Compiler/Reader.h"
#include "Compiler/Weights.h"
#include "Support/Files.h"
#include "Target/Triton/Import.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Target/TileIR.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr StringLiteral kByteOrderMark = "\xEF\xBB\xBF";

InFlightDiagnostic tile::refuseInput(StringRef name, MLIRContext &context) {
  return emitError(UnknownLoc::get(&context))
         << "cannot read '" << name.str() << "': ";
}

static LogicalResult checkSize(llvm::MemoryBufferRef input,
                               MLIRContext &context) {
  if (input.getBufferSize() <= kMaxInputBytes)
    return success();
  return refuseInput(input.getBufferIdentifier(), context)
         << describeSizeLimit();
}

/// The parser wants a terminating NUL, and counts lines by LF alone. Bytecode
/// wants alignment.
static std::unique_ptr<llvm::MemoryBuffer> copyInput(StringRef bytes,
                                                     StringRef name) {
  bytes.consume_front(kByteOrderMark);
  auto copy =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(bytes.size(), name);
  llvm::copy(bytes, copy->getBufferStart());
  if (!isAnyBytecode(*copy))
    for (size_t at = bytes.find('\r'); at != StringRef::npos;
         at = bytes.find('\r', at + 1))
      if (!bytes.substr(at + 1).starts_with('\n'))
        copy->getBuffer()[at] = '\n';
  return copy;
}

static StringRef getInputName(StringRef path) {
  return path == "-" ? "<stdin>" : path;
}

static std::unique_ptr<llvm::MemoryBuffer>
readBytes(StringRef path, MLIRContext &context,
          function_ref<bool(StringRef)> mayExceed = nullptr) {
  auto file = readFile(path, kMaxInputBytes, mayExceed);
  if (file)
    return std::move(*file);
  refuseInput(getInputName(path), context)
      << (file.getError() == std::errc::file_too_large
              ? describeSizeLimit()
              : file.getError().message());
  return nullptr;
}

std::unique_ptr<llvm::MemoryBuffer> tile::readInput(StringRef path,
                                                    MLIRContext &context) {
  const std::unique_ptr<llvm::MemoryBuffer> file = readBytes(path, context);
  return file ? copyInput(file->getBuffer(), getInputName(path)) : nullptr;
}

bool tile::isAnyBytecode(llvm::MemoryBufferRef input) {
  return isBytecode(input) || isTileIRBytecode(input.getBuffer());
}

/// MLIR starts with ASCII, so its zero bytes show how wide a character is.
static bool hasCharacterWidth(StringRef bytes, size_t width) {
  constexpr size_t kMarkBytes = 4, kSampleBytes = 16;
  const StringRef sample = bytes.substr(kMarkBytes, kSampleBytes);
  return llvm::all_of(llvm::seq(kSampleBytes / width), [&](size_t number) {
    return sample.substr(number * width, width).count('\0') == width - 1;
  });
}

/// Why `bytes` are not text for the parser, or "".
static std::string findEncodingFault(StringRef bytes) {
  const size_t zero = bytes.find('\0');
  if (zero == StringRef::npos)
    return "";
  if (hasCharacterWidth(bytes, 4))
    return "it is UTF-32; save it as UTF-8";
  if (hasCharacterWidth(bytes, 2) ||
      llvm::hasUTF16ByteOrderMark({bytes.data(), bytes.size()}))
    return "it is UTF-16; save it as UTF-8";
  return "it is neither MLIR text, MLIR bytecode nor Tile IR bytecode: line " +
         std::to_string(bytes.take_front(zero).count('\n') + 1) +
         " holds a zero byte";
}

LogicalResult tile::checkText(llvm::MemoryBufferRef text,
                              MLIRContext &context) {
  if (failed(checkSize(text, context)))
    return failure();
  if (const std::string fault = findEncodingFault(text.getBuffer());
      !fault.empty())
    return refuseInput(text.getBufferIdentifier(), context) << fault;
  return checkTextLimits(text, context);
}

/// What to parse in place of `input`; null if it is not safe.
static std::unique_ptr<llvm::MemoryBuffer> screen(llvm::MemoryBufferRef input,
                                                  MLIRContext &context) {
  if (!isBytecode(input) && failed(checkText(input, context)))
    return nullptr;
  return isBytecode(input) || input.getBuffer().contains("linalg.")
             ? runReader(input, context)
             : llvm::MemoryBuffer::getMemBuffer(input);
}

static LogicalResult checkBeforeVerifier(ModuleOp module) {
  const WalkResult walk = module.walk([](Operation *op) -> WalkResult {
    // The verifier of `gpu.container_module` reads these before their own runs.
    if (isa<gpu::GPUFuncOp, gpu::LaunchFuncOp>(op))
      return op->getName().verifyInvariants(op);
    return checkLinalgMapCount(op);
  });
  return failure(walk.wasInterrupted() || failed(checkCallLimits(module)));
}

LogicalResult tile::checkModuleText(llvm::MemoryBufferRef text,
                                    MLIRContext &context) {
  if (!screen(text, context))
    return failure();
  if (!text.getBuffer().contains("func.func") &&
      !text.getBuffer().contains("gpu.container_module") &&
      !text.getBuffer().contains("linalg."))
    return success();
  OwningOpRef<ModuleOp> module;
  {
    const ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
    module = parseSourceString<ModuleOp>(
        text.getBuffer(), ParserConfig(&context, /*verifyAfterParse=*/false),
        text.getBufferIdentifier());
  }
  return module ? checkBeforeVerifier(*module) : success();
}

/// The weights of `input` have been cut from `text` and from `bytecode`.
static OwningOpRef<ModuleOp> parse(std::unique_ptr<llvm::MemoryBuffer> input,
                                   StringRef text, StringRef bytecode,
                                   MLIRContext &context) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(input), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!module || failed(restoreWeights(*module, text, bytecode)) ||
      failed(checkBeforeVerifier(*module)) ||
      failed(isTriton(*module) ? importTriton(*module) : verify(*module)))
    return nullptr;
  return module;
}

static OwningOpRef<ModuleOp> loadBytecode(llvm::MemoryBufferRef given,
                                          MLIRContext &context) {
  if (given.getBuffer().contains("tt.func"))
    loadTritonDialect(context);
  const std::unique_ptr<llvm::MemoryBuffer> read = screen(given, context);
  if (!read)
    return nullptr;
  const StringRef text = read->getBuffer(), name = read->getBufferIdentifier();
  if (isBytecode(*read))
    return parse(copyInput(given.getBuffer(), name), "", "", context);
  return parse(llvm::MemoryBuffer::getMemBufferCopy(
                   cutWeights(text, kMaxModelBytes), name),
               text, given.getBuffer(), context);
}

/// Text stays in `quoted`, if that is given.
static OwningOpRef<ModuleOp> load(llvm::MemoryBufferRef given,
                                  MLIRContext &context, StringRef arch,
                                  llvm::SourceMgr *quoted) {
  const StringRef bytes = given.getBuffer(), name = given.getBufferIdentifier();
  const bool isTileIR = isTileIRBytecode(bytes);
  if ((isTileIR || bytes.size() > kMaxModelBytes) &&
      failed(checkSize(given, context)))
    return nullptr;
  if (isTileIR)
    return importTileIR(*copyInput(bytes, name), &context,
                        arch.empty() ? kDefaultArch : arch);
  if (isBytecode(given))
    return loadBytecode(given, context);

  std::unique_ptr<llvm::MemoryBuffer> text =
      copyInput(cutWeights(bytes, kMaxInputBytes), name);
  if (quoted)
    quoted->AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBufferCopy(text->getBuffer(), name), SMLoc());
  if (text->getBuffer().contains("tt.func"))
    loadTritonDialect(context);
  if (!screen(*text, context))
    return nullptr;
  return parse(std::move(text), bytes, "", context);
}

OwningOpRef<ModuleOp> tile::loadModule(llvm::MemoryBufferRef input,
                                       MLIRContext &context, StringRef arch) {
  return load(input, context, arch, /*quoted=*/nullptr);
}

/// Whether `start` of a file is as long as it is because of its weights.
static bool isMostlyWeights(StringRef start) {
  return start.size() <= kMaxModelBytes &&
         (isBytecode(llvm::MemoryBufferRef(start, "")) ||
          cutWeights(start, kMaxInputBytes).size() <= kMaxInputBytes);
}

namespace {
/// An error quotes the file that its location names, and that may be a pipe, a
/// device or huge. Here such files do not exist.
class QuotableFiles final : public llvm::vfs::ProxyFileSystem {
public:
  QuotableFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const Twine &path) override {
    const llvm::ErrorOr<llvm::vfs::Status> file = status(path);
    if (!file || !file->isRegularFile() || file->getSize() > kMaxInputBytes)
      return std::errc::no_such_file_or_directory;
    return ProxyFileSystem::openFileForRead(path);
  }
};
} // namespace

OwningOpRef<ModuleOp> tile::loadModuleFile(StringRef path,
                                           llvm::SourceMgr &sources,
                                           MLIRContext &context,
                                           StringRef arch) {
  sources.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<QuotableFiles>());
  const std::unique_ptr<llvm::MemoryBuffer> file =
      readBytes(path, context, isMostlyWeights);
  if (!file)
    return nullptr;
  const llvm::MemoryBufferRef input(file->getBuffer(), getInputName(path));
  // What a failed export, or a failed tool earlier in a pipe, leaves.
  if (input.getBuffer().empty() || input.getBuffer() == kByteOrderMark) {
    refuseInput(input.getBufferIdentifier(), context) << "it is empty";
    return nullptr;
  }
  return load(input, context, arch, &sources);
}
