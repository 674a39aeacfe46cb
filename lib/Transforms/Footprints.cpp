#include "Transforms/Footprints.h"
#include "Analysis/Origins.h"
#include "TileDialect/Analysis/TokenOrder.h"

using namespace mlir;
using namespace mlir::tile;

static bool isNoAlias(EntryOp kernel, BlockArgument parameter) {
  Attribute mark = kernel.getArgAttr(parameter.getArgNumber(), kNoAliasAttr);
  return mark && mark != BoolAttr::get(kernel.getContext(), false);
}

Footprints::Footprints(EntryOp kernel) {
  DenseMap<Value, unsigned> areaOfRoot;
  for (BlockArgument parameter : kernel.getArguments())
    areaOfRoot[parameter] =
        isNoAlias(kernel, parameter) ? areaCount++ : kCommonArea;
  firstAllocaArea = areaCount;
  kernel.walk([&](AllocaOp op) { areaOfRoot[op] = areaCount++; });
  kernel.walk([&](GetGlobalOp op) { areaOfRoot[op] = kCommonArea; });

  auto trace = [&](Value address) {
    BitVector areas(areaCount);
    for (Value root : findAddressRoots(address)) {
      auto area = areaOfRoot.find(root);
      if (area == areaOfRoot.end())
        return areas.set().reset(kOutputArea);
      areas.set(area->second);
    }
    return areas;
  };

  kernel.walk([&](Operation *op) {
    if (!isa<OrderedOpInterface>(op))
      return;
    std::optional<MemoryOrder> order = getMemoryOrder(op);
    if (order == MemoryOrder::Weak || order == MemoryOrder::Relaxed)
      areasOfOp[op] = trace(getAddress(op).front());
    else if (isa<PrintOp>(op))
      areasOfOp[op] = BitVector(areaCount).set(kOutputArea);
    else
      areasOfOp[op] = BitVector(areaCount, true);
  });
}

Footprint Footprints::get(Operation *op) const {
  Footprint footprint{BitVector(areaCount), BitVector(areaCount)};
  op->walk([&](Operation *inner) {
    auto areas = areasOfOp.find(inner);
    if (areas == areasOfOp.end())
      return;
    footprint.touched |= areas->second;
    if (!isWeakLoad(inner))
      footprint.written |= areas->second;
  });
  return footprint;
}
