#include "TileDialect/Analysis/TokenOrder.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::getInputToken(Operation *op) {
  auto ordered = dyn_cast<OrderedOpInterface>(op);
  return ordered ? ordered.getToken() : Value();
}

std::optional<MemoryOrder> tile::getMemoryOrder(Operation *op) {
  auto access = dyn_cast<AccessOpInterface>(op);
  return access ? std::optional(access.getOrder()) : std::nullopt;
}

bool tile::isWeakLoad(Operation *op) {
  return isLoad(op) && getMemoryOrder(op) == MemoryOrder::Weak;
}

SmallVector<OpOperand *> tile::getFollowers(Value token) {
  SmallVector<OpOperand *> followers;
  SetVector<Value> tokens;
  tokens.insert(token);
  for (size_t next = 0; next < tokens.size(); ++next) {
    for (OpOperand &use : tokens[next].getUses()) {
      Operation *user = use.getOwner();
      if (isa<JoinTokensOp>(user) || isWeakLoad(user))
        tokens.insert(user->getResults().back());
      else
        followers.push_back(&use);
    }
  }
  return followers;
}

SmallVector<Value> tile::getAddress(Operation *access) {
  if (auto byPointers = dyn_cast<PointerAccessOpInterface>(access))
    return {byPointers.getPtr()};
  auto byView = dyn_cast<ViewAccessOpInterface>(access);
  if (!byView)
    return {};
  SmallVector<Value> address{byView.getView()};
  llvm::append_range(address, byView.getIndices());
  return address;
}
