// Finds the memory of other libraries' arrays, in order with a launch's stream.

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
};

/// Serves one launch, and holds what it imported until that is queued.
class ArrayImporter {
public:
  /// Without `wantsLayouts`, shapes and strides may be missing.
  explicit ArrayImporter(const Stream &stream, bool wantsLayouts = false)
      : stream(stream), wantsLayouts(wantsLayouts) {}

  ArrayRef viaExchangeApi(nb::handle array, const ExchangeApi &api,
                          ParameterRef parameter);
  ArrayRef viaDLPack(nb::handle array, ParameterRef parameter);
  ArrayRef viaArrayInterface(nb::handle interface, ParameterRef parameter);

private:
  void waitFor(void *producer);
  void readLayout(nb::handle interface, ArrayRef &array,
                  ParameterRef parameter);

  const Stream &stream;
  const bool wantsLayouts;
  std::vector<int64_t> shape, strides;
  /// The last producer's stream that `stream` was made to wait for.
  std::optional<void *> awaited;
  std::vector<nb::ndarray<nb::ro>> imported;
};

/// Raises unless memory of device `ordinal` is on the kernel's device.
void checkDevice(int ordinal, ParameterRef parameter);

} // namespace tilert::python

#endif // TILE_PYTHON_ARRAYS_H
