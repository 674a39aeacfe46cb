// Ties each line of IR and PTX to its source line.

#include "Report/Report.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::report;

Position report::getPosition(Location loc) {
  auto position = dyn_cast<FileLineColLoc>(getSourceLocation(loc));
  if (!position || position.getLine() == 0)
    return {};
  return {position.getFilename().str(), position.getLine()};
}

Listing report::listModule(StringRef title, ModuleOp module) {
  AsmState::LocationMap printedAt;
  AsmState state(
      module,
      OpPrintingFlags().enableDebugInfo(false).elideLargeElementsAttrs(),
      &printedAt);
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, state);

  Listing listing{title.str()};
  for (StringRef line : llvm::split(StringRef(text).rtrim('\n'), '\n'))
    listing.lines.push_back({line.str()});
  for (auto [op, place] : printedAt)
    if (op != module && place.first <= listing.lines.size())
      listing.lines[place.first - 1].origin = getPosition(op->getLoc());
  return listing;
}

/// PTX has `?` for each byte of a name that it cannot spell.
static bool spells(StringRef inPTX, StringRef name) {
  return llvm::equal(inPTX, name, [](char printed, char original) {
    return printed == '?' || printed == original;
  });
}

static std::string findFile(StringRef inPTX, ArrayRef<std::string> files) {
  using llvm::sys::path::filename;
  for (const std::string &file : files)
    if (spells(inPTX, file))
      return file;
  // LLVM splits a path at its last separator, and may not join it as it was.
  for (const std::string &file : files)
    if (spells(filename(inPTX), filename(file)))
      return file;
  return inPTX.str();
}

/// 0 if `text` starts with no number.
static unsigned takeNumber(StringRef &text) {
  unsigned number = 0;
  text = text.ltrim();
  return text.consumeInteger(10, number) ? 0 : number;
}

Listing report::listPTX(StringRef ptx, ArrayRef<std::string> files) {
  SmallVector<StringRef> lines(llvm::split(ptx.rtrim('\n'), '\n'));
  std::map<unsigned, std::string> names;
  for (StringRef line : lines)
    if (line.consume_front("\t.file\t")) {
      unsigned number = takeNumber(line);
      names[number] = findFile(line.trim().trim('"'), files);
    }

  Listing listing{"PTX"};
  Position origin;
  for (StringRef line : lines) {
    if (line.consume_front("\t.loc\t")) {
      const std::string &file = names[takeNumber(line)];
      unsigned number = takeNumber(line);
      origin = number > 0 ? Position{file, number} : Position();
      continue;
    }
    if (line == "}")
      origin = {};
    // These are there only for the line info, or for LLVM.
    StringRef text = line.trim();
    if (!text.empty() && !text.starts_with("//") &&
        !text.starts_with("$L__tmp") && !text.starts_with("$L__func_"))
      listing.lines.push_back({line.str(), origin});
  }
  return listing;
}
