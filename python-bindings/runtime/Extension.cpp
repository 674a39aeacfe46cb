// The extension module: errors, devices, streams, events and modules.

#include "Objects.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

using namespace tilert;
using namespace tilert::python;
using namespace nb::literals;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

static nb::object findStreamHandle(nb::handle object) {
  if (PyLong_Check(object.ptr()))
    return nb::borrow(object);
  // PyTorch's name is also quicker than its `__cuda_stream__`.
  if (nb::object handle = nb::getattr(object, "cuda_stream", nb::none());
      !handle.is_none())
    return handle;
  const nb::object protocol =
      nb::getattr(object, "__cuda_stream__", nb::none());
  if (!protocol.is_none()) {
    std::pair<int, nb::object> answer;
    if (!nb::try_cast(protocol(), answer) || answer.first != 0)
      raiseError(PyExc_TypeError,
                 "__cuda_stream__ of {!r} must return (0, handle)", object);
    return answer.second;
  }
  // CuPy's streams before version 14. Its memory pointers have `ptr` too.
  if (nb::hasattr(object, "ptr") && nb::hasattr(object, "wait_event"))
    return object.attr("ptr");
  raiseError(
      PyExc_TypeError,
      "a stream is a Stream, an object with __cuda_stream__ or an integer "
      "handle, not {!r}",
      object);
}

static void *toStreamHandle(nb::handle object) {
  const nb::object handle = findStreamHandle(object);
  uintptr_t address = 0;
  if (PyBool_Check(handle.ptr()) || !nb::try_cast(handle, address))
    raiseError(PyExc_ValueError, "{!r} is not a stream handle", handle);
  return std::bit_cast<void *>(address);
}

PyStream tilert::python::toStream(nb::handle object, Device device) {
  checkStreamGiven(object);
  PyStream *ours = nullptr;
  if (nb::try_cast(object, ours, /*convert=*/false))
    return *ours;
  return {Stream::borrow(device, toStreamHandle(object)), nb::borrow(object)};
}

void tilert::python::orderStreams(const Stream &producer,
                                  const Stream &consumer) {
  const auto identify = [](const Stream &stream) {
    return std::pair(stream.getDevice().getOrdinal(),
                     toStreamNumber(stream.getHandle()));
  };
  if (identify(producer) != identify(consumer))
    consumer.wait(producer);
}

static PyObject *addError(nb::module_ &module, const std::string &name,
                          PyObject *base, const char *doc) {
  PyObject *type = PyErr_NewExceptionWithDoc(("tile_mlir." + name).c_str(), doc,
                                             base, nullptr);
  module.attr(name.c_str()) = nb::handle(type);
  return type;
}

static void bindErrors(nb::module_ &module) {
  static std::array<PyObject *, TILE_RT_DRIVER_ERROR + 1> types;
  PyObject *base = addError(module, "CudaError", PyExc_RuntimeError,
                            "A call of the CUDA driver failed.");
  types[TILE_RT_DRIVER_ERROR] = base;
  types[TILE_RT_INVALID_ARGUMENT] = PyExc_ValueError;
  types[TILE_RT_OUT_OF_MEMORY] = PyExc_MemoryError;
  types[TILE_RT_NO_DEVICE] =
      addError(module, "NoDeviceError", base,
               "There is no driver, one too old, or no GPU.");
  types[TILE_RT_INVALID_CUBIN] =
      addError(module, "CubinError", base,
               "The cubin is damaged, or the device cannot run it.");
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error &error) {
          // %s tolerates names from a cubin that are not UTF-8.
          PyErr_Format(types[error.getStatus()], "%s", error.what());
        }
      });
}

template <typename Value>
static auto readProperty(TileRtProperty property) {
  return [property](Device device) -> Value {
    return device.getProperty(property);
  };
}

static PyStream createStream(Device device, nb::handle borrow,
                             bool nonBlocking) {
  if (borrow.is_none())
    return {Stream(device, nonBlocking), {}};
  return toStream(borrow, device);
}

static nb::class_<Device> bindDevice(nb::module_ &module) {
  nb::class_<Device> device(module, "Device",
                            "A GPU; by default that of the current context.");
  device
      .def(
          "__init__",
          [](Device *self, std::optional<int> ordinal) {
            new (self)
                Device(ordinal ? Device(*ordinal) : Device::getCurrent());
          },
          "device_id"_a = nb::none(), WithoutGil())
      .def_static("count", &Device::getCount)
      .def_prop_ro("device_id", &Device::getOrdinal)
      .def_prop_ro("name", &Device::getName)
      .def_prop_ro("compute_capability",
                   [](Device self) {
                     const int capability = self.getComputeCapability();
                     return std::pair(capability / 10, capability % 10);
                   })
      .def_prop_ro("multiprocessor_count",
                   readProperty<int>(TILE_RT_MULTIPROCESSOR_COUNT))
      .def_prop_ro("max_threads_per_block",
                   readProperty<int>(TILE_RT_MAX_THREADS_PER_BLOCK))
      .def_prop_ro("max_shared_memory_per_block",
                   readProperty<int>(TILE_RT_MAX_SHARED_BYTES_PER_BLOCK))
      .def_prop_ro("l2_cache_size", readProperty<int>(TILE_RT_L2_CACHE_BYTES))
      .def_prop_ro("supports_clusters",
                   readProperty<bool>(TILE_RT_HAS_CLUSTERS))
      .def_prop_ro("supports_cooperative_launch",
                   readProperty<bool>(TILE_RT_HAS_COOPERATIVE_LAUNCH))
      .def_prop_ro("supports_memory_pools",
                   readProperty<bool>(TILE_RT_HAS_MEMORY_POOLS))
      .def_prop_ro("free_memory",
                   [](Device self) { return self.getMemory().first; })
      .def_prop_ro("total_memory",
                   [](Device self) { return self.getMemory().second; })
      .def_prop_ro("default_stream",
                   [](Device self) {
                     return PyStream{Stream::borrow(self, nullptr), {}};
                   })
      .def("set_current", &Device::setCurrent, WithoutGil(),
           "Make this device's primary context current in this thread.")
      .def("sync", &Device::synchronize, WithoutGil())
      .def("create_stream", createStream, "borrow"_a = nb::none(),
           nb::kw_only(), "non_blocking"_a = true,
           "A new stream, or the one that `borrow` names.")
      .def(
          "create_event",
          [](Device self, bool timing) { return Event(self, timing); },
          nb::kw_only(), "timing"_a = false)
      .def(
          "__eq__",
          [](Device self, Device other) {
            return self.getOrdinal() == other.getOrdinal();
          },
          nb::is_operator())
      .def("__hash__", &Device::getOrdinal)
      .def("__repr__", [](Device self) {
        return nb::str("<Device {}: {}>")
            .format(self.getOrdinal(), self.getName());
      });
  return device;
}

static void bindStreams(nb::module_ &module) {
  nb::class_<Event>(module, "Event", "A point in a stream.")
      .def_prop_ro("is_done", &Event::isDone)
      .def("sync", &Event::synchronize, WithoutGil())
      .def("__sub__", &Event::getMillisecondsSince, nb::is_operator(),
           WithoutGil(), "Wait for both; the milliseconds between them.");

  const auto getHandle = [](const PyStream &self) {
    return std::bit_cast<uintptr_t>(self.stream.getHandle());
  };
  nb::class_<PyStream>(module, "Stream", "A queue of work on a device.")
      .def_prop_ro("handle", getHandle)
      .def_prop_ro("device",
                   [](const PyStream &self) { return self.stream.getDevice(); })
      .def_prop_ro(
          "is_capturing",
          [](const PyStream &self) { return self.stream.isCapturing(); })
      .def(
          "sync", [](const PyStream &self) { self.stream.synchronize(); },
          WithoutGil())
      .def(
          "record",
          [](const PyStream &self, const std::optional<Event> &given) {
            Event event = given ? *given : Event(self.stream.getDevice());
            self.stream.record(event);
            return event;
          },
          "event"_a = nb::none())
      .def(
          "wait",
          [](const PyStream &self, nb::handle other) {
            if (nb::isinstance<Event>(other))
              self.stream.wait(nb::cast<const Event &>(other));
            else
              orderStreams(toStream(other, self.stream.getDevice()).stream,
                           self.stream);
          },
          "other"_a.none(),
          "Make later work wait for an event, or for what a stream holds now.")
      .def("__cuda_stream__", [getHandle](const PyStream &self) {
        return std::pair(0, getHandle(self));
      });
}

static void bindModules(nb::module_ &module) {
  nb::class_<PyKernel>(module, "Kernel", "It keeps its module loaded.")
      .def_ro("name", &PyKernel::name)
      .def_prop_ro("parameter_sizes",
                   [](const PyKernel &self) {
                     std::vector<size_t> sizes(self.parameters.size());
                     std::ranges::transform(self.parameters, sizes.begin(),
                                            &TileRtParameter::bytes);
                     return sizes;
                   })
      .def(
          "may_write",
          [](const PyKernel &self, size_t parameter) {
            return self.kernel.mayWrite(parameter);
          },
          "parameter"_a,
          "False only if the kernel is known never to write through it.");

  nb::class_<PyModule>(module, "Module", "A cubin, loaded on one device.")
      .def(
          "__init__",
          [](PyModule *self, nb::handle cubin, std::optional<Device> given) {
            const HostBytes bytes(cubin);
            const nb::gil_scoped_release unlocked;
            const Device device = orCurrent(given);
            new (self)
                PyModule{Module(device, bytes.data(), bytes.size()), device};
          },
          "cubin"_a, "device"_a = nb::none())
      .def_prop_ro(
          "kernel_names",
          [](const PyModule &self) { return self.loaded.getKernelNames(); })
      .def(
          "get_kernel",
          [](const PyModule &self, const char *name) {
            const Kernel kernel = self.loaded.getKernel(name);
            return PyKernel{kernel, self.device, name, kernel.getParameters()};
          },
          "name"_a, WithoutGil())
      .def_prop_ro(
          "function_names",
          [](const PyModule &self) { return self.loaded.getFunctionNames(); })
      .def(
          "get_function",
          [](nb::handle self, const nb::str &name) {
            return nb::module_::import_("tile_mlir._function")
                .attr("load_function")(self, name);
          },
          "name"_a, "A whole function, with its weights on the device.");
}

NB_MODULE(_runtime, module) {
  // Other libraries may hold exported arrays past the interpreter's end.
  nb::set_leak_warnings(false);
  bindErrors(module);
  nb::class_<Device> device = bindDevice(module);
  bindStreams(module);
  bindModules(module);
  bindMemory(module, device);
  bindKeepAlive();
  bindLaunch(module);
  bindFunction(module);
  bindDispatcher(module);
  bindArrayMemory(module);
}
