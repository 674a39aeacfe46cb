// What each GPU architecture offers.

#ifndef TILE_SUPPORT_TARGET_H
#define TILE_SUPPORT_TARGET_H

#include "mlir/IR/Location.h"
#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir::tile {

constexpr int64_t kWarpSize = 32;
constexpr int64_t kWarpsPerGroup = 4;
constexpr int64_t kMaxWarps = 32;
constexpr int64_t kRegistersPerSM = 65536;
/// The shared memory that the driver keeps for itself in each block.
constexpr int64_t kReservedSharedBytes = 1024;

/// Module attributes that record the target, from the first target-specific
/// pass on.
constexpr StringLiteral kArchAttr = "tile_gpu.arch";
constexpr StringLiteral kAbiAttr = "tile_gpu.abi";

struct Target {
  /// The compute capability: 90 for sm_90a.
  int sm = 90;
  /// The calling convention: `native` or `portable`.
  bool native = false;

  /// Accepts an architecture with or without its `a` or `f` suffix. Reports an
  /// unknown architecture or convention at `loc`.
  static FailureOr<Target> parse(StringRef arch, StringRef abi, Location loc);
  /// The target recorded on the module that is, or holds, `op`.
  static FailureOr<Target> of(Operation *op);
  void recordOn(Operation *module) const;

  /// The name for LLVM and ptxas. From sm_90 on it has the `a` suffix, without
  /// which ptxas allows only 48 KiB of static shared memory.
  std::string getName() const;
  bool hasWgmma() const { return sm == 90; }
  bool hasTma() const { return sm == 90; }
  int64_t getSharedBytesPerSM() const;
  int64_t getMaxSharedBytesPerBlock() const;
};

} // namespace mlir::tile

#endif // TILE_SUPPORT_TARGET_H
