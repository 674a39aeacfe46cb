// This goes through the runtime's own API, which keeps kernels and weights
// alive for the streams and graphs that use them.

#include "Runtime/Function.h"
#include "Runtime/Errors.h"
#include "Runtime/Stream.h"

#include <algorithm>

using namespace tilert;
using detail::check;
using Kernels = std::span<const std::optional<Kernel>>;

namespace {
class Gpu final : public Machine {
public:
  Gpu(TileRtStream stream, Kernels kernels)
      : stream(stream), kernels(kernels) {}

  void launch(size_t number, std::array<uint32_t, 3> grid,
              std::span<const Register> operands) override {
    const Kernel &kernel = *kernels[number];
    const std::span<const TileRtParameter> parameters = kernel.getParameters();
    bits.resize(operands.size());
    arguments.resize(operands.size());
    // The launch refuses a wrong count or size.
    for (size_t index = 0; index < operands.size(); ++index) {
      bits[index] = operands[index].getBits();
      const size_t bytes =
          index < parameters.size() ? parameters[index].bytes : 0;
      arguments[index] = {&bits[index], std::min(bytes, sizeof(uint64_t))};
    }
    const LaunchConfig config{.grid = {grid[0], grid[1], grid[2]}};
    check(tileRtLaunch(stream, &config, kernel.get(), arguments.data(),
                       arguments.size()));
  }
  void copy(void *destination, const void *source, size_t bytes) override {
    check(tileRtMemoryCopy(stream, destination, source, bytes));
  }
  void read(void *destination, const void *source, size_t bytes) override {
    copy(destination, source, bytes);
    check(tileRtStreamSynchronize(stream));
  }

private:
  TileRtStream stream;
  Kernels kernels;
  std::vector<uint64_t> bits;
  std::vector<TileRtArgument> arguments;
};
} // namespace

static TileRtMemoryKind getMemoryKind(TileRtStream stream) {
  return stream->device.hasMemoryPools ? TILE_RT_MEMORY_POOL
                                       : TILE_RT_MEMORY_SYNCHRONOUS;
}

static TileRtAllocator getDefaultAllocator(TileRtStream on) {
  return {.context = on,
          .allocate =
              [](void *context, int, const TileRtValue *, size_t bytes) {
                auto *stream = static_cast<TileRtStream>(context);
                return detail::get<void *>(tileRtMemoryAllocate, stream,
                                           getMemoryKind(stream), bytes);
              },
          .release =
              [](void *context, void *address) {
                auto *stream = static_cast<TileRtStream>(context);
                tileRtMemoryFree(stream, getMemoryKind(stream), address);
              }};
}

struct TileRtFunctionImpl {
  DeviceState &device;
  Kernels kernels;
  Executor executor;
  bool readsBack = !executor.function.body.findTargets(Opcode::Load).empty();
};

Functions::Functions(DeviceState &device, std::string_view trailer)
    : device(device) {
  if (!holdsSequences(trailer))
    return;
  bytes = trailer;
  sequences = decodeSequences(bytes);
  for (const FunctionRecord &function : sequences.functions)
    names.push_back(function.name.c_str());
  kernels.resize(sequences.kernels.size());
  globals.resize(sequences.globals.size());
  loaded.resize(names.size());
}

Functions::~Functions() = default;

void Functions::loadKernels(const Sequence &sequence) {
  for (const size_t number : sequence.findTargets(Opcode::Launch)) {
    const KernelImage &image = sequences.kernels[number];
    if (!kernels[number])
      kernels[number] =
          Module(Device(device.ordinal), image.cubin.data(), image.cubin.size())
              .getKernel(image.name);
  }
}

std::shared_ptr<Block> Functions::loadGlobal(size_t number,
                                             const Stream &stream) {
  if (std::shared_ptr<Block> shared = globals[number].lock())
    return shared;
  const GlobalRecord &global = sequences.globals[number];
  auto buffer = std::make_shared<Buffer>(stream, global.bytes);
  stream.copy(buffer->data(), global.contents.data(), global.contents.size());
  auto block = std::make_shared<Block>(
      Block{global.bytes, static_cast<char *>(buffer->data()),
            global.isConstant != 0, buffer});
  globals[number] = block;
  return block;
}

TileRtFunctionImpl &Functions::get(const std::string &name) {
  const size_t number = std::ranges::find(names, name) - names.begin();
  if (number == names.size()) {
    std::string list;
    for (const char *each : names)
      list += std::string(list.empty() ? "" : ", ") + each;
    refuse("the module has no function `", name, "`; it has ",
           names.empty() ? "none" : list);
  }
  const std::scoped_lock lock(loading);
  if (loaded[number])
    return *loaded[number];

  const FunctionRecord &function = sequences.functions[number];
  const OutsideCapture outside;
  loadKernels(function.initializer);
  loadKernels(function.body);
  const Stream stream{Device(device.ordinal)};
  Gpu gpu(stream.get(), kernels);
  const auto load = [&](size_t global) { return loadGlobal(global, stream); };
  auto ready = std::make_unique<TileRtFunctionImpl>(TileRtFunctionImpl{
      device, kernels,
      Executor(function, load, gpu, getDefaultAllocator(stream.get()))});
  stream.synchronize();
  return *(loaded[number] = std::move(ready));
}

TileRtStatus tileRtFunctionGetSignature(TileRtFunction function,
                                        TileRtSignature *signature) {
  return guard([&] {
    require(signature, "signature") =
        require(function, "function").executor.signature.get();
  });
}

TileRtStatus tileRtCall(TileRtStream stream, TileRtFunction function,
                        const TileRtValue *arguments, size_t argumentCount,
                        TileRtValue *results, size_t resultCount,
                        const TileRtAllocator *allocator) {
  return guard([&] {
    DeviceState &device = require(stream, "stream").device;
    const Executor &executor = require(function, "function").executor;
    const std::string &name = executor.function.name;
    if (&function->device != &device)
      refuse("`", name, "` is loaded on device ", function->device.ordinal,
             ", and the stream is on device ", device.ordinal,
             ": load the module there too");
    if (argumentCount)
      require(arguments, "arguments");
    if (resultCount)
      require(results, "results");
    if (allocator && (!allocator->allocate || !allocator->release))
      refuse("a function of `allocator` is null");
    // Once here, it spares each launch a push and a pop.
    const InContext context(device);
    if (function->readsBack && findCapture(stream->handle))
      refuse("a CUDA graph cannot capture `", name,
             "`, whose control flow or sizes depend on data");
    Gpu gpu(stream, function->kernels);
    executor.call({arguments, argumentCount}, {results, resultCount}, gpu,
                  allocator ? *allocator : getDefaultAllocator(stream));
  });
}
