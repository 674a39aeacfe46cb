#include "TileDialect/Compiler/Pipelines.h"
#include "Dialect/TileNVVM/TileNVVM.h"
#include "Schedule/Lowering.h"
#include "Schedule/SchedulePass.h"
#include "TileDialect/Compiler/Passes.h"
#include "TileDialect/Conversion/Passes.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Target.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "TileDialect/Transforms/Passes.h"
#include "TileDialect/Transforms/Pointers/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::tile;

Stage tile::getStage(ModuleOp module) {
  if (!module.getOps<EntryOp>().empty() ||
      module.getOps<LLVM::LLVMFuncOp>().empty())
    return module->hasAttr(kArchAttr) ? Stage::Schedule : Stage::Prepare;
  WalkResult result = module.getBody()->walk([](Operation *op) {
    return WalkResult(success(tile_nvvm::isNVVMLevel(op)));
  });
  return result.wasInterrupted() ? Stage::Finalize : Stage::Done;
}

/// An unknown name is for --tile-set-target to report.
static bool has(StringRef arch, Feature feature) {
  const Architecture *found = Architecture::find(arch);
  return !found || found->has(feature);
}

static bool hasScaledMmas(const TileToNVVMOptions &options) {
  const Architecture *found = Architecture::find(options.arch);
  return options.tcgen05 || (found && found->has(Feature::ScaledMmaSync));
}

static void addPrepare(OpPassManager &passes, const TileToNVVMOptions &) {
  passes.addPass(createConvertLinalgToTilePass());
  passes.addPass(createInlinePass());
}

static void addOptimize(OpPassManager &passes,
                        const TileToNVVMOptions &options) {
  bool usesTma = options.tma && options.stream && options.copyingRole &&
                 has(options.arch, Feature::Tma);
  if (options.optLevel > 0) {
    passes.addPass(createSimplifyPass());
    if (usesTma)
      passes.addPass(createRaisePointersPass(
          {.onlyForTma = true, .onlyMarked = !options.raisePointers}));
    passes.addPass(createSubstituteInductionsPass());
    if (options.hoist)
      passes.addPass(createHoistPass());
    if (options.splitLoops)
      passes.addPass(createSplitLoopsPass({.tma = usesTma}));
  }
  // The search cannot count on spreading if it must keep the warps.
  bool spreads = options.warps == 0 && has(options.arch, Feature::Tma);
  int64_t cluster =
      options.cluster > 0
          ? std::min<int64_t>(options.cluster, tile_gpu::kMaxClusterBlocks)
          : tile_gpu::kMaxClusterBlocks;
  passes.addPass(createCutTilesPass({.cluster = spreads ? cluster : 1}));
  passes.addPass(
      createDecomposePass({.keepsScaledMmas = hasScaledMmas(options)}));
  if (options.optLevel > 0)
    passes.addPass(createSimplifyPass());
}

static bool mergesReductions(const TileToNVVMOptions &options) {
  return options.optLevel > 0 && options.mergeReductions;
}

static void addSchedule(OpPassManager &passes,
                        const TileToNVVMOptions &options) {
  using namespace tile_gpu;
  bool optimizes = options.optLevel > 0;
  passes.addPass(createTileSetTarget({options.arch, options.abi}));
  if (hasScaledMmas(options))
    passes.addNestedPass<EntryOp>(createPackScaledMmasPass());
  if (optimizes && options.fuseAccumulators)
    passes.addNestedPass<EntryOp>(createFuseAccumulatorsPass());
  if (optimizes)
    passes.addNestedPass<EntryOp>(createPadMmasPass());
  passes.addPass(
      createSchedulePass({.warps = options.warps,
                          .stages = options.stages,
                          .occupancy = options.occupancy,
                          .cluster = options.cluster,
                          .mapGrid = optimizes && options.mapGrid,
                          .mergeReductions = mergesReductions(options),
                          .persistent = options.persistent,
                          .stream = optimizes && options.stream,
                          .copyingRole = options.copyingRole,
                          .tma = options.tma,
                          .tmaStore = options.tmaStore,
                          .prefetch = optimizes && options.prefetch,
                          .wgmma = options.wgmma,
                          .tcgen05 = options.tcgen05,
                          .overlap = optimizes && options.overlap,
                          .interleave = options.interleave,
                          .pingPong = optimizes && options.pingPong,
                          .pdl = optimizes && options.pdl,
                          .seed = options.scheduleSeed,
                          .afterSchedule = options.afterSchedule,
                          .afterLower = options.afterLower},
                         options.log, options.afterStage));
}

static void addLower(OpPassManager &passes, const TileToNVVMOptions &options) {
  tile_gpu::addRestructuringPasses(passes, mergesReductions(options));
  bool optimizes = options.optLevel > 0;
  tile_gpu::addLoweringPasses(passes, optimizes && options.warmCache,
                              optimizes && options.fuseAccumulators);
}

static void addSynchronize(OpPassManager &passes, const TileToNVVMOptions &) {
  OpPassManager &kernel = passes.nest<EntryOp>();
  kernel.addPass(tile_gpu::createAllocateSharedPass());
  kernel.addPass(tile_gpu::createInsertBarriersPass());
  kernel.addPass(tile_gpu::createPingPongPass());
  kernel.addPass(tile_gpu::createLowerProtocolPass());
}

static void addDistribute(OpPassManager &passes, const TileToNVVMOptions &) {
  passes.addPass(tile_gpu::createConvertTileGPUToNVVMPass());
}

static void addFinalize(OpPassManager &passes, const TileToNVVMOptions &) {
  passes.addPass(createConvertTileScalarsToLLVM());
  passes.addPass(createTileCheckWgmma());
}

namespace {
struct StageInfo {
  Stage stage;
  StringLiteral name;
  void (*add)(OpPassManager &, const TileToNVVMOptions &);
  TileToNVVMOptions::Option<std::string> TileToNVVMOptions::*extraPasses;
};
} // namespace

static constexpr StageInfo kStages[] = {
    {Stage::Prepare, "prepare", addPrepare, &TileToNVVMOptions::afterPrepare},
    {Stage::Optimize, "optimize", addOptimize,
     &TileToNVVMOptions::afterOptimize},
    {Stage::Schedule, "schedule", addSchedule,
     &TileToNVVMOptions::afterSchedule},
    {Stage::Lower, "lower", addLower, &TileToNVVMOptions::afterLower},
    {Stage::Synchronize, "synchronize", addSynchronize,
     &TileToNVVMOptions::afterSynchronize},
    {Stage::Distribute, "distribute", addDistribute,
     &TileToNVVMOptions::afterDistribute},
    {Stage::Finalize, "finalize", addFinalize,
     &TileToNVVMOptions::afterFinalize}};

bool TileToNVVMOptions::hasExtraPasses() const {
  return afterStage || llvm::any_of(kStages, [&](const StageInfo &info) {
           return !(this->*info.extraPasses).empty();
         });
}

LogicalResult tile::buildStage(OpPassManager &passes,
                               const TileToNVVMOptions &options, Stage stage,
                               raw_ostream &errors) {
  if (stage == Stage::Done)
    return success();
  const StageInfo &info = kStages[llvm::to_underlying(stage)];
  info.add(passes, options);
  return tile_gpu::addExtraPasses(passes, stage, options.*info.extraPasses,
                                  options.afterStage, errors);
}

LogicalResult tile::buildTileToNVVMPipeline(OpPassManager &passes,
                                            const TileToNVVMOptions &options,
                                            Stage from, raw_ostream &errors) {
  // Code that comes in late needs a target too, and must agree with it.
  if (from > Stage::Schedule)
    passes.addPass(createTileSetTarget({options.arch, options.abi}));
  for (const StageInfo &info : kStages)
    if (info.stage >= from &&
        failed(buildStage(passes, options, info.stage, errors)))
      return failure();
  return success();
}

/// The pipeline for a module that has not been read yet, and so may be at any
/// stage.
static LogicalResult buildForAnyStage(OpPassManager &passes,
                                      const TileToNVVMOptions &options,
                                      raw_ostream &errors) {
  OpPassManager early(ModuleOp::getOperationName());
  for (Stage stage : {Stage::Prepare, Stage::Optimize})
    if (failed(buildStage(early, options, stage, errors)))
      return failure();
  std::string text;
  llvm::raw_string_ostream stream(text);
  early.printAsTextualPipeline(stream);
  passes.addPass(createTileUnlessLowered({text}));
  return buildTileToNVVMPipeline(passes, options, Stage::Schedule, errors);
}

/// `build` for a registry, which gives it the options as text.
template <typename Builder>
static PassRegistryFunction adaptToRegistry(std::string name, Builder build) {
  return [name = std::move(name),
          build](OpPassManager &passes, StringRef optionText,
                 function_ref<LogicalResult(const Twine &)> refuse) {
    const StringRef module = ModuleOp::getOperationName();
    if (passes.getOpName().value_or(module) != module)
      return refuse(name + " runs on '" + module + "', not on '" +
                    passes.getOpAnchorName() + "'");
    TileToNVVMOptions options;
    std::string reason;
    llvm::raw_string_ostream errors(reason);
    if (failed(options.parseFromString(optionText, errors)) ||
        failed(build(passes, options, errors)))
      return refuse(StringRef(reason).trim());
    return success();
  };
}

void tile::registerPipelines() {
  using Describe = function_ref<void(const mlir::detail::PassOptions &)>;
  registerPassPipeline(
      "tile-to-nvvm",
      "Lower a tile program to the llvm, nvvm and tile_nvvm dialects",
      adaptToRegistry("tile-to-nvvm", buildForAnyStage),
      [](Describe describe) { describe(TileToNVVMOptions()); });
  for (const StageInfo &info : kStages) {
    const std::string name = ("tile-stage-" + info.name).str();
    auto build = [&info](OpPassManager &passes,
                         const TileToNVVMOptions &options,
                         raw_ostream &errors) {
      return buildStage(passes, options, info.stage, errors);
    };
    registerPassPipeline(
        name, "One stage of --tile-to-nvvm, whose options it takes",
        adaptToRegistry(name, build),
        [](Describe describe) { describe(EmptyPipelineOptions()); });
  }
}
