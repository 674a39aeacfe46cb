#include "Support/Files.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

#include <csignal>
#include <unistd.h>

using namespace mlir;
using llvm::MemoryBuffer;
namespace fs = llvm::sys::fs;

static llvm::ErrorOr<std::unique_ptr<MemoryBuffer>>
readStream(int descriptor, size_t maxBytes,
           function_ref<bool(StringRef)> mayExceed) {
  constexpr size_t kChunkBytes = size_t{1} << 16;
  SmallVector<char, 0> bytes;
  for (size_t size = 0; size <= maxBytes;) {
    bytes.resize_for_overwrite(size + kChunkBytes);
    llvm::Expected<size_t> count =
        fs::readNativeFile(descriptor, MutableArrayRef(bytes).drop_front(size));
    if (!count)
      return errorToErrorCode(count.takeError());
    size += *count;
    bytes.truncate(size);
    if (*count == 0)
      return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes));
    if (size > maxBytes && mayExceed && mayExceed({bytes.data(), size}))
      maxBytes = 2 * size;
  }
  return std::errc::file_too_large;
}

llvm::ErrorOr<std::unique_ptr<MemoryBuffer>>
tile::readFile(StringRef path, size_t maxBytes,
               function_ref<bool(StringRef)> mayExceed) {
  if (path == "-")
    return readStream(STDIN_FILENO, maxBytes, mayExceed);
  int descriptor = -1;
  if (std::error_code error = fs::openFileForRead(path, descriptor))
    return error;
  const llvm::scope_exit closeFile([&] { close(descriptor); });
  fs::file_status status;
  if (fs::status(descriptor, status) || !fs::is_regular_file(status))
    return readStream(descriptor, maxBytes, mayExceed);
  const auto map = [&](uint64_t bytes) {
    return MemoryBuffer::getOpenFileSlice(descriptor, path, bytes, 0);
  };
  for (; status.getSize() > maxBytes; maxBytes *= 2) {
    const auto start =
        mayExceed ? map(maxBytes + 1) : std::errc::file_too_large;
    if (!start || !mayExceed((*start)->getBuffer()))
      return std::errc::file_too_large;
  }
  return map(status.getSize());
}

std::error_code tile::writeAll(int descriptor, StringRef contents) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false,
                              /*unbuffered=*/true);
  stream << contents;
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

/// Network file systems report a full disk only when the file is closed.
static std::error_code writeAndClose(int descriptor, StringRef contents) {
  std::error_code error = tile::writeAll(descriptor, contents);
  if (close(descriptor) != 0 && !error)
    error = llvm::errnoAsErrorCode();
  return error;
}

/// Pipes and devices, which a rename would destroy.
static bool isWrittenInPlace(StringRef path) {
  return path == "-" || (fs::exists(path) && !fs::is_regular_file(path));
}

static std::error_code writeInPlace(const tile::OutputFile &file) {
  if (file.path == "-") {
    llvm::outs().flush();
    return tile::writeAll(STDOUT_FILENO, file.contents);
  }
  int descriptor = -1;
  if (std::error_code error =
          fs::openFileForWrite(file.path, descriptor, fs::CD_OpenExisting))
    return error;
  return writeAndClose(descriptor, file.contents);
}

namespace {
/// A file that is written beside its target, and removed unless it takes the
/// target's place. `fs::TempFile` would install signal handlers in the host.
class StagedFile {
public:
  StagedFile() = default;
  StagedFile(const StagedFile &) = delete;
  StagedFile &operator=(const StagedFile &) = delete;
  ~StagedFile() {
    if (!temporary.empty())
      (void)fs::remove(temporary);
  }

  std::error_code write(const tile::OutputFile &file) {
    if (fs::real_path(file.path, target))
      target = file.path;
    // The rename would ask only for the folder's permission.
    if (fs::exists(target))
      if (std::error_code error = fs::access(target, fs::AccessMode::Write))
        return error;
    // A `%` in the model of a unique name is replaced, in folder names too.
    SmallString<256> name = target;
    int descriptor = -1;
    std::error_code error;
    unsigned attempt = 0;
    do {
      llvm::sys::path::remove_filename(name);
      llvm::sys::path::append(name, ".tile-" + Twine(attempt++) + ".tmp");
      error = fs::openFileForWrite(name, descriptor, fs::CD_CreateNew);
    } while (error == std::errc::file_exists);
    if (error)
      return error;
    temporary = name;
    if (llvm::ErrorOr<fs::perms> earlier = fs::getPermissions(target))
      (void)fs::setPermissions(descriptor, *earlier & fs::all_all);
    return writeAndClose(descriptor, file.contents);
  }

  std::error_code commit() {
    std::error_code error = fs::rename(temporary, target);
    if (!error)
      temporary.clear();
    return error;
  }

private:
  SmallString<256> target;
  SmallString<256> temporary;
};
} // namespace

LogicalResult tile::replaceFiles(ArrayRef<OutputFile> files, Location loc) {
  auto refuse = [&](const OutputFile &file, std::error_code error) {
    const std::string name =
        file.path == "-" ? "standard output" : "'" + file.path + "'";
    return emitError(loc) << "cannot write " << name << ": " << error.message();
  };
  // These come first, since a pipe may block for ever.
  SmallVector<OutputFile> regular;
  for (const OutputFile &file : files) {
    if (!isWrittenInPlace(file.path))
      regular.push_back(file);
    else if (std::error_code error = writeInPlace(file))
      return refuse(file, error);
  }

  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  const llvm::scope_exit unblock(
      [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  std::vector<StagedFile> staged(regular.size());
  for (auto [file, stage] : llvm::zip(regular, staged))
    if (std::error_code error = stage.write(file))
      return refuse(file, error);
  for (auto [file, stage] : llvm::zip(regular, staged))
    if (std::error_code error = stage.commit())
      return refuse(file, error);
  return success();
}
