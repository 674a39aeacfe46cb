// Owning C++ wrappers over tile-c/Runtime.h. Failures throw tilert::Error.
// Copies of a Stream, Event, Module, Kernel or Function share one
// object.

#ifndef TILEDIALECT_RUNTIME_RUNTIME_H
#define TILEDIALECT_RUNTIME_RUNTIME_H

#include "tile-c/Runtime.h"

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace tilert {

using LaunchConfig = TileRtLaunchConfig;

class Error : public std::runtime_error {
public:
  Error(TileRtStatus status, const std::string &message)
      : std::runtime_error(message), status(status) {}
  TileRtStatus getStatus() const { return status; }

private:
  TileRtStatus status;
};

namespace detail {
inline void check(TileRtStatus status) {
  if (status != TILE_RT_SUCCESS)
    throw Error(status, tileRtGetLastError());
}

/// Calls a C function whose last parameter receives its result.
template <typename Result, typename Function, typename... Arguments>
Result get(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}
} // namespace detail

/// The size of a value of this type; 0 for TILE_RT_TYPE_UNKNOWN, and for a
/// number that is no type.
constexpr size_t getBytes(int64_t type) {
  // In the order of TileRtType.
  constexpr std::array<size_t, 14> kBytes = {0, 8, 1, 1, 2, 4, 8,
                                             2, 2, 4, 8, 4, 1, 1};
  return type >= 0 && type < std::ssize(kBytes) ? kBytes[type] : 0;
}

class Device {
public:
  /// Throws unless the device exists.
  explicit Device(int ordinal) : ordinal(ordinal) { getName(); }
  static int getCount() { return detail::get<int>(tileRtGetDeviceCount); }
  static Device getCurrent() {
    return Device(detail::get<int>(tileRtGetCurrentDevice));
  }

  int getOrdinal() const { return ordinal; }
  const char *getName() const {
    return detail::get<const char *>(tileRtDeviceGetName, ordinal);
  }
  int getProperty(int property) const {
    return detail::get<int>(tileRtDeviceGetProperty, ordinal, property);
  }
  /// 90 for sm_90.
  int getComputeCapability() const {
    return 10 * getProperty(TILE_RT_COMPUTE_CAPABILITY_MAJOR) +
           getProperty(TILE_RT_COMPUTE_CAPABILITY_MINOR);
  }
  /// Free and total bytes.
  std::pair<size_t, size_t> getMemory() const {
    std::pair<size_t, size_t> bytes;
    detail::check(tileRtDeviceGetMemory(ordinal, &bytes.first, &bytes.second));
    return bytes;
  }
  /// The pool, where the device has one.
  TileRtMemoryKind getDefaultMemoryKind() const {
    return getProperty(TILE_RT_HAS_MEMORY_POOLS) ? TILE_RT_MEMORY_POOL
                                                 : TILE_RT_MEMORY_SYNCHRONOUS;
  }
  void setCurrent() const { detail::check(tileRtDeviceSetCurrent(ordinal)); }
  void synchronize() const { detail::check(tileRtDeviceSynchronize(ordinal)); }

private:
  int ordinal;
};

class Event {
public:
  explicit Event(Device device, bool timed = false)
      : event(detail::get<TileRtEvent>(tileRtEventCreate, device.getOrdinal(),
                                       timed),
              tileRtEventDestroy) {}

  TileRtEvent get() const { return event.get(); }
  bool isDone() const { return detail::get<int>(tileRtEventIsDone, get()); }
  void synchronize() const { detail::check(tileRtEventSynchronize(get())); }
  float getMillisecondsSince(const Event &start) const {
    return detail::get<float>(tileRtEventGetElapsed, start.get(), get());
  }

private:
  std::shared_ptr<TileRtEventImpl> event;
};

class Stream {
public:
  explicit Stream(Device device, bool nonBlocking = true)
      : Stream(detail::get<TileRtStream>(tileRtStreamCreate,
                                         device.getOrdinal(), nonBlocking),
               device) {}
  /// `handle` is a CUstream that outlives the result, or null for the default
  /// stream.
  static Stream borrow(Device device, void *handle) {
    return {detail::get<TileRtStream>(tileRtStreamBorrow, device.getOrdinal(),
                                      handle),
            device};
  }

  TileRtStream get() const { return stream.get(); }
  Device getDevice() const { return device; }
  void *getHandle() const { return tileRtStreamGetHandle(get()); }
  void synchronize() const { detail::check(tileRtStreamSynchronize(get())); }
  bool isCapturing() const {
    return detail::get<int>(tileRtStreamIsCapturing, get());
  }
  void record(const Event &event) const {
    detail::check(tileRtEventRecord(event.get(), get()));
  }
  void wait(const Event &event) const {
    detail::check(tileRtStreamWait(get(), event.get()));
  }
  /// Later work in this stream waits for what `other` holds now.
  void wait(const Stream &other) const {
    const Event event(other.device);
    other.record(event);
    wait(event);
  }
  /// Keeps `object` until the work now in the stream is done, or during a
  /// capture as long as the graph. Any thread may then destroy it.
  template <typename T>
  void retain(T object) const {
    detail::check(
        tileRtStreamRetain(get(), new T(std::move(object)),
                           [](void *kept) { delete static_cast<T *>(kept); }));
  }
  void copy(void *destination, const void *source, size_t bytes) const {
    detail::check(tileRtMemoryCopy(get(), destination, source, bytes));
  }
  void fill(void *destination, uint8_t value, size_t bytes) const {
    detail::check(tileRtMemoryFill(get(), destination, value, bytes));
  }

private:
  Stream(TileRtStream owned, Device device)
      : stream(owned, tileRtStreamDestroy), device(device) {}

  std::shared_ptr<TileRtStreamImpl> stream;
  Device device;
};

/// Unless closed before, it is freed on the stream that allocated it. Either
/// way the memory lasts for the launches, copies and graphs that were given it.
class Buffer {
public:
  Buffer(const Stream &stream, size_t bytes, TileRtMemoryKind kind)
      : address(detail::get<void *>(tileRtMemoryAllocate, stream.get(), kind,
                                    bytes),
                Free{stream, kind}),
        bytes(bytes) {}
  Buffer(const Stream &stream, size_t bytes)
      : Buffer(stream, bytes, stream.getDevice().getDefaultMemoryKind()) {}

  /// Null once closed.
  void *data() const { return address.get(); }
  size_t size() const { return address ? bytes : 0; }
  TileRtMemoryKind getKind() const { return address.get_deleter().kind; }
  /// Frees the memory once the work now in `stream` is done.
  void close(const Stream &stream) {
    detail::check(tileRtMemoryFree(stream.get(), getKind(), address.release()));
  }

private:
  friend class Function;
  /// Takes over the result of a call.
  Buffer(const Stream &stream, const TileRtValue &array)
      : address(array.data,
                Free{stream, stream.getDevice().getDefaultMemoryKind()}),
        bytes(getBytes(array.type)) {
    for (const int64_t side : std::span(array.shape, array.rank))
      bytes *= side;
  }

  struct Free {
    Stream stream;
    TileRtMemoryKind kind;
    void operator()(void *address) const {
      tileRtMemoryFree(stream.get(), kind, address);
    }
  };
  std::unique_ptr<void, Free> address;
  size_t bytes;
};

/// Keeps its module loaded.
class Kernel {
public:
  TileRtKernel get() const { return kernel.get(); }
  std::span<const TileRtParameter> getParameters() const {
    const TileRtParameter *parameters = nullptr;
    const auto count =
        detail::get<size_t>(tileRtKernelGetParameters, get(), &parameters);
    return {parameters, count};
  }
  bool mayWrite(size_t parameter) const {
    return detail::get<int>(tileRtKernelMayWrite, get(), parameter);
  }

private:
  friend class Module;
  explicit Kernel(std::shared_ptr<TileRtKernelImpl> kernel)
      : kernel(std::move(kernel)) {}

  std::shared_ptr<TileRtKernelImpl> kernel;
};

/// Keeps its module loaded.
class Function {
public:
  /// One result of a call. `buffer` owns the memory of an array.
  struct Result : TileRtValue {
    std::optional<Buffer> buffer;
  };

  TileRtFunction get() const { return function.get(); }
  TileRtSignature getSignature() const {
    return detail::get<TileRtSignature>(tileRtFunctionGetSignature, get());
  }
  std::vector<TileRtValue> call(const Stream &stream,
                                std::span<const TileRtValue> arguments,
                                const TileRtAllocator *allocator) const {
    std::vector<TileRtValue> results(getSignature().resultCount);
    detail::check(tileRtCall(stream.get(), get(), arguments.data(),
                             arguments.size(), results.data(), results.size(),
                             allocator));
    return results;
  }
  std::vector<Result>
  operator()(const Stream &stream,
             const std::vector<TileRtValue> &arguments) const {
    const TileRtSignature signature = getSignature();
    std::vector<Result> results;
    for (const TileRtValue &value : call(stream, arguments, nullptr)) {
      Result &result = results.emplace_back(Result{value, {}});
      if (signature.results[results.size() - 1].isArray)
        result.buffer = Buffer(stream, value);
    }
    return results;
  }

private:
  friend class Module;
  explicit Function(std::shared_ptr<TileRtFunctionImpl> function)
      : function(std::move(function)) {}

  std::shared_ptr<TileRtFunctionImpl> function;
};

class Module {
public:
  Module(Device device, const void *cubin, size_t bytes)
      : handle(detail::get<TileRtModule>(tileRtModuleLoad, device.getOrdinal(),
                                         cubin, bytes),
               tileRtModuleDestroy) {}

  TileRtModule get() const { return handle.get(); }
  std::vector<std::string> getKernelNames() const {
    const char *const *names = nullptr;
    const auto count =
        detail::get<size_t>(tileRtModuleGetKernelNames, get(), &names);
    return {names, names + count};
  }
  Kernel getKernel(const std::string &name) const {
    return Kernel({handle, detail::get<TileRtKernel>(tileRtModuleGetKernel,
                                                     get(), name.c_str())});
  }
  std::vector<std::string> getFunctionNames() const {
    const char *const *names = nullptr;
    const auto count =
        detail::get<size_t>(tileRtModuleGetFunctionNames, get(), &names);
    return {names, names + count};
  }
  Function getFunction(const std::string &name) const {
    return Function(
        {handle, detail::get<TileRtFunction>(tileRtModuleGetFunction, get(),
                                             name.c_str())});
  }

private:
  std::shared_ptr<TileRtModuleImpl> handle;
};

/// Launches with arguments whose number is known only at run time.
inline void launchPacked(const Stream &stream, const LaunchConfig &config,
                         const Kernel &kernel,
                         std::span<const TileRtArgument> arguments) {
  detail::check(tileRtLaunch(stream.get(), &config, kernel.get(),
                             arguments.data(), arguments.size()));
}

/// Each argument is passed by its bytes. For a buffer, pass its `data()`.
template <typename... Arguments>
  requires(std::is_trivially_copyable_v<Arguments> && ...)
void launch(const Stream &stream, const LaunchConfig &config,
            const Kernel &kernel, const Arguments &...arguments) {
  const std::array<TileRtArgument, sizeof...(Arguments)> packed{TileRtArgument{
      static_cast<const void *>(&arguments), sizeof(Arguments)}...};
  launchPacked(stream, config, kernel, packed);
}

} // namespace tilert

#endif // TILEDIALECT_RUNTIME_RUNTIME_H
