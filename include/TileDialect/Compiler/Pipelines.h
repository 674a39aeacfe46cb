// The passes from a tile program to the code of one thread, in stages. Other
// passes can go after any stage; docs/extending.md has an example.

#ifndef TILEDIALECT_COMPILER_PIPELINES_H
#define TILEDIALECT_COMPILER_PIPELINES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

#include <functional>

namespace mlir::tile_gpu {
struct SearchLog;
} // namespace mlir::tile_gpu

namespace mlir::tile {

/// The stages in order, each with what it leaves. From `Schedule` on that
/// includes `tile_gpu`, which may change in any release.
enum class Stage : uint8_t {
  /// `tile.entry`s with no calls, and no `linalg`.
  Prepare,
  /// Optimised loops, and only the ops and types that the lowering knows.
  Optimize,
  /// A target on the module, and a schedule on each kernel.
  Schedule,
  /// Roles, rings and MMA instructions, and a layout on each tile.
  Lower,
  /// Places in shared memory, barriers and mbarriers. No later pass adds any.
  Synchronize,
  /// `llvm.func`s for one thread, which still hold scalar arithmetic and `scf`.
  Distribute,
  /// Only `llvm`, `nvvm` and `tile_nvvm` ops.
  Finalize,
  /// No stage is left.
  Done,
};

/// The stage at which the pipeline takes up `module`. That is `Schedule` for
/// any kernels with a target: the passes up to `Distribute` leave alone what
/// they have already done.
Stage getStage(ModuleOp module);

/// Adds the passes that are to run after a stage, on the module or on its
/// kernels. The search for a schedule also runs those after `Schedule` and
/// `Lower`, to count their cost: many times, with no diagnostics, on a module
/// that holds a copy of one kernel and no globals. So a hook may be called more
/// than once for a stage, and its passes should do nothing but change the IR.
using StageHook = std::function<void(Stage, OpPassManager &)>;

struct TileToNVVMOptions : PassPipelineOptions<TileToNVVMOptions> {
  Option<std::string> arch{*this, "arch", llvm::cl::desc("Target GPU")};
  Option<std::string> abi{
      *this, "abi", llvm::cl::desc("Calling convention: portable or native")};
  Option<unsigned> optLevel{*this, "opt-level", llvm::cl::desc("0 to 3"),
                            llvm::cl::init(3)};
  Option<bool> raisePointers{
      *this, "raise-pointers",
      llvm::cl::desc("Run --tile-raise-pointers on unmarked kernels too")};
  Option<bool> hoist{*this, "hoist", llvm::cl::desc("Run --tile-hoist"),
                     llvm::cl::init(true)};
  Option<bool> splitLoops{*this, "split-loops",
                          llvm::cl::desc("Run --tile-split-loops"),
                          llvm::cl::init(true)};
  Option<bool> mapGrid{*this, "map-grid",
                       llvm::cl::desc("Run --tile-gpu-map-grid"),
                       llvm::cl::init(true)};
  Option<bool> persistent{*this, "persistent",
                          llvm::cl::desc("Allow persistent grids"),
                          llvm::cl::init(true)};
  Option<bool> stream{*this, "stream", llvm::cl::desc("Let loads run ahead"),
                      llvm::cl::init(true)};
  Option<bool> copyingRole{*this, "copying-role",
                           llvm::cl::desc("Allow warps that only copy"),
                           llvm::cl::init(true)};
  Option<bool> tma{*this, "tma", llvm::cl::desc("Allow TMA"),
                   llvm::cl::init(true)};
  Option<bool> wgmma{*this, "wgmma", llvm::cl::desc("Allow wgmma"),
                     llvm::cl::init(true)};
  Option<bool> tcgen05{*this, "tcgen05",
                       llvm::cl::desc("Use tcgen05, which no GPU has tested")};
  Option<bool> overlap{*this, "overlap",
                       llvm::cl::desc("Run --tile-gpu-pipeline"),
                       llvm::cl::init(true)};
  Option<bool> interleave{*this, "interleave",
                          llvm::cl::desc("Let the MMAs of a loop be reordered"),
                          llvm::cl::init(true)};
  Option<bool> pingPong{*this, "take-turns",
                        llvm::cl::desc("Run --tile-gpu-ping-pong"),
                        llvm::cl::init(true)};
  Option<bool> tmaStore{*this, "tma-store", llvm::cl::desc("Allow TMA stores"),
                        llvm::cl::init(true)};
  Option<bool> prefetch{
      *this, "prefetch",
      llvm::cl::desc("Load into registers an iteration ahead"),
      llvm::cl::init(true)};
  Option<bool> mergeReductions{
      *this, "merge-folds", llvm::cl::desc("Run --tile-gpu-merge-reductions"),
      llvm::cl::init(true)};
  Option<bool> fuseAccumulators{
      *this, "fuse-accumulators",
      llvm::cl::desc(
          "Run --tile-gpu-fuse-accumulators and --tile-gpu-sink-reductions"),
      llvm::cl::init(true)};
  Option<bool> warmCache{*this, "warm-cache",
                         llvm::cl::desc("Run --tile-gpu-warm-cache"),
                         llvm::cl::init(true)};
  Option<bool> pdl{
      *this, "early-start",
      llvm::cl::desc("Let a native kernel start while the one before it ends"),
      llvm::cl::init(true)};

  Option<int> cluster{*this, "cluster",
                      llvm::cl::desc("Blocks in a cluster (0: choose)")};
  Option<int> warps{*this, "warps",
                    llvm::cl::desc("Computing warps (0: choose)")};
  Option<int> stages{*this, "stages",
                     llvm::cl::desc("Buffers in each ring (0: choose)")};
  Option<int> occupancy{*this, "occupancy",
                        llvm::cl::desc("Blocks on each SM (0: choose)")};
  Option<unsigned> scheduleSeed{
      *this, "schedule-seed",
      llvm::cl::desc("If not 0, take a random legal schedule")};

  /// Pipelines of registered passes, as for `--pass-pipeline`.
  Option<std::string> afterPrepare{
      *this, "after-prepare", llvm::cl::desc("Passes to run after that stage")};
  Option<std::string> afterOptimize{
      *this, "after-optimize",
      llvm::cl::desc("Passes to run after that stage")};
  Option<std::string> afterSchedule{
      *this, "after-schedule",
      llvm::cl::desc("Passes to run after that stage")};
  Option<std::string> afterLower{
      *this, "after-lower", llvm::cl::desc("Passes to run after that stage")};
  Option<std::string> afterSynchronize{
      *this, "after-synchronize",
      llvm::cl::desc("Passes to run after that stage")};
  Option<std::string> afterDistribute{
      *this, "after-distribute",
      llvm::cl::desc("Passes to run after that stage")};
  Option<std::string> afterFinalize{
      *this, "after-finalize",
      llvm::cl::desc("Passes to run after that stage")};
  /// Its passes follow those of the options above.
  StageHook afterStage;

  /// Where `compile` keeps what the search found, from one attempt to the next.
  tile_gpu::SearchLog *log = nullptr;

  bool hasExtraPasses() const;
};

/// Adds one stage, and the extra passes after it, to passes on a module. Fails,
/// with the reason in `errors`, if an `after-` option does not parse.
LogicalResult buildStage(OpPassManager &passes,
                         const TileToNVVMOptions &options, Stage stage,
                         raw_ostream &errors = llvm::errs());

/// The same for every stage from `from` on.
LogicalResult buildTileToNVVMPipeline(OpPassManager &passes,
                                      const TileToNVVMOptions &options,
                                      Stage from = Stage::Prepare,
                                      raw_ostream &errors = llvm::errs());

/// Registers `--tile-to-nvvm`, and a `--tile-stage-NAME` for each stage.
void registerPipelines();

} // namespace mlir::tile

#endif // TILEDIALECT_COMPILER_PIPELINES_H
