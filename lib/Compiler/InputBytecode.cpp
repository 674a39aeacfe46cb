// MLIR's bytecode reader trusts its input: one changed byte can make it crash,
// loop or ask for terabytes. So it runs in a child process, which hands the
// module back as text.

#include "Compiler/Input.h"
#include "Compiler/InputLimits.h"
#include "Support/ChildProcess.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::tile;
using namespace std::chrono_literals;

/// The child's last byte says what it wrote, and that it got to the end.
static constexpr char kEndOfModule = '\1';
static constexpr char kEndOfError = '\2';

/// Frees nothing: the child is about to end, and destroying a module recurses.
static void convert(llvm::MemoryBufferRef input, MLIRContext &context,
                    raw_ostream &out) {
  constexpr size_t kMiB = size_t{1} << 20;
  const size_t bytes = input.getBufferSize();
  std::string error;
  context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    if (error.empty())
      error = diagnostic.str();
  });

  // Enough for a module at the limits, and it soon stops a larger one.
  limitIsolated(500ms + 500ms * bytes / kMiB, (192 * kMiB) + (2 * bytes));
  Block *block = new Block;
  const ParserConfig config(&context, /*verifyAfterParse=*/false);
  if (failed(readBytecodeFile(input, block, config))) {
    out << error << kEndOfError;
    return;
  }
  Operation *root = block->empty() ? nullptr : &block->front();
  if (!llvm::hasSingleElement(*block) || !isa<ModuleOp>(root)) {
    root = ModuleOp::create(UnknownLoc::get(&context));
    Block &body = root->getRegion(0).front();
    body.getOperations().splice(body.end(), block->getOperations());
  }

  limitIsolated(500ms + 8s * bytes / kMiB, 1024 * kMiB);
  if (failed(checkModuleLimits(root))) {
    out << error << kEndOfError;
    return;
  }
  // The flags that shorten printed IR must not apply.
  root->print(out, OpPrintingFlags()
                       .printGenericOpForm()
                       .enableDebugInfo(true, /*prettyForm=*/false)
                       .elideLargeElementsAttrs(INT64_MAX)
                       .elideLargeResourceString(INT64_MAX)
                       .skipRegions(false));
  out << kEndOfModule;
}

std::unique_ptr<llvm::MemoryBuffer>
tile::convertBytecodeToText(llvm::MemoryBufferRef input, MLIRContext &context) {
  const StringRef name = input.getBufferIdentifier();
  const MemoryFile output;
  const llvm::ErrorOr<ChildEnd> end = runIsolated(output, [&] {
    llvm::raw_fd_ostream out(output.getDescriptor(), /*shouldClose=*/false);
    convert(input, context, out);
    return EXIT_SUCCESS;
  });
  if (!end) {
    refuseInput(name, context)
        << "no process can be started: " << end.getError().message();
    return nullptr;
  }
  const std::string written = end->isSuccess() ? output.read() : "";
  const StringRef text = StringRef(written).take_front(written.size() - 1);
  if (written.ends_with(kEndOfModule))
    return llvm::MemoryBuffer::getMemBufferCopy(text, name + " (as text)");
  if (!written.ends_with(kEndOfError))
    refuseInput(name, context)
        << "the MLIR bytecode is damaged, or far past the limits on its size "
           "and nesting; its reader failed ("
        << end->describe() << ")";
  else
    refuseInput(name, context)
        << (text.empty() ? "the MLIR bytecode is damaged" : text.str());
  return nullptr;
}
