#include "Conversion/TileToGPU/Passes.h"
#include "Transforms/TileBuilder.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_LOWERALLOCAPASS
#include "Conversion/TileToGPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

/// As many slots as blocks can be resident, unless the pool would be too large.
/// Blocks that find no free slot wait for one.
static constexpr int64_t kMaxSlots = 8192;
static constexpr int64_t kMaxPoolBytes = int64_t{64} << 20;

static Value makeZeroedGlobal(TileBuilder &b, SymbolTable &symbols,
                              StringRef name, Type element, int64_t count,
                              int64_t alignment) {
  OpBuilder detached(b.getContext());
  auto type = RankedTensorType::get({count}, element);
  auto global = tile::GlobalOp::create(
      detached, b.getLoc(), name, cast<ElementsAttr>(b.getZeroAttr(type)),
      b.getI64IntegerAttr(alignment), false, b.getStringAttr("private"));
  return tile::GetGlobalOp::create(b, tile::PointerType::get(element),
                                   symbols.insert(global).getValue());
}

/// Probes `flags` until it has set one that was clear, and gives its number.
static Value claimSlot(TileBuilder &b, Value flags, int64_t slots) {
  Type i32 = b.getI32Type();
  auto block = tile::GetTileBlockIdOp::create(b);
  Value seed = arith::AddIOp::create(
      b, block.getX(),
      arith::MulIOp::create(b, block.getY(),
                            tile::GetNumTileBlocksOp::create(b).getX()));
  auto probe = [&](OpBuilder &, Location, ValueRange attempt) {
    Value slot = arith::RemUIOp::create(b, attempt[0], b.fill(i32, slots));
    Value held =
        tile::AtomicRMWOp::create(
            b, i32, b.getType<tile::TokenType>(), tile::AtomicMode::Exchange,
            tile::OffsetOp::create(b, flags, slot), b.fill(i32, 1), nullptr,
            nullptr, tile::MemoryOrder::Acquire,
            b.getAttr<tile::MemoryScopeAttr>(tile::MemoryScope::Device),
            nullptr)
            .getResult();
    scf::ConditionOp::create(
        b,
        arith::CmpIOp::create(b, arith::CmpIPredicate::ne, held, b.zero(i32)),
        slot);
  };
  auto advance = [&](OpBuilder &, Location, ValueRange slot) {
    scf::YieldOp::create(
        b, arith::AddIOp::create(b, slot[0], b.fill(i32, 1)).getResult());
  };
  return scf::WhileOp::create(b, i32, seed, probe, advance).getResult(0);
}

static LogicalResult lowerAllocas(tile::EntryOp kernel, SymbolTable &symbols) {
  SmallVector<std::pair<tile::AllocaOp, int64_t>> allocas;
  uint64_t slotBytes = 0;
  uint64_t alignment = kMaxAccessBytes;
  kernel.walk([&](tile::AllocaOp alloca) {
    alignment = std::max(alignment, alloca.getAlignment());
    slotBytes = llvm::alignTo(slotBytes, alignment);
    allocas.emplace_back(alloca, slotBytes);
    slotBytes += std::min<uint64_t>(alloca.getCount(), kMaxPoolBytes + 1) *
                 getElementBytes(alloca.getType().getPointee());
  });
  if (allocas.empty())
    return success();
  slotBytes = llvm::alignTo(std::max<uint64_t>(slotBytes, 1), alignment);
  if (slotBytes > kMaxPoolBytes)
    return emitError(allocas.back().first.getLoc())
           << "the kernel's allocas take more than " << kMaxPoolBytes
           << " bytes";
  auto bytes = static_cast<int64_t>(slotBytes);
  int64_t slots = std::min(kMaxSlots, kMaxPoolBytes / bytes);

  Block &body = kernel.getBody().front();
  TileBuilder b(&body.front());
  Value flags = makeZeroedGlobal(b, symbols, "alloca_flags", b.getI32Type(),
                                 slots, kMaxAccessBytes);
  Value pool = makeZeroedGlobal(b, symbols, "alloca_pool", b.getI8Type(),
                                slots * bytes, static_cast<int64_t>(alignment));
  Value slot = claimSlot(b, flags, slots);
  Value memory = tile::OffsetOp::create(
      b, pool, arith::MulIOp::create(b, slot, b.fill(slot.getType(), bytes)));

  for (auto [alloca, offset] : allocas) {
    b.setInsertionPoint(alloca);
    // In a loop this is the last iteration's memory, and no token says so.
    BarrierOp::create(b);
    Value start =
        tile::OffsetOp::create(b, memory, b.fill(b.getI32Type(), offset));
    alloca.replaceAllUsesWith(
        tile::AssumeOp::create(
            b,
            tile::DivByAttr::get(b.getContext(), alloca.getAlignment(),
                                 std::nullopt, std::nullopt),
            tile::PtrToPtrOp::create(b, alloca.getType(), start))
            .getResult());
    alloca.erase();
  }

  b.setInsertionPoint(body.getTerminator());
  BarrierOp::create(b);
  tile::StorePtrOp::create(
      b, b.getType<tile::TokenType>(), tile::OffsetOp::create(b, flags, slot),
      b.zero(b.getI32Type()), nullptr, nullptr, tile::MemoryOrder::Release,
      b.getAttr<tile::MemoryScopeAttr>(tile::MemoryScope::Device), nullptr);
  return success();
}

namespace {
struct LowerAlloca final : tile_gpu::impl::LowerAllocaPassBase<LowerAlloca> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (tile::EntryOp kernel : getOperation().getOps<tile::EntryOp>())
      if (failed(lowerAllocas(kernel, symbols)))
        signalPassFailure();
  }
};
} // namespace
