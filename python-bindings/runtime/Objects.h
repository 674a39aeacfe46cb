// The C++ side of the Python classes that more than one file uses.

#ifndef TILE_PYTHON_OBJECTS_H
#define TILE_PYTHON_OBJECTS_H

#include "TileDialect/Runtime/Runtime.h"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <bit>
#include <optional>

namespace tilert::python {

namespace nb = nanobind;

/// Throws a Python exception; `format` is for Python's `str.format`.
template <typename... Values>
[[noreturn, gnu::cold]] void raiseError(PyObject *type, const char *format,
                                        const Values &...values) {
  PyErr_SetObject(type, nb::str(format).format(values...).ptr());
  throw nb::python_error();
}

struct PyStream {
  Stream stream;
  /// What lent the handle, kept alive with it.
  nb::object lender;
};

inline void checkStreamGiven(nb::handle stream) {
  if (stream.is_none())
    raiseError(PyExc_ValueError,
               "the stream is None: pass one, such as Device().default_stream");
}

/// Takes our Stream, or borrows on `device` through `__cuda_stream__` or a raw
/// handle.
PyStream toStream(nb::handle object, Device device);

/// 0 and 1 (CU_STREAM_LEGACY) are two names of the default stream, of which
/// DLPack allows only the second.
inline uintptr_t toStreamNumber(void *handle) {
  return std::max<uintptr_t>(std::bit_cast<uintptr_t>(handle), 1);
}

/// Orders `consumer` after `producer`, unless they are one stream.
void orderStreams(const Stream &producer, const Stream &consumer);

inline Device orCurrent(const std::optional<Device> &device) {
  return device ? *device : Device::getCurrent();
}

struct PyModule {
  Module loaded;
  Device device;
};

struct PyKernel {
  Kernel kernel;
  Device device;
  std::string name;
  std::span<const TileRtParameter> parameters;

  /// Raises, for the `argument` that the user gave, unless the kernel leaves
  /// the memory behind `parameter` alone.
  void checkOnlyReads(size_t parameter, size_t argument) const;
};

/// Shared by a Buffer and the arrays made from it; the last of them frees it.
struct Allocation {
  Allocation(const PyStream &stream, size_t bytes, TileRtMemoryKind kind);
  Allocation(const Allocation &) = delete;
  Allocation &operator=(const Allocation &) = delete;
  ~Allocation();
  void close();

  /// Members die in reverse, so the lender outlives the buffer's use of it.
  PyStream allocatedOn, freeOn;
  Buffer buffer;
};

struct PyBuffer {
  /// Null once closed.
  std::shared_ptr<Allocation> allocation;
  Device device;
  bool pinned;

  /// Holds the memory even if another thread closes it. Raises if it is closed.
  std::shared_ptr<Allocation> share() const;
};

/// The contiguous bytes of an object with the buffer protocol.
class HostBytes {
public:
  explicit HostBytes(nb::handle object, bool writable = false) {
    if (PyObject_GetBuffer(object.ptr(), &view,
                           writable ? PyBUF_WRITABLE : PyBUF_SIMPLE))
      throw nb::python_error();
  }
  HostBytes(const HostBytes &) = delete;
  HostBytes &operator=(const HostBytes &) = delete;
  ~HostBytes() { PyBuffer_Release(&view); }
  void *data() const { return view.buf; }
  size_t size() const { return view.len; }

private:
  Py_buffer view{};
};

/// An integer or a tuple of 1 to 3; errors call it `what`.
TileRtDim3 toDim3(const char *what, nb::handle given);

void bindArrayMemory(nb::module_ &module);
void bindDispatcher(nb::module_ &module);
void bindFunction(nb::module_ &module);
void bindMemory(nb::module_ &module, nb::class_<Device> &device);
void bindKeepAlive();
void bindLaunch(nb::module_ &module);

} // namespace tilert::python

#endif // TILE_PYTHON_OBJECTS_H
