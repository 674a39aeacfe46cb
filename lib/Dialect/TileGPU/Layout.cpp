#include "TileDialect/Dialect/TileGPU/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::tile_gpu;

Layout Layout::fromThreads(const IndexSpace &space, BitList lanes,
                           BitList warps) {
  Layout layout{{}, {std::move(lanes)}, {std::move(warps)}};
  layout.reg.bases =
      splitBits(space.getMask() & ~layout.getThreadMap().getOutputMask());
  return layout;
}

Layout Layout::blocked(const IndexSpace &space, int64_t axis, int64_t width,
                       int64_t numWarps, bool keepsWidth) {
  BitList order = space.getBitsFrom(axis);
  ArrayRef<Bits> bits = order;
  size_t warpBits = llvm::Log2_64(numWarps);
  size_t spareBits =
      bits.size() -
      std::min(bits.size(), keepsWidth ? 0 : kLaneBits + warpBits);
  bits = bits.drop_front(std::min<size_t>(llvm::Log2_64(width), spareBits));

  BitList lanes(bits.take_front(kLaneBits));
  BitList warps(bits.drop_front(lanes.size()).take_back(warpBits));
  lanes.resize(kLaneBits);
  warps.resize(warpBits);
  return fromThreads(space, lanes, warps);
}

LinearMap Layout::getThreadMap() const {
  LinearMap threads = lane;
  threads.bases.append(warp.bases);
  return threads;
}

int64_t Layout::getRunLength(const IndexSpace &space, int64_t axis) const {
  if (space.getRank() == 0)
    return 1;
  return int64_t{1} << llvm::countr_one(
             space.getCoordinate(reg.getOutputMask(), axis));
}

Layout Layout::map(const LinearMap &indexMap) const {
  return {{splitBits(reg.then(indexMap).getOutputMask())},
          lane.then(indexMap),
          warp.then(indexMap)};
}

bool Layout::covers(const IndexSpace &space) const {
  BitList bases = getThreadMap().bases;
  llvm::erase(bases, 0);
  bases.append(reg.bases);
  llvm::sort(bases);
  return lane.getNumBits() == kLaneBits && warp.getNumBits() <= kLaneBits &&
         llvm::is_sorted(reg.bases) && bases == splitBits(space.getMask());
}

/// Four lanes go along `inner`, `step` elements apart, and eight along `outer`.
static BitList fragmentLanes(const IndexSpace &space, int64_t inner,
                             int64_t step, int64_t outer) {
  return {space.at(inner, step), space.at(inner, 2 * step), space.at(outer, 1),
          space.at(outer, 2), space.at(outer, 4)};
}

Layout fragments::accumulator(ArrayRef<int64_t> shape, int64_t numWarps,
                              WarpSplit split) {
  IndexSpace space(shape);
  int64_t row = space.getRank() - 2;
  int64_t column = row + 1;
  BitList warps;
  int64_t minRows = kRows;
  if (split == WarpSplit::Groups) {
    warps = {space.at(row, kRows), space.at(row, 2 * kRows)};
    minRows = kGroupRows;
  }
  SmallVector<int64_t> left(shape);
  auto halve = [&](int64_t axis) { return space.at(axis, left[axis] /= 2); };
  while (warps.size() < llvm::Log2_64(numWarps)) {
    bool canSplitColumns = left[column] > kColumns;
    bool prefersColumns = split == WarpSplit::Square && canSplitColumns &&
                          left[column] > left[row];
    if (row > 0 && left[0] > 1)
      warps.push_back(halve(0));
    else if (left[row] > minRows && !prefersColumns)
      warps.push_back(halve(row));
    else
      warps.push_back(canSplitColumns ? halve(column) : 0);
  }
  return Layout::fromThreads(space, fragmentLanes(space, column, 2, row),
                             warps);
}

LinearMap fragments::toOperand(ArrayRef<int64_t> accShape,
                               ArrayRef<int64_t> shape, int64_t depthAxis) {
  LinearMap map = IndexSpace(accShape).wrapTo(shape);
  Bits depth = IndexSpace(shape).getMask(depthAxis);
  for (Bits &base : map.bases)
    base &= ~depth;
  return map;
}

static Layout operand(ArrayRef<int64_t> shape, int64_t elementBytes,
                      int64_t depthAxis, int64_t otherAxis,
                      ArrayRef<int64_t> accShape, const Layout &acc) {
  IndexSpace space(shape);
  return Layout::fromThreads(
      space, fragmentLanes(space, depthAxis, 4 / elementBytes, otherAxis),
      acc.warp.then(fragments::toOperand(accShape, shape, depthAxis)).bases);
}

Layout fragments::lhs(ArrayRef<int64_t> shape, int64_t elementBytes,
                      ArrayRef<int64_t> accShape, const Layout &acc) {
  int64_t last = std::ssize(shape) - 1;
  Layout layout = operand(shape, elementBytes, last, last - 1, accShape, acc);
  // A lane multiplies the rows whose sums it holds, whichever those are.
  LinearMap toRows = toOperand(accShape, shape, last);
  for (unsigned bit = 2; bit < kLaneBits; ++bit)
    layout.lane.bases[bit] = toRows(acc.lane.bases[bit]);
  return Layout::fromThreads(IndexSpace(shape), layout.lane.bases,
                             layout.warp.bases);
}

Layout fragments::rhs(ArrayRef<int64_t> shape, int64_t elementBytes,
                      ArrayRef<int64_t> accShape, const Layout &acc) {
  int64_t last = std::ssize(shape) - 1;
  return operand(shape, elementBytes, last - 1, last, accShape, acc);
}
