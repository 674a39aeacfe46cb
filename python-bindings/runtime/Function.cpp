// Whole functions on the GPU, for `tile_mlir.Function`.

#include "../Calls.h"
#include "Arguments.h"
#include "KeepAlive.h"

#include <nanobind/stl/string.h>

using namespace tilert;
using namespace tilert::python;
using namespace nb::literals;

namespace {
struct GpuFunction {
  Function function;
  Device device;
  std::string name;
  TileRtSignature signature = function.getSignature();
};
} // namespace

static TileRtValue
describeArray(ArrayRef array, const TileRtValueType &wanted,
              ParameterRef parameter,
              std::array<int64_t, TILE_RT_MAX_RANK> &strides) {
  if (!fits(array.element, wanted.type))
    parameter.refuse(PyExc_TypeError, "expected an array of {}, not of {}",
                     getName(wanted.type), getName(array.element).c_str());
  if (array.isReadOnly && wanted.isWritten)
    parameter.refuse(PyExc_ValueError,
                     "the array is read-only, and the function writes to it");
  TileRtValue value{array.address, wanted.type, array.shape.size()};
  // The call refuses a higher rank.
  const size_t rank = std::min(value.rank, strides.size());
  std::copy_n(array.shape.begin(), rank, value.shape);
  if (array.strides) {
    std::copy_n(array.strides, rank, strides.begin());
    value.strides = strides.data();
  }
  return value;
}

/// `given` has one device array, or the bits of a scalar, for each argument.
static nb::list call(const GpuFunction &self, nb::handle stream,
                     const nb::list &given, nb::handle allocate) {
  const PyStream on = toStream(stream, self.device);
  ArrayImporter importer({on.stream, /*isNamed=*/false}, /*wantsLayouts=*/true);
  const size_t count = self.signature.argumentCount;
  std::vector<TileRtValue> arguments;
  std::vector<std::array<int64_t, TILE_RT_MAX_RANK>> strides(count);
  for (size_t index = 0; index < count; ++index) {
    const TileRtValueType &wanted = self.signature.arguments[index];
    const ParameterRef parameter{self.name.c_str(), index,
                                 self.device.getOrdinal()};
    arguments.push_back(
        wanted.isArray
            ? describeArray(importArray(importer, given[index], parameter),
                            wanted, parameter, strides[index])
            : TileRtValue{.type = wanted.type,
                          .bits = nb::cast<uint64_t>(given[index])});
  }

  Allocator allocator(allocate);
  const TileRtAllocator callbacks = allocator.get();
  std::vector<TileRtValue> results;
  try {
    const nb::gil_scoped_release unlocked;
    results = self.function.call(on.stream, arguments, &callbacks);
  } catch (const Error &error) {
    // A call that reads back may have queued work before it failed.
    importer.keepArrays();
    allocator.rethrow();
    throw;
  }
  importer.keepArrays();
  return allocator.collect(results, self.signature);
}

static uint64_t toBits(nb::handle number, int type, const char *function,
                       size_t argument) {
  const TileRtParameter declared{getBytes(type), static_cast<TileRtType>(type)};
  const ParameterRef parameter{function, argument, 0, &declared};
  if (declared.bytes > 0 && PyLong_Check(number.ptr()))
    return convertInteger(number, parameter);
  if (declared.bytes == 0 || !PyFloat_Check(number.ptr()))
    parameter.refuse(PyExc_TypeError, "expected a number, not a {}",
                     nb::inst_name(number));
  return convertFloat(PyFloat_AsDouble(number.ptr()), parameter);
}

void tilert::python::bindFunction(nb::module_ &module) {
  nb::class_<GpuFunction>(module, "_GpuFunction")
      .def(
          "__init__",
          [](GpuFunction *self, const PyModule &from, const std::string &name) {
            new (self)
                GpuFunction{from.loaded.getFunction(name), from.device, name};
          },
          "module"_a, "name"_a, nb::call_guard<nb::gil_scoped_release>())
      .def_ro("device", &GpuFunction::device)
      .def_prop_ro(
          "signature",
          [](const GpuFunction &self) { return describe(self.signature); })
      .def("call", call, "stream"_a, "arguments"_a, "allocate"_a)
      .def(
          "keep",
          [](const GpuFunction &self, nb::handle stream, nb::handle object) {
            keepAlive(toStream(stream, self.device).stream,
                      std::make_shared<nb::object>(nb::borrow(object)));
          },
          "stream"_a, "object"_a,
          "Keep `object` for the stream's work, or for the graph that captures "
          "it.");
  module.def("_to_bits", toBits, "number"_a.none(), "type"_a, "function"_a,
             "argument"_a, "A Python number as a value of a TileRtType.");
}
