#include "Compiler/Pipelines.h"
#include "Compiler/Passes.h"
#include "Conversion/LinalgToTile/Passes.h"
#include "Conversion/Protocol/Passes.h"
#include "Conversion/ScalarsToLLVM/Passes.h"
#include "Conversion/TileGPUToNVVM/Passes.h"
#include "Conversion/TileNVVMToLLVM/Passes.h"
#include "Conversion/TileToGPU/Passes.h"
#include "Dialect/TileNVVM/TileNVVM.h"
#include "Schedule/Passes.h"
#include "Support/Target.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/GPU/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::tile;

Stage tile::getStage(ModuleOp module) {
  if (!module.getOps<EntryOp>().empty() ||
      module.getOps<LLVM::LLVMFuncOp>().empty())
    return module->hasAttr(kArchAttr) ? Stage::TileGPU : Stage::Tile;
  WalkResult result = module.getBody()->walk([](Operation *op) {
    return WalkResult(success(tile_nvvm::isNVVMLevel(op)));
  });
  return result.wasInterrupted() ? Stage::Scalars : Stage::NVVM;
}

/// An unknown name is for --tile-set-target to report.
static bool hasTma(StringRef arch) {
  const Architecture *found = Architecture::find(arch);
  return !found || found->has(Feature::Tma);
}

/// Rewrites within the `tile` dialect.
static void addTilePasses(OpPassManager &passes,
                          const TileToNVVMOptions &options) {
  passes.addPass(createConvertLinalgToTilePass());
  passes.addPass(createInlinePass());
  if (options.optLevel > 0) {
    passes.addPass(createSimplifyPass());
    if (options.hoist)
      passes.addPass(createHoistPass());
    if (options.splitLoops)
      passes.addPass(createSplitLoopsPass(
          {.tma = options.tma && options.stream && hasTma(options.arch)}));
  }
  passes.addPass(createCutTilesPass());
  passes.addPass(createDecomposePass());
  if (options.optLevel > 0)
    passes.addPass(createSimplifyPass());
}

/// Each of these leaves alone what it has already done, so that a module can
/// come back in after any of them.
static void addGPUPasses(OpPassManager &passes,
                         const TileToNVVMOptions &options,
                         tile_gpu::SearchLog *log) {
  using namespace tile_gpu;
  bool optimizes = options.optLevel > 0;
  bool merges = optimizes && options.mergeReductions;
  if (optimizes && options.fuseAccumulators)
    passes.addNestedPass<EntryOp>(createFuseAccumulatorsPass());
  passes.addPass(createSchedulePass({.warps = options.warps,
                                     .stages = options.stages,
                                     .occupancy = options.occupancy,
                                     .cluster = options.cluster,
                                     .mapGrid = optimizes && options.mapGrid,
                                     .mergeReductions = merges,
                                     .persistent = options.persistent,
                                     .stream = optimizes && options.stream,
                                     .tma = options.tma,
                                     .tmaStore = options.tmaStore,
                                     .prefetch = optimizes && options.prefetch,
                                     .wgmma = options.wgmma,
                                     .overlap = optimizes && options.overlap,
                                     .interleave = options.interleave,
                                     .pingPong = optimizes && options.pingPong,
                                     .pdl = optimizes && options.pdl,
                                     .seed = options.scheduleSeed},
                                    log));
  addRestructuringPasses(passes, merges);
  OpPassManager &kernel = passes.nest<EntryOp>();
  kernel.addPass(createPlanPass());
  if (optimizes && options.warmCache)
    kernel.addPass(createWarmCachePass());
  addLoweringPasses(kernel);
  kernel.addPass(createInsertBarriersPass());
  kernel.addPass(createPingPongPass());
  kernel.addPass(createLowerProtocolPass());
  passes.addPass(createConvertTileGPUToNVVMPass());
}

void tile::buildTileToNVVMPipeline(OpPassManager &passes,
                                   const TileToNVVMOptions &options, Stage from,
                                   tile_gpu::SearchLog *log) {
  if (from == Stage::Tile)
    addTilePasses(passes, options);
  passes.addPass(createTileSetTarget({options.arch, options.abi}));
  if (from <= Stage::TileGPU)
    addGPUPasses(passes, options, log);
  if (from <= Stage::Scalars) {
    passes.addPass(createConvertTileScalarsToLLVM());
    passes.addPass(createTileCheckWgmma());
  }
}

static LogicalResult
addTileToNVVM(OpPassManager &passes, StringRef optionText,
              function_ref<LogicalResult(const Twine &)> refuse) {
  const StringRef module = ModuleOp::getOperationName();
  if (passes.getOpName().value_or(module) != module)
    return refuse("tile-to-nvvm runs on '" + module + "', not on '" +
                  passes.getOpAnchorName() + "'");
  TileToNVVMOptions options;
  if (failed(options.parseFromString(optionText)))
    return failure();
  OpPassManager tilePasses(module);
  addTilePasses(tilePasses, options);
  std::string text;
  llvm::raw_string_ostream stream(text);
  tilePasses.printAsTextualPipeline(stream);
  passes.addPass(createTileUnlessLowered({text}));
  buildTileToNVVMPipeline(passes, options, Stage::TileGPU);
  return success();
}

void tile::registerPipelines() {
  registerPassPipeline(
      "tile-to-nvvm",
      "Lower a tile program to the llvm, nvvm and tile_nvvm dialects",
      addTileToNVVM,
      [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
        describe(TileToNVVMOptions());
      });
}
