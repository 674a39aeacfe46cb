// The arguments of one launch of a cuTile kernel, as facts to compile for and
// values to pass. Both are what `ct.launch` makes of them.

#ifndef TILE_PYTHON_INVOCATION_H
#define TILE_PYTHON_INVOCATION_H

#include "Arguments.h"

namespace tilert::python {

/// What a parameter's annotation asks for.
struct Mode {
  bool isConstant, isWide;
  /// Axes, which count from the end if negative.
  std::vector<int64_t> staticSizes, staticStrides;
};

class Invocation {
public:
  Invocation(const char *kernel, int device, std::span<const Mode> modes,
             bool describes)
      : kernel(kernel), device(device), modes(modes) {
    facts.reserve(128);
    values.reserve(64);
    if (describes)
      descriptions.emplace();
  }

  void addNumber(nb::handle number);
  void addArray(const ArrayRef &array);
  /// A list is passed as a table in device memory, with a row for each array.
  void addList(const nb::tuple &arrays, ArrayImporter &importer);
  ParameterRef getParameter() const { return {kernel, added, device, nullptr}; }

  std::string_view getKey() const {
    return {reinterpret_cast<const char *>(facts.data()),
            facts.size() * sizeof(int64_t)};
  }
  /// For each argument, None or the facts of its arrays.
  nb::list getDescriptions() const { return *descriptions; }
  void launch(const Stream &stream, const LaunchConfig &config,
              const PyKernel &compiled);

private:
  struct ArrayFacts;
  /// The bytes that an array spans.
  struct Extent {
    uintptr_t begin, end;
    /// Counts the arguments that are arrays or lists.
    int64_t owner;
  };

  void addInteger(int64_t value, bool isWide);
  void addLongInteger(nb::handle number);
  /// Adds the array's address, sizes and strides to `values`.
  ArrayFacts passArray(const ArrayRef &array);
  void addFacts(char kind, const ArrayFacts &array);

  const char *kernel;
  int device;
  std::span<const Mode> modes;
  size_t added = 0;
  int64_t owners = 0;
  std::array<std::byte, 4096> local;
  std::pmr::monotonic_buffer_resource arena{local.data(), local.size()};
  std::pmr::vector<int64_t> facts{&arena};
  /// One for each parameter of the compiled kernel, in the low bytes.
  std::pmr::vector<uint64_t> values{&arena};
  std::pmr::vector<Extent> extents{&arena};
  /// For each read-only array, its place in `values` and among the arguments.
  std::pmr::vector<std::pair<size_t, size_t>> readOnly{&arena};
  /// For each list, the place of its address in `values`, and its rows.
  std::vector<std::pair<size_t, std::vector<uint64_t>>> tables;
  std::optional<nb::list> descriptions;
};

} // namespace tilert::python

#endif // TILE_PYTHON_INVOCATION_H
