#include "Runtime/LaunchRecord.h"
#include "Runtime/DriverApi.h"
#include "Runtime/Encoding.h"

#include <algorithm>

using namespace tilert;

constexpr int64_t kOldestVersion = 2, kVersion = 4;

namespace tilert {
template <typename Coder>
static void transferFields(Coder &coder, ParameterRecord &parameter) {
  coder(parameter.type, parameter.pointee, parameter.bytes);
  if (coder.version >= 3)
    coder(parameter.written);
}

template <typename Coder>
static void transferFields(Coder &coder, TensorMapRecord &map) {
  coder(map.elementType, map.swizzleBytes, map.base, map.box, map.sizes,
        map.strides);
}

template <typename Coder>
static void transferFields(Coder &coder, TestRecord &test) {
  coder(test.parameter, test.mask, test.wanted);
}

template <typename Coder>
static void transferFields(Coder &coder, CheckRecord &check) {
  coder(check.message, check.tests);
}

template <typename Coder>
static void transferFields(Coder &coder, KernelRecord &kernel) {
  kernel.version = coder.version;
  coder(kernel.name, kernel.threads, kernel.dynamicSharedBytes,
        kernel.cooperative, kernel.persistent, kernel.parameters,
        kernel.tensorMaps, kernel.clusterBlocks, kernel.usesPdl);
  if (coder.version >= 3)
    coder(kernel.maxBlocks);
  if (coder.version >= 4)
    coder(kernel.checks);
}
} // namespace tilert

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
  if (parameter.pointee != TILE_RT_TYPE_UNKNOWN && !getBytes(parameter.pointee))
    return false;
  return parameter.bytes > 0 &&
         (parameter.type == TILE_RT_TYPE_UNKNOWN ||
          std::cmp_equal(parameter.bytes, getBytes(parameter.type)));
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
  if (map.base != kAnchorBase && getType(map.base) != TILE_RT_TYPE_POINTER)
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
  if (((cooperative | (persistent == clusterBlocks ? 0 : persistent) |
        usesPdl) &
       ~1) != 0)
    return "a flag is neither 0 nor 1";
  if (cooperative && persistent)
    return "a kernel is both cooperative and persistent";
  if (clusterBlocks < 1 || clusterBlocks > 8)
    return "the cluster size is outside 1 to 8";
  if (maxBlocks < 0)
    return "the limit on the grid is negative";
  if (!std::ranges::all_of(parameters, isSound))
    return "a parameter has an unknown type or the wrong size";
  const auto isNumber = [&](int64_t number) {
    return number >= 0 && number < std::ssize(parameters) &&
           parameters[number].bytes <= 8;
  };
  for (const CheckRecord &check : checks)
    for (const TestRecord &test : check.tests)
      if (!isNumber(test.parameter) ||
          (test.wanted < 0 && !isNumber(~test.wanted)))
        return "a check names no parameter";
  for (const TensorMapRecord &map : tensorMaps)
    if (const char *fault = findMapFault(map, parameters))
      return fault;
  return nullptr;
}

std::string tilert::encodeLaunchRecord(std::vector<KernelRecord> kernels) {
  std::string bytes;
  const bool hasChecks =
      std::ranges::any_of(kernels, [](const KernelRecord &kernel) {
        return !kernel.checks.empty();
      });
  Writer(bytes, hasChecks ? kVersion : 3)(kernels);
  return bytes;
}

std::vector<KernelRecord> tilert::decodeLaunchRecord(std::string_view bytes) {
  Reader reader(bytes, "launch record", kOldestVersion, kVersion);
  std::vector<KernelRecord> kernels;
  reader(kernels);
  if (!reader.rest.empty())
    reader.failDamaged("it goes on past its last kernel");
  for (const KernelRecord &kernel : kernels)
    if (const char *fault = kernel.findFault())
      reader.failDamaged(fault);
  return kernels;
}
