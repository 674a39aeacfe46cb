#include "Runtime/Driver.h"
#include "Runtime/Errors.h"

#include <dlfcn.h>

using namespace tilert;

namespace {
struct Diagnosis {
  TileRtStatus status;
  const char *remedy;
};
} // namespace

static Diagnosis diagnose(int result) {
  switch (result) {
  case cu::kInvalidValue:
    return {TILE_RT_INVALID_ARGUMENT,
            "Check the addresses, sizes and launch configuration given"};
  case cu::kOutOfMemory:
    return {TILE_RT_OUT_OF_MEMORY, "Close some buffers, or ask for less"};
  case cu::kNotInitialized:
    return {TILE_RT_DRIVER_ERROR, "A process cannot use CUDA if it was forked "
                                  "from one that did: spawn it instead"};
  case cu::kStubLibrary:
    return {TILE_RT_NO_DEVICE,
            "Take the toolkit's `stubs` folder off LD_LIBRARY_PATH"};
  case cu::kNoDevice:
  case cu::kDeviceUnavailable:
    return {result == cu::kNoDevice ? TILE_RT_NO_DEVICE : TILE_RT_DRIVER_ERROR,
            "Check that nvidia-smi lists a free GPU and that "
            "CUDA_VISIBLE_DEVICES does not hide it"};
  case cu::kDriverMismatch:
    return {TILE_RT_DRIVER_ERROR, "Reboot, or reinstall the NVIDIA driver"};
  case cu::kInvalidImage:
  case cu::kNoBinaryForGpu:
  case cu::kInvalidSource:
    return {TILE_RT_INVALID_CUBIN, "Compile again for this device, with a "
                                   "toolkit no newer than the driver"};
  case cu::kInvalidHandle:
    return {TILE_RT_INVALID_ARGUMENT,
            "Check that streams and events are alive and of this device"};
  case cu::kOutOfResources:
    return {TILE_RT_INVALID_ARGUMENT, "Use fewer threads in a block"};
  case cu::kCooperativeTooLarge:
    return {TILE_RT_INVALID_ARGUMENT, "Use a smaller grid"};
  case cu::kInvalidClusterSize:
    return {TILE_RT_INVALID_ARGUMENT,
            "Use a smaller cluster, or the one the kernel was compiled for"};
  case cu::kAssert:
    return {TILE_RT_DRIVER_ERROR,
            "A kernel's assertion failed and printed its "
            "message. Restart the process to use the GPU"};
  case cu::kIllegalAddress:
  case cu::kIllegalInstruction:
  case cu::kMisalignedAddress:
  case cu::kLaunchFailed:
    return {TILE_RT_DRIVER_ERROR,
            "An earlier kernel faulted: check its arguments, or run it under "
            "compute-sanitizer. Restart the process to use the GPU"};
  case cu::kCaptureUnsupported:
  case cu::kCaptureInvalidated:
  case cu::kCaptureIsolation:
  case cu::kCaptureImplicit:
    return {TILE_RT_DRIVER_ERROR,
            "A CUDA graph is being captured: load, allocate and wait outside "
            "the capture, and use only the capturing stream inside it"};
  default:
    return {TILE_RT_DRIVER_ERROR, "Check the GPU with nvidia-smi, and look the "
                                  "code up in the CUDA driver API reference"};
  }
}

static std::string describe(const Driver &driver, const char *call,
                            int result) {
  const char *name = nullptr;
  const char *cause = nullptr;
  driver.cuGetErrorName.unchecked(result, &name);
  driver.cuGetErrorString.unchecked(result, &cause);
  return std::string(call) + " failed with " +
         (name ? name : "error " + std::to_string(result)) +
         (cause ? std::string(": ") + cause : "") + ". " +
         diagnose(result).remedy;
}

void tilert::failDriverCall(const char *call, int result) {
  throw Error(diagnose(result).status, describe(getDriver(), call, result));
}

template <typename Function>
static void bind(void *library, Function &function) {
  function.unchecked = reinterpret_cast<decltype(function.unchecked)>(
      dlsym(library, function.name));
  if (!function.unchecked)
    fail(TILE_RT_NO_DEVICE, "the NVIDIA driver is too old: it lacks ",
         function.name, ". Install one for CUDA 12.4 or later");
}

static Driver openDriver() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(TILE_RT_NO_DEVICE, "dlopen found no NVIDIA driver: ", dlerror(),
         ". Install the driver, or add its folder to LD_LIBRARY_PATH");
  Driver driver;
#define TILE_BIND_FUNCTION(symbol, ...) bind(library, driver.symbol);
  TILE_DRIVER_FUNCTIONS(TILE_BIND_FUNCTION)
#undef TILE_BIND_FUNCTION
  if (const int result = driver.cuInit.unchecked(0))
    throw Error(diagnose(result).status == TILE_RT_NO_DEVICE
                    ? TILE_RT_NO_DEVICE
                    : TILE_RT_DRIVER_ERROR,
                describe(driver, "cuInit", result));
  return driver;
}

const Driver &tilert::getDriver() {
  static const Driver driver = openDriver();
  return driver;
}
