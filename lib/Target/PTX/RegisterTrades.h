// What a kernel could gain by another count of registers than ptxas first gave
// it. Only a further run of ptxas shows the price.

#ifndef TILE_TARGET_PTX_REGISTERTRADES_H
#define TILE_TARGET_PTX_REGISTERTRADES_H

#include "Target/PTX/Ptxas.h"

namespace mlir::tile {

struct RegisterTrade {
  std::string ptx;
  int64_t leastRegisters, mostRegisters, mostSpillBytes;

  bool accepts(const KernelResources &used) const {
    return used.registers >= leastRegisters &&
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
