// Reads input files up to a limit, and writes output files whole or not at all.

#ifndef TILE_SUPPORT_FILES_H
#define TILE_SUPPORT_FILES_H

#include "mlir/IR/Location.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile {

/// Reads `path`, or standard input for "-". More than `maxBytes` give
/// `file_too_large`, as soon as that is known: a pipe may never end. If given,
/// `mayExceed` sees what there is so far, and can allow as much again.
llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
readFile(StringRef path, size_t maxBytes,
         function_ref<bool(StringRef)> mayExceed = nullptr);

std::error_code writeAll(int descriptor, StringRef contents);

struct OutputFile {
  /// "-" is standard output.
  std::string path;
  StringRef contents;
};

/// Writes `files` and reports a failure at `loc`. Regular files are replaced
/// only once all are written, each in one step. Signals wait meanwhile.
LogicalResult replaceFiles(ArrayRef<OutputFile> files, Location loc);

inline LogicalResult replaceFile(StringRef path, StringRef contents,
                                 Location loc) {
  return replaceFiles({{path.str(), contents}}, loc);
}

} // namespace mlir::tile

#endif // TILE_SUPPORT_FILES_H
