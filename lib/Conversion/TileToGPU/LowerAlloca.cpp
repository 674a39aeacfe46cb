#include "Analysis/LoopInvariance.h"
#include "Support/Pools.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Conversion/TileToGPU/Passes.h"
#include "Transforms/TileMemory.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_LOWERALLOCAPASS
#include "TileDialect/Conversion/TileToGPU/Passes.h.inc"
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
                              int64_t alignment, StringRef mark) {
  OpBuilder detached(b.getContext());
  auto type = RankedTensorType::get({count}, element);
  auto global = tile::GlobalOp::create(
      detached, b.getLoc(), name, cast<ElementsAttr>(b.getZeroAttr(type)),
      b.getI64IntegerAttr(alignment), false, b.getStringAttr("private"));
  global->setAttr(mark, b.getUnitAttr());
  auto address = tile::GetGlobalOp::create(b, tile::PointerType::get(element),
                                           symbols.insert(global).getValue());
  address->setAttr(mark, b.getUnitAttr());
  return address;
}

/// The tile block's number in the grid, wrapped to i32.
static Value getBlockNumber(TileBuilder &b) {
  auto block = tile::GetTileBlockIdOp::create(b);
  auto grid = tile::GetNumTileBlocksOp::create(b);
  Value number = block.getZ();
  for (int axis : {1, 0})
    number = arith::AddIOp::create(
        b, arith::MulIOp::create(b, number, grid.getResult(axis)),
        block.getResult(axis));
  return number;
}

/// Our launcher refuses a larger grid. Under any other, the kernel does.
static void limitGrid(TileBuilder &b, tile::EntryOp kernel, int64_t slots) {
  kernel->setAttr(kMaxBlocksAttr, b.getI64IntegerAttr(slots));
  Value blocks = b.fill(b.getI64Type(), 1);
  for (Value side : tile::GetNumTileBlocksOp::create(b).getResults())
    blocks = b.createOrFold<arith::MulIOp>(b.toUnsigned(side, 64), blocks);
  tile::AssertOp::create(
      b,
      arith::CmpIOp::create(b, arith::CmpIPredicate::ule, blocks,
                            b.fill(b.getI64Type(), slots)),
      "the tile blocks wait for each other, so each needs its alloca at once, "
      "but there is room for only " +
          std::to_string(slots));
}

/// Probes `flags`, from `seed` on, until it has set one that was clear, and
/// gives its number.
static Value claimSlot(TileBuilder &b, Value flags, Value seed, int64_t slots) {
  Type i32 = b.getI32Type();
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

static void freeSlot(TileBuilder &b, Value flags, Value slot) {
  tile::StorePtrOp::create(
      b, b.getType<tile::TokenType>(), tile::OffsetOp::create(b, flags, slot),
      b.zero(b.getI32Type()), nullptr, nullptr, tile::MemoryOrder::Release,
      b.getAttr<tile::MemoryScopeAttr>(tile::MemoryScope::Device), nullptr);
}

static void onFirstBlock(TileBuilder &b, Value number,
                         function_ref<void()> body) {
  auto branch =
      scf::IfOp::create(b,
                        arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                              number, b.zero(number.getType())),
                        /*withElseRegion=*/false);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  body();
}

/// Gives the slot that the tile block holds from the kernel's start to its end.
static Value holdSlot(TileBuilder &b, tile::EntryOp kernel, Value flags,
                      int64_t slots) {
  TileBuilder atEnd(kernel.front().getTerminator());
  bool isScarce = slots < kMaxSlots;
  if (isScarce && tile::waitsForOtherBlocks(kernel))
    limitGrid(b, kernel, slots);
  Value number = getBlockNumber(b);
  if (!isScarce || !tile::holds<tile::GridBarrierOp>(kernel)) {
    Value slot = claimSlot(b, flags, number, slots);
    BarrierOp::create(atEnd);
    freeSlot(atEnd, flags, slot);
    return slot;
  }
  // Two launches with a part of the pool each would wait for ever. So the first
  // block takes all of it for its launch.
  Type token = b.getType<tile::TokenType>();
  onFirstBlock(b, number, [&] { claimSlot(b, flags, number, 1); });
  tile::GridBarrierOp::create(b, token, nullptr);
  tile::GridBarrierOp::create(atEnd, token, nullptr);
  onFirstBlock(atEnd, number, [&] { freeSlot(atEnd, flags, number); });
  return arith::RemUIOp::create(b, number, b.fill(number.getType(), slots));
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

  TileBuilder b(&kernel.front().front());
  b.setLoc(allocas.back().first.getLoc());
  Value flags = makeZeroedGlobal(b, symbols, "alloca_flags", b.getI32Type(),
                                 slots, kMaxAccessBytes, tile::kLockAttr);
  Value pool =
      makeZeroedGlobal(b, symbols, "alloca_pool", b.getI8Type(), slots * bytes,
                       static_cast<int64_t>(alignment), tile::kPoolAttr);
  Value slot = holdSlot(b, kernel, flags, slots);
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
