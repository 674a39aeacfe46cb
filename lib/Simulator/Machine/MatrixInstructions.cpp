// ldmatrix, stmatrix, mma and wgmma.
//
// In every fragment that PTX defines for these shapes, a register holds four
// bytes of one row, and lane 4g + t holds bytes 4t to 4t + 3 of a 16-byte chunk
// of row g. The registers of a fragment differ in which 8 rows and which chunk.

#include "Simulator/Machine/MatrixOperand.h"
#include "Simulator/Machine/TensorMap.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir::tile::sim;
using ptx::MmaForm;

static constexpr unsigned kWarpRows = 16;
static constexpr unsigned kLanesPerRow = 4, kRegisterBytes = 4;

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

/// An MMA of 4-bit operands with this K gives each a byte.
static constexpr unsigned kPaddedK = 32;

static Packing getPacking(const MmaForm &form) {
  return form.k == kPaddedK ? Packing::Bytes : Packing::Dense;
}

static unsigned getKBytes(const MmaForm &form) {
  unsigned bits = getBits(form.a);
  return form.k * (form.k == kPaddedK ? std::max(bits, 8U) : bits) / 8;
}

static unsigned countAccumulators(const MmaForm &form) {
  return kWarpRows * form.n / kLanes * getBits(form.accumulator) / 32;
}

static unsigned countFragmentRegisters(const MmaForm &form, unsigned extent) {
  return extent * getKBytes(form) / kLanes / kRegisterBytes;
}

/// Registers step through the groups of 8 rows first, then along K.
static MatrixOperand readFragment(std::span<Thread> lanes, unsigned firstSlot,
                                  const MmaForm &form, NumberType type,
                                  unsigned extent) {
  MatrixOperand operand(type, extent, getPacking(form), getKBytes(form));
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
static void addToElement(const MmaForm &form, Registers registers,
                         unsigned index, float sum, bool keeps) {
  auto add = [&](uint32_t old) {
    return accumulate(form.accumulator, keeps ? old : 0, sum, form.saturates);
  };
  if (form.accumulator != NumberType::F16)
    return registers.set(index, add(registers.get(index)));
  Registers half{registers.at(index / 2) + index % 2 * sizeof(uint16_t)};
  half.set(0, static_cast<uint16_t>(add(half.get<uint16_t>(0))));
}

/// A thread holds two neighbours of row g, then the same of row g + 8, for each
/// group of 8 columns in turn.
static void multiply(std::span<Thread> lanes, const MmaForm &form,
                     const MatrixOperand &a, const MatrixOperand &b,
                     bool keeps) {
  for (unsigned row = 0; row < kWarpRows; ++row) {
    std::array<float, kMaxN> sums;
    a.multiply(row, b, sums.data());
    for (unsigned column = 0; column < form.n; ++column) {
      Thread &lane = lanes[row % kCoreRows * kLanesPerRow + column % 8 / 2];
      addToElement(form, lane.registers,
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

/// In each quad of lanes, the selected pair has the scales of A's rows g and
/// g + 8, and the selected lane those of B's column g.
static void readScales(std::span<Thread> lanes, unsigned firstSlot,
                       ptx::BlockScales scales, MatrixOperand &operand) {
  unsigned sources = operand.extent / kCoreRows;
  auto byte = lanes[0].registers.get<uint16_t>(firstSlot + 1);
  auto selector = lanes[0].registers.get<uint16_t>(firstSlot + 2);
  if (selector * sources >= kLanesPerRow)
    fail("bad scales: the thread selector is {0}, not below {1}", selector,
         kLanesPerRow / sources);
  for (unsigned mn = 0; mn < operand.extent; ++mn) {
    Thread &source = lanes[mn % kCoreRows * kLanesPerRow + selector * sources +
                           mn / kCoreRows];
    operand.setScales(mn, scales, source.registers.get(firstSlot), byte);
  }
}

static Behavior runMma(MmaForm form, std::optional<ptx::BlockScales> scales) {
  return [=](Thread &thread, Registers) {
    Block &block = *thread.block;
    if (!block.meetFullWarp(thread))
      return;
    std::span<Thread> lanes = block.getLanes(thread.getWarp());
    unsigned aSlot = countAccumulators(form);
    unsigned bSlot = aSlot + countFragmentRegisters(form, kWarpRows);
    MatrixOperand a = readFragment(lanes, aSlot, form, form.a, kWarpRows);
    MatrixOperand b = readFragment(lanes, bSlot, form, form.b, kCoreRows);
    if (scales) {
      unsigned slot = bSlot + countFragmentRegisters(form, kCoreRows);
      readScales(lanes, slot, *scales, a);
      readScales(lanes, slot + 3, *scales, b);
    }
    multiply(lanes, form, a, b, /*keeps=*/true);
    block.dismissWarp(thread);
  };
}

Behavior ptx::mma(MmaForm form) {
  if (!hasValidTypes(form) || form.n != kCoreRows ||
      (getKBytes(form) != kChunkBytes && getKBytes(form) != kMaxKBytes))
    return nullptr;
  return runMma(form, std::nullopt);
}

Behavior ptx::scaledMma(MmaForm form, BlockScales scales) {
  using enum NumberType;
  auto isValid = [&](NumberType type) {
    return type == E2M1 ||
           (form.k == kPaddedK && (type == E4M3 || type == E5M2));
  };
  if (!isValid(form.a) || !isValid(form.b) || form.accumulator != F32 ||
      form.n != kCoreRows || getKBytes(form) != kMaxKBytes ||
      (form.k == kPaddedK) != (scales.count == 1) ||
      (scales.type == E4M3 && scales.count != 4))
    return nullptr;
  return runMma(form, scales);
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
  MatrixOperand b(form.b, form.n, Packing::Dense);
  MatrixDescriptor::forWgmma(operands.get<uint64_t>(bSlot))
      .read(block, b, form.bMnMajor, 0, access,
            block.getClocks(firstWarp, kGroupWarps));
  for (unsigned rank = 0; rank < kGroupWarps; ++rank) {
    std::span<Thread> lanes = block.getLanes(firstWarp + rank);
    MatrixOperand a = form.aInRegisters
                          ? readFragment(lanes, aSlot, form, form.a, kWarpRows)
                          : MatrixOperand(form.a, kWarpRows, Packing::Dense);
    if (!form.aInRegisters)
      MatrixDescriptor::forWgmma(operands.get<uint64_t>(aSlot))
          .read(block, a, form.aMnMajor, rank * kWarpRows, access,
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
