// Each device's limits and primary context.

#ifndef TILE_RUNTIME_DEVICE_H
#define TILE_RUNTIME_DEVICE_H

#include "Runtime/Driver.h"

#include <atomic>
#include <mutex>

namespace tilert {

using Extent = std::array<uint32_t, 3>;

/// Lives as long as the process, so that exit handlers may still use it.
class DeviceState {
public:
  explicit DeviceState(int ordinal);
  /// Throws unless the device exists.
  static DeviceState &get(int ordinal);

  int getProperty(int property) const;
  /// Retains the primary context on first use: that takes time and memory.
  cu::Context getContext() {
    cu::Context retained = context.load(std::memory_order_acquire);
    return retained ? retained : retainContext();
  }

  int ordinal;
  int handle = 0;
  std::array<char, 256> name{};
  /// 90 for sm_90.
  int computeCapability;
  int multiprocessors;
  uint32_t maxSharedBytes;
  Extent maxGrid, maxBlock;
  bool hasClusters, hasCooperativeLaunch, hasMemoryPools;

private:
  cu::Context retainContext();

  std::mutex retaining;
  std::atomic<cu::Context> context = nullptr;
};

/// Makes a device's context current for a scope, and gives the driver.
class InContext {
public:
  explicit InContext(DeviceState &device) : driver(getDriver()) {
    cu::Context current = nullptr;
    driver.cuCtxGetCurrent(&current);
    pushed = current != device.getContext();
    if (pushed)
      driver.cuCtxPushCurrent_v2(device.getContext());
  }
  InContext(const InContext &) = delete;
  InContext &operator=(const InContext &) = delete;
  ~InContext() {
    cu::Context popped = nullptr;
    if (pushed)
      driver.cuCtxPopCurrent_v2.unchecked(&popped);
  }
  const Driver *operator->() const { return &driver; }

private:
  const Driver &driver;
  bool pushed;
};

/// In its scope, this thread's calls do not spoil a capture that they are no
/// part of. An object may be dropped at any time, by a garbage collector too.
class OutsideCapture {
public:
  OutsideCapture() { exchange(); }
  OutsideCapture(const OutsideCapture &) = delete;
  OutsideCapture &operator=(const OutsideCapture &) = delete;
  ~OutsideCapture() { exchange(); }

private:
  void exchange() { driver.cuThreadExchangeStreamCaptureMode.unchecked(&mode); }

  const Driver &driver = getDriver();
  int mode = cu::kCaptureRelaxed;
};

/// Runs the driver call of a destructor. Its failure, as after a kernel's fault
/// or at exit, has nobody to go to and must not replace the last error.
template <typename Handle>
void release(DeviceState &device, DriverFunction<int(Handle)> Driver::*function,
             Handle handle) noexcept {
  try {
    const InContext context(device);
    const OutsideCapture outside;
    (getDriver().*function).unchecked(handle);
  } catch (...) { // NOLINT(bugprone-empty-catch)
  }
}

} // namespace tilert

#endif // TILE_RUNTIME_DEVICE_H
