// mma.sync and wgmma.

#include "Analysis/GPU/MmaOperands.h"
#include "Conversion/TileGPUToNVVM/BlockScales.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "TileDialect/Dialect/TileGPU/Schedule.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "mlir/IR/Matchers.h"

#include <map>

using namespace mlir;
using namespace mlir::tile_gpu;

using tile_nvvm::MmaType;

static bool isF32(Value tile) {
  return getElementTypeOrSelf(getHeldTile(tile.getType())).isF32();
}

static MmaType getMmaType(Type tile, bool isUnsigned = false) {
  Type element = getElementTypeOrSelf(getHeldTile(tile));
  if (element.isInteger(8))
    return isUnsigned ? MmaType::U8 : MmaType::S8;
  return llvm::TypeSwitch<Type, MmaType>(element)
      .Case([](Float16Type) { return MmaType::F16; })
      .Case([](BFloat16Type) { return MmaType::BF16; })
      .Case([](FloatTF32Type) { return MmaType::TF32; })
      .Case([](Float8E4M3FNType) { return MmaType::E4M3; })
      .Case([](Float8E5M2Type) { return MmaType::E5M2; })
      .Case([](IntegerType) { return MmaType::S32; })
      .Default(MmaType::F32);
}

/// Rounds an f32 to tf32, ties to even, in half the integer instructions that
/// a cast takes. The product rounds `x / 8192` to a whole number of x's last
/// places, which is 11 bits. It is `x` itself only if that is infinite, or so
/// small that the tensor cores cut it to zero.
static Value roundToTf32(KernelEmitter &b, Value x) {
  constexpr float kDropped = 8192;
  auto times = [&](Value value, float factor) {
    return LLVM::FMulOp::create(
        b, value, LLVM::ConstantOp::create(b, b.getF32FloatAttr(factor)));
  };
  Value less = times(x, 1 - 1 / kDropped);
  Value rounded = times(LLVM::FSubOp::create(b, x, less), kDropped);
  return LLVM::SelectOp::create(
      b, LLVM::FCmpOp::create(b, LLVM::FCmpPredicate::oeq, less, x), x,
      rounded);
}

/// The index bit between the two rows that a lane holds of a fragment's 16.
static Bits getSecondRow(const IndexSpace &space, const Layout &layout) {
  return space.at(space.getRank() - 2, fragments::kRows - 1) &
         layout.reg.getOutputMask();
}

/// The accumulator's registers, for each instruction that covers `columns`.
static SmallVector<SmallVector<unsigned, 8>>
groupAccumulator(Type acc, const Layout &layout, int64_t columns) {
  IndexSpace space = getIndexSpace(acc);
  int64_t column = space.getRank() - 1;
  LinearMap order{{space.at(column, 1), getSecondRow(space, layout)}};
  order.bases.append(
      splitBits(space.at(column, columns - fragments::kColumns)));
  return groupRegisters(layout, order);
}

namespace {
/// Finds, for a piece of the accumulator and a step along K, the operand's
/// part.
struct Operand {
  Operand(OpOperand &operand)
      : value(operand.get()), acc(operand.getOwner()->getResult(0)),
        space(getIndexSpace(value.getType())), depthAxis(getDepthAxis(operand)),
        bytes(getElementBytes(value.getType())),
        shape(tile::getTileShape(getHeldTile(value.getType()))),
        fromAcc(fragments::toOperand(
            tile::getTileShape(operand.getOwner()->getResult(0).getType()),
            shape, depthAxis)) {}

  int64_t getNumSteps() const {
    return shape[depthAxis] * bytes / fragments::kDepthBytes;
  }
  Bits getIndex(Bits accIndex, int64_t step) const {
    return fromAcc(accIndex) |
           space.at(depthAxis, step * fragments::kDepthBytes / bytes);
  }

  /// The 32-bit registers of the fragment that starts at `index`.
  Registers getFragment(KernelEmitter &b, Bits index) {
    Registers &words = fragments[index];
    if (!words.empty())
      return words;
    bool isBuffer = isa<BufferType>(value.getType());
    Layout layout = isBuffer ? loadStep(b, index) : b.layoutOf(value);
    int64_t perWord = 4 / bytes;
    LinearMap order{splitBits(space.at(depthAxis, perWord - 1))};
    if (depthAxis == space.getRank() - 1)
      order.bases.push_back(getSecondRow(space, layout));
    order.bases.push_back(space.at(depthAxis, 4 * perWord));
    auto numbers = llvm::map_to_vector(
        llvm::seq(order.getNumInputs()), [&](Bits position) {
          return layout.reg.getPreimage(index | order(position));
        });
    Registers elements = pick(isBuffer ? loaded : b.get(value), numbers);
    if (isF32(value))
      for (Value &element : elements)
        element = roundToTf32(b, element);
    return words = b.packWords(elements);
  }

  /// Reads one step along K at a time, so that few fragments are live.
  Layout loadStep(KernelEmitter &b, Bits index) {
    auto buffer = cast<BufferType>(value.getType());
    auto fragment =
        depthAxis == space.getRank() - 1 ? fragments::lhs : fragments::rhs;
    Layout layout = fragment(shape, bytes, tile::getTileShape(acc.getType()),
                             b.layoutOf(acc));
    Bits steps = getIndex(0, getNumSteps() - 1);
    if (std::exchange(loadedStep, index & steps) != (index & steps))
      loadShared(
          b, loaded, b.getRegisterType(buffer.getTile().getElementType()),
          layout,
          {b.getScalar(value), buffer.getOffsetMap(), steps, index & steps});
    return layout;
  }

  Value value;
  Value acc;
  IndexSpace space;
  int64_t depthAxis;
  int64_t bytes;
  ArrayRef<int64_t> shape;
  LinearMap fromAcc;
  std::map<Bits, Registers> fragments;
  Registers loaded;
  std::optional<Bits> loadedStep;
};

/// An operand of wgmma in shared memory.
struct SharedOperand {
  MatrixDescriptor fields;
  /// For this group of warps, where its part starts, in units of 16 bytes.
  Value start;
  /// The other fields of the descriptor.
  int64_t fixed;

  static std::optional<SharedOperand>
  describe(KernelEmitter &b, const Operand &operand, const Layout &acc);
  Value at(KernelEmitter &b, Bits index) const {
    int64_t offset = fields.starts(index) >> 4;
    if (b.resources.getCopyRegisters() != kLeanCopyRegisters)
      return b.add(b.setBits(b.resize(start, 64), b.i64(fixed)), b.i64(offset));
    // The kernel is short of registers. With no carry into the high half, ptxas
    // makes that anew for each instruction and does not keep it.
    int64_t low = llvm::Lo_32(fixed);
    return b.setBits(b.resize(b.add(start, b.i32(low + offset)), 64),
                     b.i64(fixed - low));
  }
};
} // namespace

/// Where `buffer` starts within its block's shared memory, in units of 16
/// bytes. Only a ring's slot changes in a loop, and it then takes one
/// instruction.
static Value getDescriptorStart(KernelEmitter &b, Value buffer) {
  auto convert = [&](Value pointer) -> Value {
    Value address = LLVM::PtrToIntOp::create(b, b.getI32Type(), pointer);
    return LLVM::LShrOp::create(b, b.bitAnd(address, b.i32(0x3FFFF)), b.i32(4));
  };
  auto slot = dyn_cast_or_null<SharedAtOp>(getOwner(buffer));
  if (!slot)
    return convert(b.getScalar(buffer));
  return b.add(
      convert(b.addBytes(b.sharedMemory, slot.getOffset())),
      b.multiply(b.getScalar(slot.getSlot()), b.i32(slot.getStride() >> 4)));
}

std::optional<SharedOperand> SharedOperand::describe(KernelEmitter &b,
                                                     const Operand &operand,
                                                     const Layout &acc) {
  auto buffer = dyn_cast<BufferType>(operand.value.getType());
  std::optional<MatrixDescriptor> fields;
  if (buffer)
    fields = MatrixDescriptor::derive(buffer.getOffsetMap(), operand.shape,
                                      operand.depthAxis, operand.bytes);
  if (!fields)
    return std::nullopt;

  LinearMap groupOffsets = acc.warp.then(operand.fromAcc).then(fields->starts);
  groupOffsets.bases[0] = groupOffsets.bases[1] = 0;
  Value start = b.add(
      getDescriptorStart(b, operand.value),
      LLVM::LShrOp::create(b, b.apply(groupOffsets, b.role.warp), b.i32(4)));
  return SharedOperand{*fields, start, fields->getFixedBits()};
}

/// As wide as the group's share, unless that leaves too few other registers.
static int64_t chooseWgmmaColumns(KernelEmitter &b, Type acc,
                                  const Layout &layout, int64_t lhsRegisters) {
  constexpr int64_t kMaxColumns = 256;
  constexpr int64_t kOtherRegisters = 32;
  IndexSpace space = getIndexSpace(acc);
  int64_t columns = int64_t{1} << llvm::countr_one(space.getCoordinate(
                        ~layout.warp.getOutputMask(), space.getRank() - 1));
  columns = std::min(columns, kMaxColumns);
  // ptxas can spill neither the accumulator nor the left operand of an
  // instruction.
  int64_t room = std::min(b.resources.getRegisters(),
                          b.resources.getComputeRegisters() - lhsRegisters) -
                 kOtherRegisters;
  while (columns > fragments::kColumns && columns / 2 > room)
    columns /= 2;
  return columns;
}

static void emitWgmma(KernelEmitter &b, WgmmaOp op) {
  Layout layout = b.layoutOf(op);
  Operand lhs(op.getLhsMutable());
  Operand rhs(op.getRhsMutable());
  if (!b.target.hasWgmma() || layout.getNumWarps() < tile::kWarpsPerGroup)
    return b.fail(op, "needs sm_90a and four warps");
  bool lhsInRegisters = !isa<BufferType>(lhs.value.getType());
  std::optional<SharedOperand> lhsBuffer =
      SharedOperand::describe(b, lhs, layout);
  std::optional<SharedOperand> rhsBuffer =
      SharedOperand::describe(b, rhs, layout);
  if (!rhsBuffer || !(lhsBuffer || lhsInRegisters))
    return b.fail(op, "cannot read a buffer with this layout");

  int64_t columns = chooseWgmmaColumns(
      b, op.getType(), layout,
      lhsInRegisters ? b.layoutOf(lhs.value).getNumRegisters() * lhs.bytes / 4
                     : 0);
  auto pieces = groupAccumulator(op.getType(), layout, columns);
  Registers acc = b.get(op.getAcc());
  bool startsAtZero = matchPattern(op.getAcc(), m_Zero()) ||
                      matchPattern(op.getAcc(), m_PosZeroFloat());
  if (startsAtZero)
    for (Value &element : acc)
      element = LLVM::UndefOp::create(b, element.getType());

  // Whatever this thread has just computed passes through the fence. A carried
  // accumulator was complete before its loop, or is still in flight.
  SmallVector<Value *> written;
  if (lhsInRegisters)
    for (int64_t step : llvm::seq(lhs.getNumSteps()))
      for (ArrayRef<unsigned> piece : pieces)
        lhs.getFragment(b, lhs.getIndex(layout.reg(piece[0]), step));
  for (Registers &words : llvm::make_second_range(lhs.fragments))
    llvm::append_range(written, llvm::make_pointer_range(words));
  Operation *source = op.getAcc().getDefiningOp();
  if (source && !isa<WgmmaOp>(source) && !startsAtZero)
    llvm::append_range(written, llvm::make_pointer_range(acc));
  Registers before(llvm::make_pointee_range(written));
  auto fence =
      tile_nvvm::WgmmaFenceOp::create(b, ValueRange(before).getTypes(), before);
  for (auto [place, fenced] : llvm::zip(written, fence.getResults()))
    *place = fenced;

  for (int64_t step : llvm::seq(lhs.getNumSteps())) {
    for (ArrayRef<unsigned> piece : pieces) {
      Bits lhsIndex = lhs.getIndex(layout.reg(piece[0]), step);
      Registers sums = pick(acc, piece);
      Registers a = lhsBuffer ? Registers{lhsBuffer->at(b, lhsIndex)}
                              : lhs.getFragment(b, lhsIndex);
      auto instruction = tile_nvvm::WgmmaOp::create(
          b, ValueRange(sums).getTypes(), a,
          rhsBuffer->at(b, rhs.getIndex(layout.reg(piece[0]), step)), sums,
          b.integer(b.getI1Type(), step != 0 || !startsAtZero), columns,
          getMmaType(lhs.value.getType(), op.getLhsUnsigned()),
          getMmaType(rhs.value.getType(), op.getRhsUnsigned()),
          getMmaType(op.getType()), lhsBuffer && lhsBuffer->fields.mnMajor,
          rhsBuffer->fields.mnMajor, op.getSaturating());
      for (auto [number, sum] : llvm::zip(piece, instruction.getResults()))
        acc[number] = sum;
    }
  }
  NVVM::WgmmaGroupSyncAlignedOp::create(b);
  b.set(op, acc);
}

static void emitWait(KernelEmitter &b, WgmmaWaitOp op) {
  Registers tied;
  for (Value tile : op.getTiles())
    tied.append(b.get(tile));
  ValueRange finished =
      tile_nvvm::WgmmaWaitOp::create(b, ValueRange(tied).getTypes(),
                                     op.getPending(), tied)
          .getResults();
  for (Value result : op.getResults()) {
    int64_t count = b.layoutOf(result).getNumRegisters();
    b.set(result, finished.take_front(count));
    finished = finished.drop_front(count);
  }
}

/// One mma.sync with no scales. Gives a struct of four sums.
static Value multiply(KernelEmitter &b, MmaSyncOp op, Type result,
                      Registers lhs, Registers rhs, ValueRange acc) {
  std::array names = {
      stringifyMmaType(getMmaType(op.getLhs().getType(), op.getLhsUnsigned())),
      stringifyMmaType(getMmaType(op.getRhs().getType(), op.getRhsUnsigned()))};
  // NVVM's op does not take fp8.
  if (isFloat8(getHeldTile(op.getLhs().getType()))) {
    lhs.append(rhs);
    llvm::append_range(lhs, acc);
    return LLVM::CallIntrinsicOp::create(
               b, result,
               b.getStringAttr("llvm.nvvm.mma.m16n8k32.row.col.f32." +
                               names[0] + "." + names[1] + ".f32"),
               lhs)
        .getResult(0);
  }
  std::array types = {
      NVVM::symbolizeMMATypes(names[0]).value_or(NVVM::MMATypes::f32),
      NVVM::symbolizeMMATypes(names[1]).value_or(NVVM::MMATypes::f32)};
  if (isF32(op.getLhs()) || isF32(op.getRhs()))
    types.fill(NVVM::MMATypes::tf32);
  if (types[0] == NVVM::MMATypes::f16)
    for (Value &word : llvm::concat<Value>(lhs, rhs))
      word =
          LLVM::BitcastOp::create(b, VectorType::get(2, b.getF16Type()), word);
  std::optional<NVVM::MMAIntOverflow> overflow;
  if (op.getType().getElementType().isInteger())
    overflow = op.getSaturating() ? NVVM::MMAIntOverflow::satfinite
                                  : NVVM::MMAIntOverflow::wrapped;
  return NVVM::MmaOp::create(
      b, result, lhs, rhs, acc,
      {fragments::kRows, fragments::kColumns,
       fragments::kDepthBytes / getElementBytes(op.getLhs().getType())},
      std::nullopt, overflow, types,
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
}

static void emitMmaSync(KernelEmitter &b, MmaSyncOp op) {
  std::optional<BlockScales> scales;
  if (!op.getScales().empty())
    scales.emplace(b, op);
  if (scales ? !b.target.has(tile::Feature::ScaledMmaSync)
             : isFloat8(getHeldTile(op.getLhs().getType())) &&
                   !b.target.has(tile::Feature::Fp8MmaSync))
    return b.fail(op, "has no instruction on " + b.target.getName());

  Layout layout = b.layoutOf(op);
  Operand lhs(op.getLhsMutable());
  Operand rhs(op.getRhsMutable());
  Type element = op.getType().getElementType();
  Type four = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               SmallVector<Type>(4, element));
  Registers acc = b.get(op.getAcc());
  auto pieces = groupAccumulator(op.getType(), layout, fragments::kColumns);
  for (int64_t step : llvm::seq(lhs.getNumSteps())) {
    for (ArrayRef<unsigned> piece : pieces) {
      Bits index = layout.reg(piece[0]);
      Registers left = lhs.getFragment(b, lhs.getIndex(index, step));
      Registers right = rhs.getFragment(b, rhs.getIndex(index, step));
      Registers start =
          op.getPromotes() ? Registers(4, b.zero(element)) : pick(acc, piece);
      Value sums = scales
                       ? scales->multiply(four, left, right, start,
                                          {index, layout.reg(piece[2])}, step)
                       : multiply(b, op, four, left, right, start);
      for (auto [position, number] : llvm::enumerate(piece)) {
        Value sum = LLVM::ExtractValueOp::create(b, sums, position);
        acc[number] =
            op.getPromotes() ? arith::AddFOp::create(b, acc[number], sum) : sum;
      }
    }
  }
  b.set(op, acc);
}

void tile_gpu::addMmaPatterns(EmitPatterns &patterns) {
  patterns.add(emitWgmma).add(emitWait).add(emitMmaSync);
}
