#include "TileDialect/Compiler/Compile.h"
#include "Analysis/LoopInvariance.h"
#include "Compiler/Attempt.h"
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
#include "mlir/Support/Timing.h"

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
  FailureOr<CompileResult> generate(OutputKind kind, CodeVariant variant);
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

FailureOr<CompileResult> Compilation::generate(OutputKind kind,
                                               CodeVariant variant) {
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
  CodeGenerator generator(*target, options.optLevel, options.lineInfo,
                          variant.hoists);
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
                        log.mayDropWgmma ? &log.crashedOnWgmma : nullptr,
                        variant.registerUsage, log.avoidsAllSpills},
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

FailureOr<CompileResult>
tile::attempt(ModuleOp module, const CompileOptions &options, OutputKind kind,
              tile_gpu::SearchLog &log, CodeVariant variant) {
  const OwningOpRef<ModuleOp> copy = module.clone();
  Compilation compilation(*copy, options, log);
  FailureOr<CompileResult> result = failure();
  const LogicalResult status = runOnLargeStack([&]() -> LogicalResult {
    if (succeeded(compilation.lower()))
      result = compilation.generate(kind, variant);
    return result;
  });
  FailureOr<std::vector<CompileRemark>> remarks = compilation.finish(status);
  if (failed(remarks))
    return failure();
  result->remarks = std::move(*remarks);
  result->stages = compilation.takeStages();
  return result;
}
