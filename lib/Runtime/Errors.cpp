#include "Runtime/Errors.h"

#include <cstdio>

// A fixed buffer, so that running out of memory can be reported too.
static thread_local std::array<char, 2048> lastError;

static TileRtStatus record(TileRtStatus status, const char *message) {
  std::snprintf(lastError.data(), lastError.size(), "%s", message);
  return status;
}

TileRtStatus tilert::recordCurrentException() noexcept {
  try {
    throw;
  } catch (const Error &error) {
    return record(error.getStatus(), error.what());
  } catch (const std::bad_alloc &) {
    return record(TILE_RT_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception &error) {
    return record(TILE_RT_DRIVER_ERROR, error.what());
  }
}

const char *tileRtGetLastError(void) { return lastError.data(); }
