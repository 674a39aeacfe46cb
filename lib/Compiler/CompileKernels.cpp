#include "Compiler/CompileKernels.h"
#include "Compiler/Attempt.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::tile;
using tile_gpu::StandIn;

/// Addresses that LLVM has hoisted explain a spill of up to this.
static constexpr int64_t kMaxHoistedBytes = 600;

namespace {
/// A change that may end a spill, and costs next to no speed.
struct Remedy {
  StandIn schedule = StandIn::Winner;
  bool flipsHoisting = false;
  std::optional<int> registerUsage = std::nullopt;
};
} // namespace

/// The least intrusive come first.
static constexpr Remedy kRemedies[] = {
    {.schedule = StandIn::LeanRole},
    {.registerUsage = 0},
    {.flipsHoisting = true},
    {.schedule = StandIn::RunnerUp},
    {.registerUsage = 10},
    {.schedule = StandIn::LeanRole, .flipsHoisting = true},
    {.schedule = StandIn::SecondRunnerUp},
    {.schedule = StandIn::RunnerUp, .flipsHoisting = true}};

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

namespace {
/// Makes attempts until ptxas has no spill, or none that is worth another.
class Attempts {
public:
  Attempts(ModuleOp module, const CompileOptions &options, OutputKind kind,
           tile_gpu::SearchLog &log)
      : module(module), options(options), kind(kind), log(log) {}

  FailureOr<CompileResult> run();

private:
  FailureOr<CompileResult> attemptWinners();
  FailureOr<CompileResult> attemptSchedules();
  std::optional<CompileResult> attemptRemedy(const CompileResult &spilled,
                                             const Remedy &remedy);
  CompileResult endSpills(CompileResult spilled);

  ModuleOp module;
  const CompileOptions &options;
  OutputKind kind;
  tile_gpu::SearchLog &log;
  /// What `attemptWinners` last found better.
  bool hoists = true;
  /// The PTX that remedies have compiled so far.
  size_t remedyBytes = 0;
};
} // namespace

FailureOr<CompileResult> Attempts::attemptWinners() {
  hoists = true;
  FailureOr<CompileResult> first = attempt(module, options, kind, log, {});
  if (failed(first) || countSpills(*first) > kMaxHoistedBytes ||
      countSpills(*first) <= tile_gpu::kHarmlessSpillBytes)
    return first;
  FailureOr<CompileResult> second =
      attempt(module, options, kind, log, {.hoists = false});
  hoists = succeeded(second) && countSpills(*first) <= countSpills(*second);
  return std::move(hoists ? first : second);
}

FailureOr<CompileResult> Attempts::attemptSchedules() {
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
    FailureOr<CompileResult> result = attemptWinners();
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
    if (!mayImprove || isLast)
      return result;
  }
}

/// The result, if the remedy applies and ends each spill that it applies to.
std::optional<CompileResult>
Attempts::attemptRemedy(const CompileResult &spilled, const Remedy &remedy) {
  tile_gpu::SearchLog changed = log;
  llvm::StringSet<> asked;
  for (const KernelResources &kernel : spilled.resources)
    if (kernel.spillStoreBytes > 0 &&
        changed.askFor(remedy.schedule, kernel.kernel))
      asked.insert(kernel.kernel);
  // A variant of the code would also change the kernels that do not spill.
  const bool changesAll = remedy.flipsHoisting || remedy.registerUsage;
  if (asked.empty() || (changesAll && asked.size() < spilled.resources.size()))
    return std::nullopt;

  // Its warnings have been given, and its errors only mean that it is no use.
  const ScopedDiagnosticHandler silence(module.getContext(),
                                        [](Diagnostic &) { return success(); });
  remedyBytes += spilled.ptx.size();
  FailureOr<CompileResult> result =
      attempt(module, options, kind, changed,
              {hoists != remedy.flipsHoisting, remedy.registerUsage});
  if (failed(result) ||
      llvm::any_of(result->resources, [&](const KernelResources &kernel) {
        return kernel.spillStoreBytes > 0 && asked.contains(kernel.kernel);
      }))
    return std::nullopt;
  log = std::move(changed);
  return result;
}

CompileResult Attempts::endSpills(CompileResult spilled) {
  // Some seconds of compiling.
  constexpr size_t kMaxRemedyBytes = 768 << 10;
  const int64_t most =
      log.avoidsAllSpills ? kMaxHoistedBytes : tile_gpu::kHarmlessSpillBytes;
  if (countSpills(spilled) > most)
    return spilled;
  for (const Remedy &remedy : kRemedies) {
    if (std::optional<CompileResult> result = attemptRemedy(spilled, remedy))
      return std::move(*result);
    if (!log.avoidsAllSpills ||
        remedyBytes + spilled.ptx.size() > kMaxRemedyBytes)
      break;
  }
  return spilled;
}

FailureOr<CompileResult> Attempts::run() {
  FailureOr<CompileResult> found = attemptSchedules();
  if (failed(found))
    return failure();
  CompileResult result = endSpills(std::move(*found));
  if (options.keepSchedules) {
    result.schedules = log.print(module.getContext());
    result.candidates = listCandidates(log, module.getContext());
  }
  return result;
}

FailureOr<CompileResult> tile::compileKernels(ModuleOp module,
                                              const CompileOptions &options,
                                              OutputKind kind) {
  tile_gpu::SearchLog log{options.schedules, options.keepSchedules};
  log.mayDropWgmma = !options.schedules;
  FailureOr<CompileResult> result = Attempts(module, options, kind, log).run();
  if (succeeded(result) || !log.crashedOnWgmma)
    return result;
  emitWarning(getSourceLocation(module.getLoc()),
              "ptxas crashed on wgmma, so the MMAs use mma.sync");
  CompileOptions without = options;
  without.pipelineOptions += " wgmma=false";
  tile_gpu::SearchLog fresh{nullptr, options.keepSchedules};
  return Attempts(module, without, kind, fresh).run();
}
