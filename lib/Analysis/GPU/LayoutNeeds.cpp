#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/Scratch.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t kCacheLineBytes = 128;
static constexpr int64_t kMaxPartialBytes = 4096;

Layout tile_gpu::getDefaultLayout(Type tile, int64_t numWarps) {
  constexpr int64_t kMaxWidth = 8;
  IndexSpace space = getIndexSpace(tile);
  return Layout::blocked(
      space, space.getRank() - 1,
      std::min(kMaxWidth, kMaxAccessBytes / getElementBytes(tile)), numWarps);
}

Layout tile_gpu::getCoalescedLayout(Operation *access) {
  auto facts = getPlan<AccessAttr>(access);
  return Layout::blocked(getIndexSpace(getPointers(access).getType()),
                         facts.getAxis(), facts.getWidth(), getNumWarps(access),
                         /*keepsWidth=*/isa<AsyncCopyOp>(access));
}

int64_t tile_gpu::getAccessWidth(Operation *access, const Layout &layout) {
  auto facts = getPlan<AccessAttr>(access);
  if (!facts)
    return 1;
  IndexSpace space = getIndexSpace(getPointers(access).getType());
  return std::min(facts.getWidth(),
                  layout.getRunLength(space, facts.getAxis()));
}

static int64_t countInstructions(Operation *access, const Layout &layout) {
  return layout.getNumRegisters() / getAccessWidth(access, layout);
}

/// The cache lines that a warp's instructions touch, each counted anew.
static int64_t countLines(Operation *access, const Layout &layout) {
  Type tile = tile::getPointeeTile(getPointers(access).getType());
  IndexSpace space = getIndexSpace(tile);
  int64_t axis = getPlan<AccessAttr>(access).getAxis();
  Bits withinLine = space.getMask(axis) &
                    space.at(axis, kCacheLineBytes / getElementBytes(tile) - 1);
  return countInstructions(access, layout)
         << llvm::popcount(layout.lane.getOutputMask() & ~withinLine);
}

bool tile_gpu::suitsAccess(Operation *access, const Layout &layout) {
  Layout coalesced = getCoalescedLayout(access);
  if (isa<AsyncCopyOp>(access))
    return layout == coalesced;
  // A conversion costs a write and a read of shared memory, and a barrier.
  constexpr int64_t kBarrierCost = 8;
  return countLines(access, layout) <= 4 * countLines(access, coalesced) +
                                           countInstructions(access, layout) +
                                           kBarrierCost;
}

Layout tile_gpu::adaptToReduction(Operation *reduction, Layout layout) {
  Type input = reduction->getOperand(0).getType();
  IndexSpace space = getIndexSpace(input);
  auto scan = dyn_cast<tile::ScanOp>(reduction);
  auto axis = static_cast<int64_t>(
      scan ? scan.getDim() : cast<tile::ReduceOp>(reduction).getDim());
  Bits along = space.getMask(axis);

  // Warps trade bits of the axis for other bits that registers hold.
  int64_t partialBytes = 0;
  for (Type type : reduction->getOperandTypes())
    partialBytes += getPartialBytes(type, layout, axis);
  if (partialBytes > kMaxPartialBytes) {
    BitList spare = splitBits(layout.reg.getOutputMask() & ~along);
    for (Bits &base : layout.warp.bases)
      if ((base & along) && !spare.empty())
        base = spare.pop_back_val();
  }

  if (scan || !isCommutative(reduction->getRegion(0))) {
    BitList highest = splitBits(along);
    highest.erase(highest.begin(),
                  highest.end() -
                      llvm::popcount(layout.warp.getOutputMask() & along));
    Bits wanted = LinearMap{highest}.getOutputMask();
    BitList missing = splitBits(wanted & ~layout.warp.getOutputMask());
    for (Bits &base : layout.warp.bases) {
      if (!(base & along & ~wanted))
        continue;
      llvm::replace(layout.lane.bases, missing.back(), Bits{base});
      base = missing.pop_back_val();
    }
  }
  return Layout::fromThreads(space, layout.lane.bases, layout.warp.bases);
}

/// Whether the threads hold the parts that an MMA's instructions take.
static bool holdsFragments(Operation *mma) {
  using fragments::WarpSplit;
  int64_t numWarps = getNumWarps(mma);
  auto holds = [&](Type tile, const Layout &wanted) {
    Layout layout = getLayout(tile, numWarps);
    return layout.lane == wanted.lane && layout.warp == wanted.warp;
  };
  Type acc = mma->getResult(0).getType();
  ArrayRef<int64_t> shape = tile::getTileShape(acc);
  for (auto [type, fragment] : llvm::zip(
           mma->getOperandTypes(), std::array{fragments::lhs, fragments::rhs}))
    if (!isa<BufferType>(type) &&
        !holds(type, fragment(tile::getTileShape(type), getElementBytes(type),
                              shape, getLayout(acc, numWarps))))
      return false;
  auto isSplit = [&](WarpSplit split) {
    return holds(acc, fragments::accumulator(shape, numWarps, split));
  };
  return isa<WgmmaOp>(mma)
             ? isSplit(WarpSplit::Groups)
             : isSplit(WarpSplit::Rows) || isSplit(WarpSplit::Square);
}

LogicalResult tile_gpu::requireLayouts(tile::EntryOp kernel) {
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes()) {
      if (!isa<RankedTensorType>(type))
        continue;
      Layout layout = getLayout(type, getNumWarps(op));
      if (!tile::isScalarOrTile(type) || !layout.covers(getIndexSpace(type)) ||
          layout.getNumWarps() != getNumWarps(op))
        return emitError(op->getLoc())
               << type << " has no layout over " << getNumWarps(op)
               << " warps; run --tile-gpu-assign-layouts";
    }
    if (isa<WgmmaOp, MmaSyncOp>(op) && !holdsFragments(op))
      return emitError(op->getLoc())
             << "'" << op->getName()
             << "' has layouts that its instruction does not take";
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
