// Launches cuTile kernels, each with the specialisation that its arguments ask
// for. It is C++ because this runs at every launch.

#include "Invocation.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <map>

using namespace tilert;
using namespace tilert::python;
using namespace nb::literals;

using ModeFields =
    std::tuple<bool, bool, std::vector<int64_t>, std::vector<int64_t>>;

static bool isNumber(nb::handle value) {
  return PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr());
}

static bool isArrayList(nb::handle value) {
  if (!nb::isinstance<nb::list>(value))
    return false;
  // A copy, since an array's own code could change the list.
  for (const nb::handle item : nb::tuple(value))
    if (!isDeviceArray(item))
      return false;
  return true;
}

namespace {
/// The specialisations of one kernel. The GIL guards them.
class Dispatcher {
public:
  Dispatcher(std::string name, const std::vector<ModeFields> &fields)
      : name(std::move(name)) {
    for (const auto &[isConstant, isWide, sizes, strides] : fields)
      modes.push_back({isConstant, isWide, sizes, strides});
  }

  bool launch(nb::handle givenStream, nb::handle grid,
              const nb::tuple &arguments, bool isDependent,
              nb::handle specialize, bool isStreamNamed);
  nb::list describe(const nb::list &arguments) const;

private:
  bool accepts(const nb::tuple &arguments) const;

  std::string name;
  std::vector<Mode> modes;
  /// By device, and then by facts.
  std::map<int, std::map<std::string, PyKernel, std::less<>>> kernels;
};
} // namespace

bool Dispatcher::accepts(const nb::tuple &arguments) const {
  if (arguments.size() != modes.size())
    return false;
  for (const nb::handle value : arguments)
    if (!isNumber(value) && !isDeviceArray(value) && !isArrayList(value))
      return false;
  return true;
}

bool Dispatcher::launch(nb::handle givenStream, nb::handle grid,
                        const nb::tuple &arguments, bool isDependent,
                        nb::handle specialize, bool isStreamNamed) {
  if (givenStream.is_none() || !accepts(arguments))
    return false;
  const LaunchConfig config{.grid = toDim3("grid", grid),
                            .flags =
                                isDependent ? TILE_RT_LAUNCH_DEPENDENT : 0U};
  const PyStream on = toStream(givenStream, Device::getCurrent());
  const Device device = on.stream.getDevice();
  ArrayImporter importer({on.stream, isStreamNamed}, /*wantsLayouts=*/true);
  const auto collect = [&](Invocation &invocation) {
    for (const nb::handle value : arguments)
      if (isNumber(value))
        invocation.addNumber(value);
      else if (nb::isinstance<nb::list>(value))
        invocation.addList(nb::tuple(value), importer);
      else
        invocation.addArray(
            importArray(importer, value, invocation.getParameter()));
  };
  Invocation invocation(name.c_str(), device.getOrdinal(), modes,
                        /*describes=*/false);
  collect(invocation);

  auto &known = kernels[device.getOrdinal()];
  auto found = known.find(invocation.getKey());
  if (found == known.end()) {
    Invocation again(name.c_str(), device.getOrdinal(), modes,
                     /*describes=*/true);
    collect(again);
    if (again.getKey() != invocation.getKey())
      raiseError(PyExc_RuntimeError, "an array changed during the launch");
    const nb::object compiled =
        specialize(arguments, again.getDescriptions(), on, grid, isStreamNamed);
    if (compiled.is_none())
      return true;
    found = known.emplace(again.getKey(), nb::cast<PyKernel>(compiled)).first;
  }
  invocation.launch(on.stream, config, found->second);
  importer.keepArrays();
  return true;
}

/// An array is its address; NumPy's kind, size and name of an element; its
/// shape; and its strides.
nb::list Dispatcher::describe(const nb::list &arguments) const {
  using Sides = std::vector<int64_t>;
  using Fields = std::tuple<uintptr_t, char, size_t, std::string, Sides, Sides>;
  if (arguments.size() != modes.size())
    raiseError(PyExc_ValueError, "expected {} arguments", modes.size());
  Invocation invocation(name.c_str(), /*device=*/0, modes, /*describes=*/true);
  for (const nb::handle value : arguments) {
    if (isNumber(value)) {
      invocation.addNumber(value);
      continue;
    }
    const auto [address, kind, bytes, type, shape, strides] =
        nb::cast<Fields>(value);
    invocation.addArray({std::bit_cast<void *>(address),
                         getElementType(kind, bytes, type), shape,
                         strides.data()});
  }
  return invocation.getDescriptions();
}

void tilert::python::bindDispatcher(nb::module_ &module) {
  nb::class_<Dispatcher>(module, "_Dispatcher")
      .def(nb::init<std::string, std::vector<ModeFields>>(), "name"_a,
           "modes"_a)
      .def("launch", &Dispatcher::launch, "stream"_a.none(), "grid"_a.none(),
           "arguments"_a, "is_dependent"_a, "specialize"_a,
           "is_stream_named"_a = true,
           "False, with nothing done, unless there is a stream and the "
           "arguments are numbers, device arrays and lists of those arrays. "
           "Nothing is launched if "
           "`specialize` gives None.")
      .def("describe", &Dispatcher::describe, "arguments"_a);
}
