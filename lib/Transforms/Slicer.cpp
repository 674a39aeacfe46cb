#include "Transforms/Slicer.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/AxisInfo.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/Channels.h"
#include "Transforms/Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// Slicing recurses through producers, so their depth has a limit.
constexpr int kMaxProducerDepth = 500;
/// A producer is copied once for each region and each piece that needs it,
/// which can double at every step.
constexpr int64_t kMaxCopies = 5000;

std::nullptr_t Slicer::refuse(Operation *op, const Twine &reason) {
  cut.obstacle = ("'" + op->getName().getStringRef() + "' " + reason).str();
  return nullptr;
}

Value Slicer::slice(Value value, const TilePiece &piece) {
  if (getShapeOf(value).empty() ||
      getShapeOf(value) == ArrayRef(piece.getShape()))
    return value;
  if (auto known = built[value].find(piece); known != built[value].end())
    return known->second;

  Value result;
  llvm::SaveAndRestore deeper(cut.depth, cut.depth + 1);
  cut.isTooDeep |= cut.depth > kMaxProducerDepth;
  auto produced = dyn_cast<OpResult>(value);
  if (!produced)
    refuse(value.getParentRegion()->getParentOp(), "carries the whole tile");
  else if (cut.depth > kMaxProducerDepth)
    refuse(produced.getOwner(), "is too long a chain of ops away");
  else if (++cut.copies > kMaxCopies)
    refuse(produced.getOwner(), "needs too many ops to be repeated");
  else
    result = recompute(produced, piece);

  if (!result && !isOversized(value, cut.maxElements))
    result = extract(value, piece);
  // A long chain is blamed on its middle, so that both halves are shorter.
  if (!result && !cut.blocker && cut.copies <= kMaxCopies &&
      (!cut.isTooDeep || cut.depth <= kMaxProducerDepth / 2))
    cut.blocker = value;
  built[value][piece] = result;
  return result;
}

Operation *Slicer::copy(Operation *op, ArrayRef<const TilePiece *> pieces,
                        ArrayRef<int64_t> shape) {
  SmallVector<Value> operands;
  for (auto [operand, piece] : llvm::zip_equal(op->getOperands(), pieces)) {
    operands.push_back(piece ? slice(operand, *piece) : operand);
    if (!operands.back())
      return nullptr;
  }
  Operation *result = builder.clone(*op);
  result->setOperands(operands);
  for (Value tile : result->getResults())
    if (isScalarOrTile(tile.getType()))
      tile.setType(getTileType(shape, getElementTypeOrSelf(tile)));
  return result;
}

bool tile::holdsOfEachElement(Attribute predicate) {
  auto divBy = dyn_cast<DivByAttr>(predicate);
  return divBy ? !divBy.getEvery() : isa<BoundedAttr>(predicate);
}

/// A fact about runs of elements holds of a piece that is made of whole runs.
static bool holdsOfPiece(Attribute predicate, const TilePiece &piece) {
  auto divBy = dyn_cast<DivByAttr>(predicate);
  if (!divBy || !divBy.getEvery())
    return holdsOfEachElement(predicate);
  TilePiece line = TilePiece{{piece.axes[*divBy.getAlong()]}}.splitAtGaps();
  return line.getShape().back() % *divBy.getEvery() == 0;
}

Value Slicer::recompute(OpResult value, const TilePiece &piece) {
  Operation *op = value.getOwner();
  auto pick = [&](Operation *sliced) -> Value {
    return sliced ? sliced->getResult(value.getResultNumber()) : Value();
  };
  if (SplatElementsAttr splat; matchPattern(value, m_Constant(&splat)))
    return arith::ConstantOp::create(
        builder, splat.resizeSplat(splat.getType().clone(piece.getShape())));
  if (auto iota = dyn_cast<IotaOp>(op))
    return sliceIota(iota, piece);
  if (isa<BroadcastOp, PermuteOp, ReshapeOp, tensor::SplatOp>(op))
    return sliceShapeOp(op, piece);
  if (isWeakLoad(op))
    return sliceLoad(op, piece);
  auto assume = dyn_cast<AssumeOp>(op);
  if (assume && !holdsOfPiece(assume.getPredicate(), piece))
    return slice(assume.getValue(), piece);
  if (assume ||
      (op->hasTrait<OpTrait::Elementwise>() && isMemoryEffectFree(op)))
    return pick(
        copy(op, SmallVector(op->getNumOperands(), &piece), piece.getShape()));

  // The ops below cost too much to repeat for a tile that can stay whole.
  if (!isOversized(value, cut.maxElements))
    return {};
  if (isa<MmaOpInterface>(op))
    return pick(sliceMma(op, piece));
  if (isa<scf::ForOp, scf::IfOp>(op)) {
    Value part = sliceRegions(value, piece);
    // A blocker inside the copy would be erased with it.
    cut.blocker = nullptr;
    return part;
  }
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    TilePiece input = piece;
    int64_t axis = reduce.getDimAttr().getInt();
    input.axes.insert(
        input.axes.begin() + axis,
        TilePiece::wholeAxis(getShapeOf(op->getOperand(0))[axis]));
    return pick(sliceCombining(op, input));
  }
  if (auto scan = dyn_cast<ScanOp>(op))
    return piece.isWhole(scan.getDimAttr().getInt())
               ? pick(sliceCombining(op, piece))
               : sliceScan(value, piece);
  return refuse(op, "cannot compute one piece alone");
}

Value Slicer::extract(Value value, const TilePiece &piece) {
  TilePiece box = piece.splitAtGaps();
  Value whole = builder.reshape(value, box.getTileShape());
  Value part = ExtractOp::create(
      builder, getTileType(box.getShape(), getElementTypeOrSelf(value)), whole,
      box.buildIndices(builder, cut.counter));
  return builder.reshape(part, piece.getShape());
}

Value Slicer::sliceIota(IotaOp op, const TilePiece &piece) {
  TilePiece box = piece.splitAtGaps();
  Type element = getElementTypeOrSelf(op.getType());
  SmallVector<int64_t> shape = box.getShape();
  SmallVector<int64_t> wholeShape = box.getTileShape();
  auto multiplyAdd = [&](Value value, int64_t factor, Value addend) {
    Value product = builder.createOrFold<arith::MulIOp>(
        value, builder.fill(value.getType(), factor));
    return builder.createOrFold<arith::AddIOp>(addend, product);
  };
  Value position = builder.fill(getTileType(shape, element), 0);
  for (auto [axis, index] :
       llvm::enumerate(box.buildIndices(builder, cut.counter))) {
    Value slices = builder.broadcast(
        builder.resize(index, element, Signedness::Unsigned), shape);
    Value coordinates = multiplyAdd(
        slices, shape[axis],
        builder.coordinates(shape, static_cast<int64_t>(axis), element));
    position = multiplyAdd(position, wholeShape[axis], coordinates);
  }
  return builder.reshape(position, piece.getShape());
}

Value Slicer::sliceShapeOp(Operation *op, const TilePiece &piece) {
  ArrayRef<int64_t> shape = getShapeOf(op->getOperand(0));
  TilePiece source = piece;
  if (auto permute = dyn_cast<PermuteOp>(op)) {
    for (auto [axis, from] : llvm::enumerate(permute.getPermutation()))
      source.axes[from] = piece.axes[axis];
  } else if (isa<ReshapeOp>(op)) {
    source = piece.reshape(shape);
  } else {
    for (auto [axis, side] : llvm::enumerate(shape))
      if (side == 1)
        source.axes[axis].clear();
  }
  Operation *sliced = copy(op, &source, piece.getShape());
  return sliced ? sliced->getResult(0) : Value();
}

/// Rows come from the lhs and columns from the rhs, with all of K.
Operation *Slicer::sliceMma(Operation *op, const TilePiece &piece) {
  SmallVector<TilePiece, 5> pieces(op->getNumOperands(), piece);
  // Scales, if any, follow the accumulator in the operands' order.
  for (size_t lhs = 0; lhs < pieces.size(); lhs += 3)
    pieces[lhs].axes.back() = pieces[lhs + 1].axes[piece.axes.size() - 2] =
        TilePiece::wholeAxis(getShapeOf(op->getOperand(lhs)).back());
  return copy(op,
              SmallVector<const TilePiece *>(llvm::make_pointer_range(pieces)),
              piece.getShape());
}

Operation *Slicer::sliceCombining(Operation *op, const TilePiece &piece) {
  SmallVector<int64_t> shape = piece.getShape();
  if (auto reduce = dyn_cast<ReduceOp>(op))
    shape.erase(shape.begin() + reduce.getDim());
  return copy(op, SmallVector(op->getNumOperands(), &piece), shape);
}

static ArrayAttr getIdentities(Operation *op) {
  auto scan = dyn_cast<ScanOp>(op);
  return scan ? scan.getIdentities() : cast<ReduceOp>(op).getIdentities();
}

SmallVector<Value> tile::combine(TileBuilder &builder, Operation *op,
                                 Value isFirst, ValueRange earlier,
                                 ValueRange later) {
  ArrayRef<int64_t> shape = getShapeOf(later.front());
  SmallVector<int64_t> single(shape);
  single.push_back(1);
  SmallVector<int64_t> paired(shape);
  paired.push_back(2);
  SmallVector<Value> pairs;
  for (auto [first, second] : llvm::zip_equal(earlier, later)) {
    Value lhs = builder.reshape(first, single);
    Value rhs = builder.reshape(second, single);
    pairs.push_back(
        CatOp::create(builder, getTileType(paired, getElementTypeOrSelf(first)),
                      lhs, rhs, shape.size()));
  }
  auto reduce = ReduceOp::create(builder, later.getTypes(), pairs, shape.size(),
                                 getIdentities(op));
  IRMapping mapping;
  op->getRegion(0).cloneInto(&reduce.getCombiner(), mapping);
  Value mask = builder.broadcast(isFirst, shape);
  SmallVector<Value> combined;
  for (auto [alone, both] : llvm::zip_equal(later, reduce.getResults()))
    combined.push_back(arith::SelectOp::create(builder, mask, alone, both));
  return combined;
}

SmallVector<Value> Slicer::carryTotals(Operation *op, ArrayRef<int64_t> shape) {
  TileBuilder ahead(cut.loop);
  SmallVector<Value> totals;
  for (auto identity : getIdentities(op).getAsRange<TypedAttr>())
    totals.push_back(cut.carry(
        ahead.splat(getTileType(shape, identity.getType()), identity)));
  return totals;
}

/// Each piece goes on from the last elements of the piece before it, so the
/// loop must walk the scan's axis first, and in the scan's direction.
Value Slicer::sliceScan(OpResult value, const TilePiece &piece) {
  auto scan = cast<ScanOp>(value.getOwner());
  int64_t axis = scan.getDimAttr().getInt();
  SmallVector<int64_t> shape = piece.getShape();
  int64_t side = getShapeOf(value)[axis];
  if (!cut.loop || builder.getBlock() != cut.loop.getBody() ||
      scan.getReverse() != cut.isBackward ||
      piece.axes[axis] !=
          TilePiece::inRowMajorOrder(side, shape[axis]).axes.front())
    return refuse(scan, "needs its pieces in the order of its axis");
  Operation *local = sliceCombining(scan, piece);
  if (!local)
    return {};

  Type i32 = builder.getI32Type();
  Value slice = piece.buildIndices(builder, cut.counter)[axis];
  Value isFirst = arith::CmpIOp::create(
      builder, arith::CmpIPredicate::eq, slice,
      builder.fill(i32, cut.isBackward ? side / shape[axis] - 1 : 0));
  SmallVector<int64_t> edge = shape;
  edge[axis] = 1;
  SmallVector<Value> earlier = carryTotals(scan, edge);
  for (Value &total : earlier)
    total = builder.broadcast(total, shape);
  SmallVector<Value> last(shape.size(), builder.fill(i32, 0));
  last[axis] = builder.fill(i32, cut.isBackward ? 0 : shape[axis] - 1);
  for (auto [whole, part] : llvm::zip_equal(
           scan.getResults(),
           combine(builder, scan, isFirst, earlier, local->getResults()))) {
    setPiece(whole, piece, part);
    cut.nextValues.push_back(builder.createOrFold<ExtractOp>(
        getTileType(edge, getElementTypeOrSelf(part)), part, last));
  }
  return built[value][piece];
}

bool tile::isRepeatable(Operation *op) {
  return !containsOp(op, [](Operation *inner) {
    return isWeakLoad(inner)
               ? !getFollowers(inner->getResults().back()).empty()
               : !hasChannels(inner) && !isMemoryEffectFree(inner);
  });
}

/// Repeats a whole loop or branch with one more result, the piece. The tile
/// that the copy still carries is then dead, unless other results need it.
Value Slicer::sliceRegions(OpResult value, const TilePiece &piece) {
  Operation *op = value.getOwner();
  op->walk([&](Operation *) { ++cut.copies; });
  if (!isRepeatable(op))
    return refuse(op, "holds a memory op that cannot be repeated");

  unsigned number = value.getResultNumber();
  SmallVector<Value, 1> initial;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    initial.push_back(slice(loop.getInitArgs()[number], piece));
    if (!initial.front())
      return {};
  }
  Type type = getTileType(piece.getShape(), getElementTypeOrSelf(value));
  Operation *repeated = appendSinks(builder.clone(*op), type);
  appendOperands(repeated, initial);
  for (Region &region : repeated->getRegions()) {
    Operation *yield = region.front().getTerminator();
    Slicer inner(cut, TileBuilder(yield));
    if (auto loop = dyn_cast<scf::ForOp>(repeated))
      inner.built[loop.getRegionIterArg(number)][piece] =
          loop.getRegionIterArgs().back();
    Value next = inner.slice(yield->getOperand(number), piece);
    if (!next)
      return {};
    appendOperands(yield, next);
  }
  return repeated->getResults().back();
}

/// A piece starts at `index * step + slice * side` on each axis, so the new
/// view steps by the greatest common divisor of the two.
FailureOr<SmallVector<Value>> Slicer::sliceViewAddress(ValueRange address,
                                                       const TilePiece &piece) {
  auto type = cast<TileViewType>(address.front().getType());
  Operation *maker = address.front().getDefiningOp();
  if (!isa_and_present<MakePartitionViewOp, MakeStridedViewOp,
                       MakeGatherScatterViewOp>(maker) ||
      !piece.isBox())
    return failure();
  SmallVector<int64_t> shape = piece.getShape();
  SmallVector<int64_t> steps = getSteps(type);
  SmallVector<Value> slices = piece.buildIndices(builder, cut.counter);
  SmallVector<Value> sliced(address);
  auto scale = [&](Value index, int64_t factor) {
    Value wide = builder.resize(builder.reshape(index, {}),
                                builder.getI64Type(), Signedness::Unsigned);
    return builder.createOrFold<arith::MulIOp>(
        wide, builder.fill(wide.getType(), factor));
  };
  for (int64_t axis : llvm::seq(std::ssize(shape))) {
    Value &index = sliced[1 + axis];
    if (piece.isWhole(axis))
      continue;
    if (type.getSparseAxis() == axis) {
      index = slice(index, TilePiece{{piece.axes[axis]}});
      if (!index)
        return failure();
      continue;
    }
    int64_t step = std::gcd(steps[axis], shape[axis]);
    Value start = scale(index, steps[axis] / step);
    index = builder.createOrFold<arith::AddIOp>(
        start, scale(slices[axis], shape[axis] / step));
    steps[axis] = step;
  }
  sliced[0] = buildTileView(
      builder, retileView(type, type.getTensorView(), shape, steps),
      maker->getOperand(0));
  return sliced;
}

Operation *Slicer::sliceAccess(Operation *access, const TilePiece &piece) {
  SmallVector<const TilePiece *> pieces(access->getNumOperands(), &piece);
  SmallVector<Value> address = getAddress(access);
  if (!isView(address.front().getType()))
    return copy(access, pieces, piece.getShape());

  FailureOr<SmallVector<Value>> sliced = sliceViewAddress(address, piece);
  if (failed(sliced))
    return refuse(access, "has no view of one piece");
  unsigned first = isa<LoadViewOp>(access) ? 0 : 1;
  std::fill_n(pieces.begin() + first, address.size(), nullptr);
  Operation *result = copy(access, pieces, piece.getShape());
  if (result)
    result->setOperands(first, address.size(), *sliced);
  return result;
}

/// Pointers and gathers may repeat an address, to store one value there twice.
static bool hasDistinctAddresses(Operation *store) {
  Value address = getAddress(store).front();
  if (auto view = dyn_cast<TileViewType>(address.getType()))
    return !view.getSparseAxis();
  while (auto reshape = address.getDefiningOp<ReshapeOp>())
    address = reshape.getSource();
  ArrayRef<int64_t> shape = getShapeOf(address);
  AxisInfoAnalysis facts(store->getParentOfType<EntryOp>());
  return llvm::any_of(llvm::seq(std::ssize(shape)), [&](int64_t axis) {
    return facts.getContiguity(address, axis) ==
           ShapedType::getNumElements(shape);
  });
}

/// Views that differ only in their padding have the same tiles.
static bool hasSameTiles(Value first, Value second) {
  auto one = dyn_cast<TileViewType>(first.getType());
  auto other = dyn_cast<TileViewType>(second.getType());
  Operation *maker = first.getDefiningOp(),
            *otherMaker = second.getDefiningOp();
  if (!one || !other ||
      !isa_and_present<MakePartitionViewOp, MakeStridedViewOp>(maker) ||
      !isa_and_present<MakePartitionViewOp, MakeStridedViewOp>(otherMaker))
    return first == second;
  return maker->getOperand(0) == otherMaker->getOperand(0) &&
         one.getTileShape() == other.getTileShape() &&
         llvm::all_of(
             llvm::seq(std::ssize(one.getTileShape())), [&](int64_t axis) {
               return one.getStep(axis) == other.getStep(axis) &&
                      one.getTensorAxis(axis) == other.getTensorAxis(axis);
             });
}

bool tile::writesInPlace(Operation *store, Operation *load) {
  if (getMemoryOrder(store) != MemoryOrder::Weak ||
      !llvm::equal(getAddress(store), getAddress(load), hasSameTiles))
    return false;
  auto scatter = dyn_cast<StorePtrOp>(store);
  return (!scatter || !scatter.getMask() ||
          scatter.getMask() == cast<LoadPtrOp>(load).getMask()) &&
         hasDistinctAddresses(store);
}

/// In a program with no race, only an op that follows a load's token can change
/// what it read. So the load may be repeated if all those come after the loop.
Value Slicer::sliceLoad(Operation *load, const TilePiece &piece) {
  SmallVector<OpOperand *> followers = getFollowers(load->getResults().back());
  // Those in the loop are copies of others.
  llvm::erase_if(followers, [&](OpOperand *follower) {
    return cut.loop && cut.loop->isAncestor(follower->getOwner());
  });
  Block *block = cut.consumer->getBlock();
  auto isLateEnough = [&](OpOperand *follower) {
    if (load->getBlock() != block ||
        builder.getBlock() != cut.counter.getParentBlock())
      return false;
    if (auto *store = cut.consumers.find(follower->getOwner());
        store != cut.consumers.end())
      return piece == store->second && writesInPlace(store->first, load);
    Operation *user = block->findAncestorOpInBlock(*follower->getOwner());
    return user && cut.consumer->isBeforeInBlock(user);
  };
  if (!llvm::all_of(followers, isLateEnough))
    return refuse(load, "cannot be repeated, as a store that follows its "
                        "token may have changed the memory");
  Operation *sliced = sliceAccess(load, piece);
  if (!sliced)
    return {};
  if (!followers.empty())
    cut.loadTokens.push_back(sliced->getResults().back());
  cut.followers.insert_range(followers);
  return sliced->getResult(0);
}
