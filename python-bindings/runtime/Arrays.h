// Finds the memory of other libraries' arrays, and keeps it for a launch.

#ifndef TILE_PYTHON_ARRAYS_H
#define TILE_PYTHON_ARRAYS_H

#include "Scalars.h"

namespace tilert::python {

/// DLPack's table of C functions, which spares a call into Python.
struct ExchangeApi;
/// Null unless the type has a table that we can use.
const ExchangeApi *findExchangeApi(nb::handle type);

struct ArrayRef {
  void *address;
  ElementType element;
  /// Valid until the next call into Python. No strides mean row-major order.
  std::span<const int64_t> shape;
  const int64_t *strides = nullptr;
  bool isReadOnly = false;
};

/// The stream of a launch.
struct LaunchStream {
  const Stream &stream;
  /// A stream that the user names waits for nothing else. One that is chosen
  /// for them waits for the streams of all the arrays.
  bool isNamed;
};

/// Serves one launch.
class ArrayImporter {
public:
  /// Without `wantsLayouts`, shapes and strides may be missing.
  explicit ArrayImporter(LaunchStream on, bool wantsLayouts = false)
      : on(on), wantsLayouts(wantsLayouts) {}

  ArrayRef viaExchangeApi(nb::handle array, const ExchangeApi &api,
                          bool mayBeReadOnly, ParameterRef parameter);
  ArrayRef viaDLPack(nb::handle array, ParameterRef parameter);
  ArrayRef viaArrayInterface(nb::handle owner, nb::handle interface,
                             ParameterRef parameter);

  /// Once the launch is queued: keeps the arrays whose memory could be reused
  /// before it ends.
  void keepArrays();

private:
  void waitFor(void *producer);
  void keepUnlessOrdered(nb::handle array, std::optional<void *> producer);
  std::optional<void *> findLibraryStream(nb::handle array);
  void readLayout(nb::handle interface, ArrayRef &array,
                  ParameterRef parameter);

  const LaunchStream on;
  const bool wantsLayouts;
  std::vector<int64_t> shape, strides;
  /// The last producer's stream that the launch was made to wait for.
  std::optional<void *> awaited;
  /// The last type whose library was asked for its stream, and the answer.
  std::pair<PyObject *, std::optional<void *>> asked;
  std::vector<nb::ndarray<nb::ro>> imported;
  std::vector<nb::object> kept;
};

/// Raises unless memory of device `ordinal` is on the kernel's device.
void checkDevice(int ordinal, ParameterRef parameter);

} // namespace tilert::python

#endif // TILE_PYTHON_ARRAYS_H
