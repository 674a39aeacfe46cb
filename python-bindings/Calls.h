// What both extensions need to call a whole function. The Python package
// describes the values, and owns the memory.

#ifndef TILE_PYTHON_CALLS_H
#define TILE_PYTHON_CALLS_H

#include "tile-c/Runtime.h"

#include <nanobind/nanobind.h>

#include <bit>
#include <span>

namespace tilert::python {

namespace nb = nanobind;

inline nb::tuple toTuple(std::span<const int64_t> numbers) {
  nb::list list;
  for (const int64_t number : numbers)
    list.append(number);
  return nb::tuple(list);
}

/// The rows of the arguments and of the results, for `_function.ValueType`.
inline nb::tuple describe(TileRtSignature signature) {
  const auto list = [](std::span<const TileRtValueType> values) {
    nb::list rows;
    for (const TileRtValueType &value : values)
      rows.append(nb::make_tuple(static_cast<int>(value.type),
                                 value.isUnsigned != 0, value.isArray != 0,
                                 value.isWritten != 0, value.isStrided != 0,
                                 toTuple({value.shape, value.rank})));
    return rows;
  };
  return nb::make_tuple(list({signature.arguments, signature.argumentCount}),
                        list({signature.results, signature.resultCount}));
}

/// Asks Python for memory: `allocate(result, shape)` gives an object and its
/// address. The call may run without the GIL.
class Allocator {
public:
  explicit Allocator(nb::handle allocate) : allocate(allocate) {}

  TileRtAllocator get() {
    return {this,
            [](void *self, int result, const TileRtValue *array, size_t) {
              const nb::gil_scoped_acquire locked;
              return static_cast<Allocator *>(self)->make(result, *array);
            },
            [](void *self, void *address) {
              const nb::gil_scoped_acquire locked;
              nb::del(static_cast<Allocator *>(self)->made[toKey(address)]);
            }};
  }
  /// What `allocate` raised explains the call's own failure best.
  void rethrow() const {
    if (failure)
      std::rethrow_exception(failure);
  }
  /// The object of each array, and the bits of each scalar.
  nb::list collect(std::span<const TileRtValue> results,
                   TileRtSignature signature) {
    nb::list list;
    for (const TileRtValue &result : results) {
      if (!signature.results[list.size()].isArray)
        list.append(result.bits);
      else if (result.data)
        list.append(made[toKey(result.data)]);
      else
        list.append(
            allocate(list.size(), toTuple({result.shape, result.rank}))[0]);
    }
    return list;
  }

private:
  static nb::int_ toKey(void *address) {
    return nb::int_(std::bit_cast<uintptr_t>(address));
  }
  void *make(int result, const TileRtValue &array) {
    try {
      const nb::object pair =
          allocate(result, toTuple({array.shape, array.rank}));
      made[pair[1]] = pair[0];
      return std::bit_cast<void *>(nb::cast<uintptr_t>(pair[1]));
    } catch (const std::exception &) {
      failure = std::current_exception();
      return nullptr;
    }
  }

  std::exception_ptr failure;
  nb::handle allocate;
  nb::dict made;
};

} // namespace tilert::python

#endif // TILE_PYTHON_CALLS_H
