#include "Schedule/Trial.h"
#include "Analysis/GPU/Rematerialization.h"
#include "Analysis/LoopInvariance.h"
#include "Schedule/Lowering.h"
#include "Support/Pools.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"

using namespace mlir;
using namespace mlir::tile_gpu;

KernelCopy::KernelCopy(tile::EntryOp original, const Schedule &schedule)
    : kernel(original.clone()), module(ModuleOp::create(original.getLoc())) {
  MLIRContext *context = kernel.getContext();
  tile::Target::of(original)->recordOn(*module);
  (*module)->setAttr(tile::kNoRemarksAttr, UnitAttr::get(context));
  module->push_back(kernel);
  kernel->setAttr(ScheduleAttr::kKey, schedule.getAttr(context));
}

LogicalResult KernelCopy::run(PassManager &passes) {
  if (failed(passes.run(*module)))
    return failure();
  // A user's pass may have replaced the kernel.
  auto kernels = module->getOps<tile::EntryOp>();
  if (!llvm::hasSingleElement(kernels))
    return module->emitError("the extra passes do not leave one kernel");
  kernel = *kernels.begin();
  return success();
}

Trials::Trials(MLIRContext *context, const tile::Target &target,
               bool mergesReductions, const tile::StageHook &addExtraPasses,
               TrialResults &results)
    : target(target), results(results),
      restructuring(context, ModuleOp::getOperationName()),
      lowering(context, ModuleOp::getOperationName()) {
  addExtraPasses(tile::Stage::Schedule, restructuring);
  addRestructuringPasses(restructuring, mergesReductions);
  addLoweringPasses(lowering, /*warmsCache=*/false, /*sinksReductions=*/true);
  addExtraPasses(tile::Stage::Lower, lowering);
  lowering.addNestedPass<tile::EntryOp>(createAllocateSharedPass());
  restructuring.enableVerifier(false);
  lowering.enableVerifier(false);
}

LogicalResult Trials::run(PassManager &passes, KernelCopy &copy) {
  // Other threads may be reporting on other modules.
  uint64_t thread = llvm::get_threadid();
  ScopedDiagnosticHandler handler(passes.getContext(),
                                  [&](Diagnostic &message) {
                                    if (llvm::get_threadid() != thread)
                                      return failure();
                                    error = message.str();
                                    return success();
                                  });
  return copy.run(passes);
}

std::optional<KernelCopy> Trials::restructure(tile::EntryOp kernel,
                                              const Schedule &schedule) {
  KernelCopy copy(kernel, schedule);
  if (failed(run(restructuring, copy)))
    return std::nullopt;
  return copy;
}

std::optional<Candidate> Trials::lower(const KernelCopy &restructured,
                                       const Schedule &schedule) {
  for (const auto &[tried, result] : results)
    if (tried == schedule)
      return result;
  return results.emplace_back(schedule, measure(restructured, schedule)).second;
}

std::optional<Candidate> Trials::measure(const KernelCopy &restructured,
                                         const Schedule &schedule) {
  KernelCopy copy(restructured.kernel, schedule);
  if (failed(run(lowering, copy)))
    return std::nullopt;

  tile::EntryOp kernel = copy.kernel;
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
  candidate.hasMmas = tile::holds<WgmmaOp, MmaSyncOp, Tcgen05MmaOp>(kernel);
  candidate.hasWgmma = tile::holds<WgmmaOp, Tcgen05MmaOp>(kernel);
  // With no MMA, ptxas does better by reading a ring late.
  if (!schedule.rematerialize &&
      (candidate.hasMmas || !tile::holds<RolesOp>(kernel)))
    candidate.widenedRegisters = countRematerializedRegisters(kernel);
  candidate.estimateSpill(0);

  auto marks = [&](StringRef name) {
    return tile::containsOp(kernel, [&](Operation *op) {
      return op != kernel && op->hasAttr(name);
    });
  };
  candidate.usesPool = marks(tile::kPoolAttr);
  Schedule &used = candidate.used;
  used.prefetch &= marks(kPrefetchedAttr);
  used.rematerialize &= tile::holds<OpaqueOp>(kernel);
  used.tcgen05 &= tile::holds<Tcgen05MmaOp>(kernel);
  used.stagingRole &= !used.tcgen05 && tile::holds<StoreSharedOp>(kernel);
  used.copyRegisters = used.stagingRole ? 0 : resources.getCopyRegisters();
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
