// MLIR's language server with Tile's dialects, behind Tile's input limits. The
// server has no hook for its documents, so its standard input is filtered: a
// refused document reaches it empty, and the editor gets the reason.

#include "Compiler/Input.h"
#include "Compiler/InputLimits.h"
#include "Support/ToolScope.h"
#include "TileDialect/Compiler/Registration.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/LSP/Transport.h"

using namespace mlir;
using namespace mlir::tile;
namespace json = llvm::json;
namespace protocol = llvm::lsp;

/// The next message, or "" at the end. LLVM's reader would wait for ever for a
/// header, and believe any length.
static std::string readMessage(std::FILE *editor) {
  constexpr int kMaxHeaderLines = 100;
  std::array<char, 1024> buffer{};
  size_t length = 0;
  for (int lines = 0; lines < kMaxHeaderLines && length <= kMaxInputBytes;
       ++lines) {
    if (!std::fgets(buffer.data(), buffer.size(), editor))
      return "";
    StringRef line = buffer.data();
    if (line.consume_front("Content-Length:")) {
      line.trim().getAsInteger(10, length);
    } else if (length > 0 && line.trim().empty()) {
      std::string message(length, '\0');
      return std::fread(message.data(), length, 1, editor) ? message : "";
    }
  }
  llvm::errs() << "tile-lsp-server: error: "
               << (length > kMaxInputBytes ? describeSizeLimit()
                                           : "the input has no Content-Length")
               << '\n';
  return "";
}

namespace {
struct Filter {
  std::FILE *editor;
  MLIRContext context;
  /// The open documents as the editor has them, by file.
  llvm::StringMap<std::string> documents;
  /// The message that the server is reading, and what is left of it.
  std::string pending;
  StringRef unread;
  /// Sent once the server has published its own, empty, list.
  std::optional<protocol::PublishDiagnosticsParams> refusal;

  /// What the server may see of a document.
  std::string screen(const protocol::URIForFile &uri, int64_t version) {
    const ScopedDiagnosticHandler handler(&context, [&](Diagnostic &error) {
      protocol::Diagnostic shown{.severity =
                                     protocol::DiagnosticSeverity::Error,
                                 .source = "tile",
                                 .message = error.str()};
      if (auto at = dyn_cast<FileLineColLoc>(error.getLocation()))
        shown.range = protocol::Range(protocol::Position(
            at.getLine() - 1, std::max(at.getColumn(), 1U) - 1));
      refusal.emplace(uri, version).diagnostics.push_back(shown);
    });
    std::string text = documents[uri.file()];
    // The parser refuses a byte order mark. An editor counts it as one column.
    if (text.starts_with("\xEF\xBB\xBF"))
      text.replace(0, 3, " ");
    return succeeded(checkModuleText({text, uri.file()}, context)) ? text : "";
  }

  void screen(std::optional<StringRef> method, json::Value &params) {
    json::Path::Root root;
    if (protocol::DidOpenTextDocumentParams open;
        method == "textDocument/didOpen" && fromJSON(params, open, root)) {
      protocol::TextDocumentItem &item = open.textDocument;
      documents[item.uri.file()] = std::move(item.text);
      (*params.getAsObject()->getObject("textDocument"))["text"] =
          screen(item.uri, item.version);
    } else if (protocol::DidChangeTextDocumentParams change;
               method == "textDocument/didChange" &&
               fromJSON(params, change, root)) {
      const auto &[uri, version] = change.textDocument;
      // An edit outside the text is dropped.
      (void)protocol::TextDocumentContentChangeEvent::applyTo(
          change.contentChanges, documents[uri.file()]);
      (*params.getAsObject())["contentChanges"] =
          json::Array{json::Object{{"text", screen(uri, version)}}};
    } else if (protocol::DidCloseTextDocumentParams close;
               method == "textDocument/didClose" &&
               fromJSON(params, close, root)) {
      documents.erase(close.textDocument.uri.file());
    }
  }

  std::string getNextMessage() {
    // The server has one thread, so by now it has answered the last message.
    if (refusal)
      protocol::JSONTransport(editor, llvm::outs())
          .notify("textDocument/publishDiagnostics",
                  *std::exchange(refusal, std::nullopt));
    std::string text = readMessage(editor);
    if (text.empty())
      return "";
    // JSON has the brackets and strings of MLIR, and its parser recurses too.
    if (failed(checkTextLimits({text, "<message>"}, context)))
      text = "malformed";
    std::optional<json::Value> message = expectedToOptional(json::parse(text));
    if (json::Object *object = message ? message->getAsObject() : nullptr;
        object && object->get("params")) {
      screen(object->getString("method"), *object->get("params"));
      text = llvm::formatv("{0}", *message);
    }
    return "Content-Length: " + std::to_string(text.size()) + "\r\n\r\n" + text;
  }

  size_t read(char *buffer, size_t size) {
    // What `--lit-test` reads is a test's script, and no editor's messages.
    if (*static_cast<llvm::cl::opt<protocol::JSONStreamStyle> *>(
            llvm::cl::getRegisteredOptions().lookup("input-style")) ==
        protocol::Delimited)
      return std::fread(buffer, 1, 1, editor);
    if (unread.empty())
      unread = pending = getNextMessage();
    const size_t count = llvm::copy(unread.take_front(size), buffer) - buffer;
    unread = unread.drop_front(count);
    return count;
  }
};
} // namespace

int main(int argc, char **argv) {
  const ToolScope scope(argc, argv);
  DialectRegistry registry;
  registerDialects(registry);
  Filter filter{stdin, MLIRContext(registry, MLIRContext::Threading::DISABLED)};
  auto read = [](void *self, char *buffer, size_t size) -> ssize_t {
    return static_cast<Filter *>(self)->read(buffer, size);
  };
  stdin = fopencookie(&filter, "r", {.read = read});
  return failed(MlirLspServerMain(argc, argv, registry));
}
