// Loads, stores and atomics on global memory.

#include "Analysis/AccessHints.h"
#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/Scratch.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "TileDialect/Analysis/TokenOrder.h"

using namespace mlir;
using namespace mlir::tile_gpu;

using LLVM::AtomicOrdering;
using tile::MemoryOrder;

namespace {
class AccessEmitter {
public:
  AccessEmitter(KernelEmitter &b, Operation *op);
  void emit();

private:
  bool givesValues() const {
    return !isa<tile::StorePtrOp>(op) && !op->getResult(0).use_empty();
  }
  Registers emitAll(int64_t width);
  Registers emitRagged(int64_t width, int64_t maskRun);
  Value emitIfCut(ArrayRef<unsigned> run, int64_t maskRun, Value maskBits,
                  Value whole);
  Value emitIf(Value condition, Value pointer, ArrayRef<unsigned> run);
  Registers unpackAll(ArrayRef<SmallVector<unsigned, 8>> runs,
                      const Registers &packed);
  int64_t countRepeats() const;
  Value emitOne(Value pointer, ArrayRef<unsigned> run);
  Value emitAtomic(tile::AtomicRMWOp atomic, Value pointer, Value value);

  KernelEmitter &b;
  Operation *op;
  Layout layout;
  Type element;
  MemoryOrder order;
  StringRef scope;
  Registers pointers;
  Registers masks;
  /// What is written, and what a masked lane gives; either may be empty.
  Registers values;
  Registers fallbacks;
  /// Null if every thread that holds a pointer uses it.
  Value isOwner;
};
} // namespace

AccessEmitter::AccessEmitter(KernelEmitter &b, Operation *op)
    : b(b), op(op), layout(b.layoutOf(getPointers(op))),
      element(getElementTypeOrSelf(
          tile::getPointeeTile(getPointers(op).getType()))),
      order(*tile::getMemoryOrder(op)), pointers(b.get(getPointers(op))),
      masks(b.get(getMask(op))) {
  if (auto attr = op->getAttrOfType<tile::MemoryScopeAttr>("scope"))
    scope =
        std::array{"block", "device", ""}[llvm::to_underlying(attr.getValue())];
  if (auto load = dyn_cast<tile::LoadPtrOp>(op)) {
    fallbacks = b.get(load.getPadding());
  } else if (auto swap = dyn_cast<tile::AtomicCASOp>(op)) {
    fallbacks = b.get(swap.getExpected());
    values = b.get(swap.getValue());
  } else {
    values = b.get(op->getOperand(1));
  }
  if (!values.empty() || order != MemoryOrder::Weak)
    isOwner = b.isOwner(layout);
  // ptxas would move what all lanes load alike to a uniform register, and wait
  // for it there and then. It cannot tell that this condition always holds.
  else if (op->hasAttr(kPrefetchedAttr) && layout.lane.getOutputMask() == 0)
    isOwner =
        b.compare(LLVM::ICmpPredicate::ne,
                  NVVM::LaneMaskEqOp::create(b, b.getI32Type()), b.i32(0));
}

Value AccessEmitter::emitAtomic(tile::AtomicRMWOp atomic, Value pointer,
                                Value value) {
  using Op = LLVM::AtomicBinOp;
  // In the order of tile::AtomicMode.
  constexpr Op kOps[] = {Op::_and, Op::_or, Op::_xor, Op::add,  Op::fadd,
                         Op::max,  Op::min, Op::umax, Op::umin, Op::xchg};
  Op kind = kOps[llvm::to_underlying(atomic.getMode())];
  Value old = LLVM::AtomicRMWOp::create(
      b, kind, pointer, kind == Op::fadd ? value : b.toBits(value),
      AtomicOrdering::monotonic, scope);
  return kind == Op::fadd ? b.toBits(old) : old;
}

/// One instruction. Gives what it read, packed, or null if nothing.
Value AccessEmitter::emitOne(Value pointer, ArrayRef<unsigned> run) {
  int64_t bytes = std::ssize(run) * getElementBytes(element);
  bool isWeak = order == MemoryOrder::Weak;
  AtomicOrdering ordering =
      isWeak ? AtomicOrdering::not_atomic : AtomicOrdering::monotonic;

  if (isa<tile::AtomicRMWOp>(op) && run.size() > 1) {
    Type vector = VectorType::get(std::ssize(run), element);
    Value terms = LLVM::BitcastOp::create(b, vector, b.pack(pick(values, run)));
    LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::fadd, pointer, terms,
                              ordering, scope, bytes);
    return nullptr;
  }
  if (auto atomic = dyn_cast<tile::AtomicRMWOp>(op))
    return emitAtomic(atomic, pointer, values[run[0]]);
  if (isa<tile::AtomicCASOp>(op))
    return LLVM::ExtractValueOp::create(
        b,
        LLVM::AtomicCmpXchgOp::create(b, pointer, b.toBits(fallbacks[run[0]]),
                                      b.toBits(values[run[0]]), ordering,
                                      ordering, scope),
        0);
  bool streams = op->hasAttr(tile::kStreamingAttr);
  if (values.empty())
    return LLVM::LoadOp::create(
        b,
        run.size() > 1 ? b.getPackedType(bytes) : b.getIntegerType(8 * bytes),
        pointer, bytes, false, streams, false, false, ordering, scope);
  LLVM::StoreOp::create(
      b, run.size() > 1 ? b.pack(pick(values, run)) : b.toBits(values[run[0]]),
      pointer, bytes, false, streams, false, ordering, scope);
  return nullptr;
}

/// How many of a thread's registers one load of one element serves.
int64_t AccessEmitter::countRepeats() const {
  auto repeats = op->getAttrOfType<IntegerAttr>(kScatteredAttr);
  if (!repeats || repeats.getInt() <= 1)
    return 1;
  return std::min(repeats.getInt(),
                  layout.getRunLength(getIndexSpace(getPointers(op).getType()),
                                      getPlan<AccessAttr>(op).getAxis()));
}

/// Gives what it read, or else the fallbacks, packed; null if nothing is used.
Value AccessEmitter::emitIf(Value condition, Value pointer,
                            ArrayRef<unsigned> run) {
  condition = b.both(isOwner, condition);
  if (!givesValues()) {
    b.when(condition, [&] { emitOne(pointer, run); });
    return nullptr;
  }
  auto access = [&] { return Registers{emitOne(pointer, run)}; };
  auto skip = [&] {
    Registers elements = fallbacks.empty()
                             ? Registers(run.size(), b.zero(element))
                             : pick(fallbacks, run);
    return Registers{run.size() > 1 ? b.pack(elements) : b.toBits(elements[0])};
  };
  return (condition ? b.choose(condition, access, skip) : access())[0];
}

Registers AccessEmitter::unpackAll(ArrayRef<SmallVector<unsigned, 8>> runs,
                                   const Registers &packed) {
  if (!givesValues())
    return {};
  Registers result(layout.getNumRegisters());
  for (auto [run, value] : llvm::zip(runs, packed)) {
    Registers elements = b.unpack(value, element);
    for (auto [place, number] : llvm::enumerate(run))
      result[number] = elements[place % elements.size()];
  }
  return result;
}

Registers AccessEmitter::emitAll(int64_t width) {
  auto runs = groupRuns(op, layout, width > 1 ? width : countRepeats());
  // Everything is issued before anything is unpacked.
  Registers packed;
  for (ArrayRef<unsigned> run : runs)
    packed.push_back(emitIf(masks.empty() ? nullptr : masks[run[0]],
                            pointers[run[0]], run.take_front(width)));
  return unpackAll(runs, packed);
}

/// Accesses `run` in parts if its mask is mixed, and else gives `whole`.
Value AccessEmitter::emitIfCut(ArrayRef<unsigned> run, int64_t maskRun,
                               Value maskBits, Value whole) {
  const int64_t count = std::ssize(run) / maskRun;
  // Neither none of the bits nor all of them.
  Value isCut = b.compare(LLVM::ICmpPredicate::ult, b.add(maskBits, b.i32(-1)),
                          b.i32((1 << count) - 2));
  auto emitParts = [&] {
    Registers parts, elements;
    for (int64_t part : llvm::seq(count))
      parts.push_back(
          emitIf(b.compare(LLVM::ICmpPredicate::ne,
                           b.bitAnd(maskBits, b.i32(1 << part)), b.i32(0)),
                 b.addBytes(pointers[run[0]],
                            part * maskRun * getElementBytes(element)),
                 run.slice(part * maskRun, maskRun)));
    if (!whole)
      return Registers();
    for (Value part : parts)
      elements.append(b.unpack(part, element));
    return Registers{b.pack(elements)};
  };
  if (whole)
    return b.choose(isCut, emitParts, [&] { return Registers{whole}; })[0];
  b.when(isCut, emitParts);
  return nullptr;
}

/// For a mask whose edge may cut through a run. Only such a run goes in parts,
/// so that a triangle still has wide accesses.
Registers AccessEmitter::emitRagged(int64_t width, int64_t maskRun) {
  auto runs = groupRuns(op, layout, width);
  const int64_t count = width / maskRun;
  // A run's mask waits as one word, since a thread has only seven predicates.
  Registers packed, maskBits;
  for (ArrayRef<unsigned> run : runs) {
    Value bits = b.i32(0);
    for (int64_t part : llvm::seq(count))
      bits = b.select(masks[run[part * maskRun]],
                      b.setBits(bits, b.i32(1 << part)), bits);
    // This changes no bit, but keeps LLVM from going back to the predicates.
    bits = b.permuteBytes(bits, b.i32(0), b.i32(0x4410));
    packed.push_back(
        emitIf(b.equal(bits, (1 << count) - 1), pointers[run[0]], run));
    maskBits.push_back(bits);
  }
  for (auto [run, bits, value] : llvm::zip(runs, maskBits, packed))
    value = emitIfCut(run, maskRun, bits, value);
  return unpackAll(runs, packed);
}

void AccessEmitter::emit() {
  // One fence serves all of a thread's elements.
  auto fenceIf = [&](MemoryOrder half, AtomicOrdering ordering) {
    if (order == half || order == MemoryOrder::AcqRel)
      b.when(isOwner, [&] { LLVM::FenceOp::create(b, ordering, scope); });
  };
  fenceIf(MemoryOrder::Release, AtomicOrdering::release);

  // Of the atomics, only sums that return nothing can be wide.
  auto atomic = dyn_cast<tile::AtomicRMWOp>(op);
  bool canBeWide = atomic ? atomic.getMode() == tile::AtomicMode::AddF &&
                                atomic.getResult().use_empty()
                          : !isa<tile::AtomicCASOp>(op);
  int64_t width = canBeWide ? getAccessWidth(op, layout) : 1;
  int64_t maskRun = width > 1 ? getPlan<AccessAttr>(op).getMaskRun() : 1;
  Registers result = masks.empty() || maskRun >= width
                         ? emitAll(width)
                         : emitRagged(width, maskRun);

  fenceIf(MemoryOrder::Acquire, AtomicOrdering::acquire);
  if (sharesResult(op))
    result = exchange(b, op, result, layout, layout);
  b.set(op->getResult(0), result);
}

static void emitAccess(KernelEmitter &b, Operation *op) {
  Type tile = tile::getPointeeTile(getPointers(op).getType());
  if (tile::getStorageBits(getElementTypeOrSelf(tile)) < 8)
    return b.refuse(op);
  AccessEmitter(b, op).emit();
}

static void emitWarmCache(KernelEmitter &b, WarmCacheOp op) {
  if (!b.target.hasTma())
    return b.refuse(op);
  Value bytes = b.getScalar(op.getBytes());
  Value hasBytes = b.compare(LLVM::ICmpPredicate::ne, bytes, b.i32(0));
  b.when(b.both(b.isFirstThread(), hasBytes), [&] {
    NVVM::CpAsyncBulkPrefetchOp::create(b, b.getScalar(op.getPtr()), bytes,
                                        nullptr);
  });
}

static void emitPrefetch(KernelEmitter &b, PrefetchOp op) {
  Layout layout = b.layoutOf(op.getPtr());
  Bits within =
      getIndexSpace(op.getPtr().getType()).at(op.getAxis(), op.getWidth() - 1);
  Registers masks = b.get(op.getMask());
  for (auto [number, pointer] : llvm::enumerate(b.get(op.getPtr())))
    if (!(layout.reg(number) & within))
      b.when(masks.empty() ? nullptr : masks[number], [&] {
        NVVM::PrefetchOp::create(b,
                                 b.getAttr<NVVM::PrefetchCacheLevelAttr>(
                                     NVVM::PrefetchCacheLevel::L2),
                                 nullptr, pointer, nullptr, nullptr, nullptr,
                                 nullptr);
      });
}

void tile_gpu::addGlobalAccessPatterns(EmitPatterns &patterns) {
  patterns.add(emitWarmCache)
      .add(emitPrefetch)
      .addForEach<tile::LoadPtrOp, tile::StorePtrOp, tile::AtomicRMWOp,
                  tile::AtomicCASOp>(emitAccess);
}
