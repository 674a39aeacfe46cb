#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Scratch.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "llvm/ADT/MapVector.h"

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
  IndexSpace space = getIndexSpace(getPointers(access).getType());
  bool isCopy = isa<AsyncCopyOp>(access);
  Layout layout = Layout::blocked(space, facts.getAxis(), facts.getWidth(),
                                  getNumWarps(access), /*keepsWidth=*/isCopy);
  if (!isCopy || getRole(access) != 0)
    return layout;
  // Computing warps are short of registers. If they take neighbouring rows, a
  // thread's rows are swizzled alike, and one shared address serves them all.
  Bits within = layout.lane.getOutputMask() |
                space.at(facts.getAxis(), facts.getWidth() - 1);
  BitList warps = space.getBitsFrom(facts.getAxis());
  llvm::erase_if(warps, [&](Bits bit) { return bit & within; });
  warps.resize(layout.warp.getNumBits());
  return Layout::fromThreads(space, layout.lane.bases, warps);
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

int64_t tile_gpu::countLines(Operation *access, const Layout &layout) {
  Type tile = tile::getPointeeTile(getPointers(access).getType());
  IndexSpace space = getIndexSpace(tile);
  int64_t axis = getPlan<AccessAttr>(access).getAxis();
  Bits withinLine = space.getMask(axis) &
                    space.at(axis, kCacheLineBytes / getElementBytes(tile) - 1);
  return countInstructions(access, layout)
         << llvm::popcount(layout.lane.getOutputMask() & ~withinLine);
}

/// Whether each instruction takes single elements, and only parts of sectors.
static bool isTransposed(Operation *access, const Layout &layout,
                         const Layout &coalesced) {
  constexpr int64_t kSectorBytes = 32;
  Type tile = tile::getPointeeTile(getPointers(access).getType());
  IndexSpace space = getIndexSpace(tile);
  int64_t axis = getPlan<AccessAttr>(access).getAxis();
  Bits sector = space.getMask(axis) &
                space.at(axis, kSectorBytes / getElementBytes(tile) - 1);
  return getAccessWidth(access, layout) == 1 &&
         getAccessWidth(access, coalesced) >= 4 &&
         (sector & ~layout.lane.getOutputMask()) != 0;
}

bool tile_gpu::suitsAccess(Operation *access, const Layout &layout) {
  Layout coalesced = getCoalescedLayout(access);
  if (isa<AsyncCopyOp>(access))
    return layout == coalesced;
  if (access->hasAttr(kScatteredAttr))
    return true;
  // Beside MMAs, shared memory is scarce and a barrier stalls them.
  if (isTransposed(access, layout, coalesced) &&
      !tile::holds<WgmmaOp, MmaSyncOp, Tcgen05MmaOp>(
          access->getParentOfType<tile::EntryOp>()))
    return false;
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
    // The runs of wide accesses are worth some more scratch.
    Bits run = partialBytes > 4 * kMaxPartialBytes
                   ? 0
                   : kMaxAccessBytes / getElementBytes(input) - 1;
    BitList spare = splitBits(layout.reg.getOutputMask() & ~along & ~run);
    for (Bits &base : layout.warp.bases)
      if ((base & along) && !spare.empty())
        base = spare.pop_back_val();
  }

  if (!takesAnyOrder(reduction)) {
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

namespace {
/// A buffer from which a tile is computed, element by element.
struct SharedSource {
  BufferType buffer;
  /// From the tile's index.
  LinearMap offsets;
};
} // namespace

/// The largest such buffer among the nearest producers of `tile`.
static std::optional<SharedSource> findSharedSource(Value tile) {
  constexpr size_t kMaxProducers = 64;
  llvm::MapVector<Value, LinearMap> reached;
  reached[tile] =
      LinearMap::identity(getIndexSpace(tile.getType()).getNumBits());
  std::optional<SharedSource> best;
  for (size_t next = 0; next < std::min(reached.size(), kMaxProducers);
       ++next) {
    auto [value, toValue] = reached.begin()[next];
    Operation *op = value.getDefiningOp();
    if (!op)
      continue;
    if (auto read = dyn_cast<LoadSharedOp>(op)) {
      BufferType buffer = read.getSource().getType();
      if (!read.getOrigin() && buffer.getShape() == read.getType().getShape() &&
          (!best || getNumElements(buffer) > getNumElements(best->buffer)))
        best = {buffer, toValue.then(buffer.getOffsetMap())};
    } else if (std::optional<LinearMap> toSource = getSourceIndexMap(op)) {
      reached.try_emplace(op->getOperand(0), toValue.then(*toSource));
    } else if (op->hasTrait<OpTrait::Elementwise>()) {
      for (Value operand : op->getOperands())
        reached.try_emplace(operand, toValue);
    }
  }
  return best;
}

/// The rows of an MMA are independent, so any lane may take any of them.
static Layout pairRows(const IndexSpace &space, Layout acc) {
  for (Bits &base : llvm::drop_begin(acc.lane.bases, 2))
    base *= 2;
  return Layout::fromThreads(space, acc.lane.bases, acc.warp.bases);
}

Layout tile_gpu::getAccumulatorLayout(Operation *mma,
                                      fragments::WarpSplit split) {
  Type acc = mma->getResult(0).getType();
  Layout layout =
      fragments::accumulator(tile::getTileShape(acc), getNumWarps(mma), split);
  Value lhs = mma->getOperand(0);
  IndexSpace space = getIndexSpace(lhs.getType());
  // wgmma itself reads a buffer, and deals its rows in the usual way.
  std::optional<SharedSource> source;
  if (!isa<BufferType>(lhs.getType()))
    source = findSharedSource(lhs);
  if (source && llvm::all_of(splitBits(fragments::kRows - 1), [&](Bits row) {
        return source->offsets(space.at(space.getRank() - 2, row)) == row;
      }))
    return pairRows(getIndexSpace(acc), layout);
  return layout;
}

Layout tile_gpu::getTensorMemoryLayout(Operation *access) {
  return tmem::getRegisterLayout(
      cast<BufferType>(access->getOperands().back().getType()),
      getNumWarps(access));
}

std::optional<Layout> tile_gpu::getTransposingLayout(Value value,
                                                     BufferType buffer,
                                                     int64_t numWarps) {
  Type tile = value.getType();
  std::optional<SharedSource> source = findSharedSource(value);
  if (!source || getElementBytes(source->buffer) > 2 ||
      getNumElements(buffer) != getNumElements(tile))
    return std::nullopt;

  // The index bit at each offset within 16 bytes.
  IndexSpace space = getIndexSpace(tile);
  auto find = [&](const LinearMap &offsets, Bits offset) -> Bits {
    const Bits *found = llvm::find(offsets.bases, offset);
    return found == offsets.bases.end()
               ? 0
               : Bits{1} << (found - offsets.bases.begin());
  };
  LinearMap written = buffer.getOffsetMap();
  BitList lanes = {find(written, 4), find(written, 8), find(source->offsets, 2),
                   find(source->offsets, 4), find(source->offsets, 8)};
  LinearMap taken{
      {find(written, 1), find(written, 2), find(source->offsets, 1)}};
  llvm::erase(taken.bases, 0);
  taken.bases.append(lanes);
  if (taken.getRank() != taken.getNumBits())
    return std::nullopt;

  BitList spare = splitBits(space.getMask() & ~taken.getOutputMask());
  size_t warpBits = llvm::Log2_64(numWarps);
  BitList warps(ArrayRef(spare).take_back(warpBits));
  warps.resize(warpBits);
  return Layout::fromThreads(space, lanes, warps);
}

static bool suitsTensorMemory(Operation *access) {
  Value tile =
      isa<TmemLoadOp>(access) ? access->getResult(0) : access->getOperand(0);
  return getLayout(tile.getType(), getNumWarps(access)) ==
         getTensorMemoryLayout(access);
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
  for (OpOperand &scales : mma->getOpOperands().drop_front(3))
    if (!holds(scales.get().getType(),
               getScaleLayout(scales, getLayout(acc, numWarps))))
      return false;
  auto isSplit = [&](WarpSplit split) {
    Layout usual = fragments::accumulator(shape, numWarps, split);
    return holds(acc, usual) ||
           (!isa<BufferType>(mma->getOperand(0).getType()) &&
            holds(acc, pairRows(getIndexSpace(acc), usual)));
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
    if ((isa<WgmmaOp, MmaSyncOp>(op) && !holdsFragments(op)) ||
        (isa<TmemLoadOp, TmemStoreOp>(op) && !suitsTensorMemory(op)))
      return emitError(op->getLoc())
             << "'" << op->getName()
             << "' has layouts that its instruction does not take";
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
