// Whole functions in the simulator or the interpreter.

#include "../Calls.h"
#include "Objects.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

using namespace tilec::python;
using namespace nb::literals;

namespace {
struct CpuFunction {
  SharedModule module;
  std::shared_ptr<TileCpuFunctionImpl> function;
  TileRtSignature signature = tileCpuFunctionGetSignature(function.get());
};
} // namespace

static void create(CpuFunction *self, nb::handle source, const char *name,
                   const Options &given, const char *function,
                   bool interprets) {
  TileCompileOptions options = toOptions(given);
  options.schedules = nullptr;
  const SharedModule module = loadModule(source, name, options.arch);
  TileCpuFunction made = check(withoutGil([&] {
    return tileCpuFunctionCreate(module.get(), function, &options,
                                 interprets ? TILE_EXECUTOR_INTERPRETER
                                            : TILE_EXECUTOR_SIMULATOR);
  }));
  new (self) CpuFunction{module, {made, tileCpuFunctionDestroy}};
}

/// `given` has an address, a shape and strides, or the bits of a scalar, for
/// each argument.
static nb::list call(const CpuFunction &self, const nb::list &given,
                     nb::handle allocate) {
  using Numbers = std::vector<int64_t>;
  std::vector<TileRtValue> arguments(self.signature.argumentCount);
  std::vector<Numbers> strides(arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index) {
    TileRtValue &value = arguments[index];
    value.type = self.signature.arguments[index].type;
    if (!self.signature.arguments[index].isArray) {
      value.bits = nb::cast<uint64_t>(given[index]);
      continue;
    }
    auto [address, shape, steps] =
        nb::cast<std::tuple<uintptr_t, Numbers, Numbers>>(given[index]);
    value.data = std::bit_cast<void *>(address);
    value.rank = shape.size();
    // The call refuses a higher rank.
    shape.resize(TILE_RT_MAX_RANK);
    std::ranges::copy(shape, value.shape);
    value.strides = (strides[index] = std::move(steps)).data();
  }

  tilert::python::Allocator allocator(allocate);
  const TileRtAllocator callbacks = allocator.get();
  std::vector<TileRtValue> results(self.signature.resultCount);
  const TileRtStatus status = withoutGil([&] {
    return tileCpuFunctionCall(self.function.get(), arguments.data(),
                               arguments.size(), results.data(), results.size(),
                               &callbacks);
  });
  allocator.rethrow();
  if (status == TILE_RT_INVALID_ARGUMENT || status == TILE_RT_OUT_OF_MEMORY) {
    PyErr_Format(status == TILE_RT_OUT_OF_MEMORY ? PyExc_MemoryError
                                                 : PyExc_ValueError,
                 "%s", tileGetDiagnostic(0)->message);
    throw nb::python_error();
  }
  check(status == TILE_RT_SUCCESS);
  return allocator.collect(results, self.signature);
}

void tilec::python::bindCpuFunction(nb::module_ &module) {
  nb::class_<CpuFunction>(module, "CpuFunction")
      .def("__init__", create, "source"_a, "name"_a, "options"_a, "function"_a,
           "interprets"_a)
      .def_prop_ro("signature",
                   [](const CpuFunction &self) {
                     return tilert::python::describe(self.signature);
                   })
      .def("call", call, "arguments"_a, "allocate"_a);
}
