#include "Target/PTX/Toolkit.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>

using namespace mlir;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static StringRef getVariable(const char *name) { return std::getenv(name); }

static std::string resolve(StringRef file) {
  SmallString<256> resolved;
  return fs::real_path(file, resolved) ? file.str() : resolved.str().str();
}

/// The folder above the one that holds `file`.
static std::string getPrefixOf(StringRef file) {
  return path::parent_path(path::parent_path(resolve(file))).str();
}

std::string tile::getInstallPrefix() {
  // For a program, the loader only knows the name it was started by.
  void *here = reinterpret_cast<void *>(&getVariable);
  Dl_info info{};
  bool inLibrary =
      dladdr(here, &info) && StringRef(info.dli_fname).ends_with(".so");
  std::string prefix =
      getPrefixOf(inLibrary ? info.dli_fname : fs::getMainExecutable("", here));
  return path::filename(prefix) == "libexec" ? path::parent_path(prefix).str()
                                             : prefix;
}

/// Folders laid out as a CUDA toolkit, best first.
static SmallVector<std::string> getToolkitRoots() {
  if (StringRef only = getVariable("TILE_CUDA_HOME"); !only.empty())
    return {only.str()};

  // NVIDIA's wheels, when Tile is a package beside them. They were installed
  // for it, while CUDA_HOME may name an older toolkit.
  const std::string prefix = tile::getInstallPrefix();
  SmallVector<std::string> roots{
      (path::parent_path(prefix) + "/nvidia/cu13").str()};
  if (StringRef home = getVariable("CUDA_HOME"); !home.empty())
    roots.push_back(home.str());
  roots.push_back(prefix + "/libexec/tile/cuda");
  if (llvm::ErrorOr<std::string> ptxas = llvm::sys::findProgramByName("ptxas"))
    roots.push_back(getPrefixOf(*ptxas));
  if (StringRef venv = getVariable("VIRTUAL_ENV"); !venv.empty()) {
    std::error_code error;
    for (fs::directory_iterator python(venv + "/lib", error), end;
         !error && python != end; python.increment(error))
      roots.push_back(python->path() + "/site-packages/nvidia/cu13");
  }
  roots.push_back("/usr/local/cuda");
  return roots;
}

static FailureOr<std::string> findInToolkit(StringRef file, StringRef wheel,
                                            Location loc) {
  const SmallVector<std::string> roots = getToolkitRoots();
  for (const std::string &root : roots)
    if (std::string candidate = root + "/" + file.str(); fs::exists(candidate))
      return candidate;
  return emitError(loc) << "cannot find " << file << " in "
                        << llvm::join(roots, ", ")
                        << "; install CUDA 13 and set CUDA_HOME, or run `pip "
                           "install "
                        << wheel << "` in an active virtual environment";
}

FailureOr<std::string> tile::findPtxas(Location loc) {
  return findInToolkit("bin/ptxas", "nvidia-cuda-nvcc", loc);
}

FailureOr<std::string> tile::findLibdevice(Location loc) {
  return findInToolkit("nvvm/libdevice/libdevice.10.bc", "nvidia-nvvm", loc);
}
