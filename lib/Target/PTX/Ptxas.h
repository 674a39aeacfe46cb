// Runs NVIDIA's assembler.

#ifndef TILE_TARGET_PTX_PTXAS_H
#define TILE_TARGET_PTX_PTXAS_H

#include "TileDialect/Compiler/Compile.h"

namespace mlir::tile {

struct AssemblerOptions {
  std::string gpuName;
  unsigned optLevel = 3;
  bool lineInfo = false;
  /// The fewest registers to try again with, if that fits more blocks. A count
  /// that is nearly met is tried anyway, unless this is 0.
  int64_t fewestRegisters = 0;
  /// ptxas 13.0 to 13.5 can crash as it serialises wgmma. If this is given,
  /// such a crash sets it, and fails with no diagnostic.
  bool *crashedOnWgmma = nullptr;
  /// ptxas's --register-usage-level, from 0 to 10.
  std::optional<int> registerUsage;
  /// Whether more blocks on an SM are never worth a spill.
  bool avoidsAllSpills = false;
};

struct Cubin {
  std::string bytes;
  std::vector<KernelResources> resources;
};

/// Assembles `ptx`, which came from `module`. What ptxas says about resources
/// and lost performance becomes remarks at the kernels of `module`.
FailureOr<Cubin> assemblePTX(StringRef ptx, const AssemblerOptions &options,
                             ModuleOp module);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_PTXAS_H
