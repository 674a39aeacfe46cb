// Triton runs the loads of descriptors and of MMA operands ahead with no regard
// for aliasing, and only a barrier or an atomic orders them after a store.
// Kernels rely on that to load the next operands while they store a result, and
// program order would forbid it. We still keep the order within one parameter,
// and in a kernel that synchronises.

#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/Origins.h"
#include "Target/Triton/Conversions.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/Channels.h"

using namespace mlir;
using namespace mlir::tile;

/// The parameters and allocas behind an access; none if that is not known. A
/// table of pointers stands for the arrays that it lists.
static std::optional<SetVector<Value>> findMemory(Operation *access) {
  SetVector<Value> memory;
  for (Value root : findAddressRoots(getAddress(access).front())) {
    if (auto cast = root.getDefiningOp<IntToPtrOp>()) {
      auto entry = cast->getOperand(0).getDefiningOp<LoadPtrOp>();
      SmallVector<Value> tables;
      if (entry)
        tables = findAddressRoots(entry.getPtr());
      root = tables.size() == 1 ? tables.front() : root;
    }
    if (!isa<BlockArgument>(root) && !root.getDefiningOp<AllocaOp>())
      return std::nullopt;
    memory.insert(root);
  }
  return memory;
}

/// An atomic whose result is dropped tells the kernel nothing of other blocks.
static bool maySynchronize(Operation *op) {
  if (auto update = dyn_cast<AtomicRMWOp>(op))
    return !update.getResult().use_empty();
  return getMemoryOrder(op) != MemoryOrder::Weak && !isa<AtomicRedViewOp>(op);
}

static bool holdsIntegers(Value tile) {
  Type element = getElementTypeOrSelf(tile);
  return element.isInteger(32) || element.isInteger(64);
}

/// Whether an MMA in the same trip of a loop has an operand that is computed
/// from `tile`, as from a scale or a gate.
static bool entersOperand(Value tile) {
  Block *body = tile.getParentBlock();
  if (!isa<scf::ForOp>(body->getParentOp()) ||
      !isa<FloatType>(getElementTypeOrSelf(tile)))
    return false;
  SetVector<Value> reached;
  reached.insert(tile);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (user->getBlock() != body || !isMemoryEffectFree(user))
        continue;
      if (isa<MmaOpInterface>(user) && use.getOperandNumber() < 2)
        return true;
      reached.insert_range(user->getResults());
    }
  }
  return false;
}

/// Lets `load` start before all that came before it, which what follows it
/// still follows.
static void releaseFromEarlier(AccessOpInterface load) {
  TileBuilder b(load);
  b.setInsertionPointAfter(load);
  auto both = JoinTokensOp::create(
      b, ValueRange{load.getToken(), load.getResultToken()});
  load.getResultToken().replaceAllUsesExcept(both, both);
  load.getTokenMutable().clear();
}

/// Nothing waits for `load`, and it waits for nothing.
static void detach(AccessOpInterface load) {
  TileBuilder b(load);
  load.getResultToken().replaceAllUsesWith(
      load.getToken() ? Value(load.getToken()) : MakeTokenOp::create(b));
  load.getTokenMutable().clear();
}

void triton::relaxLoads(EntryOp kernel) {
  DenseSet<Value> written;
  bool writesIntegers = false;
  SmallVector<AccessOpInterface> loads;
  const WalkResult walk = kernel.walk([&](OrderedOpInterface ordered) {
    Operation *op = ordered;
    if (isWeakLoad(op))
      loads.push_back(cast<AccessOpInterface>(op));
    if (isWeakLoad(op) || isa<PrintOp>(op))
      return WalkResult::advance();
    if (maySynchronize(op))
      return WalkResult::interrupt();
    const std::optional<SetVector<Value>> memory = findMemory(op);
    if (!memory)
      return WalkResult::interrupt();
    written.insert_range(*memory);
    writesIntegers |=
        holdsIntegers(op->getOperand(isa<ViewAccessOpInterface>(op) ? 0 : 1));
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return;

  // The copying role reads the tables of sizes and offsets again, at a time of
  // its own. A kernel that writes no such integers does not write those.
  const bool mayDetachTables = !writesIntegers && holds<MmaOpInterface>(kernel);
  for (AccessOpInterface load : loads) {
    const std::optional<SetVector<Value>> memory = findMemory(load);
    if (!memory || llvm::any_of(*memory, [&](Value root) {
          return written.contains(root);
        }))
      continue;
    Value tile = load->getResult(0);
    if (mayDetachTables && holdsIntegers(tile))
      detach(load);
    else if (load.getToken() &&
             (isa<LoadViewOp>(load) || tile_gpu::feedsMma(tile) ||
              entersOperand(tile)))
      releaseFromEarlier(load);
  }
  eraseDeadValues(kernel);
}
