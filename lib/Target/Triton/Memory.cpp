// Accesses through pointers, and the ops that need memory of their own. They
// have no tokens yet: --tile-order-memory adds those.

#include "Analysis/AccessHints.h"
#include "Target/Triton/Conversions.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

using arith::CmpIPredicate;

static MemoryOrder convert(tt::Order order) {
  return *symbolizeMemoryOrder(stringifyOrder(order));
}

static MemoryScope convert(tt::Scope scope) {
  return scope == tt::Scope::Device      ? MemoryScope::Device
         : scope == tt::Scope::TileBlock ? MemoryScope::TileBlock
                                         : MemoryScope::System;
}

static AtomicMode convert(tt::Update update) {
  return update == tt::Update::AddF ? AtomicMode::AddF
         : update == tt::Update::Exchange
             ? AtomicMode::Exchange
             : *symbolizeAtomicMode(stringifyUpdate(update));
}

Value triton::buildLoad(TileBuilder &b, Value pointers, Value mask,
                        Value padding) {
  return LoadPtrOp::create(b, getPointeeTile(pointers.getType()),
                           b.getType<TokenType>(), pointers, mask, padding,
                           nullptr, MemoryOrder::Weak, nullptr, nullptr)
      .getResult();
}

static void buildStore(TileBuilder &b, Value pointers, Value value,
                       Value mask = {}) {
  StorePtrOp::create(b, b.getType<TokenType>(), pointers, value, mask, nullptr,
                     MemoryOrder::Weak, nullptr, nullptr);
}

static Value buildRMW(TileBuilder &b, AtomicMode mode, Value pointers,
                      Value value, Value mask, MemoryOrder order,
                      MemoryScope scope) {
  return AtomicRMWOp::create(b, value.getType(), b.getType<TokenType>(), mode,
                             pointers, value, mask, nullptr, order,
                             b.getAttr<MemoryScopeAttr>(scope), nullptr)
      .getResult();
}

static Value buildCAS(TileBuilder &b, Value pointers, Value expected,
                      Value value, Value mask, MemoryOrder order,
                      MemoryScope scope) {
  return AtomicCASOp::create(b, value.getType(), b.getType<TokenType>(),
                             pointers, expected, value, mask, nullptr, order,
                             b.getAttr<MemoryScopeAttr>(scope), nullptr)
      .getResult();
}

/// Each element swaps the word around it, until it has guessed that word. For
/// the last of an odd number, the executors call that out of bounds.
Value triton::buildHalfUpdate(TileBuilder &b, Value pointers, Value mask,
                              MemoryOrder order, MemoryScope scope,
                              function_ref<Value(Value)> update) {
  Type element = getElementTypeOrSelf(getPointeeTile(pointers.getType()));
  Type i32 = b.getI32Type();
  Type wordType = withElementType(pointers.getType(), i32);
  Type maskType = getMaskType(wordType);
  Value addresses = b.toBits(pointers);
  Value excess =
      arith::AndIOp::create(b, addresses, b.fill(addresses.getType(), 2));
  Value words = b.fromBits(arith::SubIOp::create(b, addresses, excess),
                           PointerType::get(i32));
  Value shift = arith::MulIOp::create(
      b, b.resize(excess, i32, Signedness::Unsigned), b.fill(wordType, 8));
  auto getHalf = [&](Value word) {
    return b.resize(arith::ShRUIOp::create(b, word, shift), b.getI16Type(),
                    Signedness::Unsigned);
  };

  Values initial{b.zero(wordType), mask ? mask : b.fill(maskType, 1)};
  auto loop = scf::WhileOp::create(
      b, ValueRange(initial).getTypes(), initial,
      [&](OpBuilder &inner, Location, ValueRange carried) {
        const OpBuilder::InsertionGuard guard(b);
        b.setInsertionPointToEnd(inner.getBlock());
        Value guess = carried[0];
        Value old = getHalf(guess);
        Value change = arith::XOrIOp::create(
            b, old, b.toBits(update(b.fromBits(old, element))));
        change = arith::ShLIOp::create(
            b, b.resize(change, i32, Signedness::Unsigned), shift);
        Value seen =
            buildCAS(b, words, guess, arith::XOrIOp::create(b, guess, change),
                     carried[1], order, scope);
        Value pending =
            arith::CmpIOp::create(b, CmpIPredicate::ne, seen, guess);
        Value any =
            b.reduceOr(b.reshape(pending, getElementCount(maskType)), 0);
        scf::ConditionOp::create(b, any, ValueRange{seen, pending});
      },
      [](OpBuilder &inner, Location loc, ValueRange carried) {
        scf::YieldOp::create(inner, loc, carried);
      });
  return b.fromBits(getHalf(loop.getResult(0)), element);
}

/// For the access that was just built for `op`. Other hints for the caches go.
template <typename Op>
static void keepStreamingHint(TileBuilder &b, Op op) {
  if (op.getEvict() == tt::Eviction::First ||
      op.getCache() == tt::Cache::Streaming)
    op->getPrevNode()->setAttr(kStreamingAttr, b.getUnitAttr());
}

static Replacement convertLoad(TileBuilder &b, tt::LoadOp op) {
  // Triton promises nothing without `other`, but gives zeros, and kernels have
  // come to rely on that.
  Value padding;
  if (op.getMask())
    padding = op.getOther() ? op.getOther() : b.zero(op.getType());
  Value loaded = buildLoad(b, op.getPtr(), op.getMask(), padding);
  keepStreamingHint(b, op);
  if (op.getIsVolatile() || op.getCache() == tt::Cache::Volatile) {
    auto load = loaded.getDefiningOp<LoadPtrOp>();
    load.setOrder(MemoryOrder::Relaxed);
    load.setScope(MemoryScope::System);
  }
  return loaded;
}

static Replacement convertStore(TileBuilder &b, tt::StoreOp op) {
  buildStore(b, op.getPtr(), op.getValue(), op.getMask());
  keepStreamingHint(b, op);
  return Values();
}

static Replacement convertRMW(TileBuilder &b, tt::AtomicRMWOp op) {
  return buildRMW(b, convert(op.getAtomicRmwOp()), op.getPtr(), op.getValue(),
                  op.getMask(), convert(op.getSem()), convert(op.getScope()));
}

static Replacement convertCAS(TileBuilder &b, tt::AtomicCASOp op) {
  const MemoryOrder order = convert(op.getSem());
  const MemoryScope scope = convert(op.getScope());
  if (getValueBits(getElementTypeOrSelf(op.getType())) != 16)
    return buildCAS(b, op.getPtr(), op.getExpected(), op.getValue(), nullptr,
                    order, scope);
  return buildHalfUpdate(b, op.getPtr(), nullptr, order, scope, [&](Value old) {
    Value expected = b.toBits(op.getExpected());
    Value matches =
        arith::CmpIOp::create(b, CmpIPredicate::eq, b.toBits(old), expected);
    return arith::SelectOp::create(b, matches, op.getValue(), old);
  });
}

static Value buildPointers(TileBuilder &b, Value base, Value offsets) {
  return OffsetOp::create(b, b.broadcast(base, getShapeOf(offsets)), offsets);
}

/// Stores `tile` in new memory, in row-major order, and gives the address.
static Value spill(TileBuilder &b, Value tile) {
  constexpr int64_t kAlignment = 16;
  const int64_t count = getElementCount(tile.getType());
  Value base = AllocaOp::create(b, PointerType::get(getElementTypeOrSelf(tile)),
                                count, kAlignment);
  Value offsets = b.coordinates(count, 0, b.getI32Type());
  buildStore(b, buildPointers(b, base, b.reshape(offsets, getShapeOf(tile))),
             tile);
  return base;
}

/// Whether each of `indices`, read as unsigned, is less than `count`.
static Value buildIsBelow(TileBuilder &b, Value indices, int64_t count) {
  const unsigned width = getValueBits(getElementTypeOrSelf(indices));
  Value wide = b.toUnsigned(indices, std::max(width, 32U));
  return arith::CmpIOp::create(b, CmpIPredicate::ult, wide,
                               b.fill(wide.getType(), count));
}

static Replacement convertGather(TileBuilder &b, tt::GatherOp op) {
  ArrayRef<int64_t> source = getShapeOf(op.getSrc());
  ArrayRef<int64_t> shape = getShapeOf(op.getIndices());
  SmallVector<int64_t> expected(source);
  if (op.getAxis() < std::min(source.size(), shape.size()))
    expected[op.getAxis()] = shape[op.getAxis()];
  if (op.getAxis() >= source.size() || expected != shape)
    return op.emitOpError("needs indices that have the shape of the source, "
                          "except on its axis");
  // An index out of range gives any value in Triton, but no fault.
  if (Value index = getSplatValue(b, op.getIndices())) {
    Values indices(shape.size(), b.zero(b.getI32Type()));
    indices[op.getAxis()] =
        arith::AndIOp::create(b, b.toUnsigned(index, 32),
                              b.fill(b.getI32Type(), source[op.getAxis()] - 1));
    expected[op.getAxis()] = 1;
    return b.broadcast(
        ExtractOp::create(
            b, getTileType(expected, getElementTypeOrSelf(op.getSrc())),
            op.getSrc(), indices),
        shape);
  }
  Type type = getTileType(shape, b.getI32Type());
  Value offsets = b.zero(type);
  for (auto [axis, stride] : llvm::enumerate(computeStrides(source))) {
    Value index = axis == op.getAxis()
                      ? b.toUnsigned(op.getIndices(), 32)
                      : b.coordinates(shape, axis, b.getI32Type());
    offsets = b.createOrFold<arith::AddIOp>(
        offsets, b.createOrFold<arith::MulIOp>(index, b.fill(type, stride)));
  }
  Value bits = b.toBits(op.getSrc());
  Value pointers = buildPointers(b, spill(b, bits), offsets);
  Value mask = buildIsBelow(b, op.getIndices(), source[op.getAxis()]);
  return b.fromBits(
      buildLoad(b, pointers, mask, b.zero(getPointeeTile(pointers.getType()))),
      getElementTypeOrSelf(op.getSrc()));
}

static Replacement convertHistogram(TileBuilder &b, tt::HistogramOp op) {
  const int64_t count = getElementCount(op.getType());
  Value bins = spill(b, b.zero(op.getType()));
  Value mask = buildIsBelow(b, op.getSrc(), count);
  if (op.getMask())
    mask = arith::AndIOp::create(b, mask, op.getMask());
  Value offsets = b.toUnsigned(op.getSrc(), 32);
  Value pointers = buildPointers(b, bins, offsets);
  buildRMW(b, AtomicMode::Add, pointers, b.fill(offsets.getType(), 1), mask,
           MemoryOrder::Relaxed, MemoryScope::TileBlock);
  return buildLoad(
      b, buildPointers(b, bins, b.coordinates(count, 0, b.getI32Type())));
}

void triton::addMemoryOps(Conversions &conversions) {
  conversions.add(convertCAS);
  conversions.add(convertGather);
  conversions.add(convertHistogram);
  conversions.add(convertLoad);
  conversions.add(convertRMW);
  conversions.add(convertStore);
}
