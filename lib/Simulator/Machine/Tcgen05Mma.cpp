// tcgen05.mma. Like wgmma it computes when it is issued, and its operands count
// as in use until its commit has been waited for.

#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/MatrixOperand.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::tile::sim;
using ptx::MmaKind;
using ptx::Tcgen05Form;

namespace {
/// The slots of the instruction's operands.
enum Slot : uint8_t { kD, kA, kB, kShape, kKeeps, kScalesOfA, kScalesOfB };

/// PTX ISA, "Instruction descriptor".
struct InstructionDescriptor {
  InstructionDescriptor(uint32_t bits, const Tcgen05Form &form);

  struct Side {
    NumberType type;
    bool negates, mnMajor;
    /// The byte of a cell at which its scales start.
    unsigned scaleByte;
  };

  Side a, b;
  NumberType accumulator = NumberType::F32;
  unsigned m, n;
  bool saturates;
  std::optional<ptx::BlockScales> scales;

private:
  unsigned get(unsigned first, unsigned count = 1) const {
    return bits >> first & ((1U << count) - 1);
  }
  template <typename... Values>
  void require(bool holds, const char *format, Values... values) const {
    if (!holds)
      fail("bad descriptor: the instruction descriptor {0:x} {1}", bits,
           llvm::formatv(format, values...).str());
  }
  NumberType getOperandType(MmaKind kind, unsigned code) const;
  void readAccumulator(MmaKind kind);
  void readScales(const Tcgen05Form &form);
  void checkShape(const Tcgen05Form &form) const;

  uint32_t bits;
};
} // namespace

static bool isScaled(MmaKind kind) { return kind >= MmaKind::MxF8F6F4; }
static bool isDenseFp4(MmaKind kind) { return kind >= MmaKind::MxF4; }

NumberType InstructionDescriptor::getOperandType(MmaKind kind,
                                                 unsigned code) const {
  using enum NumberType;
  using Codes = std::map<unsigned, NumberType>;
  static const Codes narrow = {{0, E4M3}, {1, E5M2}, {5, E2M1}};
  static const std::map<MmaKind, Codes> types = {
      {MmaKind::F16, {{0, F16}, {1, BF16}}}, {MmaKind::TF32, {{2, TF32}}},
      {MmaKind::I8, {{0, U8}, {1, S8}}},     {MmaKind::F8F6F4, narrow},
      {MmaKind::MxF8F6F4, narrow},           {MmaKind::MxF4, {{1, E2M1}}},
      {MmaKind::MxF4NvF4, {{1, E2M1}}}};
  const Codes &codes = types.at(kind);
  if (codes == narrow && (code == 3 || code == 4))
    fail("the simulator does not model 6-bit floats");
  require(codes.contains(code),
          "gives an operand type {0}, which this kind "
          "of MMA lacks",
          code);
  return codes.at(code);
}

void InstructionDescriptor::readAccumulator(MmaKind kind) {
  unsigned code = get(4, 2);
  bool takesHalves = kind == MmaKind::F8F6F4 || a.type == NumberType::F16;
  require(
      kind == MmaKind::I8 ? code == 2 : code == 1 || (code == 0 && takesHalves),
      "gives an accumulator type {0}, which these operands do not allow", code);
  accumulator =
      std::array{NumberType::F16, NumberType::F32, NumberType::S32}[code];
}

void InstructionDescriptor::readScales(const Tcgen05Form &form) {
  scales = {get(23) ? NumberType::E8M0 : NumberType::E4M3, form.scalesPerRow};
  require(get(23) || form.scalesPerRow == 4,
          "gives ue4m3 scales, which need blocks of 16");
}

InstructionDescriptor::InstructionDescriptor(uint32_t bits,
                                             const Tcgen05Form &form)
    : bits(bits) {
  a = {getOperandType(form.kind, get(7, 3)), get(13) != 0, get(15) != 0,
       get(29, 2)};
  b = {getOperandType(form.kind, get(10, 3)), get(14) != 0, get(16) != 0,
       get(4, 2)};
  n = get(17, 6) * 8;
  m = get(24, 5) * 16;
  saturates = get(3);
  if (get(2) || (isDenseFp4(form.kind) && get(31)))
    fail("the simulator does not model sparse MMAs, or those with K = 96");

  uint32_t reserved = isScaled(form.kind) ? 0x8700004b : 0xe0800040;
  reserved |= form.kind == MmaKind::I8 ? 0x6000 : 0x8;
  require(!(bits & reserved), "sets the bits {0:x}, which must be 0",
          bits & reserved);
  require(form.kind != MmaKind::F16 || a.type == b.type,
          "mixes f16 and bf16 operands");
  if (isScaled(form.kind))
    readScales(form);
  else
    readAccumulator(form.kind);
  checkShape(form);
}

void InstructionDescriptor::checkShape(const Tcgen05Form &form) const {
  unsigned rows = m / form.groupBlocks;
  bool isPair = form.groupBlocks == 2;
  require(rows == kTensorLanes ||
              (rows == kTensorLanes / 2 && (isPair || !scales)),
          "gives M = {0}, which this MMA lacks", m);
  if (scales && rows != kTensorLanes)
    fail("the simulator does not model block scales for a pair with M = 128");
  bool takesSixteens = (form.kind == MmaKind::I8 && (isPair || n > 32)) ||
                       (b.mnMajor && getBits(b.type) <= 8);
  unsigned step = (takesSixteens ? 16 : 8) * form.groupBlocks;
  require(n && n <= kMaxN && n % step == 0,
          "gives N = {0}, not a multiple of {1} up to {2}", n, step, kMaxN);

  require(!(a.mnMajor && form.aInTensorMemory),
          "transposes an A that is in tensor memory");
  require(!(a.mnMajor || b.mnMajor) || !isDenseFp4(form.kind),
          "transposes packed 4-bit operands");
  require(!(a.mnMajor || b.mnMajor) || form.kind != MmaKind::TF32,
          "transposes tf32, which needs a swizzle with atoms of 32 bytes");
}

namespace {
/// One MMA as it acts on one block of its group (PTX ISA, "Data Path Layout
/// Organization"). 128 rows take a lane each. 64 rows take one half of each
/// warp's lanes; but in a pair they take lanes 0 to 63 for the first half of N,
/// and lanes 64 to 127 for the second.
class BlockMma {
public:
  BlockMma(Thread &thread, Block &block, const Tcgen05Form &form,
           const InstructionDescriptor &shape, const TensorAccess &read)
      : thread(thread), block(block), memory(block.tensorMemory), form(form),
        shape(shape), read(read), rows(shape.m / form.groupBlocks),
        skipsLanes(rows < kTensorLanes && form.groupBlocks == 1),
        halves(rows < kTensorLanes && !skipsLanes ? 2 : 1) {}

  /// `parts` are the columns of B that each block of the group holds.
  void run(std::span<MatrixOperand> parts);

private:
  TensorAddress getAddress(Slot slot) const {
    return TensorAddress::unpack(thread.registers.get(slot));
  }
  unsigned getLane(unsigned row, unsigned half) const {
    return skipsLanes ? row / kBandLanes * kLanes + row % kBandLanes
                      : row + half * rows;
  }
  void record(TensorAddress corner, unsigned columns,
              const TensorAccess &access, bool reads);
  MatrixOperand readA(unsigned half);
  void readScales(MatrixOperand &operand, unsigned first, Slot slot,
                  unsigned byte);

  Thread &thread;
  Block &block;
  TensorMemory &memory;
  const Tcgen05Form &form;
  const InstructionDescriptor &shape;
  const TensorAccess &read;
  const unsigned rows;
  const bool skipsLanes;
  const unsigned halves;
};
} // namespace

static MatrixOperand readShared(Thread &thread, Block &block, Slot slot,
                                InstructionDescriptor::Side side,
                                unsigned extent, MmaKind kind,
                                const TensorAccess &read) {
  MatrixOperand operand(side.type, extent,
                        isDenseFp4(kind) ? Packing::Dense
                                         : Packing::HalfChunks);
  MatrixDescriptor::forTcgen05(thread.registers.get<uint64_t>(slot))
      .read(block, operand, side.mnMajor, 0,
            {AccessKind::Read,
             {read.queue->completed, read.number},
             thread.site,
             /*deferred=*/true,
             /*asyncProxy=*/true},
            {thread.clock, 1});
  return operand;
}

void BlockMma::record(TensorAddress corner, unsigned columns,
                      const TensorAccess &access, bool reads) {
  if (corner.lane != 0 && !(skipsLanes && corner.lane == kBandLanes))
    fail("misaligned: a matrix of an MMA with M = {0} cannot start at lane {1} "
         "of tensor memory",
         shape.m, corner.lane);
  if (!skipsLanes)
    return memory.record(corner, kTensorLanes, columns, access, reads);
  for (unsigned lane = corner.lane; lane < kTensorLanes; lane += kLanes)
    memory.record({lane, corner.column}, kBandLanes, columns, access, reads);
}

MatrixOperand BlockMma::readA(unsigned half) {
  if (!form.aInTensorMemory)
    return readShared(thread, block, kA, shape.a, rows, form.kind, read);
  TensorAddress corner = getAddress(kA);
  if (corner.lane != getAddress(kD).lane)
    fail("misaligned: A starts at lane {0} of tensor memory, but the "
         "accumulator at lane {1}",
         corner.lane, getAddress(kD).lane);
  record(corner, kMaxKBytes / sizeof(uint32_t), read, /*reads=*/true);
  MatrixOperand a(shape.a.type, rows,
                  isDenseFp4(form.kind) ? Packing::Dense : Packing::Bytes);
  for (unsigned row = 0; row < rows; ++row)
    a.setAlongK(row, 0,
                reinterpret_cast<const std::byte *>(&memory.at(
                    corner.lane + getLane(row, half), corner.column)),
                kMaxKBytes);
  return a;
}

/// Row or column i has its scales in column i / 32 of lane i % 32, and again in
/// the lanes of each other warp.
void BlockMma::readScales(MatrixOperand &operand, unsigned first, Slot slot,
                          unsigned byte) {
  TensorAddress corner = getAddress(slot);
  record(corner, llvm::divideCeil(first + operand.extent, kLanes), read,
         /*reads=*/true);
  uint32_t used = llvm::maskTrailingOnes<uint32_t>(8 * shape.scales->count)
                  << (8 * byte);
  for (unsigned mn = 0; mn < operand.extent; ++mn) {
    unsigned lane = (first + mn) % kLanes;
    unsigned column = corner.column + (first + mn) / kLanes;
    uint32_t word = memory.at(lane, column);
    operand.setScales(mn, *shape.scales, word, byte);
    for (unsigned copy = lane; copy < kTensorLanes; copy += kLanes)
      if ((memory.at(copy, column) ^ word) & used)
        fail("bad scales: lanes {0} and {1} of column {2} of tensor memory "
             "differ, but each warp's lanes must hold a copy",
             lane, copy, column);
  }
}

void BlockMma::run(std::span<MatrixOperand> parts) {
  unsigned partColumns = shape.n / parts.size();
  llvm::SmallVector<MatrixOperand, 2> a;
  for (unsigned half = 0; half < halves; ++half)
    a.push_back(readA(half));
  if (shape.scales) {
    readScales(a.front(), 0, kScalesOfA, shape.a.scaleByte);
    for (auto [index, b] : llvm::enumerate(parts))
      readScales(b, index * partColumns, kScalesOfB, shape.b.scaleByte);
  }

  TensorAddress d = getAddress(kD);
  bool keeps = thread.registers.getPredicate(kKeeps);
  TensorAccess write = read;
  write.writes = true;
  write.accumulator = uint64_t{thread.registers.get(kD)} << 32 | shape.m << 20 |
                      shape.n << 8 | static_cast<unsigned>(form.kind);
  record(d, shape.n / halves, write, /*reads=*/keeps);

  float sign = shape.a.negates == shape.b.negates ? 1 : -1;
  std::array<float, kMaxN> sums;
  for (auto [index, b] : llvm::enumerate(parts)) {
    unsigned half = index % halves;
    unsigned column = d.column + index / halves * partColumns;
    for (unsigned row = 0; row < rows; ++row) {
      a[half].multiply(row, b, sums.data());
      uint32_t *cells = &memory.at(d.lane + getLane(row, half), column);
      for (unsigned at = 0; at < partColumns; ++at)
        cells[at] = accumulate(shape.accumulator, keeps ? cells[at] : 0,
                               sign * sums[at], shape.saturates);
    }
  }
}

Behavior ptx::tcgen05Mma(Tcgen05Form form) {
  return [=](Thread &thread, Registers registers) {
    TensorMemory &own = thread.block->tensorMemory;
    own.useGroup(form.groupBlocks);
    InstructionDescriptor shape(registers.get(kShape), form);
    TensorAccess read = own.begin(thread, TensorOp::Mma, /*writes=*/false);

    // The even block of a pair has the first rows of A and columns of B.
    llvm::SmallVector<Block *, 2> blocks{thread.block};
    if (form.groupBlocks == 2)
      blocks.insert(thread.block->getRank() % 2 ? blocks.begin() : blocks.end(),
                    &TensorMemory::getPeer(thread));
    llvm::SmallVector<MatrixOperand, 2> parts;
    for (Block *block : blocks)
      parts.push_back(readShared(thread, *block, kB, shape.b,
                                 shape.n / blocks.size(), form.kind, read));
    for (Block *block : blocks)
      BlockMma(thread, *block, form, shape, read).run(parts);
  };
}
