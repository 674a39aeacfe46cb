// Carries out launch sequences, for the GPU and for the CPU alike.

#ifndef TILE_RUNTIME_EXECUTOR_H
#define TILE_RUNTIME_EXECUTOR_H

#include "Runtime/Queue.h"
#include "Runtime/Signature.h"

#include <functional>

namespace tilert {

/// A function with its globals in place. Any number of threads may call it.
class Executor {
public:
  /// Gives the memory of a global, with its first contents.
  using LoadGlobal = std::function<std::shared_ptr<Block>(size_t global)>;

  /// Runs the function's initializer. `function` must outlive this.
  Executor(const FunctionRecord &function, const LoadGlobal &loadGlobal,
           Machine &machine, const TileRtAllocator &allocator);

  void call(std::span<const TileRtValue> arguments,
            std::span<TileRtValue> results, Machine &machine,
            const TileRtAllocator &allocator) const;

  const FunctionRecord &function;
  const Signature signature;

private:
  /// By their numbers. Those that the body does not use are null.
  std::vector<std::shared_ptr<Block>> globals;
};

} // namespace tilert

#endif // TILE_RUNTIME_EXECUTOR_H
