// Indices. Triton's debug mode calls it an error if one overflows,
// and its compiler takes for granted that none does. Tile's analyses prove what
// they say, so here they are told.

#include "Analysis/IndexSigns.h"
#include "Target/Triton/Conversions.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

/// Whether `index` becomes part of an address by sums, products and divisions.
static bool reachesAddress(Value index) {
  SetVector<Operation *> users(index.user_begin(), index.user_end());
  for (size_t next = 0; next < users.size(); ++next) {
    Operation *op = users[next];
    if (isa<OffsetOp>(op))
      return true;
    if (isa<arith::AddIOp, arith::DivSIOp, arith::ExtSIOp, arith::MulIOp,
            arith::RemSIOp, AssumeOp, BroadcastOp, PermuteOp, ReshapeOp>(op))
      users.insert_range(op->getUsers());
  }
  return false;
}

static bool countsUp(Value tile, const AxisInfoAnalysis &facts) {
  return llvm::any_of(
      llvm::seq(std::ssize(getShapeOf(tile))),
      [&](int64_t axis) { return facts.getContiguity(tile, axis) > 1; });
}

/// A hash may overflow on purpose, but it does not count up along an axis.
void triton::assumeSignsOfDividends(EntryOp kernel,
                                    const AxisInfoAnalysis &facts) {
  SmallVector<Operation *> divisions;
  kernel.walk([&](Operation *op) {
    if (isa<arith::DivSIOp, arith::RemSIOp>(op) &&
        countsUp(op->getOperand(0), facts) &&
        isNegativeOnlyByOverflow(op->getOperand(0), facts) &&
        reachesAddress(op->getResult(0)))
      divisions.push_back(op);
  });
  for (Operation *op : divisions) {
    TileBuilder b(op);
    Value dividend = op->getOperand(0);
    op->setOperand(0, AssumeOp::create(b, dividend.getType(),
                                       b.getAttr<BoundedAttr>(0, std::nullopt),
                                       dividend));
  }
}

/// Whether `value` is `start - step`.
static bool isOneStepBefore(Value value, Value start, Value step) {
  auto difference = value.getDefiningOp<arith::SubIOp>();
  return difference && difference.getLhs() == start &&
         difference.getRhs() == step;
}

void triton::mergeCounters(EntryOp kernel) {
  kernel.walk([](scf::ForOp loop) {
    for (auto [first, counter, next] :
         llvm::zip(loop.getInitArgs(), loop.getRegionIterArgs(),
                   loop.getYieldedValues())) {
      auto sum = next.getDefiningOp<arith::AddIOp>();
      if (sum && sum.getLhs() == counter && sum.getRhs() == loop.getStep() &&
          isOneStepBefore(first, loop.getLowerBound(), loop.getStep()))
        sum.replaceAllUsesWith(loop.getInductionVar());
    }
  });
}
