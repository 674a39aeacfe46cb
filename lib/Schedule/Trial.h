// Lowers a copy of a kernel under a schedule, in silence, to see what it costs.

#ifndef TILE_SCHEDULE_TRIAL_H
#define TILE_SCHEDULE_TRIAL_H

#include "Schedule/SearchLog.h"
#include "TileDialect/Compiler/Pipelines.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tile_gpu {

/// A kernel in a module of its own.
class KernelCopy {
public:
  KernelCopy(tile::EntryOp original, const Schedule &schedule);

  /// Runs passes on the module.
  LogicalResult run(PassManager &passes);

  tile::EntryOp kernel;

private:
  OwningOpRef<ModuleOp> module;
};

class Trials {
public:
  Trials(MLIRContext *context, const tile::Target &target,
         bool mergesReductions, const tile::StageHook &addExtraPasses,
         TrialResults &results);

  /// Cuts, swaps and maps a copy of `kernel`.
  std::optional<KernelCopy> restructure(tile::EntryOp kernel,
                                        const Schedule &schedule);
  std::optional<Candidate> lower(const KernelCopy &restructured,
                                 const Schedule &schedule);
  /// Both of those.
  std::optional<Candidate> run(tile::EntryOp kernel, const Schedule &schedule);

  const tile::Target target;
  /// Why the last of these failed.
  std::string error;

private:
  LogicalResult run(PassManager &passes, KernelCopy &copy);
  std::optional<Candidate> measure(const KernelCopy &restructured,
                                   const Schedule &schedule);

  TrialResults &results;
  PassManager restructuring;
  PassManager lowering;
};

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_TRIAL_H
