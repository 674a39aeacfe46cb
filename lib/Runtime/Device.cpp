#include "Runtime/Device.h"
#include "Runtime/Errors.h"

#include <deque>

using namespace tilert;

DeviceState::DeviceState(int ordinal) : ordinal(ordinal) {
  getDriver().cuDeviceGet(&handle, ordinal);
  getDriver().cuDeviceGetName(name.data(), static_cast<int>(name.size()) - 1,
                              handle);
  const auto limit = [&](int property) {
    return static_cast<uint32_t>(getProperty(property));
  };
  computeCapability = 10 * getProperty(TILE_RT_COMPUTE_CAPABILITY_MAJOR) +
                      getProperty(TILE_RT_COMPUTE_CAPABILITY_MINOR);
  multiprocessors = getProperty(TILE_RT_MULTIPROCESSOR_COUNT);
  maxSharedBytes = limit(TILE_RT_MAX_SHARED_BYTES_PER_BLOCK);
  maxGrid = {limit(cu::kMaxGridX), limit(cu::kMaxGridY), limit(cu::kMaxGridZ)};
  maxBlock = {limit(cu::kMaxBlockX), limit(cu::kMaxBlockY),
              limit(cu::kMaxBlockZ)};
  hasClusters = getProperty(TILE_RT_HAS_CLUSTERS);
  hasCooperativeLaunch = getProperty(TILE_RT_HAS_COOPERATIVE_LAUNCH);
  hasMemoryPools = getProperty(TILE_RT_HAS_MEMORY_POOLS);
}

static std::deque<DeviceState> &getDevices() {
  static auto *const devices = [] {
    int count = 0;
    getDriver().cuDeviceGetCount(&count);
    if (count == 0)
      failDriverCall("cuDeviceGetCount", cu::kNoDevice);
    auto found = std::make_unique<std::deque<DeviceState>>();
    for (int ordinal = 0; ordinal < count; ++ordinal)
      found->emplace_back(ordinal);
    return found.release();
  }();
  return *devices;
}

DeviceState &DeviceState::get(int ordinal) {
  std::deque<DeviceState> &devices = getDevices();
  if (ordinal < 0 || std::cmp_greater_equal(ordinal, devices.size()))
    refuse("there is no device ", ordinal, ": the devices are 0 to ",
           devices.size() - 1);
  return devices[ordinal];
}

int DeviceState::getProperty(int property) const {
  int value = 0;
  getDriver().cuDeviceGetAttribute(&value, property, handle);
  return value;
}

cu::Context DeviceState::retainContext() {
  const std::scoped_lock lock(retaining);
  cu::Context retained = context;
  if (!retained) {
    getDriver().cuDevicePrimaryCtxRetain(&retained, handle);
    context = retained;
  }
  return retained;
}

TileRtStatus tileRtGetDeviceCount(int *count) {
  return guard(
      [&] { require(count, "count") = static_cast<int>(getDevices().size()); });
}

TileRtStatus tileRtGetCurrentDevice(int *device) {
  return guard([&] {
    require(device, "device") = 0;
    cu::Context current = nullptr;
    getDriver().cuCtxGetCurrent(&current);
    if (!current)
      return;
    int handle = 0;
    getDriver().cuCtxGetDevice(&handle);
    for (const DeviceState &state : getDevices())
      if (state.handle == handle)
        *device = state.ordinal;
  });
}

TileRtStatus tileRtDeviceSetCurrent(int device) {
  return guard([&] {
    getDriver().cuCtxSetCurrent(DeviceState::get(device).getContext());
  });
}

TileRtStatus tileRtDeviceGetName(int device, const char **name) {
  return guard(
      [&] { require(name, "name") = DeviceState::get(device).name.data(); });
}

TileRtStatus tileRtDeviceGetProperty(int device, int property, int *value) {
  return guard([&] {
    require(value, "value") = DeviceState::get(device).getProperty(property);
  });
}

TileRtStatus tileRtDeviceGetMemory(int device, size_t *freeBytes,
                                   size_t *totalBytes) {
  return guard([&] {
    InContext(DeviceState::get(device))
        ->cuMemGetInfo_v2(&require(freeBytes, "freeBytes"),
                          &require(totalBytes, "totalBytes"));
  });
}

TileRtStatus tileRtDeviceSynchronize(int device) {
  return guard(
      [&] { InContext(DeviceState::get(device))->cuCtxSynchronize(); });
}
