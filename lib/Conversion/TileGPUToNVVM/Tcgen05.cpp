// The instructions of tcgen05: tensor memory, and the MMAs that sum in it. A
// buffer there is its 32-bit address.

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using NVVM::Tcgen05FenceKind;
using NVVM::Tcgen05LdStShape;

static bool isInPair(KernelEmitter &b) { return getSpread(b.kernel) == 2; }

static NVVM::CTAGroupKind getGroup(KernelEmitter &b) {
  return isInPair(b) ? NVVM::CTAGroupKind::CTA_2 : NVVM::CTAGroupKind::CTA_1;
}

static Value toPointer(KernelEmitter &b, Value address, Bits offset = 0) {
  return LLVM::IntToPtrOp::create(
      b, b.pointerType(static_cast<unsigned>(NVVM::NVVMMemorySpace::Tensor)),
      b.add(address, b.i32(tmem::toAddress(offset))));
}

static void emitAlloc(KernelEmitter &b, TmemAllocOp op) {
  if (!b.target.hasTcgen05())
    return b.refuse(op);
  Value place = b.getShared(op);
  b.when(b.equal(b.role.warp, 0), [&] {
    NVVM::Tcgen05AllocOp::create(b, place, b.i32(op.getColumns()), getGroup(b));
    NVVM::Tcgen05RelinquishAllocPermitOp::create(b, getGroup(b));
  });
  NVVM::Tcgen05FenceOp::create(b, Tcgen05FenceKind::BEFORE_THREAD_SYNC);
  b.barrier();
  NVVM::Tcgen05FenceOp::create(b, Tcgen05FenceKind::AFTER_THREAD_SYNC);
  // The shuffle tells ptxas that the address can live in a uniform register.
  b.set(op, {b.shuffle(LLVM::LoadOp::create(b, b.getI32Type(), place),
                       NVVM::ShflKind::idx, 0)});
}

static void emitFree(KernelEmitter &b, TmemFreeOp op) {
  NVVM::Tcgen05FenceOp::create(b, Tcgen05FenceKind::BEFORE_THREAD_SYNC);
  b.syncWarp();
  if (isInPair(b)) {
    NVVM::ClusterArriveOp::create(b, nullptr);
    NVVM::ClusterWaitOp::create(b, nullptr);
  } else {
    b.barrier();
  }
  b.when(b.equal(b.role.warp, 0), [&] {
    NVVM::Tcgen05FenceOp::create(b, Tcgen05FenceKind::AFTER_THREAD_SYNC);
    NVVM::Tcgen05DeallocOp::create(b,
                                   toPointer(b, b.getScalar(op.getAddress())),
                                   b.i32(op.getColumns()), getGroup(b));
  });
}

static void emitAt(KernelEmitter &b, TmemAtOp op) {
  b.set(op, b.get(op.getAddress()));
}

namespace {
/// The `tcgen05.ld` or `tcgen05.st` instructions that move a tile (PTX ISA,
/// "Matrix Fragments" of tcgen05).
struct Transfer {
  Transfer(KernelEmitter &b, Value buffer, const Layout &layout);

  Value getPointer(KernelEmitter &b, ArrayRef<unsigned> group) const {
    return toPointer(b, address, registerOffsets(group.front()));
  }

  Tcgen05LdStShape shape;
  /// The registers of each instruction.
  SmallVector<SmallVector<unsigned, 8>> groups;
  LinearMap registerOffsets;
  /// Of this warp's part.
  Value address;
};
} // namespace

Transfer::Transfer(KernelEmitter &b, Value buffer, const Layout &layout) {
  // ptxas needs the registers of one instruction side by side.
  constexpr int64_t kMaxBytes = 128;
  auto type = cast<BufferType>(buffer.getType());
  LinearMap offsets = type.getOffsetMap();
  bool isScales = tmem::holdsScales(type);
  Bits run = tmem::getRunBytes(type);
  shape = isScales                    ? Tcgen05LdStShape::SHAPE_32X32B
          : run == tmem::kColumnBytes ? Tcgen05LdStShape::SHAPE_16X128B
                                      : Tcgen05LdStShape::SHAPE_16X256B;
  // A thread's run, the same eight rows down, and then the runs to the right.
  LinearMap order{splitBits(offsets.getPreimage(run - 1))};
  if (!isScales)
    order.bases.push_back(offsets.getPreimage(8 * tmem::kLaneBytes));
  for (Bits next = isScales ? run : 4 * run;
       next < tmem::kLaneBytes &&
       (offsets.getPreimage(next) & layout.reg.getOutputMask()) &&
       order.getNumInputs() * getElementBytes(type) < kMaxBytes;
       next *= 2)
    order.bases.push_back(offsets.getPreimage(next));
  groups = groupRegisters(layout, order);
  registerOffsets = layout.reg.then(offsets);

  LinearMap warps = layout.warp.then(offsets);
  warps.bases[0] = tile::kWarpSize * tmem::kLaneBytes;
  warps.bases[1] = 2 * warps.bases[0];
  llvm::transform(warps.bases, warps.bases.begin(), tmem::toAddress);
  address = b.add(b.getScalar(buffer), b.apply(warps, b.role.warp));
}

static void emitLoad(KernelEmitter &b, TmemLoadOp op) {
  Layout layout = b.layoutOf(op);
  Transfer transfer(b, op.getBuffer(), layout);
  Registers tile(layout.getNumRegisters());
  for (ArrayRef<unsigned> group : transfer.groups) {
    int64_t count = std::ssize(group) * getElementBytes(op.getType()) / 4;
    Value loaded = NVVM::Tcgen05LdOp::create(
        b, VectorType::get(count, b.getI32Type()), /*pack=*/false,
        transfer.shape, transfer.getPointer(b, group), nullptr);
    Registers words;
    for (int64_t word : llvm::seq(count))
      words.push_back(LLVM::ExtractElementOp::create(b, loaded, b.i32(word)));
    for (auto [number, element] :
         llvm::zip(group, b.unpackWords(words, b.registerTypeOf(op))))
      tile[number] = element;
  }
  NVVM::Tcgen05WaitOp::create(b, NVVM::Tcgen05WaitKind::LOAD);
  b.set(op, tile);
}

static void emitStore(KernelEmitter &b, TmemStoreOp op) {
  Layout layout = b.layoutOf(op.getTile());
  Transfer transfer(b, op.getBuffer(), layout);
  // A second group of warps has only copies of scales.
  bool hasCopies =
      layout.getNumWarps() > tile::kWarpsPerGroup && !layout.warp.bases.back();
  Value writes = hasCopies ? b.compare(LLVM::ICmpPredicate::ult, b.role.warp,
                                       b.i32(tile::kWarpsPerGroup))
                           : nullptr;
  b.when(writes, [&] {
    for (ArrayRef<unsigned> group : transfer.groups) {
      Registers words = b.packWords(pick(b.get(op.getTile()), group));
      Value stored = LLVM::PoisonOp::create(
          b, VectorType::get(std::ssize(words), b.getI32Type()));
      for (auto [number, word] : llvm::enumerate(words))
        stored = LLVM::InsertElementOp::create(b, stored, word, b.i32(number));
      NVVM::Tcgen05StOp::create(b, /*unpack=*/false, transfer.shape,
                                transfer.getPointer(b, group), stored, nullptr);
    }
    NVVM::Tcgen05WaitOp::create(b, NVVM::Tcgen05WaitKind::STORE);
  });
}

namespace {
/// An operand of an MMA, in either memory.
struct Operand {
  Operand(Value buffer, int64_t depthAxis, BufferType acc)
      : buffer(buffer), type(cast<BufferType>(buffer.getType())),
        depthAxis(depthAxis), fromAcc(fragments::toOperand(
                                  acc.getShape(), type.getShape(), depthAxis)) {
    if (!type.isInTensorMemory())
      fields = MatrixDescriptor::derive(type.getOffsetMap(), type.getShape(),
                                        depthAxis, getElementBytes(type),
                                        /*transposesBytes=*/true);
  }

  bool isMnMajor() const { return fields && fields->mnMajor; }
  /// What an instruction takes for a piece of the sums and a step along K.
  Value at(KernelEmitter &b, Bits piece, int64_t step) const;

  Value buffer;
  BufferType type;
  int64_t depthAxis;
  LinearMap fromAcc;
  std::optional<MatrixDescriptor> fields;
};
} // namespace

Value Operand::at(KernelEmitter &b, Bits piece, int64_t step) const {
  Bits index = fromAcc(piece) |
               getIndexSpace(type).at(depthAxis, step * fragments::kDepthBytes /
                                                     getElementBytes(type));
  if (!fields)
    return toPointer(b, b.getScalar(buffer), type.getOffsetMap()(index));
  // The descriptor is that of wgmma, with a one in bit 46.
  int64_t fixed = fields->getFixedBits() | int64_t{1} << 46;
  Value address =
      LLVM::PtrToIntOp::create(b, b.getI32Type(), b.getScalar(buffer));
  Value start =
      LLVM::LShrOp::create(b, b.bitAnd(address, b.i32(0x3FFFF)), b.i32(4));
  // Nothing carries into the high half, which so stays a constant.
  int64_t low = llvm::Lo_32(fixed);
  return b.setBits(
      b.resize(b.add(start, b.i32(low + (fields->starts(index) >> 4))), 64),
      b.i64(fixed - low));
}

static NVVM::Tcgen05MMAKind getKind(Type element) {
  using Kind = NVVM::Tcgen05MMAKind;
  if (element.isInteger())
    return Kind::I8;
  return getElementBytes(element) == 1   ? Kind::F8F6F4
         : getElementBytes(element) == 2 ? Kind::F16
                                         : Kind::TF32;
}

/// The fields of an instruction's descriptor that are the same for each step
/// (PTX ISA, "Instruction descriptor").
static Bits describe(Tcgen05MmaOp op, const Operand &lhs, const Operand &rhs,
                     Bits rows, Bits columns) {
  // The number of a type within its kind. That of packed fp4 is s8's.
  auto encode = [](const Operand &operand, bool isUnsigned) -> Bits {
    Type element = operand.type.getTile().getElementType();
    if (element.isInteger())
      return isUnsigned ? 0 : 1;
    return element.isTF32() ? 2 : isa<BFloat16Type, Float8E5M2Type>(element);
  };
  Bits bits = encode(lhs, op.getLhsUnsigned()) << 7 |
              encode(rhs, op.getRhsUnsigned()) << 10 |
              Bits{lhs.isMnMajor()} << 15 | Bits{rhs.isMnMajor()} << 16 |
              columns / 8 << 17 | rows / 16 << 24;
  if (!op.getScales().empty())
    return bits | Bits{isa<Float8E8M0FNUType>(getElementTypeOrSelf(
                      getHeldTile(op.getScales()[0].getType())))}
                      << 23;
  bool isInteger = op.getAcc().getType().getTile().getElementType().isInteger();
  return bits | Bits{op.getSaturating()} << 3 | (isInteger ? 2 : 1) << 4;
}

/// The word that holds the scales of operand `number` for a piece of the sums,
/// from the one that `run` counts along K.
static Value getScales(KernelEmitter &b, Tcgen05MmaOp op, unsigned number,
                       Bits piece, int64_t run) {
  Value scales = op.getScales()[number];
  IndexSpace sums = getIndexSpace(op.getAcc().getType());
  IndexSpace space = getIndexSpace(scales.getType());
  int64_t row = space.getRank() - 2;
  Bits index = space.at(row, sums.getCoordinate(piece, row + number)) |
               space.at(row + 1, run) |
               (row > 0 ? space.at(0, sums.getCoordinate(piece, 0)) : 0);
  return toPointer(b, b.getScalar(scales),
                   cast<BufferType>(scales.getType()).getOffsetMap()(index));
}

static void emitMma(KernelEmitter &b, Tcgen05MmaOp op) {
  BufferType acc = op.getAcc().getType();
  IndexSpace space = getIndexSpace(acc);
  int64_t row = space.getRank() - 2;
  Operand lhs(op.getLhs(), row + 1, acc), rhs(op.getRhs(), row, acc);
  if (!rhs.fields || !(lhs.fields || lhs.type.isInTensorMemory()))
    return b.fail(op, "cannot read a buffer with this layout");
  int64_t blocks = isInPair(b) ? 2 : 1;
  int64_t rows = std::min(acc.getShape()[row], tmem::kMaxRows);
  int64_t columns = std::min(acc.getShape().back(), tmem::kMaxSums);
  if (rhs.type.getShape().back() * blocks !=
      (isInPair(b) ? columns : acc.getShape().back()))
    return b.fail(op, "must have half of up to 256 columns in a pair of "
                      "blocks, and else all");
  LinearMap pieces{splitBits(space.getMask() & ~space.at(row, rows - 1) &
                             ~space.at(row + 1, columns - 1))};
  int64_t steps = lhs.type.getShape().back() * getElementBytes(lhs.type) /
                  fragments::kDepthBytes;
  Bits descriptor = describe(op, lhs, rhs, rows * blocks, columns);
  Type element = lhs.type.getTile().getElementType();

  auto issue = [&](Bits piece, int64_t step) {
    Value sums =
        toPointer(b, b.getScalar(op.getAcc()), acc.getOffsetMap()(piece));
    Value left = lhs.at(b, piece, step), right = rhs.at(b, piece, step);
    Value adds = step == 0 ? b.getScalar(op.getAccumulates())
                           : b.integer(b.getI1Type(), 1);
    if (op.getScales().empty()) {
      NVVM::Tcgen05MMAOp::create(b, getKind(element), getGroup(b),
                                 NVVM::Tcgen05MMACollectorOp::DISCARD,
                                 /*aShift=*/false, sums, left, right,
                                 b.i32(descriptor), adds, nullptr, nullptr);
      return;
    }
    using Kind = NVVM::MMABlockScaleKind;
    bool isPacked = element.isInteger(), isFine = op.getScaleRun() == 16;
    int64_t run =
        step * fragments::kDepthBytes * (isPacked ? 2 : 1) / op.getScaleRun();
    Bits byte = run % tmem::kScalesPerWord;
    Value lhsScales = getScales(b, op, 0, piece, run);
    NVVM::Tcgen05MMABlockScaleOp::create(
        b,
        !isPacked ? Kind::MXF8F6F4
        : isFine  ? Kind::MXF4NVF4
                  : Kind::MXF4,
        getGroup(b),
        isFine ? NVVM::Tcgen05MMABlockScale::BLOCK16
               : NVVM::Tcgen05MMABlockScale::BLOCK32,
        NVVM::Tcgen05MMACollectorOp::DISCARD, sums, left, right,
        b.i32(descriptor | byte << 4 | byte << 29), adds, lhsScales,
        getScales(b, op, 1, piece, run));
  };
  b.when(isInPair(b) ? b.equal(b.rank, 0) : nullptr, [&] {
    b.byOneLane(nullptr, [&] {
      for (Bits piece : llvm::seq(pieces.getNumInputs()))
        for (int64_t step : llvm::seq(steps))
          issue(pieces(piece), step);
    });
  });
}

void tile_gpu::addTcgen05Patterns(EmitPatterns &patterns) {
  patterns.add(emitAlloc).add(emitFree).add(emitAt);
  patterns.add(emitLoad).add(emitStore).add(emitMma);
}
