#include "Transforms/CutAxis.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/Slicer.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

static bool isTile(Value value) { return !getShapeOf(value).empty(); }

static bool isShapeOp(Operation *op) {
  return isa<BroadcastOp, PermuteOp, ReshapeOp>(op);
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
static SmallVector<SharedAxis> getSharedAxes(Operation *op,
                                             bool allowsReductions) {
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
        values, [&](Value value) { return isTile(value) ? axis : kNoAxis; });
    if (isa<MmaOpInterface>(op)) {
      // Scales, if any, follow the accumulator in the operands' order.
      if (axis >= rank - 2)
        for (int64_t number = rank - 1 - axis; number < op->getNumOperands();
             number += 3)
          each[number] = kNoAxis;
    } else if (auto permute = dyn_cast<PermuteOp>(op)) {
      each[0] = permute.getPermutation()[axis];
    } else if (isa<BroadcastOp>(op)) {
      if (isTile(values[0]) && getShapeOf(values[0])[axis] == 1)
        each[0] = kNoAxis;
    } else if (isa<ReduceOp, ScanOp>(op)) {
      int64_t dim = op->getAttrOfType<IntegerAttr>("dim").getInt();
      if (axis == dim && !(allowsReductions && isa<ReduceOp>(op)))
        continue;
      if (isa<ReduceOp>(op) && axis >= dim)
        std::fill(each.begin() + op->getNumOperands(), each.end(),
                  axis == dim ? kNoAxis : axis - 1);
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

CutAxis::CutAxis(EntryOp kernel, int64_t pieces, bool allowsReductions)
    : pieces(pieces), allowsReductions(allowsReductions) {
  kernel.walk([&](Operation *op) {
    bool derives = (op->hasTrait<OpTrait::Elementwise>() || isShapeOp(op)) &&
                   isMemoryEffectFree(op) &&
                   llvm::all_of(op->getOperands(), [&](Value operand) {
                     return !isTile(operand) || patterns.contains(operand);
                   });
    if (derives || isa<IotaOp>(op) || matchPattern(op, m_Constant()))
      patterns.insert_range(op->getResults());
  });
}

LogicalResult CutAxis::refuse(Operation *op, const Twine &reason) {
  obstacle = ("'" + op->getName().getStringRef() + "' " + reason).str();
  return failure();
}

LogicalResult CutAxis::reach(Value tile, int64_t axis) {
  if (getShapeOf(tile)[axis] < pieces)
    return refuse(seed, "shares the axis with a tile that is too short");
  if (tiles.try_emplace(tile, axis).first->second != axis)
    return refuse(seed, "shares the axis with two axes of one tile");
  return success();
}

LogicalResult CutAxis::reach(OpOperand &operand, int64_t axis) {
  if (!patterns.contains(operand.get()) ||
      getShapeOf(operand.get())[axis] < pieces)
    return reach(operand.get(), axis);
  patternUses[&operand] = axis;
  return success();
}

LogicalResult CutAxis::reach(const Channel &channel, int64_t axis) {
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

LogicalResult CutAxis::reach(Operation *op, size_t place, int64_t axis) {
  auto hasAxis = [&](const SharedAxis &each) { return each[place] == axis; };
  if (auto *known = ops.find(op); known != ops.end())
    return hasAxis(known->second)
               ? success()
               : refuse(op, "meets the axis in two different ways");
  SmallVector<SharedAxis> axes = getSharedAxes(op, allowsReductions);
  const auto *shared = llvm::find_if(axes, hasAxis);
  if (shared == axes.end())
    return refuse(op, "needs the whole axis");
  ops[op] = *shared;
  size_t operands = op->getNumOperands();
  for (auto [other, otherAxis] : llvm::enumerate(*shared))
    if (otherAxis != kNoAxis &&
        failed(other < operands
                   ? reach(op->getOpOperand(other), otherAxis)
                   : reach(op->getResult(other - operands), otherAxis)))
      return failure();
  return success();
}

LogicalResult CutAxis::follow(Operation *op, size_t place, int64_t axis) {
  seed = op;
  size_t next = tiles.size();
  if (failed(reach(op, place, axis)))
    return failure();
  for (; next < tiles.size(); ++next) {
    auto [tile, tileAxis] = *(tiles.begin() + next);
    std::optional<Channel> channel = getChannelInto(tile);
    auto result = dyn_cast<OpResult>(tile);
    if (!channel && !result)
      return refuse(seed, "shares the axis with an argument");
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

bool CutAxis::isInPlace(Operation *store, Operation *load) const {
  auto getAxis = [&](Operation *op) {
    return *llvm::max_element(ops.find(op)->second);
  };
  return ops.contains(load) && ops.contains(store) &&
         load->getBlock() == store->getBlock() && writesInPlace(store, load) &&
         getAxis(load) == getAxis(store);
}

TilePiece CutAxis::getPiece(Value tile, int64_t axis) const {
  SmallVector<int64_t> shape(getShapeOf(tile));
  shape[axis] /= pieces;
  return TilePiece::inRowMajorOrder(getShapeOf(tile), shape);
}

void CutAxis::narrow(Value number) {
  auto makeCut = [&](Operation *op, Value tile, int64_t axis) {
    return Cut{op, getPiece(tile, axis), UINT64_MAX, number};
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
    for (auto [place, value] : llvm::enumerate(address))
      op->setOperand(place + (loads ? 0 : 1), value);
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
