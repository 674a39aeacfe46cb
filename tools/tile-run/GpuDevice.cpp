#include "Device.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "TileDialect/Runtime/Runtime.h"
#include "TileDialect/Support/Target.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::run;

constexpr int kDevice = 0;
/// On each side of a buffer. A multiple of 256 keeps the driver's alignment.
constexpr int64_t kGuardBytes = 4096;
constexpr char kGuardValue = 0x5A;

std::optional<std::string> run::findGpu() {
  // A driver that fails to start is for the launch to report.
  const char *name = "unknown";
  if (tileRtDeviceGetName(kDevice, &name) == TILE_RT_NO_DEVICE)
    return std::nullopt;
  return name;
}

/// Leaves the array's device address in the argument's bits.
static tilert::Buffer upload(const tilert::Stream &stream, Argument &argument) {
  const ArrayRef<char> bytes = argument.array->getBytes();
  tilert::Buffer buffer(stream, bytes.size() + (2 * kGuardBytes),
                        TILE_RT_MEMORY_SYNCHRONOUS);
  char *address = static_cast<char *>(buffer.data()) + kGuardBytes;
  stream.fill(buffer.data(), kGuardValue, buffer.size());
  stream.copy(address, bytes.data(), bytes.size());
  argument.bits = std::bit_cast<uint64_t>(address);
  return buffer;
}

/// Gives the offset from the array of the first guard byte that has changed.
static std::optional<int64_t> download(const tilert::Stream &stream,
                                       const Argument &argument) {
  const MutableArrayRef<char> bytes = argument.array->getBytes();
  const char *address = std::bit_cast<char *>(argument.bits);
  stream.copy(bytes.data(), address, bytes.size());
  std::string guard(kGuardBytes, 0);
  for (const int64_t offset : {-kGuardBytes, std::ssize(bytes)}) {
    stream.copy(guard.data(), address + offset, guard.size());
    stream.synchronize();
    const size_t changed = guard.find_first_not_of(kGuardValue);
    if (changed != std::string::npos)
      return offset + static_cast<int64_t>(changed);
  }
  return std::nullopt;
}

static LogicalResult compileAndRun(Launch &launch, Location loc) {
  const tilert::Device device(kDevice);
  CompileOptions options = launch.compileOptions;
  if (options.arch.empty() && !launch.module->hasAttr(kArchAttr))
    options.arch = "sm_" + std::to_string(device.getComputeCapability());
  const FailureOr<CompileResult> compiled = compile(launch.module, options);
  if (failed(compiled))
    return failure();
  const tilert::Module module(device, compiled->output.data(),
                              compiled->output.size());

  const tilert::Stream stream(device);
  std::vector<tilert::Buffer> buffers;
  std::vector<TileRtArgument> values;
  for (Argument &argument : launch.arguments) {
    if (argument.array)
      buffers.push_back(upload(stream, argument));
    values.push_back(
        {.value = &argument.bits,
         .bytes = llvm::divideCeil(getStorageBits(argument.type), 8U)});
  }
  const auto [x, y, z] = launch.grid;
  tilert::launchPacked(stream, {.grid = {x, y, z}},
                       module.getKernel(launch.entry), values);
  stream.synchronize();

  for (auto [number, argument] : llvm::enumerate(launch.arguments)) {
    if (!argument.array)
      continue;
    if (const std::optional<int64_t> offset = download(stream, argument))
      return emitError(loc)
             << "the kernel wrote byte " << *offset << " of parameter "
             << number << ", which is out of bounds: the buffer has "
             << argument.array->getBytes().size() << " bytes";
  }
  return success();
}

LogicalResult run::runOnGpu(Launch &launch) {
  const Location loc = launch.module.lookupSymbol(launch.entry)->getLoc();
  try {
    return compileAndRun(launch, loc);
  } catch (const tilert::Error &error) {
    return emitError(loc) << std::string(error.what());
  }
}
