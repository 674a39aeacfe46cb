#include "Schedule/Trial.h"
#include "Analysis/LoopInvariance.h"
#include "Conversion/TileToGPU/Passes.h"
#include "Schedule/Passes.h"
#include "Support/Remarks.h"

using namespace mlir;
using namespace mlir::tile_gpu;

void tile_gpu::addRestructuringPasses(OpPassManager &passes,
                                      bool mergesReductions) {
  OpPassManager &kernel = passes.nest<tile::EntryOp>();
  kernel.addPass(createCutBlocksPass());
  kernel.addPass(createSwapOperandsPass());
  kernel.addPass(createMapGridPass());
  if (mergesReductions)
    kernel.addPass(createMergeReductionsPass());
  kernel.addPass(createSliceMmasPass());
  passes.addPass(createLowerAllocaPass());
}

void tile_gpu::addLoweringPasses(OpPassManager &passes) {
  passes.addPass(createPrefetchPass());
  passes.addPass(createLowerViewsPass());
  passes.addPass(createSpecializePass());
  passes.addPass(createLowerMmaPass());
  passes.addPass(createAssignLayoutsPass());
  passes.addPass(createPipelinePass());
  passes.addPass(createAllocateSharedPass());
}

KernelCopy::KernelCopy(tile::EntryOp original, const Schedule &schedule)
    : kernel(original.clone()), module(ModuleOp::create(original.getLoc())) {
  MLIRContext *context = kernel.getContext();
  tile::Target::of(original)->recordOn(*module);
  (*module)->setAttr(tile::kNoRemarksAttr, UnitAttr::get(context));
  module->push_back(kernel);
  kernel->setAttr(ScheduleAttr::kKey, schedule.getAttr(context));
}

Trials::Trials(MLIRContext *context, const tile::Target &target,
               bool mergesReductions)
    : target(target), restructuring(context, ModuleOp::getOperationName()),
      lowering(context, tile::EntryOp::getOperationName()) {
  addRestructuringPasses(restructuring, mergesReductions);
  lowering.addPass(createPlanPass());
  addLoweringPasses(lowering);
  restructuring.enableVerifier(false);
  lowering.enableVerifier(false);
}

LogicalResult Trials::run(PassManager &passes, Operation *root) {
  // Other threads may be reporting on other modules.
  uint64_t thread = llvm::get_threadid();
  ScopedDiagnosticHandler handler(root->getContext(), [&](Diagnostic &message) {
    if (llvm::get_threadid() != thread)
      return failure();
    error = message.str();
    return success();
  });
  return passes.run(root);
}

std::optional<KernelCopy> Trials::restructure(tile::EntryOp kernel,
                                              const Schedule &schedule) {
  KernelCopy copy(kernel, schedule);
  if (failed(run(restructuring, copy.kernel->getParentOp())))
    return std::nullopt;
  return copy;
}

std::optional<Candidate> Trials::lower(const KernelCopy &restructured,
                                       const Schedule &schedule) {
  KernelCopy copy(restructured.kernel, schedule);
  tile::EntryOp kernel = copy.kernel;
  if (failed(run(lowering, kernel)))
    return std::nullopt;

  auto resources = getPlan<ResourcesAttr>(kernel);
  Candidate candidate{.schedule = schedule,
                      .used = schedule,
                      .registers = estimateRegisters(kernel),
                      .registerLimit = resources.getComputeRegisters(),
                      .sharedBytes =
                          getPlan<AllocationAttr>(kernel).getBytes()};
  candidate.isResident = candidate.sharedBytes <= resources.getSharedBudget();
  candidate.cycles =
      estimateCycles(kernel, target, estimateBlocksPerSM(kernel, target));
  candidate.hasMmas = tile::holds<WgmmaOp, MmaSyncOp>(kernel);
  candidate.hasWgmma = tile::holds<WgmmaOp>(kernel);
  candidate.estimateSpill(0);

  auto marks = [&](StringRef name) {
    return tile::containsOp(kernel, [&](Operation *op) {
      return op != kernel && op->hasAttr(name);
    });
  };
  Schedule &used = candidate.used;
  used.prefetch &= marks(kPrefetchedAttr);
  used.copyRegisters = resources.getCopyRegisters();
  if (!marks(kPeeledAttr))
    used.pipeline =
        std::min(used.pipeline, marks(kPipelinedAttr) ? PipelineMode::Within
                                                      : PipelineMode::InOrder);
  return candidate;
}

std::optional<Candidate> Trials::run(tile::EntryOp kernel,
                                     const Schedule &schedule) {
  std::optional<KernelCopy> copy = restructure(kernel, schedule);
  return copy ? lower(*copy, schedule) : std::nullopt;
}
