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
};

/// Serves one launch, and holds what it imported until that is queued.
class ArrayImporter {
public:
  explicit ArrayImporter(const Stream &stream) : stream(stream) {}

  ArrayRef viaExchangeApi(nb::handle array, const ExchangeApi &api,
                          ParameterRef parameter);
  ArrayRef viaDLPack(nb::handle array, ParameterRef parameter);
  ArrayRef viaArrayInterface(nb::handle interface, ParameterRef parameter);

private:
  void waitFor(void *producer);

  const Stream &stream;
  /// The last producer's stream that `stream` was made to wait for.
  std::optional<void *> awaited;
  std::vector<nb::ndarray<nb::ro>> imported;
};

/// Raises unless memory of device `ordinal` is on the kernel's device.
void checkDevice(int ordinal, ParameterRef parameter);

} // namespace tilert::python

#endif // TILE_PYTHON_ARRAYS_H
