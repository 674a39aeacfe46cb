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

/// Left alone, ptxas often takes some registers more than let 12, 16, 32 or 64
/// warps share an SM. This holds it to that count, if it is `fewest` or more,
/// or else nearly met.
std::optional<RegisterTrade>
tradeForBlocks(StringRef ptx, const KernelResources &used, int64_t fewest);

/// With its scheduling barriers, a kernel has more loads in flight. That is
/// worth registers, unless they would leave a block alone on its SM.
std::optional<RegisterTrade> tradeForLoads(StringRef ptx,
                                           const KernelResources &used);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_REGISTERTRADES_H
