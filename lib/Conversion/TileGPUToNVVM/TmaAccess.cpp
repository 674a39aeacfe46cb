#include "Conversion/TileGPUToNVVM/TmaAccess.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using LLVM::ICmpPredicate;

TensorMapFields::TensorMapFields(Value view, TensorMapType type)
    : type(type),
      element(cast<tile::TensorViewType>(view.getType()).getElementType()),
      elementBytes(getElementBytes(element)) {
  ArrayOperands array = *ArrayOperands::of(view);
  base = array.base;
  for (int64_t axis : type.getAxes()) {
    sizes.push_back(array.sizes[axis]);
    if (sizes.size() == 1)
      continue;
    // Nothing is known of the stride of an axis of size 1, nor needed.
    strides.push_back(
        isOneInteger(sizes.back())
            ? getAsIndexOpFoldResult(type.getContext(), kMaxAccessBytes)
            : array.strides[axis]);
  }
}

int64_t TensorMapFields::getElementCode(bool forDriver) const {
  constexpr int64_t kF16 = 6, kTf32 = 11;
  const int64_t bf16 = forDriver ? 9 : 10, flushedF32 = forDriver ? 10 : 8;
  if (type.getAdds())
    return element.isF16() ? kF16 : element.isBF16() ? bf16 : flushedF32;
  return type.getRoundsToTf32() ? kTf32 : elementBytes / 2;
}

static Value lower(KernelEmitter &b, OpFoldResult number, unsigned width) {
  if (auto value = dyn_cast<Value>(number))
    return b.resize(b.getScalar(value), width);
  return b.integer(b.getIntegerType(width), *getConstantIntValue(number));
}

Value TensorMapFields::getSize(KernelEmitter &b, size_t axis) const {
  return lower(b, sizes[axis], 32);
}

Value TensorMapFields::getStride(KernelEmitter &b, size_t axis) const {
  return lower(b, strides[axis - 1], 64);
}

bool TmaAccess::describesArrays(TensorMapsOp maps) {
  return llvm::all_of(maps.getViews(), [](Value view) {
    return succeeded(ArrayOperands::of(view));
  });
}

TmaAccess::TmaAccess(KernelEmitter &b, TensorMapFields map, Type tile,
                     ArrayRef<int64_t> tileAxes, ValueRange origin)
    : b(b), map(std::move(map)), space(getIndexSpace(tile)),
      tileAxes(tileAxes) {
  for (size_t axis : llvm::seq(tileAxes.size())) {
    starts.push_back(b.getScalar(origin[axis]));
    inside.push_back(b.compare(ICmpPredicate::ult, starts.back(),
                               this->map.getSize(b, axis)));
  }
}

int64_t TmaAccess::getSide(size_t axis) const {
  return int64_t{1} << llvm::popcount(space.getMask(tileAxes[axis]));
}

Value TmaAccess::getOffset(size_t axis, Value index) const {
  return b.apply(
      LinearMap::compress(space.getMask(tileAxes[axis]), space.getNumBits()),
      index);
}

Bits TmaAccess::getBoxBits() const {
  Bits withinBox = 0;
  for (auto [axis, side] : llvm::zip(tileAxes, map.type.getBox()))
    withinBox |= space.at(axis, side - 1);
  return withinBox;
}

/// A tile past the end is loaded from before the start, which is outside an
/// array of any size. That serves size 0 too, which no descriptor can have.
Registers TmaAccess::getBoxCoordinates(Value index) const {
  return llvm::map_to_vector(llvm::seq(starts.size()), [&](size_t axis) {
    return b.add(b.select(inside[axis], starts[axis], b.i32(-getSide(axis))),
                 getOffset(axis, index));
  });
}

Value TmaAccess::startsInside() const {
  Value all;
  for (Value isInside : inside)
    all = b.both(all, isInside);
  return all;
}

Value TmaAccess::isFar() const {
  Value any = b.integer(b.getI1Type(), 0);
  for (auto [axis, start] : llvm::enumerate(starts))
    any = LLVM::OrOp::create(
        b, any,
        b.both(inside[axis],
               b.compare(ICmpPredicate::ugt, start,
                         b.i32(kCoordinateLimit - getSide(axis)))));
  return any;
}

void TmaAccess::forEachPiece(const SharedWindow &buffer, Value first,
                             Bits varying,
                             function_ref<void(const Piece &)> body) const {
  int64_t run = kMaxAccessBytes / map.elementBytes;
  LinearMap pieces{splitBits(varying & ~space.at(tileAxes[0], run - 1))};
  // The path is cold, and must cost the hot loop around it no register: all of
  // it depends on `number`, so none is hoisted, and it is not unrolled.
  auto loop =
      scf::ForOp::create(b, b.i32(0), b.i32(pieces.getNumInputs()), b.i32(1));
  auto never = b.getAttr<LLVM::LoopUnrollAttr>(
      /*disable=*/b.getBoolAttr(true), nullptr, nullptr, nullptr, nullptr,
      nullptr, nullptr);
  loop->setDiscardableAttr(
      "loop_annotation",
      LLVM::LoopAnnotationAttr::get(b.getContext(), {}, {}, {}, never, {}, {},
                                    {}, {}, {}, {}, {}, {}, {}, {}, {}));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Value number = loop.getInductionVar();
  Value index = b.setBits(first, b.apply(pieces, number));
  Registers place;
  Value count;
  for (auto [axis, start] : llvm::enumerate(starts)) {
    Value size = map.getSize(b, axis);
    Value at = LLVM::UAddSat::create(b, start, getOffset(axis, index));
    place.push_back(at);
    if (axis == 0)
      count =
          LLVM::UMinOp::create(b, LLVM::SubOp::create(b, size, at), b.i32(run));
    count = b.select(b.compare(ICmpPredicate::ult, at, size), count, b.i32(0));
  }
  Value offset;
  for (auto [axis, at] : llvm::enumerate(place)) {
    Value wide = b.resize(b.select(b.equal(count, 0), b.i32(0), at), 64);
    offset = axis == 0
                 ? wide
                 : b.add(offset, b.multiply(wide, map.getStride(b, axis)));
  }
  body({b.addBytes(buffer.base, b.apply(buffer.offsets, index)),
        b.addBytes(b.getScalar(map.base),
                   b.multiply(offset, b.i64(map.elementBytes))),
        b.multiply(count, b.i32(map.elementBytes))});
}

static Value loadPiece(KernelEmitter &b, Value pointer) {
  return LLVM::LoadOp::create(b, b.getPackedType(kMaxAccessBytes), pointer,
                              kMaxAccessBytes);
}

void TmaAccess::loadByThread(const SharedWindow &buffer) const {
  forEachPiece(buffer, b.i32(0), space.getMask(), [&](const Piece &piece) {
    NVVM::CpAsyncOp::create(b, piece.shared, piece.global, kMaxAccessBytes,
                            NVVM::LoadCacheModifierKind::CG, piece.insideBytes);
  });
  NVVM::CpAsyncCommitGroupOp::create(b);
  NVVM::CpAsyncWaitGroupOp::create(b, 0);
  if (map.type.getRoundsToTf32())
    forEachPiece(buffer, b.i32(0), space.getMask(), [&](const Piece &piece) {
      Registers numbers = b.unpack(loadPiece(b, piece.shared), b.getF32Type());
      for (Value &number : numbers)
        number = tile::FToFOp::create(b, b.getTF32Type(), number);
      LLVM::StoreOp::create(b, b.pack(numbers), piece.shared, kMaxAccessBytes);
    });
  b.fenceSharedForAsync();
}

/// The rows of a TMA store end on a multiple of 16 bytes.
void TmaAccess::storeByThread(const SharedWindow &buffer, Value first,
                              Bits varying) const {
  forEachPiece(buffer, first, varying, [&](const Piece &piece) {
    b.when(b.equal(piece.insideBytes, kMaxAccessBytes), [&] {
      LLVM::StoreOp::create(b, loadPiece(b, piece.shared), piece.global,
                            kMaxAccessBytes);
    });
  });
}
