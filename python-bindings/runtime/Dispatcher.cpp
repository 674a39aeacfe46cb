// Launches cuTile kernels: finds what each is specialised on, and passes arrays
// as cuTile does. It is C++ because this runs at every launch.

#include "Arguments.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <map>

using namespace tilert;
using namespace tilert::python;
using namespace nb::literals;

constexpr int64_t kAlignmentBytes = 16, kSizeDivisor = 16;
/// Above this rank, as in cuTile, no axis is specialised on unasked.
constexpr size_t kMaxSpecializedRank = 5;
constexpr int64_t kNotConstant = -1;

namespace {
/// What a parameter's annotation asks for.
struct Mode {
  bool isConstant, isWide;
  /// Axes, which count from the end if negative.
  std::vector<int64_t> staticSizes, staticStrides;
};
using ModeFields =
    std::tuple<bool, bool, std::vector<int64_t>, std::vector<int64_t>>;

/// The arguments of one launch, as facts to compile for and values to pass.
class Invocation {
public:
  Invocation(const char *kernel, int device, std::span<const Mode> modes,
             bool describes)
      : kernel(kernel), device(device), modes(modes) {
    facts.reserve(128);
    values.reserve(64);
    if (describes)
      descriptions.emplace();
  }

  void addNumber(nb::handle number);
  void addArray(const ArrayRef &array);
  ParameterRef getParameter() const { return {kernel, added, device, nullptr}; }

  std::string_view getKey() const {
    return {reinterpret_cast<const char *>(facts.data()),
            facts.size() * sizeof(int64_t)};
  }
  /// For each argument, None or the facts of an array.
  nb::list getDescriptions() const { return *descriptions; }
  void launch(const Stream &stream, const LaunchConfig &config,
              const PyKernel &compiled);

private:
  void addInteger(int64_t value, bool isWide);
  void addLongInteger(nb::handle number);

  const char *kernel;
  int device;
  std::span<const Mode> modes;
  size_t added = 0;
  std::array<std::byte, 4096> local;
  std::pmr::monotonic_buffer_resource arena{local.data(), local.size()};
  std::pmr::vector<int64_t> facts{&arena};
  /// One for each parameter of the compiled kernel, in the low bytes.
  std::pmr::vector<uint64_t> values{&arena};
  /// The addresses of each array's first byte, and of the one past its last.
  std::pmr::vector<std::pair<uintptr_t, uintptr_t>> extents{&arena};
  /// For each read-only array, its place in `values` and among the arguments.
  std::pmr::vector<std::pair<size_t, size_t>> readOnly{&arena};
  std::optional<nb::list> descriptions;
};
} // namespace

void Invocation::addInteger(int64_t value, bool isWide) {
  if (!isWide && !std::in_range<int32_t>(value))
    getParameter().refuse(PyExc_OverflowError,
                          "{} does not fit int32: annotate the parameter with "
                          "ct.ScalarInt64 or ct.IndexedWithInt64",
                          value);
  values.push_back(value);
}

/// Only a constant may pass 64 signed bits. Its digits become facts.
void Invocation::addLongInteger(nb::handle number) {
  if (!modes[added].isConstant)
    getParameter().refuse(PyExc_OverflowError, "{} does not fit int64", number);
  const nb::str text = nb::str("{:#x}.").format(nb::int_(number));
  const std::string_view digits = text.c_str();
  facts.push_back('l');
  facts.insert(facts.end(), digits.begin(), digits.end());
}

void Invocation::addNumber(nb::handle number) {
  const Mode &mode = modes[added];
  if (PyFloat_Check(number.ptr())) {
    const double real = PyFloat_AsDouble(number.ptr());
    facts.insert(facts.end(),
                 {'f', mode.isConstant ? std::bit_cast<int64_t>(real) : 0});
    if (!mode.isConstant)
      values.push_back(std::bit_cast<uint32_t>(static_cast<float>(real)));
  } else {
    int overflow = 0;
    const int64_t integer =
        PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    facts.insert(facts.end(), {PyBool_Check(number.ptr()) ? 'b' : 'i',
                               mode.isConstant ? integer : 0});
    if (overflow)
      addLongInteger(number);
    if (!mode.isConstant)
      addInteger(integer, mode.isWide);
  }
  if (descriptions)
    descriptions->append(nb::none());
  ++added;
}

/// False only if each axis steps over all that the axes with smaller strides
/// reach.
static bool mayOverlapItself(std::span<const int64_t> sizes,
                             std::span<const int64_t> strides) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    int64_t reach = 0;
    for (size_t other = 0; other < sizes.size(); ++other)
      if (other != axis && sizes[other] > 1 && strides[other] <= strides[axis])
        reach += (sizes[other] - 1) * strides[other];
    if (sizes[axis] > 1 && strides[axis] <= reach)
      return true;
  }
  return false;
}

/// The elements from an array's first to its last, with any gaps.
static uint64_t countSpanned(std::span<const int64_t> sizes,
                             std::span<const int64_t> strides) {
  uint64_t count = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 0)
      return 0;
    count += static_cast<uint64_t>(sizes[axis] - 1) * strides[axis];
  }
  return count;
}

void Invocation::addArray(const ArrayRef &array) {
  const Mode &mode = modes[added];
  const auto [code, bits, lanes] = array.element;
  if (lanes != 1 || bits % 8 != 0 || bits == 0)
    getParameter().refuse(PyExc_TypeError, "cannot pass an array of this type");
  const size_t rank = array.shape.size();
  std::pmr::vector<int64_t> strides(rank, 1, &arena);
  if (array.strides)
    std::copy_n(array.strides, rank, strides.begin());
  else
    for (size_t axis = rank; axis > 1; --axis)
      strides[axis - 2] = strides[axis - 1] * array.shape[axis - 1];
  if (std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; }))
    getParameter().refuse(PyExc_ValueError,
                          "a stride is negative: pass a copy of the array");

  const auto address = std::bit_cast<uintptr_t>(array.address);
  const bool isAligned = address % kAlignmentBytes == 0;
  const bool overlaps = mayOverlapItself(array.shape, strides);
  facts.insert(facts.end(),
               {'a', code, bits, std::ssize(strides), isAligned, overlaps});

  const uintptr_t end = address + countSpanned(array.shape, strides) * bits / 8;
  std::pmr::vector<int64_t> aliases(&arena);
  for (size_t other = 0; other < extents.size(); ++other)
    if (std::max(address, extents[other].first) <
        std::min(end, extents[other].second))
      aliases.push_back(static_cast<int64_t>(other));
  extents.emplace_back(address, end);
  facts.push_back(std::ssize(aliases));
  facts.insert(facts.end(), aliases.begin(), aliases.end());

  const bool specializes = rank <= kMaxSpecializedRank;
  const int64_t strideDivisor =
      std::max<int64_t>(8 * kAlignmentBytes / bits, 1);
  const size_t firstAxisFact = facts.size();
  const auto addFacts = [&](int64_t axis, int64_t value, int64_t divisor,
                            std::span<const int64_t> staticAxes) {
    const bool isStatic = std::ranges::any_of(staticAxes, [&](int64_t given) {
      return given == axis || given + std::ssize(strides) == axis;
    });
    facts.push_back(isStatic || (specializes && value == 1) ? value
                                                            : kNotConstant);
    facts.push_back(specializes && value % divisor == 0 ? divisor : 1);
  };
  for (size_t axis = 0; axis < rank; ++axis) {
    addFacts(axis, array.shape[axis], kSizeDivisor, mode.staticSizes);
    addFacts(axis, strides[axis], strideDivisor, mode.staticStrides);
  }
  if (descriptions)
    descriptions->append(nb::make_tuple(
        getName(array.element), isAligned ? kAlignmentBytes : 1, overlaps,
        std::vector<int64_t>(aliases.begin(), aliases.end()),
        std::vector<int64_t>(facts.begin() + firstAxisFact, facts.end())));

  if (array.isReadOnly)
    readOnly.emplace_back(values.size(), added);
  values.push_back(address);
  for (const int64_t size : array.shape)
    addInteger(size, mode.isWide);
  for (const int64_t stride : strides)
    addInteger(stride, mode.isWide);
  ++added;
}

void Invocation::launch(const Stream &stream, const LaunchConfig &config,
                        const PyKernel &compiled) {
  if (values.size() != compiled.parameters.size())
    raiseError(PyExc_RuntimeError,
               "`{}` was compiled with {} parameters, where {} were expected",
               kernel, compiled.parameters.size(), values.size());
  for (const auto &[parameter, argument] : readOnly)
    compiled.checkOnlyReads(parameter, argument);
  std::pmr::vector<TileRtArgument> packed(values.size(), &arena);
  for (size_t index = 0; index < values.size(); ++index)
    packed[index] = {&values[index], compiled.parameters[index].bytes};
  const nb::gil_scoped_release unlocked;
  launchPacked(stream, config, compiled.kernel, packed);
}

static bool isNumber(nb::handle value) {
  return PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr());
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
    if (!isNumber(value) && !isDeviceArray(value))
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
           "arguments are numbers and device arrays. Nothing is launched if "
           "`specialize` gives None.")
      .def("describe", &Dispatcher::describe, "arguments"_a);
}
