// The functions of a module, on its GPU.

#ifndef TILE_RUNTIME_FUNCTION_H
#define TILE_RUNTIME_FUNCTION_H

#include "Runtime/Device.h"
#include "Runtime/Executor.h"
#include "TileDialect/Runtime/Runtime.h"

namespace tilert {

class Functions {
public:
  /// Copies the cubin's `trailer`, if that holds sequences.
  Functions(DeviceState &device, std::string_view trailer);
  Functions(const Functions &) = delete;
  Functions &operator=(const Functions &) = delete;
  ~Functions();

  /// Loads it, the first time.
  TileRtFunctionImpl &get(const std::string &name);

  std::vector<const char *> names;

private:
  void loadKernels(const Sequence &sequence);
  std::shared_ptr<Block> loadGlobal(size_t number, const Stream &stream);

  DeviceState &device;
  std::string bytes;
  Sequences sequences;
  std::mutex loading;
  // Each by its number. The functions share kernels and globals.
  std::vector<std::optional<Kernel>> kernels;
  std::vector<std::weak_ptr<Block>> globals;
  std::vector<std::unique_ptr<TileRtFunctionImpl>> loaded;
};

} // namespace tilert

#endif // TILE_RUNTIME_FUNCTION_H
