// MLIR 22 reports a word in a linalg op's list of axes, as in
// `dimensions = [d1]`, and then crashes. The verifiers of `matmul` and
// `contract` read three indexing maps, however many there are.

#include "Conversion/LinalgToTile/TrialParse.h"
#include "Support/ChildProcess.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::tile;

/// Writes each error as "LINE COLUMN MESSAGE" and a NUL.
static int parse(llvm::MemoryBufferRef text, MLIRContext &context,
                 const MemoryFile &errors) {
  llvm::raw_fd_ostream out(errors.getDescriptor(), /*shouldClose=*/false,
                           /*unbuffered=*/true);
  context.getDiagEngine().registerHandler([&](Diagnostic &error) {
    if (auto at = dyn_cast<FileLineColLoc>(error.getLocation()))
      out << at.getLine() << ' ' << at.getColumn() << ' ' << error << '\0';
  });
  // Nothing is freed, as the process is about to end.
  (void)parseSourceString<ModuleOp>(
      text.getBuffer(), ParserConfig(&context, /*verifyAfterParse=*/false))
      .release();
  return EXIT_SUCCESS;
}

LogicalResult tile::checkLinalgText(llvm::MemoryBufferRef text,
                                    MLIRContext &context) {
  if (!text.getBuffer().contains("linalg."))
    return success();
  const MemoryFile errors;
  const llvm::ErrorOr<ChildEnd> end =
      runIsolated(errors, [&] { return parse(text, context, errors); });
  // The caller's own parse reports every other fault.
  if (!end || end->isSuccess())
    return success();

  const std::string written = errors.read();
  StringRef first = StringRef(written).split('\0').first;
  unsigned line = 0;
  unsigned column = 0;
  if (first.consumeInteger(10, line) || !first.consume_front(" ") ||
      first.consumeInteger(10, column))
    return emitError(UnknownLoc::get(&context))
           << "MLIR's parser fails on '" << text.getBufferIdentifier() << "' ("
           << end->describe() << ")";
  return emitError(
      FileLineColLoc::get(&context, text.getBufferIdentifier(), line, column),
      first.ltrim());
}

LogicalResult tile::checkLinalgMapCount(Operation *op) {
  if (!llvm::is_contained<StringRef>({"linalg.matmul", "linalg.contract"},
                                     op->getName().getStringRef()))
    return success();
  auto maps = op->getAttrOfType<ArrayAttr>("indexing_maps");
  if (!maps || maps.size() == 3)
    return success();
  return emitError(op->getLoc())
         << "'" << op->getName() << "' needs 3 indexing maps, but has "
         << maps.size();
}
