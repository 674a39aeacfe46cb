// The part of the pipeline that the search also runs on trial. All of these add
// to passes on a module.

#ifndef TILE_SCHEDULE_LOWERING_H
#define TILE_SCHEDULE_LOWERING_H

#include "TileDialect/Compiler/Pipelines.h"

namespace mlir::tile_gpu {

/// Reshapes the `tile` ops of each kernel as its schedule says.
void addRestructuringPasses(OpPassManager &passes, bool mergesReductions);

/// Plans each kernel, and lowers it until its registers are known.
void addLoweringPasses(OpPassManager &passes, bool warmsCache,
                       bool sinksReductions);

/// Adds what a user wants after `stage`: the pipeline `text`, then the passes
/// of `hook`, which may be empty. Its passes on kernels are nested unasked.
LogicalResult addExtraPasses(OpPassManager &passes, tile::Stage stage,
                             StringRef text, const tile::StageHook &hook,
                             raw_ostream &errors);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_LOWERING_H
