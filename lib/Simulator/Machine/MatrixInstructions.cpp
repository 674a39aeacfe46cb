// ldmatrix, stmatrix, mma and wgmma.
//
// In every fragment that PTX defines for these shapes, a register holds four
// bytes of one row, and lane 4g + t holds bytes 4t to 4t + 3 of a 16-byte chunk
// of row g. The registers of a fragment differ in which 8 rows and which chunk.

#include "Simulator/Machine/Block.h"
#include "Simulator/Machine/TensorMap.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir::tile::sim;
using ptx::MmaForm;

static constexpr unsigned kCoreRows = 8, kWarpRows = 16;
static constexpr unsigned kLanesPerRow = 4, kRegisterBytes = 4;
/// The most that an instruction takes along K, and along N.
static constexpr unsigned kMaxKBytes = 32, kMaxN = 256;

/// Calls `move(host, lane, half)` for each 16-bit element of one 8x8 matrix.
template <typename Mover>
static void forEachElement(Thread &leader, unsigned matrix, bool transposes,
                           const Access &access, Mover move) {
  Block &block = *leader.block;
  std::span<Thread> lanes = block.getLanes(leader.getWarp());
  for (unsigned row = 0; row < kCoreRows; ++row) {
    Thread &owner = lanes[matrix * kCoreRows + row];
    std::byte *host =
        block.access(Space::Shared, owner.registers.getAddress(0), kChunkBytes,
                     kChunkBytes, access, {owner.clock, 1});
    for (unsigned column = 0; column < kCoreRows; ++column) {
      unsigned element =
          transposes ? column * kCoreRows + row : row * kCoreRows + column;
      move(host + column * sizeof(uint16_t), element / 2, element % 2);
    }
  }
}

Behavior ptx::loadMatrices(unsigned count, bool transposes) {
  return [=](Thread &thread, Registers) {
    Block &block = *thread.block;
    if (!block.meetFullWarp(thread))
      return;
    Access access{AccessKind::Read, block.stepWarp(thread.getWarp()),
                  thread.site};
    std::array<std::array<std::array<uint16_t, 2>, 4>, kLanes> results;
    for (unsigned matrix = 0; matrix < count; ++matrix)
      forEachElement(thread, matrix, transposes, access,
                     [&](std::byte *host, unsigned lane, unsigned half) {
                       std::memcpy(&results[lane][matrix][half], host,
                                   sizeof(uint16_t));
                     });
    for (Thread &lane : block.getLanes(thread.getWarp()))
      for (unsigned matrix = 0; matrix < count; ++matrix)
        lane.registers.set(matrix, results[lane.getLane()][matrix]);
    block.dismissWarp(thread);
  };
}

Behavior ptx::storeMatrices(unsigned count, bool transposes) {
  return [=](Thread &thread, Registers) {
    Block &block = *thread.block;
    if (!block.meetFullWarp(thread))
      return;
    Access access{AccessKind::Write, block.stepWarp(thread.getWarp()),
                  thread.site};
    std::span<Thread> lanes = block.getLanes(thread.getWarp());
    for (unsigned matrix = 0; matrix < count; ++matrix)
      forEachElement(thread, matrix, transposes, access,
                     [&](std::byte *host, unsigned lane, unsigned half) {
                       std::memcpy(host,
                                   lanes[lane].registers.at(1 + matrix) +
                                       half * sizeof(uint16_t),
                                   sizeof(uint16_t));
                     });
    block.dismissWarp(thread);
  };
}

namespace {
/// A's 16 rows for one warp, or B's N columns, by k and then by row or column.
/// Floats hold the 8-bit integers, and sums of 32 products of them, exactly.
class Operand {
public:
  Operand(NumberType type, unsigned extent)
      : type(type), elementBytes(getBits(type) / 8), extent(extent),
        values(size_t{extent} * kMaxKBytes / elementBytes) {}

  /// Takes `bytes` that run along K, from byte `kByte` of row or column `mn`.
  void setAlongK(unsigned mn, unsigned kByte, const std::byte *from,
                 unsigned bytes) {
    set(kByte / elementBytes * extent + mn, extent, from, bytes);
  }
  void setAlongMN(unsigned mn, unsigned k, const std::byte *from,
                  unsigned bytes) {
    set(k * extent + mn, 1, from, bytes);
  }
  const float *at(unsigned k) const { return &values[size_t{k} * extent]; }
  unsigned getExtent() const { return extent; }

private:
  void set(size_t index, size_t stride, const std::byte *from, unsigned bytes) {
    for (unsigned at = 0; at < bytes; at += elementBytes, index += stride) {
      uint32_t bits = 0;
      for (unsigned byte = 0; byte < elementBytes; ++byte)
        bits |= std::to_integer<uint32_t>(from[at + byte]) << (8 * byte);
      values[index] = static_cast<float>(decode(bits, type));
    }
  }

  NumberType type;
  unsigned elementBytes, extent;
  std::vector<float> values;
};
} // namespace

static unsigned getKBytes(const MmaForm &form) {
  return form.k * getBits(form.a) / 8;
}

static unsigned countAccumulators(const MmaForm &form) {
  return kWarpRows * form.n / kLanes * getBits(form.accumulator) / 32;
}

static unsigned countFragmentRegisters(const MmaForm &form, unsigned extent) {
  return extent * getKBytes(form) / kLanes / kRegisterBytes;
}

/// Registers step through the groups of 8 rows first, then along K.
static Operand readFragment(std::span<Thread> lanes, unsigned firstSlot,
                            const MmaForm &form, NumberType type,
                            unsigned extent) {
  Operand operand(type, extent);
  unsigned rowGroups = extent / kCoreRows;
  unsigned count = countFragmentRegisters(form, extent);
  for (Thread &lane : lanes)
    for (unsigned index = 0; index < count; ++index)
      operand.setAlongK(index % rowGroups * kCoreRows +
                            lane.getLane() / kLanesPerRow,
                        index / rowGroups * kChunkBytes +
                            lane.getLane() % kLanesPerRow * kRegisterBytes,
                        lane.registers.at(firstSlot + index), kRegisterBytes);
  return operand;
}

/// Adds `sum` to element `index` of a thread's accumulator.
static void accumulate(const MmaForm &form, Registers registers, unsigned index,
                       float sum, bool keeps) {
  if (form.accumulator == NumberType::F32) {
    registers.set(index, keeps ? registers.get<float>(index) + sum : sum);
  } else if (form.accumulator == NumberType::S32) {
    int64_t total =
        static_cast<int64_t>(sum) + (keeps ? registers.get<int32_t>(index) : 0);
    if (form.saturates)
      total = std::clamp<int64_t>(total, INT32_MIN, INT32_MAX);
    registers.set(index, static_cast<uint32_t>(total));
  } else {
    Registers half{registers.at(index / 2) + index % 2 * sizeof(uint16_t)};
    double old = keeps ? decode(half.get<uint16_t>(0), NumberType::F16) : 0;
    half.set(0, static_cast<uint16_t>(encode(old + sum, NumberType::F16)));
  }
}

/// A thread holds two neighbours of row g, then the same of row g + 8, for each
/// group of 8 columns in turn.
static void multiply(std::span<Thread> lanes, const MmaForm &form,
                     const Operand &a, const Operand &b, bool keeps) {
  for (unsigned row = 0; row < kWarpRows; ++row) {
    std::array<float, kMaxN> sums;
    std::fill_n(sums.begin(), form.n, 0.0F);
    for (unsigned k = 0; k < form.k; ++k) {
      float left = a.at(k)[row];
      const float *right = b.at(k);
      for (unsigned column = 0; column < form.n; ++column)
        sums[column] += left * right[column];
    }
    for (unsigned column = 0; column < form.n; ++column) {
      Thread &lane = lanes[row % kCoreRows * kLanesPerRow + column % 8 / 2];
      accumulate(form, lane.registers,
                 column / 8 * 4 + row / kCoreRows * 2 + column % 2,
                 sums[column], keeps);
    }
  }
}

static bool hasValidTypes(const MmaForm &form) {
  using enum NumberType;
  auto isOneOf = [](NumberType type, NumberType first, NumberType second) {
    return type == first || type == second;
  };
  if (isOneOf(form.a, S8, U8))
    return isOneOf(form.b, S8, U8) && form.accumulator == S32;
  if (isOneOf(form.a, E4M3, E5M2))
    return isOneOf(form.b, E4M3, E5M2) && isOneOf(form.accumulator, F16, F32);
  if (form.a == F16)
    return form.b == F16 && isOneOf(form.accumulator, F16, F32);
  return isOneOf(form.a, BF16, TF32) && form.b == form.a &&
         form.accumulator == F32;
}

Behavior ptx::mma(MmaForm form) {
  if (!hasValidTypes(form) || form.n != kCoreRows ||
      (getKBytes(form) != kChunkBytes && getKBytes(form) != kMaxKBytes))
    return nullptr;
  return [=](Thread &thread, Registers) {
    Block &block = *thread.block;
    if (!block.meetFullWarp(thread))
      return;
    std::span<Thread> lanes = block.getLanes(thread.getWarp());
    unsigned aSlot = countAccumulators(form);
    unsigned bSlot = aSlot + countFragmentRegisters(form, kWarpRows);
    multiply(lanes, form, readFragment(lanes, aSlot, form, form.a, kWarpRows),
             readFragment(lanes, bSlot, form, form.b, kCoreRows),
             /*keeps=*/true);
    block.dismissWarp(thread);
  };
}

namespace {
/// PTX ISA, "Matrix Descriptor Format" and "Canonical Layouts".
struct Descriptor {
  explicit Descriptor(uint64_t bits)
      : start(getField(bits, 0)), leadingBytes(getField(bits, 16)),
        strideBytes(getField(bits, 32)),
        swizzleBytes(bits >> 62 ? 256 >> (bits >> 62) : kChunkBytes) {
    if (bits >> 49 & 7)
      fail("the simulator does not model a matrix descriptor's base offset");
  }
  static uint64_t getField(uint64_t bits, int first) {
    return (bits >> first & 0x3fff) * kChunkBytes;
  }

  uint64_t locateKMajor(uint64_t mn, uint64_t kChunk) const {
    uint64_t kStep = swizzleBytes == kChunkBytes ? leadingBytes : kChunkBytes;
    return swizzle(start + mn % kCoreRows * swizzleBytes +
                       mn / kCoreRows * strideBytes + kChunk * kStep,
                   swizzleBytes);
  }

  /// Without a swizzle, the two offsets trade places.
  uint64_t locateMnMajor(uint64_t mnChunk, uint64_t k) const {
    bool isPlain = swizzleBytes == kChunkBytes;
    uint64_t mnByte = mnChunk * kChunkBytes;
    return swizzle(start + mnByte % swizzleBytes +
                       mnByte / swizzleBytes *
                           (isPlain ? strideBytes : leadingBytes) +
                       k % kCoreRows * swizzleBytes +
                       k / kCoreRows * (isPlain ? leadingBytes : strideBytes),
                   swizzleBytes);
  }

  uint64_t start, leadingBytes, strideBytes, swizzleBytes;
};
} // namespace

/// Reads `operand`'s extent of rows or columns, from `first` on.
static void readShared(Block &block, Operand &operand, Descriptor descriptor,
                       bool mnMajor, unsigned first, const Access &access,
                       Issuers issuers) {
  auto read = [&](uint64_t address) {
    return block.access(Space::Shared, address, kChunkBytes, kChunkBytes,
                        access, issuers);
  };
  if (mnMajor) {
    constexpr unsigned kChunkElements = kChunkBytes / sizeof(uint16_t);
    for (unsigned k = 0; k < kMaxKBytes / sizeof(uint16_t); ++k)
      for (unsigned mn = 0; mn < operand.getExtent(); mn += kChunkElements)
        operand.setAlongMN(
            mn, k,
            read(descriptor.locateMnMajor((first + mn) / kChunkElements, k)),
            kChunkBytes);
    return;
  }
  for (unsigned mn = 0; mn < operand.getExtent(); ++mn)
    for (unsigned chunk = 0; chunk < kMaxKBytes / kChunkBytes; ++chunk)
      operand.setAlongK(mn, chunk * kChunkBytes,
                        read(descriptor.locateKMajor(first + mn, chunk)),
                        kChunkBytes);
}

/// Computes the product at once, and marks its operands in shared memory as
/// being read until a wait: any write that could change the result is a fault.
static void runWgmma(Thread &leader, const MmaForm &form) {
  Block &block = *leader.block;
  unsigned groupIndex = leader.getWarp() / kGroupWarps;
  unsigned firstWarp = groupIndex * kGroupWarps;
  unsigned aSlot = countAccumulators(form);
  unsigned bSlot =
      aSlot + (form.aInRegisters ? countFragmentRegisters(form, kWarpRows) : 1);
  Registers operands = leader.registers;
  bool keeps = operands.getPredicate(bSlot + 1);

  std::optional<Agent> &agent = block.groups[groupIndex].wgmmaAgent;
  if (!agent)
    agent =
        block.addAgent("a wgmma of warp group " + std::to_string(groupIndex));
  for (unsigned warp = firstWarp; warp < firstWarp + kGroupWarps; ++warp) {
    for (Thread &lane : block.getLanes(warp)) {
      auto agrees = [&](unsigned slot) {
        return lane.registers.get<uint64_t>(slot) ==
               operands.get<uint64_t>(slot);
      };
      if (lane.site != leader.site || !agrees(bSlot) ||
          !(form.aInRegisters || agrees(aSlot)) ||
          lane.registers.getPredicate(bSlot + 1) != keeps)
        fail("thread {0} of the warp group runs another wgmma, or gives it "
             "other descriptors",
             lane.id);
      if (!lane.hasFencedWgmma)
        fail("missing fence: no wgmma.fence comes before the first wgmma");
      AsyncQueue &queue = lane.getQueue(ptx::AsyncWork::Wgmma);
      queue.agent = agent;
      queue.lastSite = leader.site;
      queue.issue();
    }
  }

  Access access{AccessKind::Read,
                {*agent, leader.getQueue(ptx::AsyncWork::Wgmma).getIssued()},
                leader.site,
                /*deferred=*/true,
                /*asyncProxy=*/true};
  Operand a(form.a, kWarpRows), b(form.b, form.n);
  readShared(block, b, Descriptor(operands.get<uint64_t>(bSlot)), form.bMnMajor,
             0, access, block.getClocks(firstWarp, kGroupWarps));
  for (unsigned rank = 0; rank < kGroupWarps; ++rank) {
    std::span<Thread> lanes = block.getLanes(firstWarp + rank);
    if (form.aInRegisters)
      a = readFragment(lanes, aSlot, form, form.a, kWarpRows);
    else
      readShared(block, a, Descriptor(operands.get<uint64_t>(aSlot)),
                 form.aMnMajor, rank * kWarpRows, access,
                 block.getClocks(firstWarp + rank));
    multiply(lanes, form, a, b, keeps);
  }
}

Behavior ptx::wgmma(MmaForm form) {
  bool transposes = form.aMnMajor || form.bMnMajor;
  // Above 24, integer shapes come in steps of 16.
  unsigned step = form.accumulator == NumberType::S32 && form.n > 24 ? 16 : 8;
  if (!hasValidTypes(form) || !form.n || form.n > kMaxN || form.n % step ||
      (transposes && getBits(form.a) != 16) ||
      (form.aMnMajor && form.aInRegisters))
    return nullptr;
  return [=](Thread &thread, Registers) {
    Block &block = *thread.block;
    if (!block.meetFullWarp(thread))
      return;
    unsigned groupIndex = thread.getWarp() / kGroupWarps;
    WarpGroup &group = block.groups[groupIndex];
    if (++group.arrivedWarps == kGroupWarps) {
      group.arrivedWarps = 0;
      runWgmma(thread, form);
      for (unsigned rank = 0; rank < kGroupWarps; ++rank)
        block.wake(groupIndex * kGroupWarps + rank, kAllLanes);
    }
    thread.suspend("waits for the rest of its warp group");
  };
}

Behavior ptx::fenceWgmma() {
  return [](Thread &thread, Registers) { thread.hasFencedWgmma = true; };
}
