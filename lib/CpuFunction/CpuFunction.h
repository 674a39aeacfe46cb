// Runs a whole function in the simulator or the interpreter, by the launch
// sequence and the executor that a GPU would use.

#ifndef TILE_CPUFUNCTION_CPUFUNCTION_H
#define TILE_CPUFUNCTION_CPUFUNCTION_H

#include "Compiler/Functions.h"
#include "Runtime/Executor.h"
#include "Simulator/Simulator.h"
#include "Target/Sequence/LaunchSequence.h"
#include "TileDialect/Compiler/Compile.h"

namespace mlir::tile {

class CpuFunction final : private tilert::Machine {
public:
  struct Options {
    bool interprets = false;
    /// For the simulator.
    CompileOptions compile;
    sim::Options simulate;
  };

  /// Null on failure. The context of `function` must outlive the result.
  static std::unique_ptr<CpuFunction> create(func::FuncOp function,
                                             Options options);

  TileRtSignature getSignature() const { return executor->signature.get(); }

  /// As `tileRtCall`, on host memory. Every failure is also a diagnostic, and
  /// that of a kernel is TILE_RT_DRIVER_ERROR.
  TileRtStatus call(std::span<const TileRtValue> arguments,
                    std::span<TileRtValue> results,
                    const TileRtAllocator &allocator);

private:
  CpuFunction(Partitioned parts, LaunchSequence sequence, Options options)
      : parts(std::move(parts)), sequence(std::move(sequence)),
        options(std::move(options)), lowered(this->sequence.kernels.size()) {}

  TileRtStatus guard(function_ref<void()> body);
  std::shared_ptr<tilert::Block> loadGlobal(size_t number) const;
  LogicalResult simulate(size_t kernel, std::array<uint32_t, 3> grid,
                         std::span<const tilert::Register> operands);

  void launch(size_t kernel, std::array<uint32_t, 3> grid,
              std::span<const tilert::Register> operands) override;
  void copy(void *destination, const void *source, size_t bytes) override;
  void read(void *destination, const void *source, size_t bytes) override {
    copy(destination, source, bytes);
  }

  struct Lowered {
    OwningOpRef<ModuleOp> module;
    FailureOr<sim::Kernel> kernel = failure();
  };

  Partitioned parts;
  LaunchSequence sequence;
  Options options;
  /// Each kernel is lowered at its first launch.
  std::vector<Lowered> lowered;
  std::optional<tilert::Executor> executor;
};

} // namespace mlir::tile

#endif // TILE_CPUFUNCTION_CPUFUNCTION_H
