// Loads, stores, atomics and fences.

#include "Simulator/Machine/MemoryInstructions.h"
#include "Simulator/Machine/Block.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::sim;
using ptx::AtomicOperation;
using ptx::MemoryOperand;

namespace {
/// Memory that an instruction is about to access, checked for bounds.
struct Target {
  /// `Space::Generic` for a thread's own variables.
  Space space;
  uint64_t address;
  std::byte *host;
};
} // namespace

static Target resolve(Thread &thread, const MemoryOperand &operand,
                      uint64_t address, bool forWriting) {
  Space space = operand.space;
  if (space == Space::Generic && address >= kSharedWindow) {
    space = Space::Shared;
    address -= kSharedWindow;
  } else if (space == Space::Generic && address >= kGlobalWindow) {
    space = Space::Global;
  }
  if (space != Space::Generic)
    return {space, address,
            thread.block->resolve(space, address, operand.bytes,
                                  operand.alignment, forWriting)};

  if (address % operand.alignment)
    fail("misaligned: the access to a local variable needs an alignment of {0} "
         "bytes",
         operand.alignment);
  for (std::span<std::byte> local : thread.locals) {
    uint64_t offset = address - reinterpret_cast<uintptr_t>(local.data());
    if (offset < local.size() && operand.bytes <= local.size() - offset)
      return {space, address, local.data() + offset};
  }
  fail("out of bounds: {0} of {1} bytes at a generic address that is in no "
       "variable of the thread",
       forWriting ? "write" : "read", operand.bytes);
}

static void record(Thread &thread, const Target &target, uint32_t bytes,
                   const Access &access) {
  if (target.space != Space::Generic)
    thread.block->record(target.space, target.address, bytes, access,
                         {thread.clock, 1});
}

void sim::readGeneric(Thread &thread, uint64_t address,
                      std::span<std::byte> into) {
  MemoryOperand operand{Space::Generic, static_cast<uint32_t>(into.size()), 1};
  std::memcpy(into.data(), resolve(thread, operand, address, false).host,
              into.size());
}

/// A block that waits at a counter, such as the grid barrier's, must see it
/// before this thread releases more through it. Otherwise all that the thread
/// has done since would seem to be ordered before the waiting block's work.
static void letPollersLook(Thread &thread) {
  if (thread.block->device.isCrowded)
    thread.block->giveWay(thread);
}

/// Lets others go first where that may matter, then finds a strong access's
/// memory.
static Target approach(Thread &thread, const MemoryOperand &operand,
                       uint64_t address, bool mayWrite) {
  Block &block = *thread.block;
  if (uint64_t trips =
          operand.polls ? thread.polls.add(thread.site, address) : 0) {
    block.device.spinTrips = std::max(block.device.spinTrips, trips);
    block.spin(thread);
  }
  if (operand.releases)
    letPollersLook(thread);
  block.maybeYield(thread);
  return resolve(thread, operand, address, mayWrite);
}

static Node release(Thread &thread, Scope scope) {
  Node node = thread.block->device.order.release(*thread.clock,
                                                 {thread.tileBlock, scope});
  thread.tick();
  return node;
}

/// Adds what a strong write releases to the `sequence` that it continues.
static void publish(Thread &thread, const MemoryOperand &operand,
                    const Target &target, Releases &sequence) {
  Device &device = thread.block->device;
  bool isLock =
      target.space == Space::Global &&
      device.launch.memory.getBuffer(target.address).use == Buffer::Use::Lock;
  if (operand.releases) {
    thread.lastRelease = release(thread, operand.scope);
    thread.lastReleaseAddress = target.address;
  }
  for (Node fence : thread.lastFences)
    if (fence)
      device.order.publish(sequence, fence, isLock);
  if (thread.lastReleaseAddress == target.address)
    device.order.publish(sequence, thread.lastRelease, isLock);
}

/// Checks and orders a strong access.
static void accessStrongly(Thread &thread, const MemoryOperand &operand,
                           const Target &target, bool reads, bool writes) {
  if (target.space == Space::Generic)
    return;
  AtomicOrder &order = thread.block->device.order;
  Access access = thread.makeAccess(writes ? AccessKind::AtomicWrite
                                           : AccessKind::AtomicRead);
  access.scope = operand.scope;
  access.updates = reads && writes;

  Releases seen;
  if (const Access *last =
          thread.block->getLastWrite(target.space, target.address);
      reads && last &&
      (target.space == Space::Shared ||
       order.areMorallyStrong(last->getReach(), access.getReach())))
    seen = last->carried;
  thread.observed = order.join(thread.observed, seen);
  if (operand.acquires)
    order.acquire(thread.now(), access.getReach(), seen);
  if (writes) {
    access.carried = seen;
    publish(thread, operand, target, access.carried);
  }
  record(thread, target, operand.bytes, access);
}

static void overwrite(Thread &thread, std::byte *host, const std::byte *value,
                      uint32_t bytes) {
  thread.block->device.changes += std::memcmp(host, value, bytes) != 0;
  std::memcpy(host, value, bytes);
}

Behavior ptx::declareLocal(uint64_t elementBytes) {
  return [=](Thread &thread, Registers registers) {
    std::span<std::byte> local(registers.get<std::byte *>(0),
                               registers.get(1) * elementBytes);
    std::erase_if(thread.locals, [&](std::span<std::byte> other) {
      return other.data() == local.data();
    });
    thread.locals.push_back(local);
    // All ones is a NaN in most float types, so a stray read tends to show.
    std::ranges::fill(local, std::byte{0xff});
  };
}

Behavior ptx::load(MemoryOperand operand) {
  if (operand.strong)
    return [=](Thread &thread, Registers registers) {
      Target target = approach(thread, operand, registers.getAddress(0), false);
      accessStrongly(thread, operand, target, /*reads=*/true, /*writes=*/false);
      std::memcpy(registers.at(0), target.host, operand.bytes);
    };
  return [=](Thread &thread, Registers registers) {
    Target target = resolve(thread, operand, registers.getAddress(0), false);
    record(thread, target, operand.bytes, thread.makeAccess(AccessKind::Read));
    std::memcpy(registers.at(0), target.host, operand.bytes);
  };
}

Behavior ptx::store(MemoryOperand operand) {
  if (operand.strong)
    return [=](Thread &thread, Registers registers) {
      Target target = approach(thread, operand, registers.getAddress(0), true);
      accessStrongly(thread, operand, target, /*reads=*/false, /*writes=*/true);
      overwrite(thread, target.host, registers.at(1), operand.bytes);
    };
  return [=](Thread &thread, Registers registers) {
    Target target = resolve(thread, operand, registers.getAddress(0), true);
    Access access = thread.makeAccess(AccessKind::Write);
    access.rewritesValue =
        std::memcmp(target.host, registers.at(1), operand.bytes) == 0;
    record(thread, target, operand.bytes, access);
    thread.block->device.changes +=
        target.space == Space::Global && !access.rewritesValue;
    std::memcpy(target.host, registers.at(1), operand.bytes);
  };
}

static uint64_t combine(AtomicOperation operation, NumberType type,
                        unsigned bits, uint64_t old, uint64_t value) {
  bool isBelow =
      llvm::SignExtend64(old, bits) < llvm::SignExtend64(value, bits);
  switch (operation) {
  case AtomicOperation::Exchange:
    return value;
  case AtomicOperation::Add:
    return old + value;
  case AtomicOperation::Subtract:
    return old - value;
  case AtomicOperation::And:
    return old & value;
  case AtomicOperation::Or:
    return old | value;
  case AtomicOperation::Xor:
    return old ^ value;
  case AtomicOperation::Max:
    return isBelow ? value : old;
  case AtomicOperation::Min:
    return isBelow ? old : value;
  case AtomicOperation::UnsignedMax:
    return std::max(old, value);
  case AtomicOperation::UnsignedMin:
    return std::min(old, value);
  case AtomicOperation::FloatAdd:
    return encode(decode(old, type) + decode(value, type), type);
  case AtomicOperation::FloatMax:
    return encode(std::fmax(decode(old, type), decode(value, type)), type);
  case AtomicOperation::FloatMin:
    return encode(std::fmin(decode(old, type), decode(value, type)), type);
  }
  llvm_unreachable("every operation is handled");
}

Behavior ptx::readModifyWrite(MemoryOperand operand, AtomicOperation operation,
                              NumberType type) {
  unsigned elementBytes = operation >= AtomicOperation::FloatAdd
                              ? getBits(type) / 8
                              : std::min(operand.bytes, 8U);
  // atom.add.f32 flushes subnormals in global memory, but not in shared.
  bool flushes = operation == AtomicOperation::FloatAdd &&
                 type == NumberType::F32 && operand.space == Space::Global;
  auto flush = [=](uint64_t bits) {
    if (!flushes)
      return bits;
    return encode(flushSubnormal(static_cast<float>(decode(bits, type))), type);
  };
  return [=](Thread &thread, Registers registers) {
    Target target = approach(thread, operand, registers.getAddress(0), true);
    accessStrongly(thread, operand, target, /*reads=*/true, /*writes=*/true);
    std::byte *host = target.host;
    for (unsigned offset = 0; offset < operand.bytes; offset += elementBytes) {
      uint64_t old = 0, value = 0;
      std::memcpy(&old, host + offset, elementBytes);
      std::memcpy(&value, registers.at(1) + offset, elementBytes);
      uint64_t result = flush(
          combine(operation, type, elementBytes * 8, flush(old), flush(value)));
      overwrite(thread, host + offset, reinterpret_cast<std::byte *>(&result),
                elementBytes);
      std::memcpy(registers.at(0) + offset, &old, elementBytes);
    }
  };
}

Behavior ptx::compareAndSwap(MemoryOperand operand) {
  if (operand.bytes > Registers::kSlotBytes)
    return nullptr;
  return [=](Thread &thread, Registers registers) {
    Target target = approach(thread, operand, registers.getAddress(0), true);
    std::byte *host = target.host;
    bool matches = std::memcmp(host, registers.at(1), operand.bytes) == 0;
    accessStrongly(thread, operand, target, /*reads=*/true, /*writes=*/matches);
    std::memcpy(registers.at(0), host, operand.bytes);
    registers.set(1, matches);
    if (matches)
      overwrite(thread, host, registers.at(2), operand.bytes);
  };
}

Behavior ptx::fenceMemory(Scope scope, bool acquires, bool releases) {
  return [=](Thread &thread, Registers) {
    if (acquires) {
      thread.block->device.order.acquire(
          thread.now(), {thread.tileBlock, scope}, thread.observed);
      if (scope == Scope::Device)
        thread.observed = {};
    }
    if (!releases)
      return;
    letPollersLook(thread);
    // It stands for the earlier fences of no wider scope.
    auto rank = static_cast<size_t>(scope);
    std::fill_n(thread.lastFences.begin(), rank, 0);
    thread.lastFences[rank] = release(thread, scope);
  };
}

Behavior ptx::fenceAsyncProxy(Space space) {
  return [=](Thread &thread, Registers) {
    for (Space fenced : {Space::Shared, Space::Global})
      if (space == fenced || space == Space::Generic)
        thread.clock->fence(fenced);
    thread.tick();
  };
}
