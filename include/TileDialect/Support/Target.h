// What each GPU architecture offers.

#ifndef TILEDIALECT_SUPPORT_TARGET_H
#define TILEDIALECT_SUPPORT_TARGET_H

#include "mlir/IR/Location.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/BitmaskEnum.h"

#include <string>

namespace mlir::tile {

constexpr int64_t kWarpSize = 32;
constexpr int64_t kWarpsPerGroup = 4;
constexpr int64_t kMaxWarps = 32;
constexpr int64_t kMaxBlocksPerSM = 32;
constexpr int64_t kRegistersPerSM = 65536;
/// What L2 readily gives an SM.
constexpr int64_t kL2BytesPerCycle = 56;
/// The shared memory that the driver keeps for itself in each block.
constexpr int64_t kReservedSharedBytes = 1024;

/// Tensor memory, where an SM has it: lanes by columns of 32-bit cells.
constexpr int64_t kTensorMemoryLanes = 128;
constexpr int64_t kTensorMemoryColumns = 512;

/// Module attributes that record the target, from the first target-specific
/// pass on.
constexpr StringLiteral kArchAttr = "tile_gpu.arch";
constexpr StringLiteral kAbiAttr = "tile_gpu.abi";

enum class Feature : uint32_t { // NOLINT(performance-enum-size): it will grow.
  None = 0,
  /// Casts of pairs to and from fp8.
  Fp8Casts = 1 << 0,
  /// Casts to tf32 with ties to even.
  Tf32Nearest = 1 << 1,
  /// `stmatrix`.
  MatrixStore = 1 << 2,
  /// Atomic sums of bf16, and of vectors of floats.
  WideAtomics = 1 << 3,
  /// Programmatic dependent launch.
  Pdl = 1 << 4,
  /// Clusters, `mbarrier.try_wait` and `elect.sync`.
  Clusters = 1 << 5,
  /// An `a` suffix, without which ptxas refuses the features below and more
  /// than 48 KiB of static shared memory. Such code runs on no other card.
  SpecificName = 1 << 6,
  /// Bulk copies, and tensor maps that a kernel builds itself.
  Tma = 1 << 7,
  /// TMA writes to other blocks of a cluster. Elsewhere ptxas makes a call into
  /// the driver of any copy to `shared::cluster`.
  Multicast = 1 << 8,
  /// `setmaxnreg`.
  RegisterTransfer = 1 << 9,
  /// `wgmma`.
  Wgmma = 1 << 10,
  /// Tensor cores that take fp8 by `mma.sync`. Elsewhere ptxas widens it to
  /// f16.
  Fp8MmaSync = 1 << 11,
  /// `mma.sync` with block scales, on fp8 and fp4.
  ScaledMmaSync = 1 << 12,
  /// Casts of pairs to and from fp4.
  Fp4Casts = 1 << 13,
  /// `tcgen05` and its tensor memory.
  Tcgen05 = 1 << 14,
  /// `tcgen05.mma` on i8.
  Tcgen05Int8 = 1 << 15,
  /// Spills must be taken to cost, since none has been timed on such a card.
  CostlySpills = 1 << 16,
  LLVM_MARK_AS_BITMASK_ENUM(CostlySpills)
};
LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

/// One row of the table of GPUs. Rates are for one SM and one cycle. Only those
/// of sm_90a were measured; the others follow from NVIDIA's peak figures.
struct Architecture {
  /// The compute capability: 90 for sm_90a.
  int sm;
  Feature features;
  int64_t sharedKiB;
  int64_t maxResidentWarps;
  /// Results times bytes of depth, by `mma.sync`.
  int64_t mmaSyncRate;
  /// The same by `wgmma`.
  int64_t wgmmaRate = 0;
  /// The same by `tcgen05.mma`.
  int64_t tcgen05Rate = 0;

  /// Accepts a name with or without its `a` or `f` suffix. Null if unknown.
  static const Architecture *find(StringRef name);
  bool has(Feature feature) const { return (features & feature) == feature; }
};

struct Target : Architecture {
  /// The calling convention: `native` or `portable`.
  bool native = false;

  /// Accepts an architecture with or without its `a` or `f` suffix. Reports an
  /// unknown architecture or convention at `loc`.
  static FailureOr<Target> parse(StringRef arch, StringRef abi, Location loc);
  /// The target recorded on the module that is, or holds, `op`.
  static FailureOr<Target> of(Operation *op);
  void recordOn(Operation *module) const;

  /// The name for LLVM and ptxas.
  std::string getName() const;
  bool hasWgmma() const { return has(Feature::Wgmma); }
  bool hasTcgen05() const { return has(Feature::Tcgen05); }
  bool hasTma() const { return has(Feature::Tma); }
  int64_t getSharedBytesPerSM() const { return sharedKiB * 1024; }
  int64_t getMaxSharedBytesPerBlock() const;
};

} // namespace mlir::tile

#endif // TILEDIALECT_SUPPORT_TARGET_H
