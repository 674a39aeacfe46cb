// Memory resources and buffers, and their export by DLPack.

#include "Objects.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

using namespace tilert;
using namespace tilert::python;
using namespace nb::literals;

static Buffer allocateWithoutGil(const Stream &stream, size_t bytes,
                                 TileRtMemoryKind kind) {
  const nb::gil_scoped_release unlocked;
  return {stream, bytes, kind};
}

Allocation::Allocation(const PyStream &stream, size_t bytes,
                       TileRtMemoryKind kind)
    : allocatedOn(stream), freeOn(stream),
      buffer(allocateWithoutGil(stream.stream, bytes, kind)) {}

void Allocation::close() {
  const nb::gil_scoped_release unlocked;
  buffer.close(freeOn.stream);
}

Allocation::~Allocation() {
  try {
    if (buffer.data())
      close();
  } catch (...) { // NOLINT(bugprone-empty-catch): only close() can report it.
  }
}

std::shared_ptr<Allocation> PyBuffer::share() const {
  if (!allocation)
    raiseError(PyExc_ValueError, "the buffer is closed");
  return allocation;
}

namespace {
struct Resource {
  Device device;
  TileRtMemoryKind kind;
};

/// Each kind is a class of its own in Python.
template <TileRtMemoryKind Kind>
struct ResourceOf : Resource {
  explicit ResourceOf(const std::optional<Device> &device)
      : Resource{orCurrent(device), Kind} {}
};
} // namespace

static PyBuffer allocate(const Resource &resource, int64_t bytes,
                         nb::handle stream) {
  if (bytes < 0)
    raiseError(PyExc_ValueError, "cannot allocate {} bytes", bytes);
  const PyStream on =
      stream.is_none() ? PyStream{Stream::borrow(resource.device, nullptr), {}}
                       : toStream(stream, resource.device);
  const bool pinned = resource.kind == TILE_RT_MEMORY_PINNED;
  const Device device = on.stream.getDevice();
  if (!pinned && device.getOrdinal() != resource.device.getOrdinal())
    raiseError(PyExc_ValueError, "cannot allocate on {} with a stream of {}",
               resource.device, device);
  PyBuffer buffer{std::make_shared<Allocation>(on, bytes, resource.kind),
                  device, pinned};
  // With no stream named, the memory must be ready for whichever uses it.
  if (stream.is_none() && resource.kind == TILE_RT_MEMORY_POOL) {
    const nb::gil_scoped_release unlocked;
    on.stream.synchronize();
  }
  return buffer;
}

static void closeBuffer(PyBuffer &self, nb::handle stream) {
  if (!self.allocation)
    return;
  // Held here, since a lender's __cuda_stream__ may let another thread run.
  const std::shared_ptr<Allocation> allocation = self.allocation;
  if (!stream.is_none())
    allocation->freeOn = toStream(stream, self.device);
  self.allocation.reset();
  if (allocation.use_count() == 1)
    allocation->close();
}

template <bool ToOther>
static void copy(const PyBuffer &self, nb::handle other, nb::handle stream) {
  const PyStream on = toStream(stream, self.device);
  const std::shared_ptr<Allocation> ours = self.share();
  const auto transfer = [&](const auto &theirs, bool wait) {
    if (theirs.size() != ours->buffer.size())
      raiseError(
          PyExc_ValueError,
          "the buffer has {} bytes, and the other side of the copy has {}",
          ours->buffer.size(), theirs.size());
    const nb::gil_scoped_release unlocked;
    if (ToOther)
      on.stream.copy(theirs.data(), ours->buffer.data(), theirs.size());
    else
      on.stream.copy(ours->buffer.data(), theirs.data(), theirs.size());
    if (wait)
      on.stream.synchronize();
  };
  if (nb::isinstance<PyBuffer>(other)) {
    const std::shared_ptr<Allocation> theirs =
        nb::cast<const PyBuffer &>(other).share();
    transfer(theirs->buffer, /*wait=*/false);
  } else {
    // The object may move or die once this call returns.
    transfer(HostBytes(other, /*writable=*/ToOther), /*wait=*/true);
  }
}

static void fill(const PyBuffer &self, int64_t byte, nb::handle stream) {
  if (!std::in_range<uint8_t>(byte))
    raiseError(PyExc_ValueError, "a byte is from 0 to 255, not {}", byte);
  const PyStream on = toStream(stream, self.device);
  const std::shared_ptr<Allocation> ours = self.share();
  on.stream.fill(ours->buffer.data(), byte, ours->buffer.size());
}

using DLDevice = std::pair<int, int>;

static DLDevice getDLDevice(const PyBuffer &self) {
  if (self.pinned)
    return {nb::device::cuda_host::value, 0};
  return {nb::device::cuda::value, self.device.getOrdinal()};
}

static nb::object exportDLPack(const PyBuffer &self,
                               std::optional<intptr_t> consumer,
                               nb::handle maxVersion,
                               std::optional<DLDevice> wanted,
                               nb::handle copy) {
  if (!self.allocation)
    raiseError(PyExc_BufferError, "the buffer is closed");
  using Share = std::shared_ptr<Allocation>;
  auto *share = new Share(self.allocation);
  const nb::capsule owner(
      share, [](void *share) noexcept { delete static_cast<Share *>(share); });

  const DLDevice cpu = {nb::device::cpu::value, 0};
  const DLDevice place = self.pinned && wanted == cpu ? cpu : getDLDevice(self);
  // -1 asks for no ordering, and None stands for the default stream.
  if (!self.pinned && consumer != -1)
    orderStreams((*share)->allocatedOn.stream,
                 Stream::borrow(self.device,
                                std::bit_cast<void *>(consumer.value_or(0))));
  const Buffer &buffer = (*share)->buffer;
  nb::ndarray<nb::array_api, uint8_t> bytes(buffer.data(), {buffer.size()},
                                            owner, {}, nb::dtype<uint8_t>(),
                                            place.first, place.second);
  return bytes.cast().attr("__dlpack__")(
      "max_version"_a = maxVersion, "dl_device"_a = wanted, "copy"_a = copy);
}

static void bindBuffer(nb::module_ &module) {
  nb::class_<PyBuffer>(module, "Buffer",
                       "Bytes that DLPack exports as a 1-D array of uint8.")
      .def_prop_ro("handle",
                   [](const PyBuffer &self) {
                     return std::bit_cast<uintptr_t>(
                         self.allocation ? self.allocation->buffer.data()
                                         : nullptr);
                   })
      .def_prop_ro("size",
                   [](const PyBuffer &self) {
                     return self.allocation ? self.allocation->buffer.size()
                                            : 0;
                   })
      .def_prop_ro("device", [](const PyBuffer &self) { return self.device; })
      .def_prop_ro("is_device_accessible",
                   [](const PyBuffer &) { return true; })
      .def_ro("is_host_accessible", &PyBuffer::pinned)
      .def("close", closeBuffer, "stream"_a = nb::none(),
           "Free on `stream`, by default the allocating one. Arrays made from "
           "the buffer keep the memory until they are gone.")
      .def("copy_from", copy<false>, "source"_a, "stream"_a.none(),
           "Copy a Buffer in stream order, or host bytes and wait.")
      .def("copy_to", copy<true>, "destination"_a, "stream"_a.none(),
           "Copy to a Buffer in stream order, or to host bytes and wait.")
      .def("fill", fill, "byte"_a, "stream"_a.none())
      .def("__dlpack_device__", getDLDevice)
      .def("__dlpack__", exportDLPack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(),
           "copy"_a = nb::none());
}

template <TileRtMemoryKind Kind>
static void bindResource(nb::module_ &module, const char *name,
                         const char *doc) {
  nb::class_<ResourceOf<Kind>, Resource>(module, name, doc)
      .def(nb::init<std::optional<Device>>(), "device"_a = nb::none());
}

void tilert::python::bindMemory(nb::module_ &module,
                                nb::class_<Device> &device) {
  bindBuffer(module);
  nb::class_<Resource>(module, "MemoryResource", "A source of buffers.")
      .def_prop_ro("is_device_accessible",
                   [](const Resource &) { return true; })
      .def_prop_ro("is_host_accessible",
                   [](const Resource &self) {
                     return self.kind == TILE_RT_MEMORY_PINNED;
                   })
      .def("allocate", allocate, "size"_a, "stream"_a = nb::none());
  bindResource<TILE_RT_MEMORY_POOL>(module, "DeviceMemoryResource",
                                    "The device's stream-ordered pool.");
  bindResource<TILE_RT_MEMORY_SYNCHRONOUS>(
      module, "SynchronousMemoryResource",
      "Device memory for devices without pools.");
  bindResource<TILE_RT_MEMORY_PINNED>(
      module, "PinnedMemoryResource",
      "Host memory that every device can access.");

  device
      .def_prop_ro("memory_resource",
                   [](Device self) {
                     if (self.getDefaultMemoryKind() == TILE_RT_MEMORY_POOL)
                       return nb::cast(ResourceOf<TILE_RT_MEMORY_POOL>(self));
                     return nb::cast(
                         ResourceOf<TILE_RT_MEMORY_SYNCHRONOUS>(self));
                   })
      .def(
          "allocate",
          [](Device self, int64_t bytes, nb::handle stream) {
            return allocate({self, self.getDefaultMemoryKind()}, bytes, stream);
          },
          "size"_a, "stream"_a = nb::none(), "Allocate from memory_resource.");
}
