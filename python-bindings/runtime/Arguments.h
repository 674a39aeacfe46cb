// Turns the Python arguments of a launch into the bytes that the kernel takes.

#ifndef TILE_PYTHON_ARGUMENTS_H
#define TILE_PYTHON_ARGUMENTS_H

#include "Arrays.h"

#include <memory_resource>

namespace tilert::python {

/// Whether the value's type is one whose memory a GPU may be able to access.
bool isDeviceArray(nb::handle value);
/// Raises unless the value is such an array.
ArrayRef importArray(ArrayImporter &importer, nb::handle value,
                     ParameterRef parameter);

class PackedArguments {
public:
  PackedArguments(const PyKernel &kernel, LaunchStream on,
                  const nb::args &values);
  void launch(const LaunchConfig &config);

private:
  void add(nb::handle value, ParameterRef parameter);
  void addBytes(const void *bytes, size_t count);
  void addBits(uint64_t bits, ParameterRef parameter);
  void addPointer(ArrayRef array, ParameterRef parameter);

  const PyKernel &kernel;
  const LaunchStream on;
  /// Enough that a usual launch allocates nothing.
  std::array<std::byte, 2048> local;
  std::pmr::monotonic_buffer_resource arena{local.data(), local.size()};
  std::pmr::vector<TileRtArgument> packed{&arena};
  ArrayImporter importer;
};

} // namespace tilert::python

#endif // TILE_PYTHON_ARGUMENTS_H
