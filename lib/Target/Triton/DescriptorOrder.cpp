// Triton neither waits for a TMA store to land nor fences other writes before a
// TMA load. Persistent kernels rely on that to load the next tile's operands
// while they store this tile's result, and program order would forbid it. We
// still keep the order within one parameter, and in a kernel that synchronises.

#include "Analysis/Origins.h"
#include "Target/Triton/Conversions.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/Channels.h"

using namespace mlir;
using namespace mlir::tile;

/// The parameters and allocas behind an access; none if that is not known.
static std::optional<SmallVector<Value>> findMemory(Operation *access) {
  SmallVector<Value> roots = findAddressRoots(getAddress(access).front());
  if (llvm::all_of(roots, [](Value root) {
        return isa<BlockArgument>(root) || root.getDefiningOp<AllocaOp>();
      }))
    return roots;
  return std::nullopt;
}

void triton::relaxDescriptorLoads(EntryOp kernel) {
  DenseSet<Value> written;
  SmallVector<LoadViewOp> loads;
  const WalkResult walk = kernel.walk([&](OrderedOpInterface ordered) {
    Operation *op = ordered;
    if (auto load = dyn_cast<LoadViewOp>(op))
      loads.push_back(load);
    if (isWeakLoad(op) || isa<PrintOp>(op))
      return WalkResult::advance();
    if (getMemoryOrder(op) != MemoryOrder::Weak && !isa<AtomicRedViewOp>(op))
      return WalkResult::interrupt();
    const std::optional<SmallVector<Value>> memory = findMemory(op);
    if (!memory)
      return WalkResult::interrupt();
    written.insert_range(*memory);
    return WalkResult::advance();
  });
  if (walk.wasInterrupted() || loads.empty())
    return;

  for (LoadViewOp load : loads) {
    const std::optional<SmallVector<Value>> memory = findMemory(load);
    if (!load.getToken() || !memory || llvm::any_of(*memory, [&](Value root) {
          return written.contains(root);
        }))
      continue;
    // What follows the load still follows what came before it.
    TileBuilder b(load);
    b.setInsertionPointAfter(load);
    auto both = JoinTokensOp::create(
        b, ValueRange{load.getToken(), load.getResultToken()});
    load.getResultToken().replaceAllUsesExcept(both, both);
    load.getTokenMutable().clear();
  }
  eraseDeadValues(kernel);
}
