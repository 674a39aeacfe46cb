// What a kernel could gain by another count of registers than ptxas first gave
// it. Only a further run of ptxas shows the price.

#ifndef TILE_TARGET_PTX_REGISTERTRADES_H
#define TILE_TARGET_PTX_REGISTERTRADES_H

#include "Target/PTX/Ptxas.h"

namespace mlir::tile {

struct RegisterTrade {
  std::string ptx;
  int64_t mostRegisters, mostSpillBytes = 0;
  /// Counts of registers that show the trade to have changed little.
  llvm::iota_range<int64_t> unchanged = llvm::seq<int64_t>(0);

  bool accepts(const KernelResources &used) const {
    return !llvm::is_contained(unchanged, used.registers) &&
           used.registers <= mostRegisters &&
           used.spillStoreBytes <= mostSpillBytes;
  }
};

/// What ptxas gets first.
std::string withoutSchedulingBarriers(StringRef ptx);

/// The best first; none unless there is one kernel.
SmallVector<RegisterTrade, 2> proposeTrades(StringRef ptx,
                                            ArrayRef<KernelResources> kernels,
                                            const AssemblerOptions &options);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_REGISTERTRADES_H
