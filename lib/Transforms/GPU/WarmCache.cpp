#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/TokenOrder.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Passes.h"
#include "Transforms/TileBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_WARMCACHEPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// The most SMs that a Hopper chip has: about this much later, a block's
/// successor starts.
static constexpr int64_t kBlocksAhead = 144;
/// Each row takes an instruction, and a short one would not repay it.
static constexpr int64_t kMaxRows = 8;
static constexpr int64_t kMinRowBytes = 4096;

/// Whether `load` takes a few long rows, each a whole number of 16-byte pieces.
static bool takesLongRows(const ViewAccess &access, AccessAttr widths) {
  Type tile = access.getTile();
  int64_t bytes = getElementBytes(tile);
  if (access.type.getSparseAxis() ||
      widths.getWidth() * bytes != kMaxAccessBytes)
    return false;
  int64_t length = access.type.getTileShape()[widths.getAxis()];
  return length * bytes >= kMinRowBytes &&
         getNumElements(tile) / length <= kMaxRows;
}

/// Asks for the part of the tile at `indices` that lies inside the array.
static void warmRows(tile::TileBuilder &b, const ViewAccess &access,
                     ValueRange indices, int64_t inner) {
  ArrayRef<int64_t> shape = access.type.getTileShape();
  IndexSpace space = getIndexSpace(access.getTile());
  Type i64 = b.getI64Type();
  int64_t elementBytes = getElementBytes(access.getTile());
  LinearMap rows{splitBits(space.getMask() & ~space.getMask(inner))};
  for (Bits row : llvm::seq(rows.getNumInputs())) {
    Value pointer = access.array.base;
    Value bytes = b.fill(i64, elementBytes);
    for (int64_t axis : llvm::seq(std::ssize(shape))) {
      Value start = arith::AddIOp::create(
          b,
          arith::MulIOp::create(b, b.toUnsigned(indices[axis], 64),
                                b.fill(i64, access.type.getStep(axis))),
          b.fill(i64, LinearMap::compress(space.getMask(axis),
                                          space.getNumBits())(rows(row))));
      pointer = tile::OffsetOp::create(
          b, pointer,
          arith::MulIOp::create(b, start,
                                b.toUnsigned(access.getStride(axis), 64)));
      Value size = b.toUnsigned(access.getSize(axis), 64);
      Value left = arith::SubIOp::create(
          b, size, arith::MinUIOp::create(b, start, size));
      bytes = arith::MulIOp::create(
          b, bytes,
          arith::MinUIOp::create(b, left,
                                 b.fill(i64, axis == inner ? shape[axis] : 1)));
    }
    bytes = arith::AndIOp::create(b, bytes, b.fill(i64, -kMaxAccessBytes));
    WarmCacheOp::create(b, pointer, b.toUnsigned(bytes, 32));
  }
}

/// After each load whose rows follow from `source`, warms those that it would
/// take if `source` were `ahead(b)`. Loops along a row are short, and often
/// come back for it, so they have no use for this.
static void warmAhead(Value source, const tile::AxisInfoAnalysis &facts,
                      function_ref<Value(tile::TileBuilder &)> ahead) {
  Region *scope = source.getParentRegion();
  Variation variation(source);
  scope->walk([&](tile::LoadViewOp load) {
    std::optional<ViewAccess> access = ViewAccess::of(load);
    if (!access || !tile::isWeakLoad(load) ||
        load->getParentOfType<LoopLikeOpInterface>() !=
            scope->getParentOfType<LoopLikeOpInterface>() ||
        variation.of(access->indices) != Variation::Computed ||
        variation.of(access->view) != Variation::None)
      return;
    AccessAttr widths = analyzeAccess(load, facts);
    SmallVector<Operation *> slice = variation.getSlice(access->indices);
    if (!takesLongRows(*access, widths) ||
        variation.of(access->indices[widths.getAxis()]) != Variation::None ||
        !llvm::all_of(slice, tile::isSafeToSpeculate))
      return;
    tile::TileBuilder b(load);
    b.setInsertionPointAfter(load);
    IRMapping mapping;
    mapping.map(source, ahead(b));
    for (Operation *op : slice)
      b.clone(*op, mapping);
    auto indices = llvm::map_to_vector(access->indices, [&](Value index) {
      return mapping.lookupOrDefault(index);
    });
    warmRows(b, *access, indices, widths.getAxis());
    tile::remarkPassed(load, "tile-gpu-warm-cache", "warm",
                       "the rows that come later are brought into L2");
  });
}

/// Whether a tile takes so many registers that an SM holds only one block.
static bool fillsSM(tile::EntryOp kernel) {
  return tile::containsOp(kernel, [](Operation *op) {
    return llvm::any_of(op->getResultTypes(), [](Type type) {
      return getNumElements(type) >= tile::kRegistersPerSM / 2;
    });
  });
}

namespace {
struct WarmCache final : tile_gpu::impl::WarmCachePassBase<WarmCache> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    FailureOr<tile::Target> target = tile::Target::of(kernel);
    FailureOr<ScheduleAttr> schedule = requireSchedule(kernel);
    if (failed(target) || failed(schedule))
      return signalPassFailure();
    if (!target->hasTma() || schedule->getCopyWarps() != 0 ||
        tile::holds<WarmCacheOp>(kernel))
      return;
    tile::AxisInfoAnalysis facts(kernel);
    kernel.walk([&](scf::ForOp loop) {
      if (llvm::any_of(llvm::make_pointer_range(loop.getOps()),
                       tile::holds<scf::ForOp, scf::WhileOp>))
        return;
      warmAhead(loop.getInductionVar(), facts, [&](tile::TileBuilder &b) {
        Value next =
            arith::AddIOp::create(b, loop.getInductionVar(), loop.getStep());
        return arith::AddIOp::create(b, next, loop.getStep());
      });
    });
    if (!fillsSM(kernel))
      return;
    for (auto id : llvm::to_vector(kernel.getOps<tile::GetTileBlockIdOp>()))
      warmAhead(id.getX(), facts, [&](tile::TileBuilder &b) {
        return arith::AddIOp::create(b, id.getX(),
                                     b.fill(id.getX().getType(), kBlocksAhead));
      });
  }
};
} // namespace
