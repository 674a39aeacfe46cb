#include "Transforms/CutMma.h"
#include "Analysis/Channels.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/Slicer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Axes of an op's tiles that are one and the same. There is an entry for each
/// operand and then each result, which is kNone if it has no such axis.
using SharedAxis = SmallVector<int64_t, 4>;
constexpr int64_t kNone = -1;

class MmaCutter {
public:
  MmaCutter(Operation *mma, int64_t pieces) : mma(mma), pieces(pieces) {}

  LogicalResult followAxis(MmaAxis axis);
  LogicalResult findLoopBody();
  void rewrite();

  std::string obstacle;

private:
  LogicalResult refuse(Operation *op, const Twine &reason);
  LogicalResult reach(Value tile, int64_t axis);
  LogicalResult reach(OpOperand &operand, int64_t axis);
  LogicalResult reach(const Channel &channel, int64_t axis);
  LogicalResult reach(Operation *op, size_t place, int64_t axis);
  LogicalResult checkRepeatable(Operation *op);
  bool isInBody(Operation *op) const {
    return body.contains(scope->findAncestorOpInBlock(*op));
  }
  TilePiece getPiece(Value tile, int64_t axis) const;
  scf::ForOp buildLoop();

  Operation *mma;
  int64_t pieces;

  /// Tiles made of constants, indices and scalars. Several axes may share one,
  /// so each use gets a piece of its own.
  DenseSet<Value> patterns;
  llvm::MapVector<OpOperand *, int64_t> patternUses;
  /// The other tiles on the axis, which shrink in place, and the ops on it.
  llvm::MapVector<Value, int64_t> tiles;
  llvm::MapVector<Operation *, SharedAxis> ops;
  SetVector<Operation *> controlFlow;

  Block *scope = nullptr;
  /// The ops of `scope` that go into the loop, and those that must follow it.
  SetVector<Operation *> body;
  SetVector<Operation *> later;
};
} // namespace

static bool isTile(Value value) { return !getShapeOf(value).empty(); }

static bool isShapeOp(Operation *op) {
  return isa<BroadcastOp, PermuteOp, ReshapeOp>(op);
}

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

/// A reshape keeps an axis if as many elements come before it on both sides.
static SmallVector<SharedAxis> getReshapedAxes(ArrayRef<int64_t> from,
                                               ArrayRef<int64_t> to) {
  SmallVector<SharedAxis> shared;
  for (int64_t before : llvm::seq(std::ssize(from)))
    for (int64_t after : llvm::seq(std::ssize(to)))
      if (from[before] > 1 && to[after] > 1 &&
          ShapedType::getNumElements(from.take_front(before)) ==
              ShapedType::getNumElements(to.take_front(after)))
        shared.push_back({before, after});
  return shared;
}

/// The axes along which `op` can work on a piece alone.
static SmallVector<SharedAxis> getSharedAxes(Operation *op) {
  SmallVector<Value> values(op->getOperands());
  llvm::append_range(values, op->getResults());
  if (isa<ReshapeOp>(op))
    return getReshapedAxes(getShapeOf(values[0]), getShapeOf(values[1]));
  Value widest = *llvm::max_element(values, [](Value a, Value b) {
    return getShapeOf(a).size() < getShapeOf(b).size();
  });
  int64_t rank = std::ssize(getShapeOf(widest));

  SmallVector<SharedAxis> shared;
  for (int64_t axis : llvm::seq(rank)) {
    SharedAxis each = llvm::map_to_vector<4>(
        values, [&](Value value) { return isTile(value) ? axis : kNone; });
    if (isa<MmaOpInterface>(op)) {
      if (axis >= rank - 2)
        each[rank - 1 - axis] = kNone;
    } else if (auto permute = dyn_cast<PermuteOp>(op)) {
      each[0] = permute.getPermutation()[axis];
    } else if (isa<BroadcastOp>(op)) {
      if (isTile(values[0]) && getShapeOf(values[0])[axis] == 1)
        each[0] = kNone;
    } else if (isa<ReduceOp, ScanOp>(op)) {
      int64_t dim = op->getAttrOfType<IntegerAttr>("dim").getInt();
      if (axis == dim)
        continue;
      if (isa<ReduceOp>(op) && axis > dim)
        std::fill(each.begin() + op->getNumOperands(), each.end(), axis - 1);
    } else if (isa<ViewAccessOpInterface>(op)) {
      Value view = getAddress(op).front();
      if (cast<TileViewType>(view.getType()).getSparseAxis() ||
          !isa_and_present<MakePartitionViewOp, MakeStridedViewOp>(
              view.getDefiningOp()))
        continue;
    } else if (!op->hasTrait<OpTrait::Elementwise>() && !getMemoryOrder(op) &&
               !isa<AssumeOp, AssertOp>(op)) {
      continue;
    }
    shared.push_back(each);
  }
  return shared;
}

LogicalResult MmaCutter::refuse(Operation *op, const Twine &reason) {
  obstacle = ("'" + op->getName().getStringRef() + "' " + reason).str();
  return failure();
}

LogicalResult MmaCutter::reach(Value tile, int64_t axis) {
  if (getShapeOf(tile)[axis] < pieces)
    return refuse(mma, "shares the axis with a tile that is too short");
  if (tiles.try_emplace(tile, axis).first->second != axis)
    return refuse(mma, "shares the axis with two axes of one tile");
  return success();
}

LogicalResult MmaCutter::reach(OpOperand &operand, int64_t axis) {
  if (!patterns.contains(operand.get()) ||
      getShapeOf(operand.get())[axis] < pieces)
    return reach(operand.get(), axis);
  patternUses[&operand] = axis;
  return success();
}

LogicalResult MmaCutter::reach(const Channel &channel, int64_t axis) {
  Value sink = channel.sinks.front();
  Operation *owner = sink.getDefiningOp();
  controlFlow.insert(owner ? owner : sink.getParentBlock()->getParentOp());
  return success(
      llvm::all_of(channel.sinks,
                   [&](Value each) { return succeeded(reach(each, axis)); }) &&
      llvm::all_of(channel.sources, [&](OpOperand *each) {
        return succeeded(reach(*each, axis));
      }));
}

/// `place` counts the operands of `op`, and then its results.
LogicalResult MmaCutter::reach(Operation *op, size_t place, int64_t axis) {
  auto hasAxis = [&](const SharedAxis &each) { return each[place] == axis; };
  if (auto *known = ops.find(op); known != ops.end())
    return hasAxis(known->second)
               ? success()
               : refuse(op, "meets the axis in two different ways");
  SmallVector<SharedAxis> axes = getSharedAxes(op);
  const auto *shared = llvm::find_if(axes, hasAxis);
  if (shared == axes.end())
    return refuse(op, "needs the whole axis");
  ops[op] = *shared;
  size_t operands = op->getNumOperands();
  for (auto [other, otherAxis] : llvm::enumerate(*shared))
    if (otherAxis != kNone &&
        failed(other < operands
                   ? reach(op->getOpOperand(other), otherAxis)
                   : reach(op->getResult(other - operands), otherAxis)))
      return failure();
  return success();
}

LogicalResult MmaCutter::followAxis(MmaAxis axis) {
  mma->getParentOfType<EntryOp>().walk([&](Operation *op) {
    bool derives = (op->hasTrait<OpTrait::Elementwise>() || isShapeOp(op)) &&
                   isMemoryEffectFree(op) &&
                   llvm::all_of(op->getOperands(), [&](Value operand) {
                     return !isTile(operand) || patterns.contains(operand);
                   });
    if (derives || isa<IotaOp>(op) || matchPattern(op, m_Constant()))
      patterns.insert_range(op->getResults());
  });

  int64_t last = std::ssize(getShapeOf(mma->getResult(0))) - 1;
  if (failed(reach(mma->getResult(0), axis == MmaAxis::Rows ? last - 1 : last)))
    return failure();

  for (size_t next = 0; next < tiles.size(); ++next) {
    auto [tile, tileAxis] = *(tiles.begin() + next);
    std::optional<Channel> channel = getChannelInto(tile);
    auto result = dyn_cast<OpResult>(tile);
    if (!channel && !result)
      return refuse(mma, "shares the axis with an argument");
    if (failed(channel ? reach(*channel, tileAxis)
                       : reach(result.getOwner(),
                               result.getOwner()->getNumOperands() +
                                   result.getResultNumber(),
                               tileAxis)))
      return failure();
    for (OpOperand &use : tile.getUses()) {
      channel = getChannelFrom(use);
      if (failed(channel
                     ? reach(*channel, tileAxis)
                     : reach(use.getOwner(), use.getOperandNumber(), tileAxis)))
        return failure();
    }
  }
  return success();
}

/// One piece runs to its end before the next starts. So no token may order a
/// write and another access of the loop, but for an update in place.
LogicalResult MmaCutter::checkRepeatable(Operation *op) {
  if (hasChannels(op) || isMemoryEffectFree(op) || isa<AssertOp>(op))
    return success();
  if (isWeakLoad(op)) {
    for (OpOperand *follower : getFollowers(op->getResults().back())) {
      Operation *store = follower->getOwner();
      bool isInPlace =
          ops.contains(op) && ops.contains(store) &&
          op->getBlock() == store->getBlock() && writesInPlace(store, op) &&
          llvm::max_element(ops[op])[0] == llvm::max_element(ops[store])[0];
      if (isInBody(store) && !isInPlace)
        return refuse(op, "is ordered before a write");
    }
    return success();
  }
  if (!ops.contains(op) || isLoad(op) ||
      getMemoryOrder(op) > MemoryOrder::Relaxed)
    return refuse(op, "cannot run once for each piece");
  if (llvm::any_of(op->getResults().back().getUsers(),
                   [&](Operation *user) { return isInBody(user); }))
    return refuse(op, "is ordered before another access");
  return success();
}

LogicalResult MmaCutter::findLoopBody() {
  SmallVector<Operation *> all(llvm::make_first_range(ops));
  llvm::append_range(all, controlFlow);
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
        return refuse(op, "has a result that is needed whole");
    if (op->walk([&](Operation *inner) -> WalkResult {
            return checkRepeatable(inner);
          }).wasInterrupted())
      return failure();
  }
  return success();
}

TilePiece MmaCutter::getPiece(Value tile, int64_t axis) const {
  SmallVector<int64_t> shape(getShapeOf(tile));
  shape[axis] /= pieces;
  return TilePiece::inRowMajorOrder(getShapeOf(tile), shape);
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

void MmaCutter::rewrite() {
  Value counter = buildLoop().getInductionVar();
  auto makeCut = [&](Operation *op, Value tile, int64_t axis) {
    return Cut{op, getPiece(tile, axis), UINT64_MAX, counter};
  };
  for (auto &[op, shared] : ops) {
    if (!isa<ViewAccessOpInterface>(op))
      continue;
    bool loads = isLoad(op);
    Cut cut = makeCut(op, loads ? op->getResult(0) : op->getOperand(0),
                      *llvm::max_element(shared));
    SmallVector<Value> address =
        *Slicer(cut, TileBuilder(op))
             .sliceViewAddress(getAddress(op), cut.piece);
    for (auto [number, value] : llvm::enumerate(address))
      op->setOperand(number + (loads ? 0 : 1), value);
  }
  for (auto [use, axis] : patternUses) {
    Cut cut = makeCut(use->getOwner(), use->get(), axis);
    use->set(
        Slicer(cut, TileBuilder(cut.consumer)).slice(use->get(), cut.piece));
  }
  for (auto [tile, axis] : tiles)
    tile.setType(getTileType(getPiece(tile, axis).getShape(),
                             getElementTypeOrSelf(tile)));
  for (Operation *op : llvm::make_first_range(ops)) {
    auto assume = dyn_cast<AssumeOp>(op);
    if (assume && !holdsOfEachElement(assume.getPredicate())) {
      assume.replaceAllUsesWith(assume.getValue());
      assume.erase();
    }
  }
}

std::optional<std::string> tile::cutMma(Operation *mma, MmaAxis axis,
                                        int64_t pieces) {
  MmaCutter cutter(mma, pieces);
  if (failed(cutter.followAxis(axis)) || failed(cutter.findLoopBody()))
    return cutter.obstacle;
  cutter.rewrite();
  return std::nullopt;
}
