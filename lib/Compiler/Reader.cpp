#include "Compiler/Reader.h"
#include "Compiler/Input.h"
#include "Support/ChildProcess.h"
#include "Target/PTX/Toolkit.h"
#include "mlir/Bytecode/BytecodeReader.h"

using namespace mlir;
using llvm::MemoryBuffer;

std::unique_ptr<MemoryBuffer> tile::runReader(llvm::MemoryBufferRef input,
                                              MLIRContext &context) {
  const StringRef name = input.getBufferIdentifier();
  const MemoryFile file(input.getBuffer()), log;
  SmallVector<std::string> command{
      getInstallPrefix() + "/libexec/tile/tile-reader", file.getPath(),
      context.allowsUnregisteredDialects() ? "1" : "0"};
  for (const StringRef dialect : context.getAvailableDialects())
    command.emplace_back(dialect);
  for (const Dialect *dialect : context.getLoadedDialects())
    command.emplace_back(dialect->getNamespace());
  const llvm::ErrorOr<ChildEnd> end =
      runProgram(command, log, {&file}, /*seconds=*/0);
  if (!end) {
    refuseInput(name, context)
        << "cannot run " << command.front() << ": " << end.getError().message();
    return nullptr;
  }

  const std::string output = log.read();
  const auto verdict = Verdict(output.empty() ? 0 : output.back());
  if (verdict == Verdict::AsIs)
    return MemoryBuffer::getMemBuffer(input);
  if (verdict == Verdict::Converted)
    return MemoryBuffer::getMemBufferCopy(StringRef(output).drop_back(),
                                          name + " (as text)");
  StringRef error = output.c_str();
  unsigned line = 0, column = 0;
  const bool hasError =
      !error.consumeInteger(10, line) && error.consume_front(":") &&
      !error.consumeInteger(10, column) && error.consume_front(":");
  if (verdict == Verdict::Refused)
    refuseInput(name, context)
        << (hasError ? error.str() : "the MLIR bytecode is damaged");
  else if (isBytecode(input))
    refuseInput(name, context)
        << "the MLIR bytecode is damaged, or far past the limits on its size "
           "and nesting; its reader failed ("
        << end->describe() << ")";
  else if (hasError)
    emitError(FileLineColLoc::get(&context, name, line, column), error);
  else
    refuseInput(name, context)
        << "MLIR's parser fails on it (" << end->describe() << ")";
  return nullptr;
}
