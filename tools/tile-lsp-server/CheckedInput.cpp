#include "CheckedInput.h"
#include "Compiler/Input.h"
#include "Compiler/InputLimits.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
using namespace mlir::tile;
namespace json = llvm::json;
namespace lsp = llvm::lsp;

/// The server's own flag, which exists only while it runs.
static lsp::JSONStreamStyle getInputStyle() {
  return *static_cast<llvm::cl::opt<lsp::JSONStreamStyle> *>(
      llvm::cl::getRegisteredOptions().lookup("input-style"));
}

/// LLVM's reader would wait for ever for a header, and believe any length.
static bool readLimitedMessage(std::FILE *editor, std::string &message) {
  constexpr int kMaxHeaderLines = 100;
  std::array<char, 1024> buffer{};
  size_t length = 0;
  for (int lines = 0; lines < kMaxHeaderLines; ++lines) {
    if (!std::fgets(buffer.data(), buffer.size(), editor))
      return false;
    StringRef line = buffer.data();
    if (line.consume_front("Content-Length:"))
      line.trim().getAsInteger(10, length);
    if (length > kMaxInputBytes) {
      llvm::errs() << "tile-lsp-server: error: " << describeSizeLimit() << '\n';
      return false;
    }
    if (length > 0 && line.trim().empty()) {
      message.resize(length);
      return std::fread(message.data(), 1, length, editor) == length;
    }
  }
  llvm::errs() << "tile-lsp-server: error: the input has no Content-Length\n";
  return false;
}

static std::string frame(const std::string &message) {
  if (getInputStyle() == lsp::Delimited)
    return message + "\n// -----\n";
  return "Content-Length: " + std::to_string(message.size()) + "\r\n\r\n" +
         message;
}

template <typename Params>
static std::optional<Params> parse(const json::Value &value) {
  Params params;
  json::Path::Root root;
  return fromJSON(value, params, root) ? std::optional(std::move(params))
                                       : std::nullopt;
}

static lsp::Diagnostic convert(const Diagnostic &error) {
  lsp::Diagnostic diagnostic;
  diagnostic.severity = lsp::DiagnosticSeverity::Error;
  diagnostic.source = "tile";
  diagnostic.message = error.str();
  if (auto place = dyn_cast<FileLineColLoc>(error.getLocation()))
    diagnostic.range = lsp::Range(lsp::Position(
        place.getLine() - 1, std::max(place.getColumn(), 1U) - 1));
  return diagnostic;
}

std::string CheckedInput::checkDocument(const lsp::URIForFile &uri,
                                        int64_t version) {
  const std::string &text = documents[uri.file()];
  const ScopedDiagnosticHandler handler(&context, [&](Diagnostic &error) {
    refusal.emplace(uri, version).diagnostics.push_back(convert(error));
  });
  if (failed(checkText(llvm::MemoryBufferRef(text, uri.file()), context)))
    return "";
  // The parser refuses a byte order mark. An editor counts it as one column.
  StringRef rest = text;
  std::string shown =
      rest.consume_front("\xEF\xBB\xBF") ? " " + rest.str() : text;
  if (failed(checkByParsing(llvm::MemoryBufferRef(shown, uri.file()), context)))
    shown.clear();
  return shown;
}

bool CheckedInput::checkMessage(json::Object &message) {
  const std::optional<StringRef> method = message.getString("method");
  json::Value *params = message.get("params");
  if (!params)
    return false;
  if (method == "textDocument/didOpen") {
    if (auto open = parse<lsp::DidOpenTextDocumentParams>(*params)) {
      lsp::TextDocumentItem &item = open->textDocument;
      documents[item.uri.file()] = std::move(item.text);
      (*params->getAsObject()->getObject("textDocument"))["text"] =
          checkDocument(item.uri, item.version);
      return true;
    }
  } else if (method == "textDocument/didChange") {
    if (auto change = parse<lsp::DidChangeTextDocumentParams>(*params)) {
      const auto &[uri, version] = change->textDocument;
      // An edit outside the text is dropped.
      (void)lsp::TextDocumentContentChangeEvent::applyTo(change->contentChanges,
                                                         documents[uri.file()]);
      (*params->getAsObject())["contentChanges"] =
          json::Array{json::Object{{"text", checkDocument(uri, version)}}};
      return true;
    }
  } else if (method == "textDocument/didClose") {
    if (auto close = parse<lsp::DidCloseTextDocumentParams>(*params))
      documents.erase(close->textDocument.uri.file());
  }
  return false;
}

bool CheckedInput::readMessage() {
  // The server has one thread, so by now it has answered the last message.
  if (refusal)
    lsp::JSONTransport(editor, llvm::outs())
        .notify("textDocument/publishDiagnostics",
                *std::exchange(refusal, std::nullopt));

  std::string text;
  if (getInputStyle() == lsp::Standard) {
    if (!readLimitedMessage(editor, text))
      return false;
  } else {
    lsp::JSONTransportInputOverFile input(editor, lsp::Delimited);
    while (failed(input.readMessage(text)))
      if (input.isEndOfInput() || input.hasError())
        return false;
  }
  // JSON has the brackets and strings of MLIR, and a parser that recurses too.
  if (failed(
          checkTextLimits(llvm::MemoryBufferRef(text, "<message>"), context)))
    text = "malformed";
  // What is malformed is left for the server to report.
  std::optional<json::Value> message = expectedToOptional(json::parse(text));
  if (message && message->getAsObject() &&
      checkMessage(*message->getAsObject()))
    text = llvm::formatv("{0}", *message);
  pending = frame(text);
  position = 0;
  return true;
}

size_t CheckedInput::read(char *buffer, size_t size) {
  if (position == pending.size() && !readMessage())
    return 0;
  const size_t count = pending.copy(buffer, size, position);
  position += count;
  return count;
}

std::FILE *CheckedInput::getStream() {
  return fopencookie(
      this, "r", {.read = [](void *self, char *buffer, size_t size) -> ssize_t {
        return static_cast<CheckedInput *>(self)->read(buffer, size);
      }});
}
