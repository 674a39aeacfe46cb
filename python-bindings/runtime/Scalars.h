// Which values fit which kernel parameters, and Python numbers as their bits.

#ifndef TILE_PYTHON_SCALARS_H
#define TILE_PYTHON_SCALARS_H

#include "Objects.h"

#include <nanobind/ndarray.h>

#include <string_view>

namespace tilert::python {

/// The type of a scalar or of an array's elements. No lanes: raw bytes.
using ElementType = nb::dlpack::dtype;

/// From NumPy's `kind` letter, and the name that tells ml_dtypes' types apart.
ElementType getElementType(char kind, size_t bytes, std::string_view name = {});

/// Integers fit either sign, and unsigned ones carry the bits of the floats
/// that NumPy lacks. An unknown type on either side fits all.
bool fits(ElementType given, TileRtType expected);

const char *getName(TileRtType type);
std::string getName(ElementType type);

/// One parameter of a kernel, for conversions and their errors.
struct ParameterRef {
  const char *kernel;
  size_t index;
  /// The ordinal of the kernel's device.
  int device;
  /// Null while the kernel is yet to be chosen.
  const TileRtParameter *parameter;

  const TileRtParameter *operator->() const { return parameter; }
  template <typename... Values>
  [[noreturn, gnu::cold]] void refuse(PyObject *type, const char *format,
                                      const Values &...values) const {
    raiseError(type, "argument {} of `{}`: {}", index, kernel,
               nb::str(format).format(values...));
  }
};

/// The parameter's bytes are the low ones of the result.
uint64_t convertInteger(nb::handle integer, ParameterRef parameter);
uint64_t convertFloat(double value, ParameterRef parameter);

} // namespace tilert::python

#endif // TILE_PYTHON_SCALARS_H
