#include "Conversion/Protocol/AllGather.h"
#include "Analysis/GPU/Scratch.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static Value getFull(ProtocolBuilder &b, AllGatherOp op, Value slot,
                     Type type = {}) {
  return SharedAtOp::create(
      b,
      type ? type
           : b.getType<LLVM::LLVMPointerType>(
                 static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared)),
      op->getAttrOfType<AllocationAttr>(kBarriersKey).getOffset(), slot,
      kMbarrierBytes);
}

void tile_gpu::initializeAllGather(ProtocolBuilder &b, AllGatherOp op) {
  for (int64_t slot : llvm::seq(kGatherSlots))
    NVVM::MBarrierInitOp::create(b, getFull(b, op, b.i32(slot)), b.i32(1),
                                 nullptr);
}

/// No block has to say that a slot is empty. It sends for a round only once its
/// threads have read the round before, and another block that has those tiles
/// may then refill the slot that they read.
void tile_gpu::lowerAllGather(AllGatherOp op, Value &round) {
  ProtocolBuilder b(op);
  if (op->getParentOfType<LoopLikeOpInterface>())
    BarrierOp::create(b);
  Value slot = b.apply<arith::RemUIOp>(round, kGatherSlots);
  Value phase =
      b.apply<arith::AndIOp>(b.apply<arith::DivUIOp>(round, kGatherSlots), 1);
  round = b.apply<arith::AddIOp>(round, 1);
  b.when(b.equal(b.getThread(), 0), [&] {
    NVVM::MBarrierArriveExpectTxOp::create(
        b, Type(), getFull(b, op, slot), b.i32(getGatheredBytes(op)),
        NVVM::MemScopeKind::CTA, false, nullptr);
  });

  // The buffers of each operand lie together, by slot and then by block.
  int64_t blocks = op.getNumResults() / op.getNumOperands();
  auto getBuffer = [&](unsigned number, Value rank) -> Value {
    int64_t offset = getPlan<AllocationAttr>(op).getOffset();
    for (Value earlier : op.getTiles().take_front(number))
      offset += kGatherSlots * blocks * getBytes(earlier.getType());
    RankedTensorType tile =
        cast<RankedTensorType>(op.getOperand(number).getType()).dropEncoding();
    return SharedAtOp::create(b, getPanelBuffer(tile, 0), offset,
                              b.createOrFold<arith::AddIOp>(
                                  b.apply<arith::MulIOp>(slot, blocks), rank),
                              getBytes(tile));
  };
  for (auto [number, tile] : llvm::enumerate(op.getTiles()))
    SendOp::create(b, tile,
                   getBuffer(number, ClusterPlaceOp::create(b).getRank()),
                   getFull(b, op, slot, b.getType<MbarrierType>()));
  tile_nvvm::MbarrierWaitOp::create(b, getFull(b, op, slot), phase);
  for (OpResult result : op.getResults()) {
    unsigned place = result.getResultNumber();
    result.replaceAllUsesWith(
        LoadSharedOp::create(b, result.getType(),
                             getBuffer(place % op.getNumOperands(),
                                       b.i32(place / op.getNumOperands())),
                             nullptr));
  }
}
