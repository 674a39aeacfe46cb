// Rewords the loops and instructions that ptxas miscompiles.

#ifndef TILE_TARGET_PTX_PTXASFAULTS_H
#define TILE_TARGET_PTX_PTXASFAULTS_H

#include "mlir/Support/LLVM.h"

#include <string>

namespace llvm {
class Function;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace mlir::tile {

/// ptxas 13.0 can miscount the trips of a loop whose counter goes over half of
/// its type's range between constant bounds. Each such loop gets a counter from
/// 0.
void countWideLoopsFromZero(llvm::LoopInfo &loops,
                            llvm::ScalarEvolution &values);

/// If ptxas 13.0 deletes a wgmma as dead, it also deletes the accumulator's
/// earlier value. It does not see through a vote. Switches must have been
/// lowered.
void hideBranchesRoundWgmmas(llvm::Function &function,
                             const llvm::LoopInfo &loops);

/// For the instructions that LLVM has no other way to write.
std::string avoidPtxasFaults(StringRef ptx);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_PTXASFAULTS_H
