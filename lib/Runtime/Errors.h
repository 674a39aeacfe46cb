// Inside the runtime a failure is an exception; at the C API it is a status.

#ifndef TILE_RUNTIME_ERRORS_H
#define TILE_RUNTIME_ERRORS_H

#include "TileDialect/Runtime/Runtime.h"

#include <sstream>

namespace tilert {

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(TileRtStatus status,
                                                 const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(status, message.str());
}

template <typename... Parts>
[[noreturn]] void refuse(const Parts &...parts) {
  fail(TILE_RT_INVALID_ARGUMENT, parts...);
}

/// The object behind a pointer that came from the user.
template <typename T>
T &require(T *pointer, const char *name) {
  if (!pointer)
    refuse("`", name, "` is null");
  return *pointer;
}

/// Makes the exception being handled the thread's last error.
TileRtStatus recordCurrentException() noexcept;

/// Runs the body of a C API function.
template <typename Body>
TileRtStatus guard(Body body) noexcept {
  try {
    body();
    return TILE_RT_SUCCESS;
  } catch (...) {
    return recordCurrentException();
  }
}

} // namespace tilert

#endif // TILE_RUNTIME_ERRORS_H
