// Moves between registers and shared memory.

#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/SharedAccess.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "Conversion/TileGPUToNVVM/Shuffles.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile_gpu;

using Kind = SharedAccess::Kind;

static bool hasMatrixStore(const KernelEmitter &b) {
  return b.target.has(tile::Feature::MatrixStore);
}

SharedAddresses::SharedAddresses(KernelEmitter &b, const SharedWindow &window,
                                 const LinearMap &threadIndex)
    : b(b), window(window) {
  LinearMap offsets = threadIndex.then(window.offsets);
  threadOffset = b.apply(offsets, b.role.thread);
  variableBits = offsets.getOutputMask();
  if (window.shift) {
    threadOffset = b.bitXor(threadOffset, window.shift);
    variableBits |= window.shiftBits;
  }
}

Value SharedAddresses::at(Bits index) {
  Bits offset = window.offsets(index) ^ window.fixedShift;
  Value &pointer = pointers[offset & variableBits];
  if (!pointer)
    pointer = b.addBytes(window.base,
                         b.bitXor(threadOffset, b.i32(offset & variableBits)));
  return b.addBytes(pointer, offset & ~variableBits);
}

/// If `layout` is that of an operand of mma.sync, the index bits between its
/// registers. Those must be neighbours, so ptxas moves each that `ldmatrix`
/// gives in another order.
static BitList getFragmentOrder(KernelEmitter &b, const Layout &layout,
                                int64_t elementBytes) {
  // Kernels that may use wgmma have not been timed with this.
  auto schedule = getPlan<ScheduleAttr>(b.kernel);
  if (b.target.hasWgmma() && (!schedule || schedule.getWgmma()))
    return {};
  ArrayRef<Bits> lanes = layout.lane.bases;
  Bits secondHalf = 2 * lanes[1], secondRow = 2 * lanes[4];
  if (lanes[0] * elementBytes == 4 && lanes[2] > secondHalf)
    return {secondRow, secondHalf};
  return lanes[2] == 1 ? BitList{secondHalf} : BitList();
}

namespace {
/// What a store and a load of a window have in common.
struct Transfer {
  Transfer(KernelEmitter &b, const Layout &layout, const SharedWindow &window,
           int64_t elementBytes, bool allowMatrix, ArrayRef<Bits> leading = {})
      : access(SharedAccess::choose(layout, window.offsets, elementBytes,
                                    allowMatrix, window.selector, leading)),
        bytes(elementBytes * access.registers.getNumInputs()),
        addresses(b, window,
                  Layout{{}, access.addressLanes, layout.warp}.getThreadMap()) {
    Bits byThread = window.selector & layout.getThreadMap().getOutputMask();
    if (byThread)
      isInWindow = b.equal(b.bitAnd(b.getThreadIndex(layout), b.i32(byThread)),
                           window.selected & byThread);
    groups = groupRegisters(layout, access.registers);
    llvm::erase_if(groups, [&](ArrayRef<unsigned> group) {
      return (layout.reg(group[0]) ^ window.selected) & window.selector &
             ~byThread;
    });
  }

  NVVM::MMALayout getMatrixLayout() const {
    return access.kind == Kind::Matrix ? NVVM::MMALayout::row
                                       : NVVM::MMALayout::col;
  }

  SharedAccess access;
  int64_t bytes;
  SharedAddresses addresses;
  SmallVector<SmallVector<unsigned, 8>> groups;
  /// Null if it is the same for all threads.
  Value isInWindow;
};
} // namespace

static NVVM::LdStMatrixShapeAttr getMatrixShape(KernelEmitter &b) {
  return b.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8);
}

void tile_gpu::storeShared(KernelEmitter &b, const Registers &tile,
                           const Layout &layout, const SharedWindow &window) {
  Transfer transfer(b, layout, window, getElementBytes(tile[0].getType()),
                    hasMatrixStore(b));
  b.when(b.both(b.isOwner(layout), transfer.isInWindow), [&] {
    for (ArrayRef<unsigned> group : transfer.groups) {
      Value address = transfer.addresses.at(layout.reg(group[0]));
      if (transfer.access.kind == Kind::Vector)
        LLVM::StoreOp::create(b, b.pack(pick(tile, group)), address,
                              transfer.bytes);
      else
        NVVM::StMatrixOp::create(b, address, b.packWords(pick(tile, group)),
                                 transfer.getMatrixLayout(), getMatrixShape(b),
                                 NVVM::LdStMatrixEltType::B16);
    }
  });
}

static Registers loadMatrices(KernelEmitter &b, const Transfer &transfer,
                              Value address) {
  int64_t count = transfer.bytes / 4;
  Type type = b.getI32Type();
  if (count > 1)
    type = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                            SmallVector<Type>(count, type));
  Value loaded = NVVM::LdMatrixOp::create(
      b, type, address, count, transfer.getMatrixLayout(), getMatrixShape(b),
      NVVM::LdStMatrixEltType::B16);
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t number) -> Value {
    return count > 1 ? LLVM::ExtractValueOp::create(b, loaded, number) : loaded;
  });
}

/// Where four lanes take turns at the bytes of a row, as they do at 4-bit codes
/// for an MMA, all four read 16 bytes and each picks its own. Empty otherwise.
static Registers loadInterleaved(KernelEmitter &b, Type element,
                                 const Layout &layout,
                                 const SharedWindow &window) {
  ArrayRef<Bits> turns = ArrayRef(layout.lane.bases).take_front(2);
  if (getElementBytes(element) != 1 || window.selector ||
      window.offsets(turns[0]) != 1 || window.offsets(turns[1]) != 2)
    return {};
  Layout wide = layout;
  wide.lane.bases[0] = wide.lane.bases[1] = 0;
  wide.reg.bases = splitBits(layout.reg.getOutputMask() | turns[0] | turns[1]);
  LinearMap run =
      SharedAccess::choose(wide, window.offsets, 1, false).registers;
  if (run.getNumInputs() != kMaxAccessBytes)
    return {};

  Registers all;
  loadShared(b, all, element, wide, window);
  Value own = b.add(b.multiply(b.bitAnd(b.role.thread, b.i32(3)), b.i32(0x11)),
                    b.i32(0x40));
  Registers tile(layout.getNumRegisters());
  for (ArrayRef<unsigned> group : groupRegisters(wide, run)) {
    Registers words = b.packWords(pick(all, group));
    Value low = b.permuteBytes(words[0], words[1], own);
    Value high = b.permuteBytes(words[2], words[3], own);
    Registers bytes =
        b.unpackWords(b.permuteBytes(low, high, b.i32(0x5410)), element);
    for (auto [word, byte] : llvm::enumerate(bytes))
      tile[layout.reg.getPreimage(wide.reg(group[4 * word]))] = byte;
  }
  return tile;
}

void tile_gpu::loadShared(KernelEmitter &b, Registers &tile, Type element,
                          const Layout &layout, const SharedWindow &window) {
  if (Registers picked = loadInterleaved(b, element, layout, window);
      !picked.empty()) {
    tile = std::move(picked);
    return;
  }
  Transfer transfer(b, layout, window, getElementBytes(element), true,
                    getFragmentOrder(b, layout, getElementBytes(element)));
  tile.resize(layout.getNumRegisters());
  for (ArrayRef<unsigned> group : transfer.groups) {
    Value address = transfer.addresses.at(layout.reg(group[0]));
    Registers loaded =
        transfer.access.kind == Kind::Vector
            ? b.unpack(LLVM::LoadOp::create(b, b.getPackedType(transfer.bytes),
                                            address, transfer.bytes),
                       element)
            : b.unpackWords(loadMatrices(b, transfer, address), element);
    // A thread outside the window reads too, and keeps what it had.
    for (auto [number, value] : llvm::zip(group, loaded))
      tile[number] = tile[number] && transfer.isInWindow
                         ? b.select(transfer.isInWindow, value, tile[number])
                         : value;
  }
}

SharedWindow tile_gpu::getScratchWindow(KernelEmitter &b, Operation *op,
                                        LinearMap offsets) {
  SharedWindow window{b.getShared(op), std::move(offsets)};
  auto scratch = getPlan<AllocationAttr>(op);
  for (auto [position, offset] : llvm::enumerate(window.offsets.bases)) {
    if (scratch && offset >= scratch.getBytes()) {
      window.selector |= Bits{1} << position;
      offset = 0;
    }
  }
  return window;
}

Registers tile_gpu::exchange(KernelEmitter &b, Operation *op,
                             const Registers &tile, const Layout &from,
                             const Layout &to) {
  Type element = tile[0].getType();
  SharedWindow window =
      getScratchWindow(b, op,
                       chooseExchangeLayout(from, to, getElementBytes(element),
                                            hasMatrixStore(b)));
  LinearMap rounds{splitBits(window.selector)};
  Registers result;
  for (Bits round : llvm::seq(rounds.getNumInputs())) {
    window.selected = rounds(round);
    if (round != 0)
      b.barrier();
    storeShared(b, tile, from, window);
    b.barrier();
    loadShared(b, result, element, to, window);
  }
  return result;
}

static void emitStage(KernelEmitter &b, StageOp stage) {
  BufferType buffer = stage.getType();
  LinearMap toSlice =
      getIndexSpace(stage.getSource().getType()).wrapTo(buffer.getShape());
  SharedWindow window{b.getShared(stage), toSlice.then(buffer.getOffsetMap()),
                      toSlice.getIgnoredInputs(), stage.getOrigin()};
  storeShared(b, b.get(stage.getSource()), b.layoutOf(stage.getSource()),
              window);
  if (llvm::any_of(getReaders(stage), llvm::IsaPred<WgmmaOp>))
    b.fenceSharedForAsync();
  b.set(stage, {window.base});
}

static void emitStore(KernelEmitter &b, StoreSharedOp store) {
  storeShared(b, b.get(store.getTile()), b.layoutOf(store.getTile()),
              {b.getScalar(store.getBuffer()),
               store.getBuffer().getType().getOffsetMap()});
}

static void emitLoad(KernelEmitter &b, LoadSharedOp load) {
  BufferType buffer = load.getSource().getType();
  LinearMap toBuffer = getIndexSpace(load.getType()).wrapTo(buffer.getShape());
  SharedWindow window{b.getScalar(load.getSource()),
                      toBuffer.then(buffer.getOffsetMap())};
  if (load.getOrigin()) {
    LinearMap ofOrigin = buffer.getOffsetMap();
    for (Bits bit : toBuffer.bases)
      ofOrigin.bases[llvm::Log2_32(bit)] = 0;
    // A constant part becomes an immediate offset, so that reads of neighbours
    // can merge.
    Value varying = load.getOrigin();
    APInt fixed(32, 0), factor(32, 1);
    if (auto sum = varying.getDefiningOp<arith::XOrIOp>();
        sum && matchPattern(sum.getRhs(), m_ConstantInt(&fixed)))
      varying = sum.getLhs();
    if (auto product = varying.getDefiningOp<arith::MulIOp>())
      matchPattern(product.getRhs(), m_ConstantInt(&factor));
    if (APInt known; matchPattern(varying, m_ConstantInt(&known))) {
      fixed ^= known;
      varying = nullptr;
    }
    window.fixedShift = ofOrigin(fixed.getZExtValue());
    // As one more index bit, it keeps runs that it would break from forming.
    window.offsets.bases.push_back(ofOrigin.getOutputMask());
    std::fill_n(ofOrigin.bases.begin(),
                std::min(factor.countr_zero(), ofOrigin.getNumBits()), 0);
    window.shiftBits = ofOrigin.getOutputMask();
    if (varying)
      window.shift = b.apply(ofOrigin, b.getScalar(varying));
  }
  Registers tile;
  loadShared(b, tile, b.registerTypeOf(load), b.layoutOf(load), window);
  b.set(load, tile);
}

static void emitConversion(KernelEmitter &b, ConvertLayoutOp op) {
  Registers tile = b.get(op.getSource());
  Layout from = b.layoutOf(op.getSource()), to = b.layoutOf(op);
  std::optional<LayoutShuffle> shuffle = LayoutShuffle::of(op);
  b.set(op, shuffle ? shuffleTile(b, *shuffle, tile, from, to)
                    : exchange(b, op, tile, from, to));
}

static void emitView(KernelEmitter &b, ViewOp op) {
  b.set(op, b.get(op.getSource()));
}

static void emitSharedAt(KernelEmitter &b, SharedAtOp op) {
  if (!isa<BufferType, MbarrierType>(op.getType()) &&
      op.getType() != b.pointerType(kSharedSpace))
    return b.refuse(op);
  b.set(op, {b.addBytes(
                b.addBytes(b.sharedMemory, op.getOffset()),
                b.multiply(b.getScalar(op.getSlot()), b.i32(op.getStride())))});
}

void tile_gpu::addSharedAccessPatterns(EmitPatterns &patterns) {
  patterns.add(emitConversion)
      .add(emitStage)
      .add(emitStore)
      .add(emitLoad)
      .add(emitView)
      .add(emitSharedAt);
}
