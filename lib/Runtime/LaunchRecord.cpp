#include "Runtime/LaunchRecord.h"
#include "Runtime/DriverApi.h"
#include "Runtime/Errors.h"

#include <algorithm>
#include <bit>
#include <cstring>

using namespace tilert;

static_assert(std::endian::native == std::endian::little);

constexpr int64_t kOldestVersion = 2, kVersion = 3;

[[noreturn]] static void failDamaged(const char *fault) {
  fail(TILE_RT_INVALID_CUBIN, "the cubin's launch record is damaged: ", fault,
       ". Compile the kernel again");
}

namespace {
/// The order of the fields, stated once for both directions.
template <typename Derived>
struct Fields {
  template <typename... Values>
  void each(Values &...values) {
    (static_cast<Derived *>(this)->transfer(values), ...);
  }
  void transfer(ParameterRecord &parameter) {
    each(parameter.type, parameter.pointee, parameter.bytes);
    if (version >= 3)
      each(parameter.written);
  }
  void transfer(TensorMapRecord &map) {
    each(map.elementType, map.swizzleBytes, map.base, map.box, map.sizes,
         map.strides);
  }
  void transfer(KernelRecord &kernel) {
    kernel.version = version;
    each(kernel.name, kernel.threads, kernel.dynamicSharedBytes,
         kernel.cooperative, kernel.persistent, kernel.parameters,
         kernel.tensorMaps, kernel.clusterBlocks, kernel.usesPdl);
    if (version >= 3)
      each(kernel.maxBlocks);
  }

  int64_t version = kVersion;

private:
  Fields() = default;
  friend Derived;
};

struct Writer : Fields<Writer> {
  Writer() = default;
  using Fields::transfer;
  void transfer(int64_t value) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof(value));
  }
  void transfer(std::string &text) {
    transfer(std::ssize(text));
    bytes += text;
  }
  template <typename T>
  void transfer(std::vector<T> &list) {
    transfer(std::ssize(list));
    for (T &element : list)
      transfer(element);
  }

  std::string bytes;
};

struct Reader : Fields<Reader> {
  explicit Reader(std::string_view bytes) : rest(bytes) {}
  using Fields::transfer;
  std::string_view take(uint64_t count) {
    if (count > rest.size())
      failDamaged("it ends early");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  int64_t takeNumber() {
    int64_t value = 0;
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    return value;
  }
  void transfer(int64_t &value) { value = takeNumber(); }
  void transfer(std::string &text) { text = take(takeNumber()); }
  /// Grows as it reads, so that a false count allocates nothing.
  template <typename T>
  void transfer(std::vector<T> &list) {
    for (uint64_t count = takeNumber(); count > 0; --count)
      transfer(list.emplace_back());
  }

  std::string_view rest;
};
} // namespace

int64_t TensorMapRecord::getElementBytes() const {
  // In the order of CUtensorMapDataType.
  constexpr std::array<int64_t, 13> kBytes = {1, 2, 4, 4, 8, 8, 2,
                                              4, 8, 2, 4, 4, 4};
  return elementType >= 0 && elementType < std::ssize(kBytes)
             ? kBytes[elementType]
             : 0;
}

std::vector<size_t> KernelRecord::getAllParameterBytes() const {
  std::vector<size_t> bytes(parameters.size());
  std::ranges::transform(parameters, bytes.begin(), &ParameterRecord::bytes);
  bytes.insert(bytes.end(), tensorMaps.size(), sizeof(cu::TensorMap));
  bytes.insert(bytes.end(), persistent ? 3 : 0, sizeof(int32_t));
  return bytes;
}

static bool isSound(const ParameterRecord &parameter) {
  // In the order of TileRtType.
  constexpr std::array<int64_t, 14> kBytes = {0, 8, 1, 1, 2, 4, 8,
                                              2, 2, 4, 8, 4, 1, 1};
  const auto isType = [&](int64_t type) {
    return type >= 0 && type < std::ssize(kBytes);
  };
  if (!isType(parameter.type) || !isType(parameter.pointee))
    return false;
  return parameter.type == TILE_RT_TYPE_UNKNOWN
             ? parameter.bytes > 0
             : parameter.bytes == kBytes[parameter.type];
}

static const char *
findMapFault(const TensorMapRecord &map,
             const std::vector<ParameterRecord> &parameters) {
  const auto getType = [&](int64_t number) -> int64_t {
    if (number < 0 || number >= std::ssize(parameters))
      return TILE_RT_TYPE_UNKNOWN;
    return parameters[number].type;
  };
  const auto isInteger = [&](int64_t source) {
    return source >= 0 || (getType(~source) >= TILE_RT_TYPE_I1 &&
                           getType(~source) <= TILE_RT_TYPE_I64);
  };
  const size_t rank = map.box.size();
  if (rank == 0 || rank > kMaxTensorMapRank || map.sizes.size() != rank ||
      map.strides.size() != rank - 1)
    return "a tensor map has no rank from 1 to 5";
  if (map.getElementBytes() == 0)
    return "a tensor map has an unknown element type";
  if (map.swizzleBytes != 0 && map.swizzleBytes != 32 &&
      map.swizzleBytes != 64 && map.swizzleBytes != 128)
    return "a tensor map has an unknown swizzle";
  if (std::ranges::min(map.box) < 1 || std::ranges::max(map.box) > 256)
    return "a tensor map has a box side outside 1 to 256";
  if (getType(map.base) != TILE_RT_TYPE_POINTER)
    return "a tensor map's base is not a pointer parameter";
  if (!std::ranges::all_of(map.sizes, isInteger) ||
      !std::ranges::all_of(map.strides, isInteger))
    return "a tensor map's size or stride is not an integer parameter";
  return nullptr;
}

const char *KernelRecord::findFault() const {
  if (threads < 1 || threads > 1024)
    return "the thread count is outside 1 to 1024";
  if (dynamicSharedBytes < 0 || dynamicSharedBytes > INT32_MAX)
    return "the shared memory size is out of range";
  if (((cooperative | persistent | usesPdl) & ~1) != 0)
    return "a flag is neither 0 nor 1";
  if (cooperative && persistent)
    return "a kernel is both cooperative and persistent";
  if (clusterBlocks < 1 || clusterBlocks > 8)
    return "the cluster size is outside 1 to 8";
  if (maxBlocks < 0)
    return "the limit on the grid is negative";
  if (!std::ranges::all_of(parameters, isSound))
    return "a parameter has an unknown type or the wrong size";
  for (const TensorMapRecord &map : tensorMaps)
    if (const char *fault = findMapFault(map, parameters))
      return fault;
  return nullptr;
}

std::string tilert::encodeLaunchRecord(std::vector<KernelRecord> kernels) {
  Writer writer;
  writer.transfer(kVersion);
  writer.transfer(kernels);
  return writer.bytes;
}

std::vector<KernelRecord> tilert::decodeLaunchRecord(std::string_view bytes) {
  Reader reader(bytes);
  reader.version = reader.takeNumber();
  if (reader.version < kOldestVersion || reader.version > kVersion)
    fail(TILE_RT_INVALID_CUBIN, "the cubin's launch record has version ",
         reader.version, ", and this runtime reads versions ", kOldestVersion,
         " to ", kVersion, ". Use the runtime that came with the compiler");
  std::vector<KernelRecord> kernels;
  reader.transfer(kernels);
  if (!reader.rest.empty())
    failDamaged("it goes on past its last kernel");
  for (const KernelRecord &kernel : kernels)
    if (const char *fault = kernel.findFault())
      failDamaged(fault);
  return kernels;
}
