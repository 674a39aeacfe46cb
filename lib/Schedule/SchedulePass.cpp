#include "Schedule/SchedulePass.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "Schedule/Lowering.h"
#include "Schedule/Planner.h"
#include "Schedule/Search.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/LongAxis.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "TileDialect/Schedule/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::Hint;

static constexpr StringLiteral kPass = "tile-gpu-schedule";

static std::string takeFingerprint(tile::EntryOp kernel,
                                   const tile::Target &target) {
  std::string text = target.getName() + (target.native ? " native" : "");
  llvm::raw_string_ostream stream(text);
  kernel->print(stream,
                OpPrintingFlags().useLocalScope().enableDebugInfo(false));
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true, 16);
}

static LogicalResult checkGiven(ModuleOp given, ModuleOp module) {
  for (Operation &op : given.getOps()) {
    auto entry = dyn_cast<ModuleOp>(op);
    if (!entry || !entry.getSymName() || !getPlan<ScheduleAttr>(entry) ||
        !entry->hasAttrOfType<StringAttr>(kFingerprintAttr))
      return emitError(op.getLoc())
             << "expected a module with a kernel's name, a '"
             << kFingerprintAttr << "' and a '" << ScheduleAttr::kKey
             << "', as --print-schedule writes";
    auto kernel = module.lookupSymbol<tile::EntryOp>(*entry.getSymName());
    if (!kernel)
      return emitError(op.getLoc())
             << "the input has no kernel '" << *entry.getSymName() << "'";
    if (getPlan<ScheduleAttr>(kernel) || getPlan<ResourcesAttr>(kernel))
      return emitError(op.getLoc())
             << "kernel '" << kernel.getName() << "' has a schedule already";
  }
  return success();
}

static FailureOr<Candidate> tryGiven(ModuleOp given, tile::EntryOp kernel,
                                     Trials &trials, StringRef fingerprint) {
  if (given->getAttrOfType<StringAttr>(kFingerprintAttr) != fingerprint)
    return emitError(given.getLoc())
           << "the schedule is stale: kernel '" << kernel.getName()
           << "', its target or its options have changed, and its fingerprint "
              "is now \""
           << fingerprint << "\"";
  Schedule schedule = Schedule::of(getPlan<ScheduleAttr>(given));
  if (std::optional<Candidate> candidate = trials.run(kernel, schedule))
    return *candidate;
  return emitError(given.getLoc()) << "the schedule does not suit kernel '"
                                   << kernel.getName() << "': " << trials.error;
}

static void putFirst(SmallVectorImpl<Candidate> &ranking,
                     const Candidate &first) {
  llvm::erase_if(
      ranking, [&](const Candidate &each) { return each.used == first.used; });
  ranking.insert(ranking.begin(), first);
}

namespace {
class SchedulePass final
    : public tile_gpu::impl::SchedulePassBase<SchedulePass> {
public:
  SchedulePass() = default;
  SchedulePass(const SchedulePassOptions &options, SearchLog *log = nullptr,
               tile::StageHook afterStage = {})
      : SchedulePassBase(options), sharedLog(log),
        afterStage(std::move(afterStage)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    SchedulePassBase::getDependentDialects(registry);
    const FailureOr<OpPassManager> extra = getExtraPasses(llvm::nulls());
    if (succeeded(extra))
      extra->getDependentDialects(registry);
  }

  LogicalResult initialize(MLIRContext *context) override {
    std::string reason;
    llvm::raw_string_ostream errors(reason);
    if (succeeded(getExtraPasses(errors)))
      return success();
    return emitError(UnknownLoc::get(context), StringRef(reason).trim());
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SearchLog ownLog;
    SearchLog &log = sharedLog ? *sharedLog : ownLog;
    if (log.given && failed(checkGiven(log.given, module)))
      return signalPassFailure();
    for (tile::EntryOp kernel : module.getOps<tile::EntryOp>())
      if (failed(schedule(kernel, log)))
        return signalPassFailure();
  }

private:
  LogicalResult addExtraPassesAfter(tile::Stage stage, OpPassManager &passes,
                                    raw_ostream &errors) const {
    return addExtraPasses(passes, stage,
                          stage == tile::Stage::Schedule ? afterSchedule
                                                         : afterLower,
                          afterStage, errors);
  }
  FailureOr<OpPassManager> getExtraPasses(raw_ostream &errors) const;
  Schedule getAllowed(tile::EntryOp kernel) const;
  std::optional<int64_t> getAsked(tile::EntryOp kernel, Hint hint) const;
  SmallVector<Candidate, 0> search(tile::EntryOp kernel, Trials &trials,
                                   ArrayRef<Candidate> assembled,
                                   bool isLastAttempt) const;
  LogicalResult schedule(tile::EntryOp kernel, SearchLog &log) const;

  SearchLog *sharedLog = nullptr;
  tile::StageHook afterStage;
};
} // namespace

FailureOr<OpPassManager>
SchedulePass::getExtraPasses(raw_ostream &errors) const {
  OpPassManager passes(ModuleOp::getOperationName());
  for (tile::Stage stage : {tile::Stage::Schedule, tile::Stage::Lower})
    if (failed(addExtraPassesAfter(stage, passes, errors)))
      return failure();
  return passes;
}

Schedule SchedulePass::getAllowed(tile::EntryOp kernel) const {
  std::optional<int64_t> asked =
      cluster > 0 ? cluster : getHint(kernel, Hint::ClusterSize);
  // With no MMA, there is nothing to multicast.
  auto spread = static_cast<int64_t>(llvm::bit_floor<uint64_t>(
      std::clamp<int64_t>(asked.value_or(1), 1, kMaxClusterBlocks)));
  if (tile::holds<tile::MmaOpInterface>(kernel) ||
      (cluster <= 1 && tile::getLargestTile(kernel) < spread * kSpreadPiece))
    spread = 1;
  if (spread > 1)
    asked.reset();
  if (asked && (*asked < 1 || *asked > 2))
    tile::remarkMissed(kernel, kPass, "hint",
                       "num_cta_in_cga = " + Twine(*asked) +
                           (*asked > 2 ? " is cut to 2, the most blocks that "
                                         "share tiles"
                                       : " is dropped"));
  return {.warps = 1,
          .spread = spread,
          .grid = !mapGrid                    ? GridMode::AsWritten
                  : persistent && copyingRole ? GridMode::Persistent
                                              : GridMode::Bands,
          .cluster = asked ? std::clamp<int64_t>(*asked, 1, 2) : 0,
          .copies = !stream        ? CopyMode::None
                    : !copyingRole ? CopyMode::Multistage
                    : tma          ? CopyMode::Tma
                                   : CopyMode::CpAsync,
          .stages = std::clamp<int64_t>(stages, 0, kMaxStages),
          .tmaStore = tmaStore,
          .stagingRole = overlap,
          .prefetch = prefetch,
          .wgmma = wgmma,
          .pipeline = !overlap     ? PipelineMode::None
                      : interleave ? PipelineMode::Across
                                   : PipelineMode::InOrder,
          .pingPong = pingPong,
          .pdl = pdl,
          .tcgen05 = tcgen05};
}

/// The option if it is set, else the hint.
std::optional<int64_t> SchedulePass::getAsked(tile::EntryOp kernel,
                                              Hint hint) const {
  int64_t option = hint == Hint::Warps ? warps : occupancy;
  return option > 0 ? option : getHint(kernel, hint);
}

SmallVector<Candidate, 0> SchedulePass::search(tile::EntryOp kernel,
                                               Trials &trials,
                                               ArrayRef<Candidate> assembled,
                                               bool isLastAttempt) const {
  Constraints constraints{getAllowed(kernel)};
  constraints.maySpread =
      cluster == 0 && getHint(kernel, Hint::ClusterSize) != 1;
  int64_t askedWarps = getAsked(kernel, Hint::Warps).value_or(0);
  int64_t askedBlocks = getAsked(kernel, Hint::Occupancy).value_or(0);
  if (askedWarps <= tile::kMaxWarps && llvm::isPowerOf2_64(askedWarps))
    (warps > 0 ? constraints.forcedWarps : constraints.hinted.warps) =
        askedWarps;
  if (askedBlocks > 0 && askedBlocks <= tile::kMaxBlocksPerSM)
    constraints.hinted.blocks = askedBlocks;
  else if (hasOneBlockPerSM(kernel))
    constraints.hinted.blocks = 1;

  SmallVector<Candidate, 0> ranking;
  if (isLastAttempt && !assembled.empty())
    ranking = {*llvm::min_element(assembled,
                                  [](const Candidate &a, const Candidate &b) {
                                    return a.getRank() < b.getRank();
                                  })};
  else
    ranking = searchSchedules(kernel, trials, constraints, assembled);
  if (ranking.empty()) {
    // The passes that follow will say what is wrong.
    Schedule usual = constraints.allowed;
    Occupancy plain =
        proposeOccupancies(kernel, trials.target, usual, {}).usual.back();
    usual.warps = plain.warps;
    return {Candidate{usual}};
  }
  if (seed != 0)
    if (std::optional<Candidate> drawn =
            drawSchedule(kernel, trials, ranking.front().schedule, seed))
      return {*drawn};

  const Schedule &winner = ranking.front().schedule;
  for (auto [hint, value] : {std::pair(Hint::Warps, winner.warps),
                             std::pair(Hint::Occupancy, winner.blocks)})
    if (std::optional<int64_t> asked = getAsked(kernel, hint);
        asked && *asked != value)
      tile::remarkMissed(kernel, kPass, "hint",
                         stringifyHint(hint) + " = " + Twine(*asked) +
                             " is dropped: this kernel would spill, or cannot "
                             "run that way");
  return ranking;
}

LogicalResult SchedulePass::schedule(tile::EntryOp kernel,
                                     SearchLog &log) const {
  if (failed(checkPreconditions(kernel)))
    return failure();
  FailureOr<tile::Target> target = tile::Target::of(kernel);
  if (failed(target) || failed(checkTcgen05(kernel, *target, tcgen05)))
    return failure();
  if (getPlan<ScheduleAttr>(kernel) || getPlan<ResourcesAttr>(kernel))
    return success();

  log.avoidsAllSpills = target->has(tile::Feature::CostlySpills);
  KernelLog &own = log.kernels[kernel.getName().str()];
  if (log.given || log.wantsFingerprints)
    own.fingerprint = takeFingerprint(kernel, *target);
  Trials trials(
      kernel.getContext(), *target, mergeReductions,
      [&](tile::Stage stage, OpPassManager &passes) {
        // `initialize` has seen that they parse.
        (void)addExtraPassesAfter(stage, passes, llvm::nulls());
      },
      own.trials);
  if (auto given = log.given
                       ? log.given.lookupSymbol<ModuleOp>(kernel.getName())
                       : nullptr) {
    FailureOr<Candidate> candidate =
        tryGiven(given, kernel, trials, own.fingerprint);
    if (failed(candidate))
      return failure();
    // No spill will change it.
    own.assembled = own.ranking = {*candidate};
  } else {
    own.ranking = search(kernel, trials, own.assembled, log.isLastAttempt);
    if (own.standIn)
      if (std::optional<Candidate> standIn = trials.run(kernel, *own.standIn))
        putFirst(own.ranking, *standIn);
  }

  const Candidate &winner = own.ranking.front();
  kernel->setAttr(ScheduleAttr::kKey,
                  winner.schedule.getAttr(kernel.getContext()));
  if (winner.registerLimit != 0)
    tile::remarkPassed(kernel, kPass, "schedule",
                       (own.ranking.size() == 1
                            ? "the schedule"
                            : "the best of " +
                                  std::to_string(own.ranking.size()) +
                                  " schedules") +
                           " takes " + winner.describe());
  for (const Candidate &each : own.assembled)
    if (each.used != winner.used)
      tile::remarkMissed(kernel, kPass, "spill",
                         "a schedule of " + Twine(each.schedule.warps) +
                             " warps is given up, as ptxas spilled");
  return success();
}

std::unique_ptr<Pass>
tile_gpu::createSchedulePass(const SchedulePassOptions &options, SearchLog *log,
                             tile::StageHook afterStage) {
  return std::make_unique<SchedulePass>(options, log, std::move(afterStage));
}
