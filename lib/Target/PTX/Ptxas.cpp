#include "Target/PTX/Ptxas.h"
#include "Support/ChildProcess.h"
#include "Target/PTX/RegisterTrades.h"
#include "Target/PTX/SymbolNames.h"
#include "Target/PTX/Toolkit.h"
#include "TileDialect/Support/Remarks.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>

using namespace mlir;
using namespace mlir::tile;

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
  for (StringRef line : llvm::split(log, '\n'))
    if (line.contains("instructions are serialized"))
      for (KernelResources &kernel : kernels)
        kernel.isSerialized |= kernel.kernel == readKernelName(line);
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
    if (line.contains("(C75") || line.contains(" warning "))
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

/// In seconds; 0 is none.
static FailureOr<unsigned> getTimeLimit(Location loc) {
  unsigned seconds = 600;
  if (const StringRef text = std::getenv("TILE_PTXAS_TIMEOUT");
      !text.empty() && text.getAsInteger(10, seconds))
    return emitError(loc) << "TILE_PTXAS_TIMEOUT is '" << text
                          << "', not a whole number of seconds";
  return seconds;
}

namespace {
struct Assembly {
  Cubin cubin;
  std::string log;
};
} // namespace

/// If ptxas refuses what `isOptional`, this fails with no diagnostic.
static FailureOr<Assembly> runPtxas(StringRef ptx,
                                    const AssemblerOptions &options,
                                    Location loc, bool isOptional = false) {
  FailureOr<std::string> ptxas = findPtxas(loc);
  FailureOr<unsigned> seconds = getTimeLimit(loc);
  if (failed(ptxas) || failed(seconds))
    return failure();

  // At level 0, ptxas can fail to find registers for a wgmma.
  const unsigned level =
      std::max(options.optLevel, ptx.contains("\twgmma.") ? 1U : 0U);
  const MemoryFile input(ptx), output, logFile;
  SmallVector<std::string> command{
      *ptxas,          "--gpu-name",          options.gpuName,
      "--opt-level",   std::to_string(level), "--verbose",
      input.getPath(), "--output-file",       output.getPath()};
  if (options.lineInfo)
    command.push_back("--generate-line-info");
  if (options.registerUsage)
    command.append(
        {"--register-usage-level", std::to_string(*options.registerUsage)});
  const llvm::ErrorOr<ChildEnd> end =
      runProgram(command, logFile, {&input, &output}, *seconds);
  if (!end)
    return emitError(loc) << "cannot run " << *ptxas << ": "
                          << end.getError().message();

  // The name that the PTX has in a dump.
  const std::string log = llvm::join(
      llvm::split(logFile.read(), input.getPath() + ","), "module.ptx,");
  Cubin cubin{output.read(), readResources(log)};
  if (end->isSuccess() && succeeded(unescapeCubinSymbols(cubin.bytes)))
    return Assembly{std::move(cubin), log};
  if (isOptional)
    return failure();
  if (options.crashedOnWgmma && end->signal == SIGSEGV &&
      StringRef(log).contains("(C75")) {
    *options.crashedOnWgmma = true;
    return failure();
  }
  std::string how = end->isSuccess() ? "it wrote no cubin" : end->describe();
  if (end->ranOutOfTime())
    how += " after " + std::to_string(*seconds) +
           " s; TILE_PTXAS_TIMEOUT sets the limit";
  reportFailure(loc, *ptxas, how, log);
  return failure();
}

FailureOr<Cubin> tile::assemblePTX(StringRef ptx,
                                   const AssemblerOptions &options,
                                   ModuleOp module) {
  const Location loc = getSourceLocation(module.getLoc());
  FailureOr<Assembly> best =
      runPtxas(withoutSchedulingBarriers(ptx), options, loc);
  if (failed(best))
    return failure();
  for (const RegisterTrade &trade :
       proposeTrades(ptx, best->cubin.resources, options)) {
    // One wide wgmma may need more registers than a trade leaves.
    FailureOr<Assembly> other =
        runPtxas(trade.ptx, options, loc, /*isOptional=*/true);
    if (succeeded(other) && trade.accepts(other->cubin.resources.front())) {
      best = std::move(other);
      break;
    }
  }
  emitRemarks(best->log, best->cubin.resources, module);
  return std::move(best->cubin);
}
