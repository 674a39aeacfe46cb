#include "Schedule/Lowering.h"
#include "TileDialect/Conversion/TileToGPU/Passes.h"
#include "TileDialect/Schedule/Passes.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::tile_gpu;

void tile_gpu::addRestructuringPasses(OpPassManager &passes,
                                      bool mergesReductions) {
  OpPassManager &kernel = passes.nest<tile::EntryOp>();
  kernel.addPass(createCutBlocksPass());
  kernel.addPass(createSwapOperandsPass());
  kernel.addPass(createMapGridPass());
  if (mergesReductions) {
    kernel.addPass(createStageSlicesPass());
    kernel.addPass(createMergeReductionsPass());
  }
  kernel.addPass(createSpreadBlocksPass());
  kernel.addPass(createSliceMmasPass());
  kernel.addPass(createFitScaledMmasPass());
  passes.addPass(createLowerAllocaPass());
}

void tile_gpu::addLoweringPasses(OpPassManager &passes, bool warmsCache,
                                 bool sinksReductions) {
  OpPassManager &kernel = passes.nest<tile::EntryOp>();
  kernel.addPass(createPlanPass());
  if (warmsCache)
    kernel.addPass(createWarmCachePass());
  kernel.addPass(createLowerViewsPass());
  kernel.addPass(createSpecializePass());
  kernel.addPass(createAddIssuingRolesPass());
  kernel.addPass(createLowerMmaPass());
  kernel.addPass(createAddStagingRolePass());
  kernel.addPass(createAssignLayoutsPass());
  if (sinksReductions)
    kernel.addPass(createSinkReductionsPass());
  kernel.addPass(createRematerializePass());
  kernel.addPass(createPipelinePass());
}

LogicalResult tile_gpu::addExtraPasses(OpPassManager &passes, tile::Stage stage,
                                       StringRef text,
                                       const tile::StageHook &hook,
                                       raw_ostream &errors) {
  if (failed(parsePassPipeline(text, passes, errors)))
    return failure();
  if (hook) {
    const OpPassManager::Nesting nesting = passes.getNesting();
    passes.setNesting(OpPassManager::Nesting::Implicit);
    hook(stage, passes);
    passes.setNesting(nesting);
  }
  return success();
}
