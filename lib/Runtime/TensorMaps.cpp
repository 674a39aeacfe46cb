#include "Runtime/TensorMaps.h"
#include "Runtime/Errors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_map>

using namespace tilert;

// The limits of cuTensorMapEncodeTiled.
constexpr int64_t kAlignmentBytes = 16;
constexpr int64_t kStrideBytesLimit = int64_t{1} << 40;
/// The driver allows 2^32, but a copy's coordinates are signed. The kernel
/// reaches the rest of a larger array by itself.
constexpr int64_t kMaxSize = int64_t{1} << 31;

constexpr size_t kMaxCachedMaps = 1024;

namespace {
/// All that a map depends on, so a cached one never goes stale.
struct MapKey {
  uint64_t kernel;
  uint64_t map;
  int64_t base;
  std::array<int64_t, kMaxTensorMapRank> sizes;
  std::array<int64_t, kMaxTensorMapRank - 1> strides;

  bool operator==(const MapKey &) const = default;
};

struct HashMapKey {
  size_t operator()(const MapKey &key) const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char *>(&key), sizeof(key)});
  }
};
} // namespace

int64_t tilert::readInteger(const TileRtArgument &argument) {
  int64_t integer = 0;
  // The usual width gets a copy of constant size, which is one instruction.
  if (argument.bytes == sizeof(uint32_t))
    std::memcpy(&integer, argument.value, sizeof(uint32_t));
  else
    std::memcpy(&integer, argument.value, argument.bytes);
  return integer;
}

static MapKey makeKey(const TileRtKernelImpl &kernel, size_t index,
                      const TileRtArgument *arguments) {
  const TensorMapRecord &map = kernel.record->tensorMaps[index];
  const auto resolve = [&](int64_t source) {
    return source >= 0 ? source : readInteger(arguments[~source]);
  };
  MapKey key{kernel.id, index, 0, {}, {}};
  if (map.base != kAnchorBase)
    key.base = readInteger(arguments[map.base]);
  std::ranges::transform(map.sizes, key.sizes.begin(), resolve);
  std::ranges::transform(map.strides, key.strides.begin(), resolve);
  return key;
}

[[noreturn]] static void refuseValue(const TileRtKernelImpl &kernel,
                                     int64_t source, int64_t value,
                                     const char *rule) {
  refuse(source < 0 ? "argument " + std::to_string(~source) : "a constant",
         " of `", kernel.name, "` is ", value,
         ", but the kernel copies by TMA, where ", rule);
}

static int getSwizzle(int64_t bytes) {
  switch (bytes) {
  case 32:
    return cu::kSwizzle32;
  case 64:
    return cu::kSwizzle64;
  case 128:
    return cu::kSwizzle128;
  default:
    return cu::kSwizzleNone;
  }
}

static int64_t getAlignedAddress(const TileRtKernelImpl &kernel,
                                 std::string_view global) {
  const OutsideCapture outside;
  cu::Address address = nullptr;
  size_t bytes = 0;
  getDriver().cuModuleGetGlobal_v2(&address, &bytes, kernel.module.get(),
                                   std::string(global).c_str());
  return std::bit_cast<int64_t>(address) / kAlignmentBytes * kAlignmentBytes;
}

static cu::TensorMap encode(const TileRtKernelImpl &kernel, const MapKey &key) {
  const TensorMapRecord &map = kernel.record->tensorMaps[key.map];
  const size_t rank = map.box.size();
  std::array<uint64_t, kMaxTensorMapRank> sizes{}, strideBytes{};
  std::array<uint32_t, kMaxTensorMapRank> box{}, steps{};
  // Kernels of those records leave every tile to TMA.
  const bool isOld = kernel.record->version < 3;
  bool empty = false;
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t size = key.sizes[axis];
    if (size < 0 || size > (isOld ? INT32_MAX : UINT32_MAX))
      refuseValue(kernel, map.sizes[axis], size,
                  isOld ? "a size is under 2^31" : "a size is under 2^32");
    empty |= size == 0;
    // The driver takes no size of 0; the kernel itself skips such an array.
    sizes[axis] = std::clamp<int64_t>(size, 1, kMaxSize);
    box[axis] = map.box[axis];
    steps[axis] = 1;
  }

  const int64_t elementBytes = map.getElementBytes();
  for (size_t axis = 1; axis < rank; ++axis) {
    const int64_t stride = key.strides[axis - 1];
    const bool fits = stride >= 0 &&
                      stride < kStrideBytesLimit / elementBytes &&
                      stride * elementBytes % kAlignmentBytes == 0;
    // No element is reached through the stride of an axis with one position.
    // And only the kernel knows whether it uses a window with this stride.
    if (!fits && !empty && sizes[axis] > 1 && map.base != kAnchorBase)
      refuseValue(
          kernel, map.strides[axis - 1], stride,
          "a stride spans a multiple of 16 bytes, from 0 to under 2^40");
    strideBytes[axis - 1] = fits ? stride * elementBytes : kAlignmentBytes;
  }

  // Array libraries give an empty array a null address, but a load that is
  // wholly outside its array still needs a valid one.
  int64_t base = key.base;
  if (map.base == kAnchorBase || empty)
    base = getAlignedAddress(
        kernel, map.base == kAnchorBase ? kAnchorSymbol : kLaunchRecordSymbol);
  if (base == 0 || base % kAlignmentBytes != 0)
    refuseValue(kernel, ~map.base, base,
                "an address is a multiple of 16 and not null");

  cu::TensorMap encoded;
  getDriver().cuTensorMapEncodeTiled(
      &encoded, static_cast<int>(map.elementType), rank,
      std::bit_cast<void *>(base), sizes.data(), strideBytes.data(), box.data(),
      steps.data(), cu::kInterleaveNone, getSwizzle(map.swizzleBytes),
      cu::kPromote128, cu::kFillZero);
  return encoded;
}

void tilert::getTensorMaps(const TileRtKernelImpl &kernel,
                           const TileRtArgument *arguments, void **maps) {
  // One cache a thread needs no lock. The driver copies a map at the launch.
  static thread_local std::unordered_map<MapKey, cu::TensorMap, HashMapKey>
      cache;
  if (cache.size() >= kMaxCachedMaps)
    cache.clear();
  for (size_t index = 0; index < kernel.record->tensorMaps.size(); ++index) {
    const MapKey key = makeKey(kernel, index, arguments);
    auto found = cache.find(key);
    if (found == cache.end())
      found = cache.emplace(key, encode(kernel, key)).first;
    maps[index] = &found->second;
  }
}
