#include "Target/PTX/Fatbinary.h"
#include "Support/ChildProcess.h"
#include "Target/PTX/Toolkit.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <deque>

using namespace mlir;
using namespace mlir::tile;

static constexpr unsigned kTimeLimitSeconds = 60;

FailureOr<std::string> tile::createFatbin(ArrayRef<FatbinImage> images,
                                          Location loc) {
  const FailureOr<std::string> ptxas = findPtxas(loc);
  if (failed(ptxas))
    return failure();
  const std::string program =
      (llvm::sys::path::parent_path(*ptxas) + "/fatbinary").str();

  const MemoryFile output, log;
  std::deque<MemoryFile> inputs;
  SmallVector<const MemoryFile *> files{&output};
  SmallVector<std::string> command{program, "--64",
                                   "--create=" + output.getPath()};
  for (const FatbinImage &image : images) {
    files.push_back(&inputs.emplace_back(image.cubin));
    command.push_back(llvm::formatv("--image3=kind=elf,sm={0},file={1}",
                                    StringRef(image.gpuName).split('_').second,
                                    files.back()->getPath()));
  }
  const llvm::ErrorOr<ChildEnd> end =
      runProgram(command, log, files, kTimeLimitSeconds);
  if (!end)
    return emitError(loc) << "cannot run " << program << ": "
                          << end.getError().message();
  std::string fatbin = output.read();
  if (!end->isSuccess() || fatbin.empty())
    return emitError(loc) << program << " failed (" << end->describe() << ")\n"
                          << log.read();
  return fatbin;
}
