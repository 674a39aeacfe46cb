// View accesses of 4-bit elements, as accesses of bytes.
//
// A tile of whole bytes keeps its view. That takes a partition or strided view
// with zero or no padding, an axis of stride 1 whose size, side and step are
// even, and even other strides; what is not known to be even is tested at run
// time. Otherwise each element is gathered, or stored by two atomics, and a
// store must be weak.

#include "TileDialect/Analysis/AxisInfo.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;
using arith::CmpIPredicate;

constexpr int64_t kNibbleBits = 4, kNibbleMask = 0xf;

namespace {
/// Whole bytes of the array make up the tile if `mustBeEven` all are.
struct Pairing {
  int64_t tileAxis;
  SmallVector<Value> mustBeEven;
};

/// Where each element of a tile is.
struct Places {
  Value bytes;
  /// 0 or 4, as i8.
  Value shifts;
  Value mask;
};
} // namespace

static std::optional<Pairing> findPairing(Value view,
                                          const AxisInfoAnalysis &facts) {
  auto type = cast<TileViewType>(view.getType());
  TensorViewType array = type.getTensorView();
  if (type.getSparseAxis() ||
      type.getPadding().value_or(Padding::Zero) != Padding::Zero)
    return std::nullopt;
  auto isOdd = [](int64_t value) { return value % 2 != 0; };
  for (int64_t axis : llvm::seq(array.getRank())) {
    int64_t tensorAxis = type.getTensorAxis(axis);
    if (array.getStrides()[tensorAxis] != 1 ||
        llvm::count_if(array.getStrides(), isOdd) != 1 ||
        isOdd(array.getShape()[tensorAxis]) ||
        isOdd(type.getTileShape()[axis]) || isOdd(type.getStep(axis)))
      continue;
    Pairing pairing{axis, getArray(view).getDynamicStrides()};
    if (auto size = dyn_cast<Value>(getSizes(view)[tensorAxis]))
      pairing.mustBeEven.push_back(size);
    llvm::erase_if(pairing.mustBeEven, [&](Value number) {
      return facts.getDivisibility(number) > 1;
    });
    return pairing;
  }
  return std::nullopt;
}

static Value buildByteView(TileBuilder &b, Value view, int64_t axis) {
  auto type = cast<TileViewType>(view.getType());
  int64_t tensorAxis = type.getTensorAxis(axis);
  Type byte = b.getI8Type();
  SmallVector<Value> parts{
      PtrToPtrOp::create(b, PointerType::get(byte), getArray(view).getBase())};
  SmallVector<int64_t> shape;
  SmallVector<int64_t> strides;
  auto add = [&](SmallVector<int64_t> &list, OpFoldResult number, bool halves) {
    auto value = dyn_cast<Value>(number);
    list.push_back(value ? ShapedType::kDynamic
                         : *getConstantIntValue(number) / (halves ? 2 : 1));
    if (value)
      parts.push_back(
          halves ? arith::ShRUIOp::create(b, value, b.fill(value.getType(), 1))
                 : value);
  };
  for (auto [other, size] : llvm::enumerate(getSizes(view)))
    add(shape, size, std::cmp_equal(other, tensorAxis));
  for (auto [other, stride] : llvm::enumerate(getStrides(view)))
    add(strides, stride, std::cmp_not_equal(other, tensorAxis));
  auto bytes = TensorViewType::get(b.getContext(), shape, byte, strides);
  SmallVector<int64_t> tileShape(type.getTileShape());
  SmallVector<int64_t> steps = getSteps(type);
  tileShape[axis] /= 2;
  steps[axis] /= 2;
  return buildView(b, retileView(type, bytes, tileShape, steps), parts);
}

static SmallVector<Value> accessPairs(TileBuilder &b, LoadViewOp op,
                                      int64_t axis) {
  Value view = buildByteView(b, op.getView(), axis);
  auto load = cast<LoadViewOp>(b.clone(*op));
  load.getViewMutable().set(view);
  load.getResult().setType(
      getTileType(load.getView().getType().getTileShape(), b.getI8Type()));
  return {b.fromBits(b.regroupBits(load.getResult(), axis, kNibbleBits),
                     getElementTypeOrSelf(op.getResult())),
          load.getResultToken()};
}

static SmallVector<Value> accessPairs(TileBuilder &b, StoreViewOp op,
                                      int64_t axis) {
  Value view = buildByteView(b, op.getView(), axis);
  Value bytes = b.regroupBits(b.toBits(op.getValue()), axis, 8);
  auto store = cast<StoreViewOp>(b.clone(*op));
  store.getViewMutable().set(view);
  store.getValueMutable().set(bytes);
  return {store.getResultToken()};
}

static Places buildPlaces(TileBuilder &b, Value view, ValueRange indices) {
  auto type = cast<TileViewType>(view.getType());
  ArrayRef<int64_t> shape = type.getTileShape();
  Type i64 = b.getI64Type();
  Type wide = getTileType(shape, i64);
  auto everywhere = [&](OpFoldResult number) {
    return b.broadcast(b.toUnsigned(number, 64), shape);
  };
  Value offsets = b.zero(wide);
  Value mask = b.fill(getMaskType(wide), 1);
  for (int64_t axis : llvm::seq(std::ssize(shape))) {
    Value at;
    if (type.getSparseAxis() == axis) {
      SmallVector<int64_t> line(shape.size(), 1);
      line[axis] = shape[axis];
      at = b.broadcast(b.reshape(b.toUnsigned(indices[axis], 64), line), shape);
    } else {
      at = arith::AddIOp::create(
          b, everywhere(buildTileStart(b, type, axis, indices[axis])),
          b.coordinates(shape, axis, i64));
    }
    int64_t tensorAxis = type.getTensorAxis(axis);
    mask = b.createOrFold<arith::AndIOp>(
        arith::CmpIOp::create(b, CmpIPredicate::ult, at,
                              everywhere(getSizes(view)[tensorAxis])),
        mask);
    offsets = b.createOrFold<arith::AddIOp>(
        arith::MulIOp::create(b, at, everywhere(getStrides(view)[tensorAxis])),
        offsets);
  }
  Value base = PtrToPtrOp::create(b, PointerType::get(b.getI8Type()),
                                  getArray(view).getBase());
  Value isHigh = b.resize(arith::AndIOp::create(b, offsets, b.fill(wide, 1)),
                          b.getI8Type(), Signedness::Unsigned);
  return {
      OffsetOp::create(b, b.broadcast(base, shape),
                       arith::ShRSIOp::create(b, offsets, b.fill(wide, 1))),
      arith::MulIOp::create(b, isHigh, b.fill(isHigh.getType(), kNibbleBits)),
      mask};
}

/// With `isContended`, the other half of a byte may be written meanwhile.
static SmallVector<Value> accessEach(TileBuilder &b, LoadViewOp op,
                                     bool isContended) {
  Places places = buildPlaces(b, op.getView(), op.getIndices());
  Type bytes = places.shifts.getType();
  auto real = dyn_cast<FloatAttr>(getPaddingValue(op.getView().getType()));
  uint64_t padding = real ? real.getValue().bitcastToAPInt().getZExtValue() : 0;
  auto load = LoadPtrOp::create(
      b, bytes, b.getType<TokenType>(), places.bytes, places.mask,
      b.fill(bytes, static_cast<int8_t>(padding << kNibbleBits | padding)),
      op.getToken(), op.getOrderAttr(), op.getScopeAttr(), nullptr);
  if (isContended && op.getScope() != MemoryScope::System)
    load.setScope(MemoryScope::Device);
  if (isContended && isWeakLoad(op))
    load.setOrder(MemoryOrder::Relaxed);
  Value nibbles =
      b.resize(arith::ShRUIOp::create(b, load.getResult(), places.shifts),
               b.getIntegerType(kNibbleBits), Signedness::Unsigned);
  return {b.fromBits(nibbles, getElementTypeOrSelf(op.getResult())),
          load.getResultToken()};
}

/// The other half of a byte may be another thread's, so each half is cleared
/// and then set atomically.
static SmallVector<Value> accessEach(TileBuilder &b, StoreViewOp op, bool) {
  Places places = buildPlaces(b, op.getView(), op.getIndices());
  Type bytes = places.shifts.getType();
  auto update = [&](AtomicMode mode, Value value, Value token) {
    return AtomicRMWOp::create(
               b, bytes, b.getType<TokenType>(), mode, places.bytes, value,
               places.mask, token, MemoryOrder::Relaxed,
               b.getAttr<MemoryScopeAttr>(MemoryScope::Device), nullptr)
        .getResultToken();
  };
  Value others = arith::ShRUIOp::create(
      b, b.fill(bytes, kNibbleMask << kNibbleBits), places.shifts);
  Value own = arith::ShLIOp::create(
      b, b.resize(b.toBits(op.getValue()), b.getI8Type(), Signedness::Unsigned),
      places.shifts);
  return {update(AtomicMode::Or, own,
                 update(AtomicMode::And, others, op.getToken()))};
}

static Value buildAreEven(TileBuilder &b, ArrayRef<Value> numbers) {
  Value isOdd = b.fill(b.getI1Type(), 0);
  for (Value number : numbers)
    isOdd = b.createOrFold<arith::OrIOp>(b.toUnsigned(number, 1), isOdd);
  return b.createOrFold<arith::XOrIOp>(isOdd, b.fill(b.getI1Type(), 1));
}

template <typename Access>
static LogicalResult rewrite(Access op, const AxisInfoAnalysis &facts,
                             bool isContended) {
  constexpr StringLiteral kAtomicRule =
      "a 4-bit store that is not weak must write whole bytes: it needs an axis "
      "of stride 1 with an even size, tile side and step, and even other "
      "strides";
  TileBuilder b(op);
  std::optional<Pairing> pairing = findPairing(op.getView(), facts);
  if (isa<StoreViewOp>(op) && op.getOrder() != MemoryOrder::Weak) {
    if (!pairing)
      return emitError(op.getLoc(), kAtomicRule);
    if (!pairing->mustBeEven.empty())
      AssertOp::create(b, buildAreEven(b, pairing->mustBeEven), kAtomicRule);
    pairing->mustBeEven.clear();
  }

  if (!pairing) {
    op->replaceAllUsesWith(accessEach(b, op, isContended));
  } else if (pairing->mustBeEven.empty()) {
    op->replaceAllUsesWith(accessPairs(b, op, pairing->tileAxis));
  } else {
    auto branch = scf::IfOp::create(b, op->getResultTypes(),
                                    buildAreEven(b, pairing->mustBeEven),
                                    /*withElseRegion=*/true);
    b.setInsertionPointToStart(branch.thenBlock());
    scf::YieldOp::create(b, accessPairs(b, op, pairing->tileAxis));
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, accessEach(b, op, isContended));
    op->replaceAllUsesWith(branch);
  }
  op.erase();
  return success();
}

LogicalResult tile::accessNibblesAsBytes(EntryOp kernel) {
  SmallVector<Operation *> accesses;
  kernel.walk([&](Operation *op) {
    if (isa<LoadViewOp, StoreViewOp>(op) &&
        getStorageBits(cast<TileViewType>(getAddress(op).front().getType())
                           .getTensorView()
                           .getElementType()) < 8)
      accesses.push_back(op);
  });
  if (accesses.empty())
    return success();
  AxisInfoAnalysis facts(kernel);
  bool hasStores = llvm::any_of(accesses, llvm::IsaPred<StoreViewOp>);
  return success(llvm::all_of(accesses, [&](Operation *op) {
    auto load = dyn_cast<LoadViewOp>(op);
    return succeeded(load ? rewrite(load, facts, hasStores)
                          : rewrite(cast<StoreViewOp>(op), facts, hasStores));
  }));
}
