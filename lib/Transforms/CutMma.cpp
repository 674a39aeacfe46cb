#include "Transforms/CutMma.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/CutAxis.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
class MmaCutter {
public:
  MmaCutter(Operation *mma, int64_t pieces)
      : axis(mma->getParentOfType<EntryOp>(), pieces), mma(mma),
        pieces(pieces) {}

  LogicalResult findLoopBody();
  scf::ForOp buildLoop();

  CutAxis axis;

private:
  LogicalResult checkRepeatable(Operation *op);
  bool isInBody(Operation *op) const {
    return body.contains(scope->findAncestorOpInBlock(*op));
  }

  Operation *mma;
  int64_t pieces;
  Block *scope = nullptr;
  /// The ops of `scope` that go into the loop, and those that must follow it.
  SetVector<Operation *> body;
  SetVector<Operation *> later;
};
} // namespace

int64_t tile::getSide(Operation *mma, MmaAxis axis) {
  ArrayRef<int64_t> shape = getShapeOf(mma->getResult(0));
  return shape[shape.size() - (axis == MmaAxis::Rows ? 2 : 1)];
}

Operation *tile::findMainMma(EntryOp kernel) {
  Operation *main = nullptr;
  auto getSize = [](Operation *op) {
    return getElementCount(op->getResult(0).getType());
  };
  kernel.walk([&](Operation *op) {
    if (isa<MmaOpInterface>(op) && (!main || getSize(op) >= getSize(main)))
      main = op;
  });
  return main;
}

/// One piece runs to its end before the next starts. So no token may order a
/// write and another access of the loop, but for an update in place.
LogicalResult MmaCutter::checkRepeatable(Operation *op) {
  if (hasChannels(op) || isMemoryEffectFree(op) || isa<AssertOp>(op))
    return success();
  if (isWeakLoad(op)) {
    for (OpOperand *follower : getFollowers(op->getResults().back())) {
      Operation *store = follower->getOwner();
      if (isInBody(store) && !axis.isInPlace(store, op))
        return axis.refuse(op, "is ordered before a write");
    }
    return success();
  }
  if (!axis.ops.contains(op) || isLoad(op) ||
      getMemoryOrder(op) > MemoryOrder::Relaxed)
    return axis.refuse(op, "cannot run once for each piece");
  if (llvm::any_of(op->getResults().back().getUsers(),
                   [&](Operation *user) { return isInBody(user); }))
    return axis.refuse(op, "is ordered before another access");
  return success();
}

LogicalResult MmaCutter::findLoopBody() {
  SmallVector<Operation *> all(llvm::make_first_range(axis.ops));
  llvm::append_range(all, axis.controlFlow);
  scope = mma->getBlock();
  for (Operation *op : all)
    while (!scope->findAncestorOpInBlock(*op))
      scope = scope->getParentOp()->getBlock();

  DenseSet<Operation *> onAxis;
  for (Operation *op : all)
    onAxis.insert(scope->findAncestorOpInBlock(*op));
  auto getUsers = [&](Operation *op) {
    return llvm::map_range(op->getUsers(), [&](Operation *user) {
      return scope->findAncestorOpInBlock(*user);
    });
  };
  // What depends on the axis goes into the loop if the axis depends on it too.
  DenseSet<Operation *> dependent = onAxis;
  for (Operation &op : *scope)
    if (dependent.contains(&op))
      dependent.insert_range(getUsers(&op));
  for (Operation &op : llvm::reverse(scope->without_terminator())) {
    if (onAxis.contains(&op) ||
        (dependent.contains(&op) &&
         llvm::any_of(getUsers(&op),
                      [&](Operation *user) { return body.contains(user); })))
      body.insert(&op);
    else if (dependent.contains(&op))
      later.insert(&op);
  }

  for (Operation *op : body) {
    for (OpOperand &use : op->getUses())
      if (!isInBody(use.getOwner()) && !isa<TokenType>(use.get().getType()))
        return axis.refuse(op, "has a result that is needed whole");
    if (op->walk([&](Operation *inner) -> WalkResult {
            return checkRepeatable(inner);
          }).wasInterrupted())
      return failure();
  }
  return success();
}

/// The loop carries the tokens that leave it.
scf::ForOp MmaCutter::buildLoop() {
  TileBuilder b(body.front());
  b.setLoc(mma->getLoc());
  SmallVector<Value> leaving;
  SmallVector<Value> initial;
  for (Operation *op : body) {
    for (Value result : op->getResults()) {
      if (llvm::all_of(result.getUsers(),
                       [&](Operation *user) { return isInBody(user); }))
        continue;
      leaving.push_back(result);
      initial.push_back(b.join({}));
    }
  }
  Type i32 = b.getI32Type();
  Value bounds[] = {b.fill(i32, 0), b.fill(i32, pieces), b.fill(i32, 1)};
  auto loop =
      scf::ForOp::create(b, bounds[0], bounds[1], bounds[2], initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  // Both lists run backwards.
  for (Operation *op : later)
    if (op->isBeforeInBlock(loop))
      op->moveAfter(loop);
  for (Operation *op : body)
    op->moveBefore(loop.getBody(), loop.getBody()->begin());

  b.setInsertionPointToEnd(loop.getBody());
  for (auto [value, carried, result] :
       llvm::zip(leaving, loop.getRegionIterArgs(), loop.getResults())) {
    value.replaceUsesWithIf(result, [&](OpOperand &use) {
      return !loop->isAncestor(use.getOwner());
    });
    value = b.join({value, carried});
  }
  scf::YieldOp::create(b, leaving);
  return loop;
}

std::optional<std::string> tile::cutMma(Operation *mma, MmaAxis axis,
                                        int64_t pieces) {
  MmaCutter cutter(mma, pieces);
  int64_t last = std::ssize(getShapeOf(mma->getResult(0))) - 1;
  if (failed(cutter.axis.follow(mma, mma->getNumOperands(),
                                axis == MmaAxis::Rows ? last - 1 : last)) ||
      failed(cutter.findLoopBody()))
    return cutter.axis.obstacle;
  cutter.axis.narrow(cutter.buildLoop().getInductionVar());
  return std::nullopt;
}
