// Checks a launch against its kernel and device, completes it and queues it.

#include "Runtime/Allocations.h"
#include "Runtime/Errors.h"
#include "Runtime/Retention.h"
#include "Runtime/TensorMaps.h"

#include <algorithm>

using namespace tilert;

/// Larger clusters need an opt-in, and their limit depends on the device.
constexpr uint64_t kMaxPortableClusterBlocks = 8;
constexpr Extent kUnset = {0, 0, 0};

static Extent toExtent(TileRtDim3 sides) { return {sides.x, sides.y, sides.z}; }

/// Cannot overflow for an extent that is within the device's grid limits.
static uint64_t getVolume(const Extent &extent) {
  return uint64_t{extent[0]} * extent[1] * extent[2];
}

static std::string show(const Extent &extent) {
  return "(" + std::to_string(extent[0]) + ", " + std::to_string(extent[1]) +
         ", " + std::to_string(extent[2]) + ")";
}

static void checkExtent(const char *what, const Extent &extent,
                        const Extent &limit) {
  for (size_t axis = 0; axis < 3; ++axis)
    if (extent[axis] == 0 || extent[axis] > limit[axis])
      refuse("the ", what, " ", show(extent), " is not within (1, 1, 1) to ",
             show(limit));
}

static void checkArguments(const TileRtKernelImpl &kernel,
                           const TileRtArgument *arguments, size_t count) {
  if (count != kernel.parameters.size())
    refuse("`", kernel.name, "` takes ", kernel.parameters.size(),
           " arguments, and ", count, " were given");
  if (count)
    require(arguments, "arguments");
  for (size_t index = 0; index < count; ++index) {
    if (arguments[index].bytes != kernel.parameters[index].bytes)
      refuse("parameter ", index, " of `", kernel.name, "` has ",
             kernel.parameters[index].bytes, " bytes, and its argument has ",
             arguments[index].bytes);
    if (!arguments[index].value)
      refuse("argument ", index, " of `", kernel.name, "` has no value");
  }
}

namespace {
/// The driver's form of one launch. The kernel's context must be current.
class Launch {
public:
  Launch(TileRtKernelImpl &kernel, const TileRtLaunchConfig &request,
         cu::Stream stream);
  Launch(const Launch &) = delete;
  Launch &operator=(const Launch &) = delete;
  void start(const TileRtArgument *arguments);

private:
  void addAttribute(int id, const Extent &value) {
    attributes[config.attributeCount++] = {id, {value[0], value[1], value[2]}};
    config.attributes = attributes.data();
  }
  uint64_t countResidentBlocks() const {
    return kernel.countResidentBlocks(getVolume(config.block),
                                      config.sharedBytes);
  }
  /// Of the clusters that the compiler chose; 1 if it chose none.
  uint64_t getClusterBlocks() const {
    return record ? record->clusterBlocks : 1;
  }
  void setBlock(const Extent &block);
  void setCluster(const Extent &cluster);
  void makePersistent();
  void makeCooperative();
  void makeDependent();

  TileRtKernelImpl &kernel;
  const DeviceState &device;
  const KernelRecord *record;
  Extent logicalGrid;
  /// 0 with no cluster.
  uint64_t clusterBlocks = 0;
  cu::LaunchConfig config{};
  std::array<cu::LaunchAttribute, 3> attributes;
};
} // namespace

Launch::Launch(TileRtKernelImpl &kernel, const TileRtLaunchConfig &request,
               cu::Stream stream)
    : kernel(kernel), device(kernel.device), record(kernel.record),
      logicalGrid(toExtent(request.grid)) {
  if (request.flags & ~(TILE_RT_LAUNCH_COOPERATIVE | TILE_RT_LAUNCH_DEPENDENT))
    refuse("the launch flags ", request.flags, " hold an unknown bit");
  checkExtent("grid", logicalGrid, device.maxGrid);
  config.grid = logicalGrid;
  config.stream = stream;
  setBlock(toExtent(request.block));
  config.sharedBytes = std::max<uint32_t>(
      request.sharedBytes, record ? record->dynamicSharedBytes : 0);
  kernel.allowSharedBytes(config.sharedBytes);

  if (toExtent(request.cluster) != kUnset)
    setCluster(toExtent(request.cluster));
  if (record && record->maxBlocks != 0 &&
      std::cmp_greater(getVolume(logicalGrid), record->maxBlocks))
    refuse("the tile blocks of `", kernel.name, "` wait for each other, so ",
           "each needs its `alloca` at once, but the grid ", show(logicalGrid),
           " has ", getVolume(logicalGrid), " and there is room for ",
           record->maxBlocks);
  if (record && record->persistent)
    makePersistent();
  bool usesPdl = request.flags & TILE_RT_LAUNCH_DEPENDENT;
  if ((request.flags & TILE_RT_LAUNCH_COOPERATIVE) ||
      (record && record->cooperative))
    makeCooperative();
  else if (record && record->usesPdl)
    usesPdl = true;
  if (usesPdl)
    makeDependent();
  // The driver takes the size of a block that is a cluster from the kernel.
  if (getClusterBlocks() > 1 && !record->persistent)
    config.block = {1, 1, 1};
}

void Launch::setBlock(const Extent &block) {
  if (record) {
    config.block = {static_cast<uint32_t>(record->threads), 1, 1};
    // (1, 1, 1) is how any launcher starts a tile kernel.
    if (block != kUnset && block != Extent{1, 1, 1} && block != config.block)
      refuse("`", kernel.name, "` was compiled for the block ",
             show(config.block), ", not ", show(block),
             ": leave the block out");
    return;
  }
  if (block == kUnset)
    refuse("`", kernel.name, "` was not compiled by Tile, so it needs a block");
  checkExtent("block", block, device.maxBlock);
  if (getVolume(block) > kernel.maxThreads)
    refuse("the block ", show(block), " has ", getVolume(block),
           " threads, and `", kernel.name, "` allows at most ",
           kernel.maxThreads);
  config.block = block;
}

void Launch::setCluster(const Extent &cluster) {
  if (!device.hasClusters)
    refuse(device.name.data(), " (sm_", device.computeCapability,
           ") has no clusters: they need sm_90 or later");
  if (record && record->persistent)
    refuse("`", kernel.name,
           "` is persistent and places its own blocks: leave "
           "the cluster out, or compile it in the portable convention");
  if (getClusterBlocks() > 1)
    refuse("`", kernel.name,
           "` was compiled with clusters of its own: leave the cluster out");
  for (size_t axis = 0; axis < 3; ++axis)
    if (cluster[axis] == 0 || config.grid[axis] % cluster[axis] != 0)
      refuse("the cluster ", show(cluster), " does not divide the grid ",
             show(config.grid));
  clusterBlocks = getVolume(cluster);
  if (clusterBlocks > kMaxPortableClusterBlocks) {
    getDriver().cuFuncSetAttribute(kernel.function, cu::kFuncLargeClusters, 1);
    int limit = 0;
    getDriver().cuOccupancyMaxPotentialClusterSize(&limit, kernel.function,
                                                   &config);
    if (std::cmp_greater(clusterBlocks, limit))
      refuse("the cluster ", show(cluster), " has ", clusterBlocks,
             " blocks, and ", device.name.data(), " allows `", kernel.name,
             "` at most ", limit);
  }
  addAttribute(cu::kLaunchCluster, cluster);
}

void Launch::makePersistent() {
  // The kernel counts logical blocks in an i32.
  const uint64_t blocks = getVolume(logicalGrid);
  if (blocks > INT32_MAX)
    refuse("the grid ", show(logicalGrid), " has ", blocks,
           " blocks, and the "
           "persistent kernel `",
           kernel.name, "` allows at most ", INT32_MAX);
  const uint64_t size = getClusterBlocks();
  const uint64_t wanted =
      (blocks * record->persistent + size - 1) / size * size;
  config.grid = {static_cast<uint32_t>(std::min(wanted, countResidentBlocks())),
                 1, 1};
}

void Launch::makeCooperative() {
  if (!device.hasCooperativeLaunch)
    refuse(device.name.data(), " has no cooperative launch");
  uint64_t limit = 0;
  if (clusterBlocks) {
    int clusters = 0;
    getDriver().cuOccupancyMaxActiveClusters(&clusters, kernel.function,
                                             &config);
    limit = clusters * clusterBlocks;
  } else {
    limit = countResidentBlocks() /
            (record && record->persistent ? 1 : getClusterBlocks());
  }
  if (getVolume(config.grid) > limit)
    refuse("a cooperative grid must be resident all at once, but ",
           show(config.grid), " has ", getVolume(config.grid), " blocks and ",
           device.name.data(), " holds at most ", limit, " of `", kernel.name,
           "`");
  addAttribute(cu::kLaunchCooperative, {1});
}

void Launch::makeDependent() {
  // The flag only permits an overlap, so plain stream order also honours it.
  if (device.computeCapability >= 90)
    addAttribute(cu::kLaunchDependent, {1});
}

void Launch::start(const TileRtArgument *arguments) {
  const auto passes = [&](const TestRecord &test) {
    return (readInteger(arguments[test.parameter]) & test.mask) ==
           (test.wanted >= 0 ? test.wanted
                             : readInteger(arguments[~test.wanted]));
  };
  if (record)
    for (const CheckRecord &check : record->checks)
      if (std::ranges::none_of(check.tests, passes))
        refuse("`", kernel.name, "`: ", check.message);

  const size_t given = kernel.parameters.size();
  const size_t maps = record ? record->tensorMaps.size() : 0;
  const size_t total = given + maps + logicalGrid.size();
  std::array<void *, 64> few;
  std::vector<void *> many(total > few.size() ? total : 0);
  void **values = many.empty() ? few.data() : many.data();

  for (size_t index = 0; index < given; ++index)
    values[index] = const_cast<void *>(arguments[index].value);
  if (maps)
    getTensorMaps(kernel, arguments, values + given);
  // Only a persistent kernel has these parameters, and so reads them.
  for (size_t axis = 0; axis < logicalGrid.size(); ++axis)
    values[given + maps + axis] = &logicalGrid[axis];
  getDriver().cuLaunchKernelEx(&config, kernel.function, values, nullptr);
}

TileRtStatus tileRtLaunch(TileRtStream stream, const TileRtLaunchConfig *config,
                          TileRtKernel kernel, const TileRtArgument *arguments,
                          size_t count) {
  return guard([&] {
    DeviceState &device = require(stream, "stream").device;
    if (&require(kernel, "kernel").device != &device)
      refuse("`", kernel->name, "` is loaded on device ",
             kernel->device.ordinal, ", and the stream is on device ",
             device.ordinal, ": load the module there too");
    checkArguments(*kernel, arguments, count);
    const InContext context(device);
    Launch(*kernel, require(config, "config"), stream->handle).start(arguments);
    const cu::Graph graph = findCapture(stream->handle);
    if (graph)
      keepWithGraph(graph, kernel->module);
    noteUses(*stream, graph, {arguments, count});
  });
}
