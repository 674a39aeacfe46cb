#include "Conversion/LinalgToTile/Grid.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

constexpr unsigned kGridRank = 3;

/// The output axes that one axis of the grid runs along: the last two go to x
/// and y, and all before them to z.
static SmallVector<int64_t> getOutputAxes(const OutputTiling &tiling,
                                          unsigned gridAxis) {
  int64_t rank = std::ssize(tiling.sizes);
  int64_t leading = std::max<int64_t>(rank - 2, 0);
  if (gridAxis == 2)
    return llvm::to_vector(llvm::seq(leading));
  if (leading + gridAxis < rank)
    return {leading + gridAxis};
  return {};
}

static bool sharesReduction(const OutputTiling &tiling, unsigned gridAxis) {
  return llvm::all_of(getOutputAxes(tiling, gridAxis), [&](int64_t axis) {
    return tiling.sharesReduction[axis];
  });
}

AffineMap from_linalg::getBestGrid(const OutputTiling &tiling,
                                   MLIRContext *context) {
  SmallVector<AffineExpr> grid(kGridRank, getAffineConstantExpr(1, context));
  for (auto [gridAxis, blocks] : llvm::enumerate(grid))
    if (!sharesReduction(tiling, gridAxis))
      for (int64_t axis : getOutputAxes(tiling, gridAxis))
        blocks = blocks *
                 getAffineSymbolExpr(axis, context).ceilDiv(tiling.sizes[axis]);
  return AffineMap::get(0, tiling.sizes.size(), grid, context);
}

Spans from_linalg::emitGridLoops(Kernel &kernel, Tiler &tiler,
                                 const OutputTiling &tiling,
                                 ArrayRef<Value> extents) {
  TileBuilder &b = kernel.getBuilder();
  Value zero = kernel.getConstant(0);
  Value one = kernel.getConstant(1);
  ValueRange block = GetTileBlockIdOp::create(b).getResults();
  ValueRange grid = GetNumTileBlocksOp::create(b).getResults();

  // Blocks along an axis that the outputs lack have nothing to do.
  SmallVector<unsigned> used;
  SmallVector<unsigned> sharing;
  Value spare = zero;
  for (unsigned gridAxis : {2, 0, 1}) {
    if (getOutputAxes(tiling, gridAxis).empty())
      spare = b.createOrFold<arith::OrIOp>(block[gridAxis], spare);
    else
      (sharesReduction(tiling, gridAxis) ? sharing : used).push_back(gridAxis);
  }
  // A reduction can leave only the loops that are inside all those it needs.
  used.append(sharing);
  Value works =
      b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, spare, zero);
  if (used.empty())
    b.setInsertionPointToStart(
        scf::IfOp::create(b, works, /*withElseRegion=*/false).thenBlock());

  SmallVector<Value> counts;
  for (auto [extent, size] : llvm::zip_equal(extents, tiling.sizes))
    counts.push_back(tiler.countTiles(extent, size));
  // All blocks make the same number of rounds, which lets the lowering order
  // and cluster them. One with no tile left works past the edge.
  SmallVector<std::pair<Value, Value>> work;
  for (unsigned gridAxis : used) {
    Value total = one;
    for (int64_t axis : getOutputAxes(tiling, gridAxis))
      total = b.createOrFold<arith::MulIOp>(counts[axis], total);
    work.emplace_back(total,
                      arith::CeilDivUIOp::create(b, total, grid[gridAxis]));
  }

  Spans spans(extents.size());
  for (auto [gridAxis, share] : llvm::zip_equal(used, work)) {
    auto [total, rounds] = share;
    SmallVector<int64_t> axes = getOutputAxes(tiling, gridAxis);
    auto loop = scf::ForOp::create(b, zero, rounds, one);
    b.setInsertionPointToStart(loop.getBody());
    Value number = arith::AddIOp::create(
        b, arith::MulIOp::create(b, loop.getInductionVar(), grid[gridAxis]),
        block[gridAxis]);
    number = arith::MinUIOp::create(b, number, total);
    if (gridAxis == used.front())
      number = b.createOrFold<arith::SelectOp>(works, number, total);
    for (int64_t axis : llvm::reverse(axes)) {
      Value index = number;
      if (axis != axes.front()) {
        index = arith::RemUIOp::create(b, number, counts[axis]);
        number = arith::DivUIOp::create(b, number, counts[axis]);
      }
      spans[axis] = tiler.makeSpan(index, tiling.sizes[axis], extents[axis]);
    }
  }
  return spans;
}
