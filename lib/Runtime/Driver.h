// The CUDA driver, opened at run time, and its failures in plain words.

#ifndef TILE_RUNTIME_DRIVER_H
#define TILE_RUNTIME_DRIVER_H

#include "Runtime/DriverApi.h"

namespace tilert {

[[noreturn]] void failDriverCall(const char *call, int result);

template <typename Signature>
struct DriverFunction;

/// Calling it throws on failure; `unchecked` gives the result instead.
template <typename... Parameters>
struct DriverFunction<int(Parameters...)> {
  const char *name;
  int (*unchecked)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const {
    if (const int result = unchecked(arguments...))
      failDriverCall(name, result);
  }
};

struct Driver {
#define TILE_DECLARE_FUNCTION(symbol, ...)                                     \
  DriverFunction<int(__VA_ARGS__)> symbol{#symbol};
  // NOLINTNEXTLINE(readability-identifier-naming): the names are the driver's.
  TILE_DRIVER_FUNCTIONS(TILE_DECLARE_FUNCTION)
#undef TILE_DECLARE_FUNCTION
};

/// Opens and initialises the driver on the first call, or throws why it cannot.
const Driver &getDriver();

} // namespace tilert

#endif // TILE_RUNTIME_DRIVER_H
