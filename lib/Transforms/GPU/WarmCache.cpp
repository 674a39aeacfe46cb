#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/GPU/LaterTrips.h"
#include "Transforms/TileBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_WARMCACHEPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-warm-cache";
/// The most SMs that a Hopper chip has: about this much later, a block's
/// successor starts.
static constexpr int64_t kBlocksAhead = 144;
/// Each row takes an instruction, and a short one would not repay it.
static constexpr int64_t kMaxRows = 8;
static constexpr int64_t kMinRowBytes = 4096;

/// Why the rows that `load` will take later cannot be asked for now.
static std::optional<StringRef> findObstacle(tile::LoadViewOp load,
                                             const ViewAccess &access,
                                             AccessAttr widths,
                                             const Variation &variation) {
  Type tile = access.getTile();
  if (!tile::isWeakLoad(load))
    return "the load is not weak";
  if (access.type.getSparseAxis())
    return "the load is a gather";
  if (!variation.hasSteadyControl(load))
    return "the load may not run then";
  if (variation.of(access.view) != Variation::None)
    return "the array may change";
  if (variation.of(access.indices) != Variation::Computed)
    return "their index is loaded or carried";
  if (getNumElements(tile) >
      kMaxRows * access.type.getTileShape()[widths.getAxis()])
    return "the tile has too many rows";
  if (widths.getWidth() * getElementBytes(tile) != kMaxAccessBytes)
    return "they are not known to be contiguous and aligned to 16 bytes";
  return std::nullopt;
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

/// After each load whose rows follow from `source`, warms those that it will
/// take later. Loops along a row are short, and often come back for it, so they
/// have no use for this.
static void warmAhead(Value source, const tile::AxisInfoAnalysis &facts,
                      function_ref<Later(tile::TileBuilder &)> lookAhead) {
  Region *scope = source.getParentRegion();
  Variation variation(source);
  scope->walk([&](tile::LoadViewOp load) {
    std::optional<ViewAccess> access = ViewAccess::of(load);
    if (!access || getBytes(access->getTile()) < kMinRowBytes ||
        load->getParentOfType<LoopLikeOpInterface>() !=
            scope->getParentOfType<LoopLikeOpInterface>() ||
        (variation.of(access->indices) == Variation::None &&
         variation.of(access->view) == Variation::None))
      return;
    AccessAttr widths = analyzeAccess(load, facts);
    int64_t rowBytes = access->type.getTileShape()[widths.getAxis()] *
                       getElementBytes(access->getTile());
    if (rowBytes < kMinRowBytes ||
        variation.of(access->indices[widths.getAxis()]) != Variation::None)
      return;
    if (auto obstacle = findObstacle(load, *access, widths, variation))
      return tile::remarkMissed(
          load, kPass, "warm",
          "L2 is not warmed for the rows that come later: " + *obstacle);
    tile::TileBuilder b(load);
    b.setInsertionPointAfter(load);
    Later later = lookAhead(b);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, later.isReached, /*withElseRegion=*/false)
            .thenBlock());
    IRMapping mapping;
    mapping.map(source, later.index);
    for (Operation *op : variation.getSlice(access->indices))
      b.clone(*op, mapping);
    auto indices = llvm::map_to_vector(access->indices, [&](Value index) {
      return mapping.lookupOrDefault(index);
    });
    warmRows(b, *access, indices, widths.getAxis());
    tile::remarkPassed(load, kPass, "warm",
                       "the rows that come later are brought into L2");
  });
}

static Later skipBlocks(tile::TileBuilder &b, Value x, int64_t cluster) {
  Value later =
      arith::AddIOp::create(b, x, b.fill(x.getType(), kBlocksAhead / cluster));
  return {later,
          arith::CmpIOp::create(b, arith::CmpIPredicate::ult, later,
                                tile::GetNumTileBlocksOp::create(b).getX())};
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
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    tile::EntryOp kernel = getOperation();
    FailureOr<tile::Target> target = tile::Target::of(kernel);
    FailureOr<ResourcesAttr> resources = requireResources(kernel);
    if (failed(target) || failed(resources))
      return signalPassFailure();
    if (!target->hasTma() || resources->getCopyWarps() != 0 ||
        tile::holds<WarmCacheOp>(kernel))
      return;
    tile::AxisInfoAnalysis facts(kernel);
    kernel.walk([&](scf::ForOp loop) {
      if (llvm::none_of(llvm::make_pointer_range(loop.getOps()),
                        tile::holds<scf::ForOp, scf::WhileOp>))
        warmAhead(
            loop.getInductionVar(), facts,
            // The pipeliner loads the next iteration, so this is the one after.
            [&](tile::TileBuilder &b) { return skipTrips(b, loop, 2); });
    });
    SmallVector<Value> ids;
    kernel.walk([&](tile::GetTileBlockIdOp id) { ids.push_back(id.getX()); });
    if (ids.size() == 1 && ids[0].getParentRegion() == &kernel.getBody() &&
        fillsSM(kernel))
      warmAhead(ids[0], facts, [&](tile::TileBuilder &b) {
        return skipBlocks(b, ids[0], resources->getCluster());
      });
  }
};
} // namespace
