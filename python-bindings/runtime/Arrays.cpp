#include "Arrays.h"
#include "KeepAlive.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

using namespace tilert;
using namespace tilert::python;
using namespace nb::literals;

namespace {
/// The start of DLManagedTensorVersioned.
struct VersionedTensor {
  uint32_t majorVersion, minorVersion;
  void *manager;
  void (*destroy)(VersionedTensor *self);
  uint64_t flags;

  bool isReadOnly() const { return flags & 1; }
};
} // namespace

/// The layout of DLPackExchangeAPI, major version 1.
struct tilert::python::ExchangeApi {
  uint32_t majorVersion, minorVersion;
  const ExchangeApi *older;
  void *allocate;
  /// Each returns 0, or -1 with a Python error set.
  int (*share)(void *array, VersionedTensor **tensor);
  void *adopt;
  /// May be null.
  int (*describe)(void *array, nb::dlpack::dltensor *tensor);
  int (*getCurrentStream)(int32_t deviceType, int32_t device, void **stream);
};

const ExchangeApi *tilert::python::findExchangeApi(nb::handle type) {
  const char *name = "dlpack_exchange_api";
  const nb::object capsule =
      nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), name))
    return nullptr;
  const auto *api = static_cast<const ExchangeApi *>(
      PyCapsule_GetPointer(capsule.ptr(), name));
  while (api && api->majorVersion != 1)
    api = api->older;
  return api && api->describe ? api : nullptr;
}

void tilert::python::checkDevice(int ordinal, ParameterRef parameter) {
  if (ordinal != parameter.device)
    parameter.refuse(PyExc_ValueError,
                     "its memory is on device {}, and the kernel on device {}",
                     ordinal, parameter.device);
}

void ArrayImporter::waitFor(void *producer) {
  if (on.isNamed || producer == on.stream.getHandle() || producer == awaited)
    return;
  orderStreams(Stream::borrow(on.stream.getDevice(), producer), on.stream);
  awaited = producer;
}

/// A library hands freed memory only to later work in its current stream. To
/// keep such arrays too would make a host that runs ahead run out of memory.
void ArrayImporter::keepUnlessOrdered(nb::handle array,
                                      std::optional<void *> producer) {
  if (!producer ||
      toStreamNumber(*producer) != toStreamNumber(on.stream.getHandle()))
    kept.push_back(nb::borrow(array));
}

void ArrayImporter::keepArrays() {
  if (!kept.empty())
    keepAlive(on.stream,
              std::make_shared<std::pair<decltype(kept), decltype(imported)>>(
                  std::move(kept), std::move(imported)));
}

std::optional<void *> ArrayImporter::findLibraryStream(nb::handle array) {
  static PyObject *find = nullptr;
  if (!find)
    find = nb::getattr(nb::module_::import_("tile_mlir._arrays"),
                       "find_library_stream")
               .release()
               .ptr();
  if (asked.first != array.type().ptr()) {
    const nb::object stream = nb::handle(find)(array);
    asked = {array.type().ptr(), std::nullopt};
    if (!stream.is_none())
      asked.second = std::bit_cast<void *>(nb::cast<uintptr_t>(stream));
  }
  return asked.second;
}

/// The quicker `describe` leaves the flags out.
static bool isReadOnly(nb::handle array, const ExchangeApi &api) {
  VersionedTensor *tensor = nullptr;
  if (api.share(array.ptr(), &tensor))
    throw nb::python_error();
  const bool result = tensor->isReadOnly();
  if (tensor->destroy)
    tensor->destroy(tensor);
  return result;
}

ArrayRef ArrayImporter::viaExchangeApi(nb::handle array, const ExchangeApi &api,
                                       bool mayBeReadOnly,
                                       ParameterRef parameter) {
  const bool readOnly = mayBeReadOnly && api.share && isReadOnly(array, api);
  nb::dlpack::dltensor tensor;
  if (api.describe(array.ptr(), &tensor))
    throw nb::python_error();
  // Only __dlpack_device__ tells PyTorch's pinned memory from its pageable.
  if (tensor.device.device_type != nb::device::cuda::value)
    return viaDLPack(array, parameter);
  checkDevice(tensor.device.device_id, parameter);
  void *producer = nullptr;
  if (api.getCurrentStream(tensor.device.device_type, tensor.device.device_id,
                           &producer))
    throw nb::python_error();
  waitFor(producer);
  keepUnlessOrdered(array, producer);
  return {static_cast<char *>(tensor.data) + tensor.byte_offset, tensor.dtype,
          std::span(tensor.shape, tensor.ndim), tensor.strides, readOnly};
}

ArrayRef ArrayImporter::viaDLPack(nb::handle array, ParameterRef parameter) {
  const nb::object place = array.attr("__dlpack_device__")();
  const int deviceType = nb::cast<int>(nb::int_(place[0]));
  nb::object consumer = nb::none();
  if (deviceType == nb::device::cuda::value)
    checkDevice(nb::cast<int>(place[1]), parameter);
  if (deviceType == nb::device::cuda::value ||
      deviceType == nb::device::cuda_managed::value)
    // -1 asks for no ordering.
    consumer = on.isNamed ? nb::int_(-1)
                          : nb::int_(toStreamNumber(on.stream.getHandle()));
  else if (deviceType != nb::device::cuda_host::value)
    parameter.refuse(PyExc_ValueError,
                     "the GPU cannot access the memory of this {}: copy it to "
                     "the device, or to pinned memory",
                     nb::inst_name(array));

  // The runtime knows the uses of its own memory.
  if (!nb::isinstance<PyBuffer>(array))
    keepUnlessOrdered(array, deviceType == nb::device::cuda_host::value
                                 ? std::nullopt
                                 : findLibraryStream(array));

  const nb::object exporter = array.attr("__dlpack__");
  nb::object capsule;
  try {
    capsule =
        exporter("stream"_a = consumer, "max_version"_a = nb::make_tuple(1, 1));
  } catch (const nb::python_error &error) {
    // A producer from before DLPack 1.0 does not know the keyword.
    if (!error.matches(PyExc_TypeError))
      throw;
    capsule = exporter("stream"_a = consumer);
  }
  const char *versioned = "dltensor_versioned";
  const bool readOnly = PyCapsule_IsValid(capsule.ptr(), versioned) &&
                        static_cast<VersionedTensor *>(
                            PyCapsule_GetPointer(capsule.ptr(), versioned))
                            ->isReadOnly();
  nb::ndarray<nb::ro> &tensor = imported.emplace_back();
  if (!nb::try_cast(capsule, tensor, /*convert=*/false))
    parameter.refuse(PyExc_TypeError, "__dlpack__ gave {!r}, not a tensor",
                     capsule);
  return {const_cast<void *>(tensor.data()),
          tensor.dtype(),
          {tensor.shape_ptr(), tensor.ndim()},
          tensor.stride_ptr(),
          readOnly};
}

void ArrayImporter::readLayout(nb::handle interface, ArrayRef &array,
                               ParameterRef parameter) {
  const nb::object get = interface.attr("get");
  const nb::object strideBytes = get("strides");
  const int64_t bytes = array.element.bits / 8;
  const auto isWhole = [&](int64_t stride) { return stride % bytes == 0; };
  if (bytes == 0 || !nb::try_cast(get("shape"), shape) ||
      (!strideBytes.is_none() &&
       (!nb::try_cast(strideBytes, strides) || strides.size() != shape.size() ||
        !std::ranges::all_of(strides, isWhole))))
    parameter.refuse(PyExc_TypeError,
                     "cannot pass an array of this type or layout: {!r}",
                     interface);
  array.shape = shape;
  if (strideBytes.is_none())
    return;
  for (int64_t &stride : strides)
    stride /= bytes;
  array.strides = strides.data();
}

ArrayRef ArrayImporter::viaArrayInterface(nb::handle owner,
                                          nb::handle interface,
                                          ParameterRef parameter) {
  const nb::object get = interface.attr("get");
  std::pair<uintptr_t, nb::object> data;
  std::string type;
  uintptr_t producer = 0;
  const nb::object producerObject = get("stream");
  if (!nb::try_cast(get("data"), data) || !nb::try_cast(get("typestr"), type) ||
      type.size() < 3 ||
      (!producerObject.is_none() && !nb::try_cast(producerObject, producer)))
    parameter.refuse(PyExc_TypeError,
                     "its __cuda_array_interface__ is malformed: {!r}",
                     interface);
  if (type[0] == '>' || !get("mask").is_none())
    parameter.refuse(PyExc_ValueError,
                     "a kernel cannot take a masked or big-endian array");
  if (!producerObject.is_none())
    waitFor(std::bit_cast<void *>(producer));
  keepUnlessOrdered(owner, findLibraryStream(owner));
  ArrayRef array{std::bit_cast<void *>(data.first),
                 getElementType(type[1], std::strtoul(&type[2], nullptr, 10))};
  array.isReadOnly = static_cast<bool>(nb::bool_(data.second));
  if (wantsLayouts)
    readLayout(interface, array, parameter);
  return array;
}
