#include "Conversion/ScalarsToLLVM/ShuffleRuns.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

/// Up to so many cost ptxas little, and are left for it to schedule freely.
constexpr size_t kMaxUnbrokenShuffles = 256;
constexpr size_t kShufflesPerRun = 32;

void tile::scalars::breakUpShuffleRuns(Operation *root) {
  root->walk([](Block *block) {
    auto shuffles = llvm::to_vector(block->getOps<NVVM::ShflOp>());
    if (shuffles.size() <= kMaxUnbrokenShuffles)
      return;
    for (size_t next = 0; next < shuffles.size(); next += kShufflesPerRun) {
      NVVM::ShflOp first = shuffles[next];
      OpBuilder builder(first);
      NVVM::SyncWarpOp::create(builder, first.getLoc(), first.getThreadMask());
    }
  });
}
