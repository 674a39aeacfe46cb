// Finds the source text that a report's positions name.

#include "Report/Report.h"
#include "Support/Files.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

#include <set>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::report;
namespace fs = llvm::sys::fs;

constexpr uint64_t kMaxSourceBytes = uint64_t{16} << 20;
/// Enough for a decorator or a comment, and for the rest of a statement.
constexpr unsigned kContextLines = 3;

/// A location may name anything, a device or a pipe too.
static llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
readSource(StringRef path) {
  fs::file_status status;
  if (std::error_code error = fs::status(path, status))
    return error;
  if (!fs::is_regular_file(status))
    return std::make_error_code(std::errc::not_supported);
  return readFile(path == "-" ? "./-" : path, kMaxSourceBytes);
}

static void addLines(SourceFile &file, StringRef text,
                     function_ref<bool(unsigned)> isShown) {
  text.consume_front("\xEF\xBB\xBF");
  text.consume_back("\n");
  unsigned number = 0;
  for (StringRef line : llvm::split(text, '\n'))
    if (isShown(++number))
      file.lines[number] = line.rtrim('\r').str();
}

static SourceFile quoteFile(StringRef name, const std::set<unsigned> &used,
                            const llvm::SourceMgr &sources) {
  SourceFile file{name.str()};
  const llvm::MemoryBuffer *input =
      sources.getNumBuffers() > 0
          ? sources.getMemoryBuffer(sources.getMainFileID())
          : nullptr;
  if (input && input->getBufferIdentifier() == name)
    addLines(file, input->getBuffer(), [](unsigned) { return true; });
  else if (auto buffer = readSource(name))
    addLines(file, (*buffer)->getBuffer(), [&](unsigned number) {
      auto next = used.lower_bound(number - std::min(number, kContextLines));
      return next != used.end() && *next <= number + kContextLines;
    });
  else
    file.problem = "cannot be read: " + buffer.getError().message();

  for (unsigned number : used)
    if (file.lines.try_emplace(number).second && file.problem.empty())
      file.problem = "is shorter than it was for the front end";
  return file;
}

std::vector<SourceFile> report::readSources(const Report &report,
                                            const llvm::SourceMgr &sources) {
  llvm::MapVector<StringRef, std::set<unsigned>> used;
  auto addListing = [&](const Listing &listing) {
    for (const Listing::Line &line : listing.lines)
      if (line.origin.line > 0)
        used[line.origin.file].insert(line.origin.line);
  };
  llvm::for_each(report.stages, addListing);
  addListing(report.ptx);
  for (const CompileRemark &remark : report.remarks)
    if (remark.line > 0)
      used[remark.file].insert(remark.line);

  std::vector<SourceFile> files;
  for (const auto &[name, lines] : used)
    files.push_back(quoteFile(name, lines, sources));
  return files;
}
