// The passes from a tile program to the NVVM-level module.

#ifndef TILE_COMPILER_PIPELINES_H
#define TILE_COMPILER_PIPELINES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::tile_gpu {
struct SearchLog;
} // namespace mlir::tile_gpu

namespace mlir::tile {

/// How far a module has been lowered.
enum class Stage : uint8_t {
  /// `tile.entry`s, with no target yet.
  Tile,
  /// `tile.entry`s in a module that records its target.
  TileGPU,
  /// `llvm.func`s that still hold scalar arith, math, scf or tile ops.
  Scalars,
  /// Only llvm, nvvm and tile_nvvm ops.
  NVVM,
};

Stage getStage(ModuleOp module);

struct TileToNVVMOptions : PassPipelineOptions<TileToNVVMOptions> {
  Option<std::string> arch{*this, "arch", llvm::cl::desc("Target GPU")};
  Option<std::string> abi{
      *this, "abi", llvm::cl::desc("Calling convention: portable or native")};
  Option<unsigned> optLevel{*this, "opt-level", llvm::cl::desc("0 to 3"),
                            llvm::cl::init(3)};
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
  Option<bool> tma{*this, "tma", llvm::cl::desc("Allow TMA"),
                   llvm::cl::init(true)};
  Option<bool> wgmma{*this, "wgmma", llvm::cl::desc("Allow wgmma"),
                     llvm::cl::init(true)};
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
  Option<bool> prefetch{*this, "prefetch",
                        llvm::cl::desc("Run --tile-gpu-prefetch"),
                        llvm::cl::init(true)};
  Option<bool> mergeReductions{
      *this, "merge-folds", llvm::cl::desc("Run --tile-gpu-merge-reductions"),
      llvm::cl::init(true)};
  Option<bool> fuseAccumulators{
      *this, "fuse-accumulators",
      llvm::cl::desc("Run --tile-gpu-fuse-accumulators"), llvm::cl::init(true)};
  Option<bool> warmCache{*this, "warm-cache",
                         llvm::cl::desc("Run --tile-gpu-warm-cache"),
                         llvm::cl::init(true)};
  Option<bool> pdl{
      *this, "early-start",
      llvm::cl::desc("Let a native kernel start while the one before it ends"),
      llvm::cl::init(true)};

  Option<int> cluster{
      *this, "cluster",
      llvm::cl::desc("Blocks in a cluster: 1 or 2 (0: choose)")};
  Option<int> warps{*this, "warps",
                    llvm::cl::desc("Computing warps (0: choose)")};
  Option<int> stages{*this, "stages",
                     llvm::cl::desc("Buffers in each ring (0: choose)")};
  Option<int> occupancy{*this, "occupancy",
                        llvm::cl::desc("Blocks on each SM (0: choose)")};
  Option<unsigned> scheduleSeed{
      *this, "schedule-seed",
      llvm::cl::desc("If not 0, take a random legal schedule")};
};

/// Adds the passes that take a module from `from` to `Stage::NVVM`.
void buildTileToNVVMPipeline(OpPassManager &passes,
                             const TileToNVVMOptions &options,
                             Stage from = Stage::Tile,
                             tile_gpu::SearchLog *log = nullptr);

/// Registers `--tile-to-nvvm`.
void registerPipelines();

} // namespace mlir::tile

#endif // TILE_COMPILER_PIPELINES_H
