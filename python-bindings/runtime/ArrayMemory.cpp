// The memory behind any library's array, for the tuner to save and restore.

#include "Arguments.h"

#include <nanobind/stl/string.h>

using namespace tilert;
using namespace tilert::python;
using namespace nb::literals;

/// The address of the array's lowest byte, the bytes from there to its highest,
/// and the bytes of its elements.
static nb::object findSpan(nb::handle value, const PyStream &on,
                           bool isStreamNamed, const std::string &kernel,
                           size_t argument) {
  if (!isDeviceArray(value))
    return nb::none();
  ArrayImporter importer({on.stream, isStreamNamed}, /*wantsLayouts=*/true);
  const ArrayRef array = importArray(
      importer, value,
      {kernel.c_str(), argument, on.stream.getDevice().getOrdinal(), nullptr});
  int64_t count = 1, below = 0, above = 0;
  for (size_t axis = array.shape.size(); axis-- > 0;) {
    const int64_t reach =
        (array.shape[axis] - 1) * (array.strides ? array.strides[axis] : count);
    (reach < 0 ? below : above) += std::abs(reach);
    count *= array.shape[axis];
  }
  const auto toBytes = [bits = array.element.bits *
                               array.element.lanes](int64_t elements) {
    return (elements * bits + 7) / 8;
  };
  return nb::make_tuple(
      std::bit_cast<uintptr_t>(array.address) - toBytes(below),
      count == 0 ? 0 : toBytes(below + 1 + above), toBytes(count));
}

static void copyBytes(const PyStream &on, uintptr_t destination,
                      uintptr_t source, size_t bytes) {
  const nb::gil_scoped_release unlocked;
  on.stream.copy(std::bit_cast<void *>(destination),
                 std::bit_cast<void *>(source), bytes);
}

void tilert::python::bindArrayMemory(nb::module_ &module) {
  module.def("_find_span", findSpan, "value"_a.none(), "stream"_a,
             "is_stream_named"_a, "kernel"_a, "argument"_a,
             "None unless `value` is a device array. The stream waits for the "
             "array as it would at a launch.");
  module.def("_copy_bytes", copyBytes, "stream"_a, "destination"_a, "source"_a,
             "size"_a);
}
