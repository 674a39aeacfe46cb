// A stand-in for libcuda.so.1 that runs no kernel and logs what it is asked, as
// lines of JSON. Device 0 is an sm_90 with 132 multiprocessors. Device 1 is an
// sm_80 with no pools or clusters. Device memory is host memory.

#include "Runtime/DriverApi.h"
#include "tile-c/Runtime.h"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

using namespace tilert;

#define DECLARE(symbol, ...) extern "C" int symbol(__VA_ARGS__);
TILE_DRIVER_FUNCTIONS(DECLARE) // NOLINT(readability-identifier-naming)

struct cu::ContextImpl {
  int device;
};
struct cu::FunctionImpl {
  std::string name;
  std::vector<size_t> parameters;
  int maxDynamicShared = 48 * 1024 - 1024;
  bool largeClusters = false;
};
struct cu::UserObjectImpl {
  void *object;
  cu::Callback destroy;
};
struct cu::GraphImpl {
  std::vector<cu::UserObject> retained;
};
struct cu::ModuleImpl {
  std::vector<cu::FunctionImpl> functions;
};

namespace {
constexpr int kInvalidContext = 201;
constexpr int kStaticShared = 1024;
constexpr int kMultiprocessors = 132;

/// Plays a kernel, and gives the milliseconds that it took.
using Player = float (*)(uint32_t threads, void **arguments);

struct State {
  std::mutex mutex;
  std::string log, taken, kernels, failingCall;
  int failure = 0;
  int alive = 0;
  /// Whether no event has been reached.
  bool isBusy = false;
  Player player = nullptr;
  /// The time that played kernels have taken, now and at each event.
  float now = 0;
  std::map<cu::Event, float> recordedAt;
  std::map<cu::Stream, cu::Graph> captures;
  uintptr_t nextHandle = 0x1000;
  std::array<cu::ContextImpl, 2> contexts = {{{0}, {1}}};
};
// Never destroyed: Python frees objects while the process exits.
State &state = *new State; // NOLINT(bugprone-throwing-static-initialization)
thread_local std::array<cu::Context, 8> contextStack;
thread_local size_t contextDepth = 0;
thread_local int captureMode = 0;

cu::Context &getCurrent() { return contextStack[contextDepth]; }

std::string toJson(std::integral auto value) { return std::to_string(value); }
std::string toJson(const void *handle) {
  return toJson(std::bit_cast<uintptr_t>(handle));
}
std::string toJson(const std::string &text) { return '"' + text + '"'; }
template <typename T>
std::string toJson(std::span<T> values) {
  std::string list;
  for (const auto &value : values)
    list += (list.empty() ? "" : ",") + toJson(value);
  return "[" + list + "]";
}

/// Logs a call that needs a context; gives the result that it must fail with.
template <typename... Values>
int enter(const std::string &call, const Values &...values) {
  if (!getCurrent())
    return kInvalidContext;
  const std::scoped_lock lock(state.mutex);
  state.log += "[" + toJson(call) + (("," + toJson(values)) + ... + "") + "]\n";
  if (call != state.failingCall)
    return 0;
  state.failingCall.clear();
  return state.failure;
}
#define ENTER(...)                                                             \
  if (const int result = enter(__func__ __VA_OPT__(, ) __VA_ARGS__))           \
  return result

/// As `enter`, for a call that may not be made while any stream is captured.
template <typename... Values>
int enterUnsafe(const std::string &call, const Values &...values) {
  const int result = enter(call, values...);
  const std::scoped_lock lock(state.mutex);
  if (state.captures.empty() || captureMode == cu::kCaptureRelaxed)
    return result;
  state.log += R"(["spoilt capture"])"
               "\n";
  return cu::kCaptureUnsupported;
}
#define ENTER_UNSAFE(...)                                                      \
  if (const int result = enterUnsafe(__func__ __VA_OPT__(, ) __VA_ARGS__))     \
  return result

int countAlive(int change) {
  const std::scoped_lock lock(state.mutex);
  state.alive += change;
  return 0;
}

template <typename Handle>
int create(Handle *handle) {
  const std::scoped_lock lock(state.mutex);
  *handle = std::bit_cast<Handle>(state.nextHandle += 16);
  ++state.alive;
  return 0;
}

int allocate(void **address, size_t bytes) {
  if (bytes > size_t{1} << 30)
    return cu::kOutOfMemory;
  *address = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  return countAlive(1);
}

int release(void *address) {
  std::free(address);
  return countAlive(-1);
}

int getSetting(const char *variable, int otherwise) {
  const char *value = std::getenv(variable);
  return value ? std::stoi(value) : otherwise;
}

/// For tests of a tool, which cannot call `mockSetPlayer`. It prints the i32
/// behind its first argument, takes as many milliseconds, and adds 1 to it.
float playCounter(uint32_t, void **arguments) {
  int32_t &counter = **static_cast<int32_t **>(arguments[0]);
  std::printf("counter %d\n", counter);
  return static_cast<float>(counter++);
}
} // namespace

// What tests call.

/// The kernels of the next modules: a line each, of name and parameter sizes.
extern "C" void mockSetKernels(const char *lines) { state.kernels = lines; }
extern "C" void mockFailOnce(const char *call, int result) {
  state.failingCall = call;
  state.failure = result;
}
extern "C" const char *mockTakeLog() {
  const std::scoped_lock lock(state.mutex);
  state.taken = std::exchange(state.log, {});
  return state.taken.c_str();
}
/// Streams, events, modules and allocations.
extern "C" int mockCountAlive() {
  const std::scoped_lock lock(state.mutex);
  return state.alive;
}
extern "C" void mockSetBusy(int isBusy) {
  const std::scoped_lock lock(state.mutex);
  state.isBusy = isBusy;
}
extern "C" void mockSetPlayer(Player player) {
  state.player = player;
  state.now = 0;
}
extern "C" void mockBeginCapture(cu::Stream stream) {
  const std::scoped_lock lock(state.mutex);
  state.captures[stream] = new cu::GraphImpl;
}
extern "C" cu::Graph mockEndCapture(cu::Stream stream) {
  const std::scoped_lock lock(state.mutex);
  return state.captures.extract(stream).mapped();
}
extern "C" void mockDestroyGraph(cu::Graph graph) {
  for (cu::UserObject reference : graph->retained) {
    reference->destroy(reference->object);
    delete reference;
  }
  delete graph;
}

// The driver.

int cuGetErrorName(int result, const char **name) {
  *name = result == cu::kNoDevice         ? "CUDA_ERROR_NO_DEVICE"
          : result == cu::kIllegalAddress ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                          : nullptr;
  return *name ? 0 : cu::kInvalidValue;
}
int cuGetErrorString(int result, const char **cause) {
  *cause = "the mock's cause";
  return 0;
}
int cuInit(unsigned) {
  if (const char *lines = std::getenv("MOCK_KERNELS"))
    mockSetKernels(lines);
  if (std::getenv("MOCK_COUNTER"))
    mockSetPlayer(playCounter);
  return getSetting("MOCK_INIT_RESULT", 0);
}
/// Only `python -m tile_mlir doctor` asks.
extern "C" int cuDriverGetVersion(int *version) {
  *version = 13010;
  return 0;
}
int cuDeviceGetCount(int *count) {
  *count = getSetting("MOCK_DEVICE_COUNT", 2);
  return 0;
}
int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return 0;
}
int cuDeviceGetName(char *name, int size, int device) {
  std::snprintf(name, size, "Mock %d", device);
  return 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  const std::map<int, int> values = {
      {TILE_RT_MAX_THREADS_PER_BLOCK, 1024},
      {cu::kMaxBlockX, 1024},
      {cu::kMaxBlockY, 1024},
      {cu::kMaxBlockZ, 64},
      {cu::kMaxGridX, INT32_MAX},
      {cu::kMaxGridY, 65535},
      {cu::kMaxGridZ, 65535},
      {TILE_RT_MULTIPROCESSOR_COUNT, kMultiprocessors},
      {TILE_RT_L2_CACHE_BYTES, 50 << 20},
      {TILE_RT_COMPUTE_CAPABILITY_MAJOR, 9 - device},
      {TILE_RT_COMPUTE_CAPABILITY_MINOR, 0},
      {TILE_RT_HAS_COOPERATIVE_LAUNCH, 1},
      {TILE_RT_MAX_SHARED_BYTES_PER_BLOCK, 227 * 1024},
      {TILE_RT_HAS_MEMORY_POOLS, device == 0},
      {TILE_RT_HAS_CLUSTERS, device == 0}};
  if (!values.contains(attribute))
    return cu::kInvalidValue;
  *value = values.at(attribute);
  return 0;
}

int cuDevicePrimaryCtxRetain(cu::Context *context, int device) {
  *context = &state.contexts.at(device);
  return 0;
}
int cuCtxGetCurrent(cu::Context *context) {
  *context = getCurrent();
  return 0;
}
int cuCtxSetCurrent(cu::Context context) {
  getCurrent() = context;
  return 0;
}
int cuCtxPushCurrent_v2(cu::Context context) {
  contextStack.at(++contextDepth) = context;
  return 0;
}
int cuCtxPopCurrent_v2(cu::Context *context) {
  *context = contextStack.at(contextDepth--);
  return 0;
}
int cuCtxGetDevice(int *device) {
  *device = getCurrent()->device;
  return 0;
}
int cuCtxSynchronize() { return enter(__func__, getCurrent()->device); }

int cuStreamCreate(cu::Stream *stream, unsigned flags) {
  ENTER(flags);
  return create(stream);
}
int cuStreamDestroy_v2(cu::Stream stream) {
  ENTER(stream);
  return countAlive(-1);
}
int cuStreamSynchronize(cu::Stream stream) { return enter(__func__, stream); }
int cuStreamWaitEvent(cu::Stream stream, cu::Event event, unsigned) {
  return enter(__func__, stream, event);
}
int cuStreamGetId(cu::Stream stream, unsigned long long *id) {
  const std::scoped_lock lock(state.mutex);
  *id = std::bit_cast<uintptr_t>(stream);
  return state.captures.contains(stream) ? cu::kCaptureUnsupported : 0;
}
int cuStreamGetCaptureInfo_v3(cu::Stream stream, int *status, uint64_t *,
                              cu::Graph *graph, const cu::GraphNode **,
                              const cu::GraphEdge **, size_t *) {
  const std::scoped_lock lock(state.mutex);
  *status = state.captures.contains(stream) ? cu::kCaptureActive : 0;
  if (*status)
    *graph = state.captures[stream];
  return 0;
}
int cuThreadExchangeStreamCaptureMode(int *mode) {
  std::swap(*mode, captureMode);
  return 0;
}
int cuUserObjectCreate(cu::UserObject *reference, void *object,
                       cu::Callback destroy, unsigned, unsigned) {
  *reference = new cu::UserObjectImpl{object, destroy};
  return 0;
}
int cuGraphRetainUserObject(cu::Graph graph, cu::UserObject reference, unsigned,
                            unsigned) {
  graph->retained.push_back(reference);
  return 0;
}

int cuEventCreate(cu::Event *event, unsigned flags) {
  ENTER(flags);
  return create(event);
}
int cuEventDestroy_v2(cu::Event event) {
  ENTER(event);
  return countAlive(-1);
}
int cuEventRecord(cu::Event event, cu::Stream stream) {
  if (state.player) {
    const std::scoped_lock lock(state.mutex);
    state.recordedAt[event] = state.now;
  }
  return enter(__func__, stream, event);
}
int cuEventQuery(cu::Event event) {
  ENTER_UNSAFE(event);
  const std::scoped_lock lock(state.mutex);
  return state.isBusy ? cu::kNotReady : 0;
}
int cuEventSynchronize(cu::Event event) { return enter(__func__, event); }
/// With no player, a millisecond passes from each handle to the next.
int cuEventElapsedTime(float *milliseconds, cu::Event start, cu::Event end) {
  const auto distance =
      std::bit_cast<intptr_t>(end) - std::bit_cast<intptr_t>(start);
  *milliseconds = static_cast<float>(distance) / 16;
  if (state.player) {
    const std::scoped_lock lock(state.mutex);
    *milliseconds = state.recordedAt.at(end) - state.recordedAt.at(start);
  }
  return enter(__func__);
}

int cuMemGetInfo_v2(size_t *free, size_t *total) {
  *free = size_t{1} << 30;
  *total = size_t{80} << 30;
  return enter(__func__);
}
int cuMemAlloc_v2(cu::Address *address, size_t bytes) {
  ENTER(bytes);
  return allocate(address, bytes);
}
int cuMemAllocAsync(cu::Address *address, size_t bytes, cu::Stream stream) {
  ENTER(bytes, stream);
  return allocate(address, bytes);
}
int cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
  ENTER(bytes, flags);
  return allocate(address, bytes);
}
int cuMemFree_v2(cu::Address address) {
  ENTER_UNSAFE(address);
  return release(address);
}
int cuMemFreeAsync(cu::Address address, cu::Stream stream) {
  cu::Graph graph = nullptr;
  int isCaptured = 0;
  cuStreamGetCaptureInfo_v3(stream, &isCaptured, nullptr, &graph, nullptr,
                            nullptr, nullptr);
  if (const int result = isCaptured ? enter(__func__, address, stream)
                                    : enterUnsafe(__func__, address, stream))
    return result;
  return release(address);
}
int cuMemFreeHost(void *address) {
  ENTER_UNSAFE(address);
  return release(address);
}
int cuMemcpyAsync(cu::Address to, cu::Address from, size_t bytes,
                  cu::Stream stream) {
  std::memmove(to, from, bytes);
  return enter(__func__, bytes, stream);
}
int cuMemsetD8Async(cu::Address to, unsigned char value, size_t bytes,
                    cu::Stream stream) {
  std::memset(to, value, bytes);
  return enter(__func__, bytes, stream);
}

int cuModuleLoadData(cu::Module *module, const void *image) {
  ENTER();
  const auto flags = static_cast<const Elf64_Ehdr *>(image)->e_flags;
  if (std::cmp_not_equal(flags >> 8 & 0xff, 90 - 10 * getCurrent()->device))
    return cu::kNoBinaryForGpu;
  *module = new cu::ModuleImpl;
  std::istringstream lines(state.kernels);
  for (std::string line; std::getline(lines, line);) {
    cu::FunctionImpl &function = (*module)->functions.emplace_back();
    std::istringstream words(line);
    words >> function.name;
    for (size_t bytes = 0; words >> bytes;)
      function.parameters.push_back(bytes);
  }
  return countAlive(1);
}
int cuModuleUnload(cu::Module module) {
  ENTER_UNSAFE();
  delete module;
  return countAlive(-1);
}
int cuModuleGetFunctionCount(unsigned *count, cu::Module module) {
  *count = module->functions.size();
  return enter(__func__);
}
int cuModuleEnumerateFunctions(cu::Function *functions, unsigned count,
                               cu::Module module) {
  for (unsigned index = 0; index < count; ++index)
    functions[index] = &module->functions.at(index);
  return enter(__func__);
}
int cuModuleGetFunction(cu::Function *function, cu::Module module,
                        const char *name) {
  *function =
      &*std::ranges::find(module->functions, name, &cu::FunctionImpl::name);
  return enter(__func__);
}
int cuModuleGetGlobal_v2(cu::Address *address, size_t *bytes, cu::Module,
                         const char *) {
  *address = std::bit_cast<cu::Address>(uintptr_t{0x5003});
  *bytes = 64;
  return enter(__func__);
}
int cuFuncGetName(const char **name, cu::Function function) {
  *name = function->name.c_str();
  return 0;
}
int cuFuncGetParamInfo(cu::Function function, size_t index, size_t *offset,
                       size_t *bytes) {
  ENTER(index);
  if (index >= function->parameters.size())
    return cu::kInvalidValue;
  *offset = 0;
  *bytes = function->parameters[index];
  return 0;
}
int cuFuncGetAttribute(int *value, int attribute, cu::Function function) {
  *value = attribute == cu::kFuncMaxThreads     ? 512
           : attribute == cu::kFuncStaticShared ? kStaticShared
                                                : function->maxDynamicShared;
  return enter(__func__, attribute);
}
int cuFuncSetAttribute(cu::Function function, int attribute, int value) {
  ENTER(attribute, value);
  if (attribute == cu::kFuncMaxDynamicShared)
    function->maxDynamicShared = value;
  else
    function->largeClusters = value;
  return 0;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, cu::Function,
                                                int threads, size_t shared) {
  *blocks = std::min(2048 / threads,
                     228 * 1024 / (kStaticShared + static_cast<int>(shared)));
  return enter(__func__);
}
int cuOccupancyMaxActiveClusters(int *clusters, cu::Function,
                                 const cu::LaunchConfig *config) {
  *clusters = 60;
  return config->attributeCount ? enter(__func__) : cu::kInvalidClusterSize;
}
int cuOccupancyMaxPotentialClusterSize(int *blocks, cu::Function function,
                                       const cu::LaunchConfig *) {
  *blocks = function->largeClusters ? 16 : 8;
  return enter(__func__);
}

/// The map holds its base, sizes and strides, so a test can tell maps apart.
int cuTensorMapEncodeTiled(cu::TensorMap *map, int type, uint32_t rank,
                           void *base, const uint64_t *sizes,
                           const uint64_t *strides, const uint32_t *box,
                           const uint32_t *steps, int interleave, int swizzle,
                           int, int fill) {
  ENTER(type, base, std::span(sizes, rank), std::span(strides, rank - 1),
        std::span(box, rank), std::span(steps, rank), interleave, swizzle,
        fill);
  if (std::bit_cast<uintptr_t>(map) % 64 != 0)
    return cu::kInvalidValue;
  map->opaque = {std::bit_cast<uint64_t>(base)};
  std::copy_n(strides, rank - 1, std::copy_n(sizes, rank, &map->opaque[1]));
  return 0;
}

int cuLaunchKernelEx(const cu::LaunchConfig *config, cu::Function function,
                     void **values, void **) {
  if (std::cmp_greater(config->sharedBytes, function->maxDynamicShared))
    return cu::kInvalidValue;
  if (state.player)
    state.now += state.player(config->block[0], values);
  std::vector<std::string> arguments;
  for (const size_t bytes : function->parameters) {
    const auto *value = static_cast<const uint8_t *>(values[arguments.size()]);
    std::string &hex = arguments.emplace_back();
    for (const uint8_t byte : std::span(value, bytes))
      hex += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  std::vector<uint32_t> attributes;
  for (const auto &[id, value] :
       std::span(config->attributes, config->attributeCount))
    attributes.insert(attributes.end(), {static_cast<uint32_t>(id), value[0],
                                         value[1], value[2]});
  return enter(__func__, function->name, config->stream,
               std::span<const uint32_t>(config->grid),
               std::span<const uint32_t>(config->block), config->sharedBytes,
               std::span(attributes), std::span(arguments));
}
/// Only the host code of upstream's `gpu` dialect launches so.
extern "C" int cuLaunchKernel(cu::Function function, unsigned gridX,
                              unsigned gridY, unsigned gridZ, unsigned blockX,
                              unsigned blockY, unsigned blockZ,
                              unsigned sharedBytes, cu::Stream stream,
                              void **values, void **extra) {
  const cu::LaunchConfig config{.grid = {gridX, gridY, gridZ},
                                .block = {blockX, blockY, blockZ},
                                .sharedBytes = sharedBytes,
                                .stream = stream};
  return cuLaunchKernelEx(&config, function, values, extra);
}
