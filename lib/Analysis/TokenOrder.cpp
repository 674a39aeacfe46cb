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
