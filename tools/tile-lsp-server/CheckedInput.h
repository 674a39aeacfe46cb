// Keeps documents that would overflow MLIR's parser away from the server.

#ifndef TILE_TOOLS_LSP_CHECKEDINPUT_H
#define TILE_TOOLS_LSP_CHECKEDINPUT_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/LSP/Transport.h"

namespace mlir::tile {

/// An editor's messages as a stream for the server to read. A document past
/// Tile's input limits reaches the server empty, and the editor gets the
/// reason as a diagnostic.
class CheckedInput {
public:
  CheckedInput(std::FILE *editor, const DialectRegistry &registry)
      : editor(editor), context(registry, MLIRContext::Threading::DISABLED) {}

  /// A new stream, which must not outlive this object.
  std::FILE *getStream();

private:
  size_t read(char *buffer, size_t size);
  bool readMessage();
  /// Whether `message` was rewritten.
  bool checkMessage(llvm::json::Object &message);
  /// What the server may see of the document.
  std::string checkDocument(const llvm::lsp::URIForFile &uri, int64_t version);

  std::FILE *editor;
  MLIRContext context;
  /// The open documents as the editor has them, by file.
  llvm::StringMap<std::string> documents;
  /// The message that the server is reading, and how much of it is read.
  std::string pending;
  size_t position = 0;
  /// Sent once the server has published its own, empty, list.
  std::optional<llvm::lsp::PublishDiagnosticsParams> refusal;
};

} // namespace mlir::tile

#endif // TILE_TOOLS_LSP_CHECKEDINPUT_H
