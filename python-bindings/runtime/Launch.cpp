// LaunchConfig and launch().

#include "Arguments.h"

using namespace tilert;
using namespace tilert::python;
using namespace nb::literals;

static uint32_t toCount(const char *what, nb::handle given, uint32_t least) {
  if (!PyIndex_Check(given.ptr()) || PyBool_Check(given.ptr()))
    raiseError(PyExc_TypeError, "{} takes integers, not {!r}", what, given);
  uint32_t count = 0;
  if (!nb::try_cast(nb::int_(given), count) || count < least)
    raiseError(PyExc_ValueError, "{} takes integers from {} to {}, not {}",
               what, least, UINT32_MAX, given);
  return count;
}

TileRtDim3 tilert::python::toDim3(const char *what, nb::handle given) {
  if (!nb::isinstance<nb::tuple>(given))
    return {toCount(what, given, 1), 1, 1};
  const auto sides = nb::borrow<nb::tuple>(given);
  if (sides.empty() || sides.size() > 3)
    raiseError(PyExc_ValueError, "{} has 1 to 3 sides, not {}", what,
               sides.size());
  const auto getSide = [&](size_t axis) {
    return axis < sides.size() ? toCount(what, sides[axis], 1) : 1;
  };
  return {getSide(0), getSide(1), getSide(2)};
}

static nb::object fromDim3(TileRtDim3 sides) {
  if (sides.x == 0)
    return nb::none();
  return nb::make_tuple(sides.x, sides.y, sides.z);
}

static uint32_t countBlocks(uint64_t clusters, uint32_t blocksInCluster) {
  const uint64_t blocks = clusters * blocksInCluster;
  if (blocks > UINT32_MAX)
    raiseError(PyExc_ValueError,
               "a side of the grid has at most {} blocks, not {}", UINT32_MAX,
               blocks);
  return blocks;
}

static void initConfig(LaunchConfig *self, nb::handle grid, nb::handle block,
                       nb::handle cluster, nb::handle sharedBytes,
                       bool cooperative, bool dependent) {
  LaunchConfig config{.grid = toDim3("grid", grid)};
  if (!block.is_none())
    config.block = toDim3("block", block);
  if (!cluster.is_none()) {
    config.cluster = toDim3("cluster", cluster);
    config.grid = {countBlocks(config.grid.x, config.cluster.x),
                   countBlocks(config.grid.y, config.cluster.y),
                   countBlocks(config.grid.z, config.cluster.z)};
  }
  if (!sharedBytes.is_none())
    config.sharedBytes = toCount("shmem_size", sharedBytes, 0);
  config.flags = (cooperative ? TILE_RT_LAUNCH_COOPERATIVE : 0) |
                 (dependent ? TILE_RT_LAUNCH_DEPENDENT : 0);
  new (self) LaunchConfig(config);
}

template <TileRtDim3 LaunchConfig::*Field>
static nb::object getSides(const LaunchConfig &self) {
  return fromDim3(self.*Field);
}

template <TileRtLaunchFlag Flag>
static bool hasFlag(const LaunchConfig &self) {
  return self.flags & Flag;
}

static nb::str showConfig(const LaunchConfig &self) {
  return nb::str("<LaunchConfig grid={} block={} cluster={} shmem_size={} "
                 "cooperative_launch={} programmatic_dependent_launch={}>")
      .format(fromDim3(self.grid), fromDim3(self.block), fromDim3(self.cluster),
              self.sharedBytes, hasFlag<TILE_RT_LAUNCH_COOPERATIVE>(self),
              hasFlag<TILE_RT_LAUNCH_DEPENDENT>(self));
}

template <typename T>
static const T &expect(nb::handle given, const char *what, const char *type) {
  T *object = nullptr;
  if (!nb::try_cast(given, object, /*convert=*/false) || !object)
    raiseError(PyExc_TypeError, "the {} must be a {}, not {!r}", what, type,
               given);
  return *object;
}

template <bool IsNamed>
static void launchKernel(nb::handle givenStream, nb::handle givenConfig,
                         nb::handle givenKernel, const nb::args &values) {
  checkStreamGiven(givenStream);
  const auto &config =
      expect<LaunchConfig>(givenConfig, "config", "LaunchConfig");
  const auto &kernel = expect<PyKernel>(givenKernel, "kernel", "Kernel");
  const PyStream on = toStream(givenStream, kernel.device);
  PackedArguments(kernel, {on.stream, IsNamed}, values).launch(config);
}

void tilert::python::bindLaunch(nb::module_ &module) {
  nb::class_<LaunchConfig>(
      module, "LaunchConfig",
      "With a cluster, `grid` is given in clusters and reads back in blocks. A "
      "Tile kernel needs only a grid. Device limits are checked at the launch. "
      "`grid`, `block` and `cluster` are an integer or a tuple of 1 to 3. The "
      "launch opts in to over 48 KiB of `shmem_size` and to clusters of over 8 "
      "blocks. With `cooperative_launch`, all blocks are resident at once.")
      .def("__init__", initConfig, "grid"_a.none(), "block"_a = nb::none(),
           "cluster"_a = nb::none(), "shmem_size"_a.none() = 0,
           "cooperative_launch"_a = false,
           "programmatic_dependent_launch"_a = false)
      .def_prop_ro("grid", getSides<&LaunchConfig::grid>)
      .def_prop_ro("block", getSides<&LaunchConfig::block>)
      .def_prop_ro("cluster", getSides<&LaunchConfig::cluster>)
      .def_ro("shmem_size", &LaunchConfig::sharedBytes)
      .def_prop_ro("cooperative_launch", hasFlag<TILE_RT_LAUNCH_COOPERATIVE>)
      .def_prop_ro("programmatic_dependent_launch",
                   hasFlag<TILE_RT_LAUNCH_DEPENDENT>)
      .def("__repr__", showConfig);

  module.def("launch", launchKernel<true>, "stream"_a.none(), "config"_a.none(),
             "kernel"_a.none(), "args"_a,
             "Queue `kernel` on `stream`, with one argument a parameter.");
  module.def("_launch_after_arrays", launchKernel<false>, "stream"_a.none(),
             "config"_a.none(), "kernel"_a.none(), "args"_a,
             "`launch`, after the work of each array's library.");
}
