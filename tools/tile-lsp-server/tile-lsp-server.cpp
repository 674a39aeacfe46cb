// MLIR's language server with Tile's dialects, behind Tile's input limits.

#include "CheckedInput.h"
#include "Support/ToolScope.h"
#include "TileDialect/Compiler/Registration.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

using namespace mlir;

int main(int argc, char **argv) {
  const tile::ToolScope scope(argc, argv);
  DialectRegistry registry;
  tile::registerDialects(registry);
  // The server takes its messages from `stdin`, and has no hook on their way.
  tile::CheckedInput input(stdin, registry);
  stdin = input.getStream();
  return failed(MlirLspServerMain(argc, argv, registry));
}
