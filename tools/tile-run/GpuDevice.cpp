#include "Device.h"
#include "GpuArray.h"
#include "GpuTiming.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Target.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::run;

constexpr int kDevice = 0;

std::optional<std::string> run::findGpu() {
  // A driver that fails to start is for the launch to report.
  const char *name = "unknown";
  if (tileRtDeviceGetName(kDevice, &name) == TILE_RT_NO_DEVICE)
    return std::nullopt;
  return name;
}

static bool hasVariables(ModuleOp module) {
  return llvm::any_of(module.getOps(), [](Operation &op) {
    return (isa<GlobalOp>(op) ||
            op.getName().getStringRef() == "llvm.mlir.global") &&
           !op.hasAttr("constant");
  });
}

namespace {
/// A sequence with its code and its arrays on the GPU.
class GpuRun {
public:
  GpuRun(const Sequence &sequence, tilert::Device device, StringRef cubin)
      : sequence(sequence), cubin(cubin), stream(device) {
    loadKernels();
    for (const Argument &argument : sequence.arguments)
      if (argument.array)
        arrays.try_emplace(argument.array.get(), stream,
                           argument.array->getBytes());
    if (sequence.isTimed)
      for (GpuArray &array : llvm::make_second_range(arrays))
        array.remember();
  }

  LogicalResult run(size_t number, Location loc) const {
    start(number);
    stream.synchronize();
    for (auto [parameter, argument] :
         llvm::enumerate(sequence.launches[number].arguments)) {
      if (!argument.array)
        continue;
      if (auto offset = arrays.at(argument.array.get()).findStrayWrite())
        return emitError(loc)
               << "the kernel wrote byte " << *offset << " of parameter "
               << parameter << ", which is out of bounds: the buffer has "
               << argument.array->getBytes().size() << " bytes";
    }
    return success();
  }

  void download() const {
    for (const GpuArray &array : llvm::make_second_range(arrays))
      array.download();
  }

  /// Every repeat sees the first inputs, on which its time and its safety may
  /// depend.
  void time() {
    auto reset = [&] {
      if (hasVariables(sequence.module))
        loadKernels();
      for (const GpuArray &array : llvm::make_second_range(arrays))
        array.restore();
    };
    timeLaunches(stream, sequence.launches, reset,
                 [&](size_t number) { start(number); });
  }

private:
  /// A module for each launch gives each its own globals.
  void loadKernels() {
    kernels.clear();
    for (const Launch &launch : sequence.launches)
      kernels.push_back(
          tilert::Module(stream.getDevice(), cubin.data(), cubin.size())
              .getKernel(launch.entry));
  }

  void start(size_t number) const {
    const Launch &launch = sequence.launches[number];
    SmallVector<uint64_t> bits;
    for (const Argument &argument : launch.arguments)
      bits.push_back(argument.array
                         ? std::bit_cast<uint64_t>(
                               arrays.at(argument.array.get()).getAddress())
                         : argument.bits);
    SmallVector<TileRtArgument> values;
    for (auto [argument, value] : llvm::zip(launch.arguments, bits))
      values.push_back(
          {.value = &value,
           .bytes = llvm::divideCeil(getStorageBits(argument.type), 8U)});
    const auto [x, y, z] = launch.grid;
    tilert::launchPacked(stream, {.grid = {x, y, z}}, kernels[number], values);
  }

  const Sequence &sequence;
  StringRef cubin;
  tilert::Stream stream;
  std::vector<tilert::Kernel> kernels;
  std::map<const HostArray *, GpuArray> arrays;
};
} // namespace

LogicalResult run::runOnGpu(const Sequence &sequence) {
  ModuleOp module = sequence.module;
  auto locate = [&](size_t number) {
    return module.lookupSymbol(sequence.launches[number].entry)->getLoc();
  };
  Location loc = locate(0);
  try {
    const tilert::Device device(kDevice);
    CompileOptions options = sequence.compileOptions;
    if (options.arch.empty() && !module->hasAttr(kArchAttr))
      options.arch = "sm_" + std::to_string(device.getComputeCapability());
    const FailureOr<CompileResult> compiled = compile(module, options);
    if (failed(compiled))
      return failure();

    GpuRun gpu(sequence, device, compiled->output);
    for (size_t number = 0; number < sequence.launches.size(); ++number) {
      loc = locate(number);
      if (failed(gpu.run(number, loc)))
        return failure();
    }
    gpu.download();
    if (sequence.isTimed)
      gpu.time();
    return success();
  } catch (const tilert::Error &error) {
    return emitError(loc) << std::string(error.what());
  }
}
