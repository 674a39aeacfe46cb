// Loads of straight code start together.

#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/GPU/Pipeliner.h"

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
  // `isBeforeInBlock` would count the whole block again after each move.
  SetVector<Operation *> passed;
  for (Operation *op = last; op != load; op = op->getNextNode())
    passed.insert(op);
  SetVector<Operation *> ops;
  ops.insert(load);
  for (size_t next = 0; next < ops.size(); ++next) {
    for (Value operand : ops[next]->getOperands()) {
      Operation *op = operand.getDefiningOp();
      if (!passed.contains(op))
        continue;
      if (op->getNumRegions() != 0 || !isMemoryEffectFree(op))
        return failure();
      ops.insert(op);
    }
  }
  for (Operation *op : llvm::filter_to_vector(
           passed, [&](Operation *each) { return ops.contains(each); }))
    op->moveAfter(std::exchange(last, op));
  load->moveAfter(last);
  return success();
}

static int64_t countRegisters(Operation *load) {
  Type tile = load->getResult(0).getType();
  return llvm::divideCeilSigned(
      getLayout(tile, getNumWarps(load)).getNumRegisters() *
          getElementBytes(tile),
      4);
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
    int64_t registers = countRegisters(&op);
    held += registers;
    if (!last || registers > kMaxLoadRegisters || held > kMaxRegisters ||
        failed(moveUp(&op, last)))
      held = 0;
    last = &op;
  }
}

/// The registers of the sums, if `op` is a loop of MMAs that only adds to them.
static std::optional<int64_t> countSumRegisters(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || !tile::holds<WgmmaOp>(loop))
    return std::nullopt;
  int64_t registers = 0;
  const WalkResult walk = loop.getBody()->walk([&](Operation *each) {
    if (isa<WgmmaOp>(each))
      registers += countRegisters(each);
    const bool makesTile =
        llvm::any_of(each->getResultTypes(), llvm::IsaPred<RankedTensorType>);
    return WalkResult(
        success(isa<WgmmaOp, WgmmaWaitOp, RingWaitOp, RingReleaseOp>(each) ||
                (!makesTile && isMemoryEffectFree(each))));
  });
  return walk.wasInterrupted() ? std::nullopt : std::optional(registers);
}

void tile_gpu::startEpilogueLoads(Block &block, int64_t registerLimit) {
  // A GEMM's loop needs few registers beside its sums.
  constexpr int64_t kMaxRegisters = 32, kLoopRegisters = 64;
  Operation *firstLoop = nullptr;
  int64_t room = 0;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (std::optional<int64_t> sums = countSumRegisters(&op)) {
      if (!firstLoop)
        room = kMaxRegisters;
      room = std::min(room, registerLimit - *sums - kLoopRegisters);
      firstLoop = firstLoop ? firstLoop : &op;
    } else if (!canBeOvertaken(&op) && !isa<WgmmaWaitOp, RingReleaseOp>(op)) {
      firstLoop = nullptr;
    } else if (firstLoop && firstLoop->getPrevNode() && tile::isWeakLoad(&op) &&
               countRegisters(&op) <= room &&
               succeeded(moveUp(&op, firstLoop->getPrevNode()))) {
      room -= countRegisters(&op);
      op.setDiscardableAttr(kPrefetchedAttr, UnitAttr::get(op.getContext()));
      tile::remarkPassed(&op, "tile-gpu-pipeline", "prefetch",
                         "the load starts before the loop of MMAs");
    }
  }
}

/// `loads` have only computation between them.
static void keepTogether(ArrayRef<Operation *> loads, int64_t registerLimit) {
  // ptxas sinks only what takes many registers. With still more, too few would
  // be left to compute with.
  constexpr int64_t kMinRegisters = 24;
  int64_t registers = 0;
  for (Operation *load : loads)
    registers += countRegisters(load);
  if (registers < kMinRegisters || registers > 3 * registerLimit / 8)
    return;
  // Tiles that were widened meanwhile would wait at the barrier too.
  for (auto [last, load] : llvm::zip(loads, loads.drop_front()))
    (void)moveUp(load, last);
  OpBuilder b(loads.back()->getNextNode());
  SchedulingBarrierOp::create(b, loads.back()->getLoc());
}

void tile_gpu::keepLoadsTogether(Block &block, int64_t registerLimit) {
  SmallVector<SmallVector<Operation *>> runs(1);
  for (Operation &op : block) {
    if (tile::isWeakLoad(&op))
      runs.back().push_back(&op);
    else if (!runs.back().empty() &&
             (op.getNumRegions() != 0 || !isMemoryEffectFree(&op)))
      runs.emplace_back();
  }
  for (ArrayRef<Operation *> loads : runs)
    keepTogether(loads, registerLimit);
}
