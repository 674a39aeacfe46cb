#include "Results.h"
#include "Interpreter/Numbers.h"
#include "Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <deque>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;

void run::printArray(size_t number, const Argument &argument) {
  const Elements elements = argument.getElements();
  // The simulator and the GPU print through the C library.
  std::fflush(stdout);
  llvm::outs() << argument.stem << number << " = ";
  interp::printNested(llvm::outs(), elements.getShape(), [&](int64_t position) {
    llvm::outs() << elements.format(position);
  });
  llvm::outs() << '\n';
}

LogicalResult run::saveArrays(StringRef folder, ArrayRef<Argument> arguments,
                              ArrayRef<Argument> results, Location loc) {
  std::deque<std::string> encoded;
  SmallVector<OutputFile> files;
  DenseSet<const HostArray *> seen;
  for (const ArrayRef<Argument> list : {arguments, results})
    for (auto [number, argument] : llvm::enumerate(list))
      if (argument.array && seen.insert(argument.array.get()).second)
        files.push_back(
            {(folder + "/" + argument.stem + Twine(number) + ".npy").str(),
             encoded.emplace_back(encodeNpy(*argument.array))});

  SmallVector<StringRef> newFolders;
  for (StringRef path = folder; !path.empty() && !fs::exists(path);
       path = llvm::sys::path::parent_path(path))
    newFolders.push_back(path);
  if (const std::error_code error = fs::create_directories(folder))
    emitError(loc) << "cannot create '" << folder << "': " << error.message();
  else if (succeeded(replaceFiles(files, loc)))
    return success();
  for (const StringRef path : newFolders)
    rmdir(path.str().c_str());
  return failure();
}
