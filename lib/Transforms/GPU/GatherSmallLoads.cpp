// Small loads of straight code start together.

#include "Analysis/GPU/LayoutNeeds.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/GPU/Pipeliner.h"
#include "mlir/Analysis/TopologicalSortUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Whether a weak load may run before `op` if no token says otherwise. An
/// assertion may guard its address, and a loop would keep its registers long.
static bool canBeOvertaken(Operation *op) {
  return isa<tile::ReduceOp, tile::ScanOp, ConvertLayoutOp, AllGatherOp>(op) ||
         tile::getMemoryOrder(op) == tile::MemoryOrder::Weak ||
         (op->getNumRegions() == 0 && isMemoryEffectFree(op));
}

/// Moves `load` up to follow `last`, if all that it needs can come along.
static LogicalResult moveUp(Operation *load, Operation *last) {
  SetVector<Operation *> ops;
  ops.insert(load);
  for (size_t next = 0; next < ops.size(); ++next) {
    for (Value operand : ops[next]->getOperands()) {
      Operation *op = operand.getDefiningOp();
      if (!op || op->getBlock() != last->getBlock() ||
          op->isBeforeInBlock(last))
        continue;
      if (op->getNumRegions() != 0 || !isMemoryEffectFree(op))
        return failure();
      ops.insert(op);
    }
  }
  for (Operation *op : topologicalSort(ops))
    op->moveAfter(std::exchange(last, op));
  return success();
}

void tile_gpu::gatherSmallLoads(Block &block) {
  constexpr int64_t kMaxLoadRegisters = 4, kMaxRegisters = 24;
  Operation *last = nullptr;
  int64_t held = 0;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!tile::isWeakLoad(&op)) {
      last = canBeOvertaken(&op) ? last : nullptr;
      continue;
    }
    Type tile = op.getResult(0).getType();
    int64_t registers = llvm::divideCeilSigned(
        getLayout(tile, getNumWarps(&op)).getNumRegisters() *
            getElementBytes(tile),
        4);
    held += registers;
    if (!last || registers > kMaxLoadRegisters || held > kMaxRegisters ||
        failed(moveUp(&op, last)))
      held = 0;
    last = &op;
  }
}
