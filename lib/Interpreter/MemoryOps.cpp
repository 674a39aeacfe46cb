// Pointers, views, tokens and the accesses through them.

#include "Interpreter/Semantics.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

using Lanes = std::vector<Lane>;

constexpr uint64_t kMaxAllocationElements = 1 << 27;

static unsigned getBitsInMemory(Type type) {
  return getStorageBits(getElementTypeOrSelf(type));
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

static LogicalResult offsetPointers(OffsetOp op, TileBlock &block) {
  const int64_t bits = getBitsInMemory(getPointeeTile(op.getType()));
  const unsigned width = getWidth(op.getOffset().getType());
  bool splitsByte = false;
  block.set(
      op, mapElements(op, block, [&](uint64_t address, uint64_t raw, uint64_t) {
        const int64_t offset = llvm::SignExtend64(raw, width);
        if (bits % 8 == 0)
          return address + (static_cast<uint64_t>(offset) * (bits / 8));
        splitsByte |= offset % 2 != 0;
        return address + (offset / 2);
      }));
  if (splitsByte)
    return block.fail(op) << "points into the middle of a byte";
  return success();
}

static uint64_t allocate(Memory &memory, Allocation allocation, Type element,
                         const Elements &contents) {
  const unsigned bits = getStorageBits(element);
  allocation.storage.resize(llvm::divideCeil(contents.size() * bits, 8));
  const uint64_t address = memory.add(std::move(allocation));
  for (auto [i, value] : llvm::enumerate(contents))
    memory.write({.address = address + (i * bits / 8),
                  .isHighNibble = i * bits % 8 != 0},
                 bits, value);
  return address;
}

static LogicalResult checkAllocation(Operation *op, TileBlock &block,
                                     uint64_t count) {
  if (count > kMaxAllocationElements)
    return block.fail(op) << "needs " << count
                          << " elements, and the interpreter's limit is "
                          << kMaxAllocationElements;
  return success();
}

static LogicalResult runAlloca(AllocaOp op, TileBlock &block) {
  const Type element = op.getType().getPointee();
  if (failed(checkAllocation(op, block, op.getCount())))
    return failure();
  const uint64_t address = allocate(
      block.launch.memory,
      {.name = "an alloca", .owner = op.getGlobal() ? nullptr : &block},
      element, Elements(op.getCount(), getPoison(element)));
  block.getFrame().allocas.push_back(address);
  block.set(op, {address});
  return success();
}

static LogicalResult getGlobal(GetGlobalOp op, TileBlock &block) {
  Launch &launch = block.launch;
  auto global =
      launch.symbols.lookupNearestSymbolFrom<GlobalOp>(op, op.getNameAttr());
  if (!launch.globals.contains(global)) {
    const ElementsAttr value = global.getValue();
    if (failed(checkAllocation(op, block, value.size())))
      return failure();
    const std::optional<Elements> contents = getConstant(value);
    if (!contents)
      return block.fail(global) << "needs dense elements";
    launch.globals[global] = allocate(launch.memory,
                                      {.name = "@" + global.getSymName().str(),
                                       .isConstant = global.getConstant()},
                                      value.getElementType(), *contents);
  }
  block.set(op, {launch.globals[global]});
  return success();
}

static Elements makeTensorView(MakeTensorViewOp op, TileBlock &block) {
  Elements view = block.get(op.getBase());
  auto append = [&](ArrayRef<int64_t> extents, ValueRange operands) {
    auto operand = operands.begin();
    for (const int64_t extent : extents)
      view.push_back(ShapedType::isDynamic(extent) ? block.getScalar(*operand++)
                                                   : extent);
  };
  append(op.getType().getShape(), op.getDynamicShape());
  append(op.getType().getStrides(), op.getDynamicStrides());
  return view;
}

static uint64_t getViewSize(const Elements &view, int64_t axis) {
  return view[1 + axis];
}

static uint64_t getViewStride(const Elements &view, int64_t axis) {
  return view[1 + (view.size() / 2) + axis];
}

static LogicalResult getViewShape(Operation *op, TileBlock &block) {
  const Elements view = block.get(op->getOperand(0));
  auto tiles = dyn_cast<TileViewType>(op->getOperand(0).getType());
  for (const OpResult result : op->getResults()) {
    const int64_t axis = result.getResultNumber();
    const uint64_t size =
        tiles ? llvm::divideCeil(getViewSize(view, tiles.getTensorAxis(axis)),
                                 static_cast<uint64_t>(tiles.getStep(axis)))
              : getViewSize(view, axis);
    block.set(result, {size & llvm::maxUIntN(getWidth(result.getType()))});
  }
  return success();
}

/// The lanes of a tile of a view that are inside the array.
template <typename Op>
static std::optional<Lanes> getViewLanes(Op op, TileBlock &block) {
  auto type = cast<TileViewType>(op.getView().getType());
  const Elements &view = block.get(op.getView());
  SmallVector<AxisOffsets> axes;
  for (auto [axis, side] : llvm::enumerate(type.getTileShape())) {
    const uint64_t size = getViewSize(view, type.getTensorAxis(axis));
    const uint64_t stride = getViewStride(view, type.getTensorAxis(axis));
    const uint64_t step = type.getStep(axis);
    const Elements &index = block.get(op.getIndices()[axis]);
    const bool isSparse = type.getSparseAxis() == static_cast<int64_t>(axis);
    const bool isPromised = op.getInbounds() && (*op.getInbounds())[axis];
    AxisOffsets &offsets = axes.emplace_back();
    for (const uint64_t i : llvm::seq<uint64_t>(side)) {
      const uint64_t coordinate =
          isSparse ? index[i] : llvm::SaturatingMultiplyAdd(index[0], step, i);
      if (coordinate >= size && isPromised) {
        block.fail(op) << "promises to be in bounds on axis " << axis
                       << ", but reaches coordinate " << coordinate
                       << " where the size is " << size;
        return std::nullopt;
      }
      offsets.push_back(coordinate < size ? std::optional(coordinate * stride)
                                          : std::nullopt);
    }
  }
  return getLanes(view[0],
                  getStorageBits(type.getTensorView().getElementType()), axes);
}

/// The lanes of a tile of pointers that the mask leaves.
template <typename Op>
static std::optional<Lanes> getPointerLanes(Op op, TileBlock &block) {
  const Elements *mask = op.getMask() ? &block.get(op.getMask()) : nullptr;
  const Elements &addresses = block.get(op.getPtr());
  Lanes lanes;
  for (uint32_t position = 0; position < addresses.size(); ++position)
    if (!mask || (*mask)[position])
      lanes.push_back({.address = addresses[position], .position = position});
  return lanes;
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

/// Checks an access to a tile of this type, and puts it in the token order.
static LogicalResult checkAccess(Operation *op, TileBlock &block, Type type,
                                 AccessKind kind, ArrayRef<Lane> lanes) {
  const Memory &memory = block.launch.memory;
  const unsigned bits = getBitsInMemory(type);
  auto failAt = [&](Lane lane) {
    return block.fail(op) << (kind.writes ? "writes " : "reads ")
                          << memory.describe(lane.address)
                          << describeElement(type, lane.position);
  };
  if (auto fault = memory.check(lanes, bits, kind.writes, &block))
    return failAt(fault->lane) << ", which is " << fault->reason;
  block.passToken(op);
  if (auto conflict = block.order.record(memory, kind, lanes, bits)) {
    InFlightDiagnostic error = failAt(conflict->lane);
    error << ", but no token orders it after an earlier access there";
    error.attachNote(conflict->earlier->getLoc()) << "the earlier access";
    return error;
  }
  return success();
}

template <typename Op>
static LogicalResult load(Op op, TileBlock &block,
                          const std::optional<Lanes> &lanes, Elements tile) {
  const Type type = op.getResult().getType();
  const bool isAtomic = op.getOrder() != MemoryOrder::Weak;
  if (!lanes || failed(checkAccess(op, block, type, {false, isAtomic}, *lanes)))
    return failure();
  block.polls += isAtomic;
  block.launch.memory.read(*lanes, getBitsInMemory(type), tile);
  if (getWidth(type) == 1)
    for (uint64_t &element : tile)
      element = element != 0;
  block.set(op.getResult(), std::move(tile));
  return success();
}

static std::optional<Lane> findRepeated(Lanes lanes) {
  auto getPlace = [](const Lane &lane) {
    return std::pair(lane.address, lane.isHighNibble);
  };
  std::ranges::sort(lanes, {}, [&](const Lane &lane) {
    return std::pair(getPlace(lane), lane.position);
  });
  const auto found = std::ranges::adjacent_find(lanes, {}, getPlace);
  return found == lanes.end() ? std::nullopt : std::optional(*found);
}

template <typename Op>
static LogicalResult store(Op op, TileBlock &block,
                           const std::optional<Lanes> &lanes) {
  const Type type = op.getValue().getType();
  const bool isAtomic = op.getOrder() != MemoryOrder::Weak;
  if (!lanes || failed(checkAccess(op, block, type, {true, isAtomic}, *lanes)))
    return failure();
  Memory &memory = block.launch.memory;
  // The compiler cuts an update through such a view into pieces.
  if constexpr (std::is_same_v<Op, StoreViewOp>)
    if (!isAtomic && !op.getView().getType().getSparseAxis())
      if (const std::optional<Lane> repeated = findRepeated(*lanes))
        return block.fail(op) << "writes " << memory.describe(repeated->address)
                              << describeElement(type, repeated->position)
                              << ", where its view has another element too";
  const std::optional<Lane> overwritten =
      memory.write(*lanes, getBitsInMemory(type), block.get(op.getValue()));
  if (overwritten && !isAtomic)
    return block.fail(op) << "writes " << memory.describe(overwritten->address)
                          << describeElement(type, overwritten->position)
                          << ", and another element writes a different value "
                             "there";
  return success();
}

/// Replaces each lane's value with `update(old value, position)`. The old
/// values go to `results`, which becomes the op's result if it has one.
template <typename Op>
static LogicalResult update(Op op, TileBlock &block,
                            const std::optional<Lanes> &lanes, Elements results,
                            function_ref<uint64_t(uint64_t, uint32_t)> update) {
  const Type type = op.getValue().getType();
  if (!lanes || failed(checkAccess(op, block, type, {true, true}, *lanes)))
    return failure();
  Memory &memory = block.launch.memory;
  const unsigned bits = getBitsInMemory(type);
  for (const Lane &lane : *lanes) {
    results[lane.position] = memory.read(lane, bits);
    memory.write(lane, bits, update(results[lane.position], lane.position));
  }
  if (op->getNumResults() == 2) {
    ++block.polls;
    block.set(op->getResult(0), std::move(results));
  }
  return success();
}

static uint64_t combine(AtomicMode mode, Type type, uint64_t old,
                        uint64_t value) {
  const unsigned width = getWidth(type);
  auto isLess = [&] {
    return llvm::SignExtend64(old, width) < llvm::SignExtend64(value, width);
  };
  switch (mode) {
  case AtomicMode::And:
    return old & value;
  case AtomicMode::Or:
    return old | value;
  case AtomicMode::Xor:
    return old ^ value;
  case AtomicMode::Add:
    return (old + value) & llvm::maxUIntN(width);
  case AtomicMode::AddF: {
    const FloatFormat format = getFormat(type);
    auto flush = [&](const APFloat &number) {
      return width == 32 && number.isDenormal()
                 ? APFloat::getZero(number.getSemantics(), number.isNegative())
                 : number;
    };
    return format.encode(
        flush(flush(format.decode(old)) + flush(format.decode(value))));
  }
  case AtomicMode::Max:
    return isLess() ? value : old;
  case AtomicMode::Min:
    return isLess() ? old : value;
  case AtomicMode::UMax:
    return std::max(old, value);
  case AtomicMode::UMin:
    return std::min(old, value);
  case AtomicMode::Exchange:
    break;
  }
  return value;
}

static Elements getPoisonTile(Type type) {
  return Elements(getElementCount(type), getPoison(type));
}

template <typename Op>
static LogicalResult updateByMode(Op op, TileBlock &block,
                                  const std::optional<Lanes> &lanes) {
  const Type type = op.getValue().getType();
  const Elements values = block.get(op.getValue());
  return update(op, block, lanes, getPoisonTile(type),
                [&](uint64_t old, uint32_t position) {
                  return combine(op.getMode(), type, old, values[position]);
                });
}

static LogicalResult compareAndSwap(AtomicCASOp op, TileBlock &block) {
  const Elements expected = block.get(op.getExpected());
  const Elements values = block.get(op.getValue());
  return update(op, block, getPointerLanes(op, block), expected,
                [&](uint64_t old, uint32_t position) {
                  return old == expected[position] ? values[position] : old;
                });
}

static uint64_t getPaddingBits(TileViewType view) {
  const Type element = view.getTensorView().getElementType();
  const std::optional<Padding> padding = view.getPadding();
  if (!padding)
    return getPoison(element);
  if (*padding == Padding::Zero)
    return 0;
  const FloatFormat format = getFormat(element);
  if (*padding == Padding::NaN)
    return format.fromDouble(NAN);
  if (*padding == Padding::NegZero)
    return format.fromDouble(-0.0);
  return format.fromDouble(*padding == Padding::NegInf ? -INFINITY : INFINITY);
}

static LogicalResult loadView(LoadViewOp op, TileBlock &block) {
  const uint64_t padding =
      getPaddingBits(cast<TileViewType>(op.getView().getType()));
  return load(op, block, getViewLanes(op, block),
              Elements(getElementCount(op.getResult().getType()), padding));
}

static LogicalResult loadPointers(LoadPtrOp op, TileBlock &block) {
  return load(op, block, getPointerLanes(op, block),
              op.getPadding() ? block.get(op.getPadding())
                              : getPoisonTile(op.getResult().getType()));
}

void interp::addMemoryOps(Semantics &semantics) {
  semantics.add(offsetPointers);
  semantics.add(runAlloca);
  semantics.add(getGlobal);
  semantics.add(makeTensorView);
  semantics.add("tile.get_tensor_shape", getViewShape);
  semantics.add("tile.get_index_space_shape", getViewShape);

  semantics.add(loadView);
  semantics.add(loadPointers);
  semantics.add(+[](StoreViewOp op, TileBlock &block) {
    return store(op, block, getViewLanes(op, block));
  });
  semantics.add(+[](StorePtrOp op, TileBlock &block) {
    return store(op, block, getPointerLanes(op, block));
  });
  semantics.add(+[](AtomicRedViewOp op, TileBlock &block) {
    return updateByMode(op, block, getViewLanes(op, block));
  });
  semantics.add(+[](AtomicRMWOp op, TileBlock &block) {
    return updateByMode(op, block, getPointerLanes(op, block));
  });
  semantics.add(compareAndSwap);
}
