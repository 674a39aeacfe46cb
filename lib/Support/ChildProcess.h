// Child processes that have a time limit, and never outlive their parent.

#ifndef TILE_SUPPORT_CHILDPROCESS_H
#define TILE_SUPPORT_CHILDPROCESS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/ErrorOr.h"

#include <string>

namespace mlir::tile {

/// A file with no name on any disk, so nothing is left however a process ends.
class MemoryFile {
public:
  explicit MemoryFile(StringRef contents = "");
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;
  ~MemoryFile();

  /// Why the file could not be made, which `runProgram` passes on.
  std::error_code getError() const { return error; }
  int getDescriptor() const { return descriptor; }
  /// Valid in a program that is given the file.
  std::string getPath() const;
  std::string read() const;

private:
  int descriptor = -1;
  std::error_code error;
};

struct ChildEnd {
  int exitStatus = 0;
  /// The signal that ended it, or 0.
  int signal = 0;

  bool isSuccess() const { return exitStatus == 0 && signal == 0; }
  bool ranOutOfTime() const;
  /// "exit status 3", "Killed".
  std::string describe() const;
};

/// Runs a program with no input. Its output and errors go to `log`, and it can
/// open `files`. A limit of 0 seconds is none.
llvm::ErrorOr<ChildEnd> runProgram(ArrayRef<std::string> command,
                                   const MemoryFile &log,
                                   ArrayRef<const MemoryFile *> files,
                                   unsigned seconds);

} // namespace mlir::tile

#endif // TILE_SUPPORT_CHILDPROCESS_H
