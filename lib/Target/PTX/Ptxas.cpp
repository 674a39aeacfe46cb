#include "Target/PTX/Ptxas.h"
#include "Support/Files.h"
#include "Support/Remarks.h"
#include "Target/PTX/SymbolNames.h"
#include "Target/PTX/Toolkit.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;

/// The number in front of `unit`, as in "16 bytes spill stores".
static void readCount(StringRef line, StringRef unit, int64_t &count) {
  if (size_t end = line.find(unit); end != StringRef::npos) {
    StringRef before = line.take_front(end).rtrim();
    before.substr(before.find_last_of(' ') + 1).getAsInteger(10, count);
  }
}

/// The kernel that a line of the log names in quotes, if any.
static std::string readKernelName(StringRef line) {
  return unescapeSymbol(line.split("function '").second.split('\'').first);
}

static std::vector<KernelResources> readResources(StringRef log) {
  std::vector<KernelResources> kernels;
  // Functions that kernels call have their own frames reported in between.
  bool aboutKernel = false;
  for (StringRef line : llvm::split(log, '\n')) {
    if (line.contains("Compiling entry function"))
      kernels.push_back({readKernelName(line)});
    if (kernels.empty())
      continue;
    KernelResources &kernel = kernels.back();
    if (StringRef name = line.split("Function properties for ").second;
        !name.empty())
      aboutKernel = unescapeSymbol(name) == kernel.kernel;
    if (!aboutKernel)
      continue;
    readCount(line, "bytes stack frame", kernel.stackBytes);
    readCount(line, "bytes spill stores", kernel.spillStoreBytes);
    readCount(line, "bytes spill loads", kernel.spillLoadBytes);
    if (line.contains(": Used "))
      readCount(line, "registers", kernel.registers);
    readCount(line, "bytes smem", kernel.staticSharedBytes);
  }
  return kernels;
}

static void emitRemarks(StringRef log, ArrayRef<KernelResources> kernels,
                        ModuleOp module) {
  auto locate = [&](StringRef kernel) {
    Operation *op = kernel.empty() ? nullptr : module.lookupSymbol(kernel);
    return op ? op : module.getOperation();
  };
  // The C75 codes say that wgmma was serialised or setmaxnreg ignored.
  for (StringRef line : llvm::split(log, '\n'))
    if (line.contains("(C75") || line.contains("warning"))
      remarkMissed(locate(readKernelName(line)), "ptxas", "Warning",
                   line.split(": ").second);
  for (const KernelResources &kernel : kernels) {
    remarkPassed(locate(kernel.kernel), "ptxas", "Resources",
                 llvm::formatv("{0} registers a thread, {1} bytes of static "
                               "shared memory",
                               kernel.registers, kernel.staticSharedBytes));
    if (kernel.spillStoreBytes > 0)
      remarkMissed(locate(kernel.kernel), "ptxas", "Spill",
                   llvm::formatv("registers ran out: {0} bytes of spill "
                                 "stores, {1} bytes of spill loads",
                                 kernel.spillStoreBytes,
                                 kernel.spillLoadBytes));
  }
}

static void reportFailure(Location loc, StringRef ptxas, StringRef how,
                          StringRef log) {
  constexpr size_t kMaxLines = 10;
  InFlightDiagnostic error = emitError(loc)
                             << ptxas << " failed (" << how << ")";
  if (log.contains("Unsupported .version"))
    error << "; Tile needs the ptxas of CUDA 13.0 or newer";
  size_t lines = 0;
  for (StringRef line : llvm::split(log, '\n'))
    if (!line.empty() && !line.starts_with("ptxas info") && lines++ < kMaxLines)
      error << "\n" << line.str();
}

static std::string readOrEmpty(const Twine &file) {
  auto buffer = llvm::MemoryBuffer::getFile(file);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

FailureOr<Cubin> tile::assemblePTX(StringRef ptx,
                                   const AssemblerOptions &options,
                                   ModuleOp module) {
  const Location loc = getSourceLocation(module.getLoc());
  FailureOr<std::string> ptxas = findPtxas(loc);
  if (failed(ptxas))
    return failure();

  SmallString<128> folder;
  if (std::error_code error = fs::createUniqueDirectory("tile-ptxas", folder))
    return emitError(loc) << "cannot create a temporary folder for ptxas: "
                          << error.message() << "; check TMPDIR";
  const llvm::scope_exit cleanUp([&] { (void)fs::remove_directories(folder); });
  const std::string input = (folder + "/module.ptx").str();
  const std::string output = (folder + "/module.cubin").str();
  const std::string logFile = (folder + "/log").str();
  if (failed(replaceFile(input, ptx, loc)))
    return failure();

  const std::string level = std::to_string(options.optLevel);
  SmallVector<StringRef> arguments{
      *ptxas,      "--gpu-name", options.gpuName, "--opt-level", level,
      "--verbose", input,        "--output-file", output};
  if (options.lineInfo)
    arguments.push_back("--generate-line-info");
  std::string crash;
  const int status = llvm::sys::ExecuteAndWait(
      *ptxas, arguments, /*Env=*/std::nullopt,
      {StringRef(), StringRef(logFile), StringRef(logFile)},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &crash);

  const std::string log = readOrEmpty(logFile);
  Cubin cubin{readOrEmpty(output), readResources(log)};
  if (status != 0 || cubin.bytes.empty()) {
    reportFailure(loc, *ptxas,
                  status < 0   ? crash
                  : status > 0 ? "exit status " + std::to_string(status)
                               : "it wrote no cubin",
                  log);
    return failure();
  }
  unescapeCubinSymbols(cubin.bytes);
  emitRemarks(log, cubin.resources, module);
  return cubin;
}
