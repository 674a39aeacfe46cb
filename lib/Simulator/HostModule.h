// Rewrites a kernel into a module that the host can run.

#ifndef TILE_SIMULATOR_HOSTMODULE_H
#define TILE_SIMULATOR_HOSTMODULE_H

#include "Simulator/Machine/Instructions.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::sim {

/// The kernel's new name, and the function that it calls for each instruction.
constexpr StringLiteral kHostKernelName = "tile_sim_kernel";
constexpr StringLiteral kExecuteName = "tile_sim_execute";

struct HostModule {
  struct Global {
    std::string name, hostName;
    bool writable;
    Buffer::Use use;
  };

  /// Only the LLVM dialect. The kernel takes its `Thread` and nothing else.
  OwningOpRef<ModuleOp> module;
  /// By site.
  std::vector<Behavior> instructions;
  std::vector<Location> locations;
  /// The kernel expects these to be the first buffers of global memory.
  std::vector<Global> globals;
  /// The size of the kernel's array in shared memory: 0 if that is dynamic.
  uint64_t staticSharedBytes = 0;
};

/// Reports any op that the machine does not model.
FailureOr<HostModule> buildHostModule(LLVM::LLVMFuncOp kernel);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_HOSTMODULE_H
