#include "Support/Files.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using namespace mlir;
namespace fs = llvm::sys::fs;

static std::error_code writeAll(int descriptor, StringRef contents) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false,
                              /*unbuffered=*/true);
  stream << contents;
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

/// For pipes and devices, which a rename would destroy.
static std::error_code writeInPlace(StringRef path, StringRef contents) {
  int descriptor = -1;
  if (std::error_code error =
          fs::openFileForWrite(path, descriptor, fs::CD_OpenExisting))
    return error;
  std::error_code error = writeAll(descriptor, contents);
  close(descriptor);
  return error;
}

/// `fs::TempFile` would install signal handlers in the host program.
static std::error_code writeAndRename(StringRef path, StringRef contents) {
  SmallString<256> target;
  if (fs::real_path(path, target))
    target = path;
  // A `%` in the model of a unique name is replaced, in folder names too.
  std::string temporary;
  int descriptor = -1;
  std::error_code error;
  unsigned attempt = 0;
  do {
    temporary = (target + ".tmp" + Twine(attempt++)).str();
    error = fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew);
  } while (error == std::errc::file_exists);
  if (error)
    return error;

  error = writeAll(descriptor, contents);
  close(descriptor);
  if (!error)
    error = fs::rename(temporary, target);
  if (error)
    (void)fs::remove(temporary);
  return error;
}

LogicalResult tile::replaceFile(StringRef path, StringRef contents,
                                Location loc) {
  std::error_code error;
  if (path == "-") {
    llvm::outs().flush();
    error = writeAll(STDOUT_FILENO, contents);
  } else if (fs::exists(path) && !fs::is_regular_file(path)) {
    error = writeInPlace(path, contents);
  } else {
    error = writeAndRename(path, contents);
  }
  if (error)
    return emitError(loc) << "cannot write '" << path
                          << "': " << error.message();
  return success();
}
