#include "Analysis/Origins.h"
#include "Analysis/Channels.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isAddress(Value value) {
  return isView(value.getType()) ||
         isa<PointerType>(getElementTypeOrSelf(value));
}

static SmallVector<Value> getSources(Value address) {
  Operation *producer = address.getDefiningOp();
  if (std::optional<Channel> channel = getChannelInto(address))
    return llvm::map_to_vector(channel->sources,
                               [](OpOperand *source) { return source->get(); });
  if (!producer || producer->getNumRegions() != 0)
    return {};
  return llvm::filter_to_vector(producer->getOperands(), isAddress);
}

SmallVector<Value> tile::findAddressRoots(ArrayRef<Value> addresses) {
  SetVector<Value> reached(addresses.begin(), addresses.end());
  SmallVector<Value> roots;
  for (size_t next = 0; next < reached.size(); ++next) {
    SmallVector<Value> sources = getSources(reached[next]);
    if (sources.empty())
      roots.push_back(reached[next]);
    reached.insert_range(sources);
  }
  return roots;
}
