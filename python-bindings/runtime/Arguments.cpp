#include "Arguments.h"

#include <cstring>
#include <unordered_map>

using namespace tilert;
using namespace tilert::python;

namespace {
enum class Passing : uint8_t {
  Float,
  Complex,
  /// A NumPy scalar or a ctypes value.
  Bytes,
  /// This and the rest may be arrays.
  Buffer,
  ExchangeApi,
  DLPack,
  /// Perhaps the CUDA array interface, which an instance may hold.
  Other
};

struct ArgumentClass {
  Passing passing;
  ElementType element{};
  const ExchangeApi *api = nullptr;
  bool isNumPyArray = false;
  /// To ask takes time, and PyTorch has no such arrays.
  bool mayBeReadOnly = true;
};
} // namespace

/// No value can be of a module's class until that module has been imported.
static nb::object findClass(const char *module, const char *name) {
  const nb::object found =
      nb::module_::import_("sys").attr("modules").attr("get")(module);
  return nb::getattr(found, name, nb::none());
}

static bool isInstance(nb::handle value, nb::handle type) {
  return !type.is_none() && nb::isinstance(value, type);
}

static ElementType getCtypesElement(nb::handle value) {
  const nb::object code = nb::getattr(value.type(), "_type_", nb::none());
  if (!nb::isinstance<nb::str>(code))
    return {};
  const char letter = nb::str(code).c_str()[0];
  constexpr std::array<std::pair<char, std::string_view>, 4> kKinds = {
      {{'b', "?"}, {'i', "bhilq"}, {'u', "BHILQP"}, {'f', "fd"}}};
  for (const auto &[kind, letters] : kKinds)
    if (letters.find(letter) != std::string_view::npos)
      return getElementType(kind, HostBytes(value).size());
  return {};
}

static ArgumentClass classify(nb::handle value) {
  if (PyFloat_Check(value.ptr()))
    return {Passing::Float};
  if (PyComplex_Check(value.ptr()))
    return {Passing::Complex};
  if (nb::isinstance<PyBuffer>(value))
    return {Passing::Buffer};
  if (isInstance(value, findClass("numpy", "generic"))) {
    const nb::object type = value.attr("dtype");
    return {Passing::Bytes,
            getElementType(nb::str(type.attr("kind")).c_str()[0],
                           nb::cast<size_t>(type.attr("itemsize")),
                           nb::str(type.attr("name")).c_str())};
  }
  for (const char *name : {"_SimpleCData", "_Pointer", "Structure", "Union"})
    if (isInstance(value, findClass("ctypes", name)))
      return {Passing::Bytes, getCtypesElement(value)};
  if (isInstance(value, findClass("numpy", "ndarray")))
    return {.passing = Passing::DLPack, .isNumPyArray = true};
  if (const ExchangeApi *api = findExchangeApi(value.type()))
    return {.passing = Passing::ExchangeApi,
            .api = api,
            .mayBeReadOnly = !isInstance(value, findClass("torch", "Tensor"))};
  return {nb::hasattr(value.type(), "__dlpack__") ? Passing::DLPack
                                                  : Passing::Other};
}

/// Remembers the answer for each type. The GIL guards the table.
static ArgumentClass getClass(nb::handle value) {
  constexpr size_t kMaxRemembered = 256;
  static std::unordered_map<PyObject *, ArgumentClass> known;
  const nb::handle type = value.type();
  if (const auto found = known.find(type.ptr()); found != known.end())
    return found->second;
  const ArgumentClass result = classify(value);
  // A remembered type is kept alive, or another could take its address.
  if (known.size() < kMaxRemembered && known.emplace(type.ptr(), result).second)
    type.inc_ref();
  return result;
}

bool tilert::python::isDeviceArray(nb::handle value) {
  const ArgumentClass kind = getClass(value);
  if (kind.passing == Passing::Other)
    return nb::hasattr(value, "__cuda_array_interface__");
  return kind.passing >= Passing::Buffer && !kind.isNumPyArray;
}

ArrayRef tilert::python::importArray(ArrayImporter &importer, nb::handle value,
                                     ParameterRef parameter) {
  const ArgumentClass kind = getClass(value);
  if (kind.passing == Passing::ExchangeApi)
    return importer.viaExchangeApi(value, *kind.api, kind.mayBeReadOnly,
                                   parameter);
  if (kind.passing == Passing::DLPack || kind.passing == Passing::Buffer)
    return importer.viaDLPack(value, parameter);
  const nb::object interface =
      nb::getattr(value, "__cuda_array_interface__", nb::none());
  if (!nb::isinstance<nb::dict>(interface))
    parameter.refuse(
        PyExc_TypeError,
        "cannot pass a {}: give a number, a NumPy or ctypes scalar, "
        "a Buffer, or an array with __dlpack__ or "
        "__cuda_array_interface__",
        nb::inst_name(value));
  return importer.viaArrayInterface(value, interface, parameter);
}

void PyKernel::checkOnlyReads(size_t parameter, size_t argument) const {
  if (kernel.mayWrite(parameter))
    ParameterRef{name.c_str(), argument}.refuse(
        PyExc_ValueError, "the array is read-only, and the kernel {}",
        parameters[parameter].type == TILE_RT_TYPE_UNKNOWN
            ? "is not Tile's and may write to it. If it does not, pass the "
              "array's address"
            : "may write to it");
}

PackedArguments::PackedArguments(const PyKernel &kernel, LaunchStream on,
                                 const nb::args &values)
    : kernel(kernel), on(on), importer(on) {
  const size_t count = values.size();
  if (count != kernel.parameters.size())
    raiseError(PyExc_ValueError, "`{}` takes {} arguments, and {} were given",
               kernel.name.c_str(), kernel.parameters.size(), count);
  packed.reserve(count);
  for (const nb::handle value : values)
    add(value, {kernel.name.c_str(), packed.size(), kernel.device.getOrdinal(),
                &kernel.parameters[packed.size()]});
}

void PackedArguments::launch(const LaunchConfig &config) {
  {
    // The driver blocks while its queue is full.
    const nb::gil_scoped_release unlocked;
    launchPacked(on.stream, config, kernel.kernel, packed);
  }
  importer.keepArrays();
}

void PackedArguments::addBytes(const void *bytes, size_t count) {
  packed.push_back({std::memcpy(arena.allocate(count), bytes, count), count});
}

void PackedArguments::addBits(uint64_t bits, ParameterRef parameter) {
  addBytes(&bits, sizeof(bits));
  packed.back().bytes = parameter->bytes;
}

void PackedArguments::addPointer(ArrayRef array, ParameterRef parameter) {
  if (parameter->type != TILE_RT_TYPE_POINTER &&
      parameter->type != TILE_RT_TYPE_UNKNOWN)
    parameter.refuse(PyExc_TypeError, "expected {}, not an array",
                     getName(parameter->type));
  if (!fits(array.element, parameter->pointee))
    parameter.refuse(PyExc_TypeError, "expected an array of {}, not of {}",
                     getName(parameter->pointee),
                     getName(array.element).c_str());
  if (array.isReadOnly)
    kernel.checkOnlyReads(parameter.index, parameter.index);
  addBytes(static_cast<const void *>(&array.address), sizeof(array.address));
}

void PackedArguments::add(nb::handle value, ParameterRef parameter) {
  if (PyLong_Check(value.ptr()))
    return addBits(convertInteger(value, parameter), parameter);
  const ArgumentClass kind = getClass(value);
  switch (kind.passing) {
  case Passing::Float:
    return addBits(convertFloat(PyFloat_AsDouble(value.ptr()), parameter),
                   parameter);
  case Passing::Complex: {
    if (parameter->type != TILE_RT_TYPE_UNKNOWN)
      parameter.refuse(PyExc_TypeError, "expected {}, not a complex number",
                       getName(parameter->type));
    const std::array parts = {PyComplex_RealAsDouble(value.ptr()),
                              PyComplex_ImagAsDouble(value.ptr())};
    return addBytes(&parts, sizeof(parts));
  }
  case Passing::Bytes: {
    const HostBytes bytes(value);
    // The runtime reports a wrong size.
    if (bytes.size() == parameter->bytes &&
        !fits(kind.element, parameter->type))
      parameter.refuse(PyExc_TypeError, "expected {}, not {}",
                       getName(parameter->type), getName(kind.element).c_str());
    return addBytes(bytes.data(), bytes.size());
  }
  case Passing::Buffer: {
    const auto &buffer = nb::cast<const PyBuffer &>(value);
    if (!buffer.allocation)
      parameter.refuse(PyExc_ValueError, "the buffer is closed");
    if (!buffer.pinned)
      checkDevice(buffer.device.getOrdinal(), parameter);
    return addPointer({buffer.allocation->buffer.data(), {}}, parameter);
  }
  default:
    return addPointer(importArray(importer, value, parameter), parameter);
  }
}
