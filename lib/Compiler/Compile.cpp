#include "TileDialect/Compiler/Compile.h"
#include "Analysis/LoopInvariance.h"
#include "Compiler/CompileKernels.h"
#include "Compiler/Dump.h"
#include "Compiler/InputLimits.h"
#include "Compiler/RemarkCollector.h"
#include "Schedule/SearchLog.h"
#include "Support/Files.h"
#include "Support/LargeStack.h"
#include "Target/LaunchRecord/AddLaunchRecord.h"
#include "Target/PTX/CodeGenerator.h"
#include "Target/PTX/Ptxas.h"
#include "TileDialect/Compiler/Pipelines.h"
#include "TileDialect/Conversion/TileNVVMToLLVM/Passes.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Support/Timing.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr unsigned kMaxOptLevel = 3;

LogicalResult tile::writeFile(StringRef path, StringRef contents,
                              MLIRContext &context) {
  return replaceFile(path, contents, UnknownLoc::get(&context));
}

/// The fewest registers that ptxas may be held to, for the sake of more blocks.
/// A kernel that asks for its warps leaves the search no say in how many share
/// an SM, and the estimate cannot tell that finely what MMAs will take.
static int64_t getFewestRegisters(ModuleOp module) {
  for (EntryOp kernel : module.getOps<EntryOp>()) {
    auto hinted = cast<HintedOpInterface>(*kernel);
    if (hinted.getHint(Hint::Occupancy))
      continue;
    if (holds<MmaOpInterface>(kernel))
      return 128;
    if (hinted.getHint(Hint::Warps))
      return 32;
  }
  return tile_gpu::kMaxThreadRegisters;
}

namespace {
/// One attempt of `compile`, or a call of `lowerToNVVM`. It changes the module
/// it is given.
class Compilation {
public:
  Compilation(ModuleOp module, const CompileOptions &options,
              tile_gpu::SearchLog &log)
      : module(module), options(options), log(log),
        nowhere(UnknownLoc::get(module.getContext())), dump(module, options),
        fewestRegisters(getFewestRegisters(module)) {
    if (options.collectRemarks)
      collector.emplace(*module.getContext());
  }

  LogicalResult lower();
  FailureOr<CompileResult> generate(OutputKind kind, bool hoists);
  /// The remarks, unless `status` or the dump is a failure.
  FailureOr<std::vector<CompileRemark>> finish(LogicalResult status);
  std::vector<CompileStage> takeStages() { return dump.takeStages(); }

private:
  /// Runs `step`, and times it if the options ask for that.
  template <typename Step>
  auto time(StringRef name, Step step) const {
    const TimingScope scope =
        options.timing ? options.timing->nest(name) : TimingScope();
    return step();
  }
  LogicalResult run(PassManager &passes, bool hasExtraPasses = false);
  FailureOr<std::string> getAssemblerGPU(const Target &target) const;

  ModuleOp module;
  const CompileOptions &options;
  tile_gpu::SearchLog &log;
  const Location nowhere;
  std::optional<RemarkCollector> collector;
  Dump dump;
  const int64_t fewestRegisters;
};
} // namespace

LogicalResult Compilation::run(PassManager &passes, bool hasExtraPasses) {
  // Verifying after every pass is slow, and only helps to find the guilty one.
  passes.enableVerifier(dump.isEnabled() || hasExtraPasses);
  dump.watch(passes);
  if (options.configurePasses && failed(options.configurePasses(passes)))
    return failure();
  if (options.timing)
    passes.enableTiming(*options.timing);
  return passes.run(module);
}

LogicalResult Compilation::lower() {
  if (dump.hasFailed() || failed(checkGlobalLimits(module)))
    return failure();
  if (options.optLevel > kMaxOptLevel)
    return emitError(nowhere)
           << "the optimisation level is " << options.optLevel << ", not 0 to "
           << kMaxOptLevel;
  TileToNVVMOptions pipeline;
  pipeline.arch = options.arch;
  pipeline.abi = options.abi;
  pipeline.optLevel = options.optLevel;
  pipeline.afterStage = options.afterStage;
  pipeline.log = &log;
  PassManager passes(module.getContext(), ModuleOp::getOperationName());
  std::string reason;
  llvm::raw_string_ostream errors(reason);
  if (failed(pipeline.parseFromString(options.pipelineOptions, errors)) ||
      failed(
          buildTileToNVVMPipeline(passes, pipeline, getStage(module), errors)))
    return emitError(nowhere)
           << "invalid pipeline options '" << options.pipelineOptions << "'"
           << (reason.empty() ? "" : ": ") << StringRef(reason).trim();
  return success(succeeded(run(passes, pipeline.hasExtraPasses())) &&
                 succeeded(verify(module)));
}

FailureOr<std::string>
Compilation::getAssemblerGPU(const Target &target) const {
  if (options.assembleFor.empty())
    return target.getName();
  FailureOr<Target> gpu =
      Target::parse(options.assembleFor, "portable", nowhere);
  if (failed(gpu))
    return failure();
  if (gpu->sm != target.sm &&
      (gpu->sm < target.sm || target.getName().ends_with('a')))
    return emitError(nowhere)
           << "code for " << target.getName() << " cannot be assembled for "
           << gpu->getName() << "; only sm_8x code suits other, newer GPUs";
  return gpu->getName();
}

FailureOr<CompileResult> Compilation::generate(OutputKind kind, bool hoists) {
  FailureOr<Target> target = Target::of(module);
  if (failed(target))
    return failure();
  FailureOr<std::string> gpu = getAssemblerGPU(*target);
  if (failed(gpu) || failed(addLaunchRecord(module)))
    return failure();
  // The rings of a copying role leave no shared memory for further blocks.
  const bool hasRoles = holds<NVVM::MBarrierInitOp>(module);

  PassManager passes(module.getContext(), ModuleOp::getOperationName());
  passes.addPass(createConvertTileNVVMToLLVM());
  CodeGenerator generator(*target, options.optLevel, options.lineInfo, hoists);
  if (failed(run(passes)) || failed(time("Translate to LLVM IR", [&] {
        return generator.translate(module);
      })))
    return failure();
  if (dump.isEnabled())
    dump.saveLLVMIR(generator.printLLVMIR());
  if (kind == OutputKind::LLVMIR)
    return CompileResult{.output = generator.printLLVMIR()};

  FailureOr<std::string> ptx =
      time("Generate PTX", [&] { return generator.emitPTX(module.getLoc()); });
  if (failed(ptx))
    return failure();
  dump.save("module.ptx", *ptx);
  if (kind == OutputKind::PTX)
    return CompileResult{.output = *ptx, .ptx = *ptx};

  FailureOr<Cubin> cubin = time("ptxas", [&] {
    return assemblePTX(*ptx,
                       {*gpu, options.optLevel, options.lineInfo,
                        hasRoles ? 0 : fewestRegisters,
                        log.mayDropWgmma ? &log.crashedOnWgmma : nullptr},
                       module);
  });
  if (failed(cubin))
    return failure();
  dump.save("module.cubin", cubin->bytes);
  return CompileResult{.output = std::move(cubin->bytes),
                       .ptx = std::move(*ptx),
                       .resources = std::move(cubin->resources)};
}

FailureOr<std::vector<CompileRemark>>
Compilation::finish(LogicalResult status) {
  std::vector<CompileRemark> remarks;
  if (collector)
    remarks = collector->getRemarks();
  dump.save("remarks.txt", formatRemarks(remarks));
  if (failed(status) || dump.hasFailed())
    return failure();
  return remarks;
}

FailureOr<std::vector<CompileRemark>>
tile::lowerToNVVM(ModuleOp module, const CompileOptions &options) {
  tile_gpu::SearchLog log{options.schedules};
  Compilation compilation(module, options, log);
  return compilation.finish(
      runOnLargeStack([&] { return compilation.lower(); }));
}

static FailureOr<CompileResult> attempt(ModuleOp module,
                                        const CompileOptions &options,
                                        OutputKind kind,
                                        tile_gpu::SearchLog &log, bool hoists) {
  const OwningOpRef<ModuleOp> copy = module.clone();
  Compilation compilation(*copy, options, log);
  FailureOr<CompileResult> result = failure();
  const LogicalResult status = runOnLargeStack([&]() -> LogicalResult {
    if (succeeded(compilation.lower()))
      result = compilation.generate(kind, hoists);
    return result;
  });
  FailureOr<std::vector<CompileRemark>> remarks = compilation.finish(status);
  if (failed(remarks))
    return failure();
  result->remarks = std::move(*remarks);
  result->stages = compilation.takeStages();
  return result;
}

static std::vector<ScheduleCandidate>
listCandidates(const tile_gpu::SearchLog &log, MLIRContext *context) {
  std::vector<ScheduleCandidate> candidates;
  for (const auto &[name, kernel] : log.kernels)
    for (const tile_gpu::Candidate &each : kernel.getBest())
      candidates.push_back(
          {name, debugString(each.schedule.getAttr(context)), each.describe(),
           kernel.printRequest(StringAttr::get(context, name), each)});
  return candidates;
}

static int64_t countSpills(const CompileResult &result) {
  int64_t most = 0;
  for (const KernelResources &kernel : result.resources)
    most = std::max<int64_t>(most, kernel.spillStoreBytes);
  return most;
}

/// `usual`, or else the same with lean copying roles if that ends their spills.
static CompileResult attemptLeanRoles(ModuleOp module,
                                      const CompileOptions &options,
                                      OutputKind kind, tile_gpu::SearchLog &log,
                                      CompileResult usual) {
  tile_gpu::SearchLog leanLog = log;
  llvm::StringSet<> asked;
  for (const KernelResources &kernel : usual.resources)
    if (kernel.spillStoreBytes > 0 && leanLog.askForLeanRole(kernel.kernel))
      asked.insert(kernel.kernel);
  if (asked.empty())
    return usual;
  // Its warnings have been given, and its errors only mean that `usual` stays.
  const ScopedDiagnosticHandler silence(module.getContext(),
                                        [](Diagnostic &) { return success(); });
  FailureOr<CompileResult> lean =
      attempt(module, options, kind, leanLog, /*hoists=*/true);
  if (failed(lean) ||
      llvm::any_of(lean->resources, [&](const KernelResources &kernel) {
        return kernel.spillStoreBytes > 0 && asked.contains(kernel.kernel);
      }))
    return usual;
  log = std::move(leanLog);
  return std::move(*lean);
}

/// Addresses that LLVM has hoisted explain a spill of up to a few hundred
/// bytes.
static FailureOr<CompileResult>
attemptWithFewestSpills(ModuleOp module, const CompileOptions &options,
                        OutputKind kind, tile_gpu::SearchLog &log) {
  constexpr int64_t kMaxHoistedBytes = 600;
  FailureOr<CompileResult> first =
      attempt(module, options, kind, log, /*hoists=*/true);
  if (failed(first) || countSpills(*first) > kMaxHoistedBytes)
    return first;
  if (countSpills(*first) <= tile_gpu::kHarmlessSpillBytes)
    return attemptLeanRoles(module, options, kind, log, std::move(*first));
  FailureOr<CompileResult> second =
      attempt(module, options, kind, log, /*hoists=*/false);
  return succeeded(second) && countSpills(*first) <= countSpills(*second)
             ? std::move(first)
             : std::move(second);
}

static FailureOr<CompileResult> attemptSchedules(ModuleOp module,
                                                 const CompileOptions &options,
                                                 OutputKind kind,
                                                 tile_gpu::SearchLog &log) {
  constexpr int kMaxAttempts = 5;
  for (int number = 1;; ++number) {
    log.isLastAttempt |= number == kMaxAttempts;
    const bool isLast = log.isLastAttempt;
    // If another schedule fails, the last attempt goes back to one that did
    // not.
    std::optional<ScopedDiagnosticHandler> silence;
    if (number > 1 && !isLast)
      silence.emplace(module.getContext(), [](Diagnostic &message) {
        return success(message.getSeverity() == DiagnosticSeverity::Error);
      });
    FailureOr<CompileResult> result =
        attemptWithFewestSpills(module, options, kind, log);
    if (failed(result)) {
      if (!silence)
        return failure();
      log.isLastAttempt = true;
      log.mayDropWgmma = log.crashedOnWgmma = false;
      continue;
    }
    bool mayImprove = false;
    for (const KernelResources &kernel : result->resources)
      mayImprove |= log.addSpill(kernel.kernel, kernel.spillStoreBytes,
                                 kernel.isSerialized);
    if (mayImprove && !isLast)
      continue;
    if (options.keepSchedules) {
      result->schedules = log.print(module.getContext());
      result->candidates = listCandidates(log, module.getContext());
    }
    return result;
  }
}

FailureOr<CompileResult> tile::compileKernels(ModuleOp module,
                                              const CompileOptions &options,
                                              OutputKind kind) {
  tile_gpu::SearchLog log{options.schedules, options.keepSchedules};
  log.mayDropWgmma = !options.schedules;
  FailureOr<CompileResult> result =
      attemptSchedules(module, options, kind, log);
  if (succeeded(result) || !log.crashedOnWgmma)
    return result;
  emitWarning(getSourceLocation(module.getLoc()),
              "ptxas crashed on wgmma, so the MMAs use mma.sync");
  CompileOptions without = options;
  without.pipelineOptions += " wgmma=false";
  tile_gpu::SearchLog fresh{nullptr, options.keepSchedules};
  return attemptSchedules(module, without, kind, fresh);
}
