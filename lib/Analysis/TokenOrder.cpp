#include "Analysis/TokenOrder.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// Calls `get` with `op` if it is an access or one of `MoreOps`.
template <typename Result, typename... MoreOps, typename Getter>
static std::optional<Result> getFromAccess(Operation *op, Getter get) {
  return llvm::TypeSwitch<Operation *, std::optional<Result>>(op)
      .template Case<LoadViewOp, StoreViewOp, AtomicRedViewOp, LoadPtrOp,
                     StorePtrOp, AtomicRMWOp, AtomicCASOp, MoreOps...>(get)
      .Default(std::nullopt);
}

std::optional<MutableOperandRange> tile::getTokenOperand(Operation *op) {
  return getFromAccess<MutableOperandRange, PrintOp, AliasFenceOp,
                       LaunchDependentsOp, WaitForPrerequisitesOp,
                       GridBarrierOp>(
      op, [](auto ordered) { return ordered.getTokenMutable(); });
}

Value tile::getInputToken(Operation *op) {
  std::optional<MutableOperandRange> token = getTokenOperand(op);
  return token && !token->empty() ? (*token)[0].get() : Value();
}

std::optional<MemoryOrder> tile::getMemoryOrder(Operation *op) {
  return getFromAccess<MemoryOrder>(
      op, [](auto access) { return access.getOrder(); });
}

bool tile::isWeakLoad(Operation *op) {
  return isa<LoadViewOp, LoadPtrOp>(op) &&
         getMemoryOrder(op) == MemoryOrder::Weak;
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
  return llvm::TypeSwitch<Operation *, SmallVector<Value>>(access)
      .Case<LoadViewOp, StoreViewOp, AtomicRedViewOp>([](auto op) {
        SmallVector<Value> address{op.getView()};
        llvm::append_range(address, op.getIndices());
        return address;
      })
      .Case<LoadPtrOp, StorePtrOp, AtomicRMWOp, AtomicCASOp>(
          [](auto op) { return SmallVector<Value>{op.getPtr()}; })
      .Default(SmallVector<Value>());
}
