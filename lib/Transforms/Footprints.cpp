#include "Transforms/Footprints.h"
#include "Analysis/TokenOrder.h"
#include "Transforms/Channels.h"
#include "Transforms/Views.h"

using namespace mlir;
using namespace mlir::tile;

static bool isAddress(Value value) {
  return isView(value.getType()) ||
         isa<PointerType>(getElementTypeOrSelf(value));
}

/// The addresses that `address` is computed from; none if its origin is hidden.
static SmallVector<Value> getOrigins(Value address) {
  Operation *producer = address.getDefiningOp();
  if (std::optional<Channel> channel = getChannelInto(address))
    return llvm::map_to_vector(channel->sources,
                               [](OpOperand *source) { return source->get(); });
  if (!producer || producer->getNumRegions() != 0)
    return {};
  return llvm::filter_to_vector(producer->getOperands(), isAddress);
}

Footprints::Footprints(EntryOp kernel) {
  DenseMap<Value, unsigned> areaOfRoot;
  for (BlockArgument parameter : kernel.getArguments())
    areaOfRoot[parameter] =
        kernel.getArgAttr(parameter.getArgNumber(), "tile.noalias")
            ? areaCount++
            : kCommonArea;
  firstAllocaArea = areaCount;
  kernel.walk([&](AllocaOp op) { areaOfRoot[op] = areaCount++; });
  kernel.walk([&](GetGlobalOp op) { areaOfRoot[op] = kCommonArea; });

  auto trace = [&](Value address) {
    BitVector areas(areaCount);
    SetVector<Value> reached;
    reached.insert(address);
    for (size_t next = 0; next < reached.size(); ++next) {
      if (auto root = areaOfRoot.find(reached[next]); root != areaOfRoot.end())
        areas.set(root->second);
      else if (auto origins = getOrigins(reached[next]); !origins.empty())
        reached.insert_range(origins);
      else
        return areas.set().reset(kOutputArea);
    }
    return areas;
  };

  kernel.walk([&](Operation *op) {
    if (!getTokenOperand(op))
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
