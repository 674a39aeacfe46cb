// The instructions of the simulated machine, each modelled from the PTX ISA.
// A function here takes an instruction's modifiers and returns its behaviour.
// Its comment lists the operands, and after an arrow the results.

#ifndef TILE_SIMULATOR_MACHINE_INSTRUCTIONS_H
#define TILE_SIMULATOR_MACHINE_INSTRUCTIONS_H

#include "Simulator/Machine/Memory.h"
#include "Simulator/Machine/Numbers.h"

#include <cstring>
#include <functional>
#include <string_view>

namespace mlir::tile::sim {

struct Thread;

/// An instruction's operands, which its results then overwrite. Each value
/// starts a new 8-byte slot, and the bytes past its end are unspecified.
struct Registers {
  static constexpr unsigned kSlotBytes = 8;

  std::byte *at(size_t slot) const { return bytes + slot * kSlotBytes; }
  template <typename T = uint32_t>
  T get(size_t slot) const {
    T value;
    std::memcpy(static_cast<void *>(&value), at(slot), sizeof(T));
    return value;
  }
  uint64_t getAddress(size_t slot) const { return get<uint64_t>(slot); }
  bool getPredicate(size_t slot) const { return get<uint8_t>(slot) & 1; }
  template <typename T>
  void set(size_t slot, T value) const {
    std::memcpy(at(slot), &value, sizeof(T));
  }

  std::byte *bytes;
};

/// Empty where the machine does not model what was asked for.
using Behavior = std::function<void(Thread &, Registers)>;

namespace ptx {

// Threads and the launch: ThreadInstructions.cpp.

/// -> value
Behavior readParameter(size_t index);
/// -> value. `name` is PTX's, less the percent sign: "tid.x".
Behavior readSpecialRegister(std::string_view name);
/// x, y, z. Says which tile block the thread runs from here on.
Behavior enterTileBlock();
/// predicate, then the operands of `body`, which has no results.
Behavior predicated(Behavior body);
Behavior trap(std::string reason);
/// format, arguments -> count
Behavior print();
/// message, file, line, function
Behavior failAssertion();

// Loads, stores and atomics: MemoryInstructions.cpp.

struct MemoryOperand {
  Space space;
  uint32_t bytes;
  uint32_t alignment;
  /// Atomic or volatile.
  bool strong = false;
  bool acquires = false;
  bool releases = false;
  Scope scope = Scope::Device;
  /// Whether the value read is used, so that a loop could be waiting for it.
  bool polls = false;
};

enum class AtomicOperation : uint8_t {
  Exchange,
  Add,
  Subtract,
  And,
  Or,
  Xor,
  Max,
  Min,
  UnsignedMax,
  UnsignedMin,
  FloatAdd,
  FloatMax,
  FloatMin
};

/// address, element count. Makes a thread's own variable addressable.
Behavior declareLocal(uint64_t elementBytes);
/// address -> value
Behavior load(MemoryOperand operand);
/// address, value
Behavior store(MemoryOperand operand);
/// address, value -> old value. Float operations act on elements of `type`.
Behavior readModifyWrite(MemoryOperand operand, AtomicOperation operation,
                         NumberType type);
/// address, expected, desired -> old value, success
Behavior compareAndSwap(MemoryOperand operand);
Behavior fenceMemory(Scope scope, bool acquires, bool releases);
/// `Space::Generic` fences both state spaces.
Behavior fenceAsyncProxy(Space space);

// Barriers and warp-wide exchanges: SyncInstructions.cpp.

enum class ShuffleMode : uint8_t { Butterfly, Up, Down, Index };
enum class VoteMode : uint8_t { Any, All, Ballot, Uniform };

/// barrier number, thread count (0 for the whole block)
Behavior barrier(bool waits);
/// mask
Behavior syncWarp();
/// mask, value, lane or offset, segment mask and clamp -> value, in range
Behavior shuffle(ShuffleMode mode);
/// mask, predicate -> result
Behavior vote(VoteMode mode);
/// mask -> elected
Behavior elect();
Behavior setMaxRegisters(uint32_t count, bool increases);
/// address, count
Behavior initMbarrier();
/// address
Behavior invalidateMbarrier();
/// address, count, expected bytes -> state
Behavior arriveOnMbarrier(bool releases);
/// address, parity
Behavior waitOnMbarrier();

// Clusters: Cluster.cpp.

/// shared address, rank -> cluster address
Behavior mapToBlock();
/// shared address, value, mbarrier, rank
Behavior storeAsync(uint32_t bytes);
Behavior fenceMbarrierInit();
Behavior arriveAtCluster(bool releases);
Behavior waitForCluster();

// Asynchronous copies: CopyInstructions.cpp.

enum class AsyncWork : uint8_t { Copies, BulkReads, BulkWrites, Wgmma };
enum class MapField : uint8_t {
  GlobalAddress,
  Rank,
  BoxSize,
  GlobalSize,
  GlobalStride,
  ElementStride,
  ElementType,
  Interleave,
  Swizzle,
  Fill
};

struct TensorLoad {
  unsigned rank;
  /// PTX's `cta_group`, here and below: 2 for a pair of blocks.
  unsigned groupBlocks;
  bool multicasts;
};

/// destination, source, source bytes
Behavior copyAsync(uint32_t bytes);
/// mbarrier
Behavior arriveAfterCopies(bool increments);
/// `BulkWrites` commits the reads of the same stores too.
Behavior commitGroup(AsyncWork work);
Behavior waitForGroups(AsyncWork work, uint32_t pending);
/// destination, map, mbarrier, coordinates, and a mask of blocks to multicast
Behavior loadTensor(TensorLoad form);
/// address, bytes
Behavior prefetchBytes();
/// source, map, coordinates
Behavior storeTensor(unsigned rank, bool adds);
/// map, value
Behavior replaceMapField(MapField field, unsigned ordinal, unsigned valueBytes);
/// destination, source
Behavior publishMap();
/// map
Behavior acquireMap();

// Tensor cores: MatrixInstructions.cpp.

/// Each row of A and column of B has `count` scales, for equal blocks of K.
struct BlockScales {
  NumberType type;
  unsigned count;
};

struct MmaForm {
  NumberType a, b, accumulator;
  unsigned n, k;
  bool saturates = false;
  /// The rest is for wgmma.
  bool aInRegisters = true;
  bool aMnMajor = false;
  bool bMnMajor = false;
};

/// row address -> a register for each matrix
Behavior loadMatrices(unsigned count, bool transposes);
/// row address, a register for each matrix
Behavior storeMatrices(unsigned count, bool transposes);
/// accumulator, a, b -> accumulator. M is 16.
Behavior mma(MmaForm form);
/// The same, with three more operands for each of a and b: its scales, and the
/// selectors of their bytes and threads.
Behavior scaledMma(MmaForm form, BlockScales scales);
/// accumulator, a, b, use accumulator -> accumulator. M is 64.
Behavior wgmma(MmaForm form);
Behavior fenceWgmma();

// Tensor memory: TensorMemoryInstructions.cpp and Tcgen05Mma.cpp.

/// Lanes by bits.
enum class TensorShape : uint8_t {
  L32x32b,
  L16x32bx2,
  L16x64b,
  L16x128b,
  L16x256b
};

struct TensorTransfer {
  TensorShape shape;
  unsigned registers;
  /// Whether a register stands for 16 bits of each of two columns.
  bool isPacked;
};

struct TensorCopy {
  /// Fewer than 128 rows are repeated. A chunk has 16 bytes.
  unsigned rows, chunks;
  /// Whether warps 0 and 1 get the same of 64 rows, rather than 0 and 2.
  bool pairsNeighbours;
  unsigned groupBlocks;
};

enum class MmaKind : uint8_t {
  F16,
  TF32,
  F8F6F4,
  I8,
  MxF8F6F4,
  MxF4,
  MxF4NvF4
};

struct Tcgen05Form {
  MmaKind kind;
  unsigned groupBlocks;
  bool aInTensorMemory;
  unsigned scalesPerRow = 0;
};

/// shared address for the result, columns
Behavior allocateTensorMemory(unsigned groupBlocks);
/// address, columns
Behavior freeTensorMemory(unsigned groupBlocks);
Behavior relinquishTensorMemory(unsigned groupBlocks);
/// address, offset of the second half -> vector
Behavior loadTensorMemory(TensorTransfer form);
/// address, offset of the second half, vector
Behavior storeTensorMemory(TensorTransfer form);
Behavior waitForTensorMemory(bool stores);
Behavior fenceBeforeThreadSync();
Behavior fenceAfterThreadSync();
/// mbarrier, and a mask of blocks to multicast
Behavior commitToMbarrier(unsigned groupBlocks, bool multicasts);
/// address, matrix descriptor
Behavior copyToTensorMemory(TensorCopy form);
/// accumulator, a, b, instruction descriptor, use accumulator, and for the
/// scaled kinds the addresses of a's and of b's scales
Behavior tcgen05Mma(Tcgen05Form form);

// Arithmetic that the host lacks: MathInstructions.cpp.

/// A libdevice function, by its name: "__nv_expf".
Behavior callLibdevice(std::string_view name);
/// An intrinsic, by its name after "llvm.nvvm.": "add.rz.ftz.f".
Behavior callIntrinsic(std::string_view name);
/// a, b, c -> a * b + c, rounded once, on `lanes` 16-bit floats.
Behavior fuseHalves(NumberType type, unsigned lanes);

} // namespace ptx
} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_INSTRUCTIONS_H
