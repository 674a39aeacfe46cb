// What a function takes and gives, and the checks of a call against that.

#ifndef TILE_RUNTIME_SIGNATURE_H
#define TILE_RUNTIME_SIGNATURE_H

#include "Runtime/Sequence.h"

#include <array>
#include <span>

namespace tilert {

/// The C API's view of a function, which must outlive it.
class Signature {
public:
  explicit Signature(const FunctionRecord &function);
  TileRtSignature get() const {
    return {arguments.data(), results.data(), arguments.size(), results.size()};
  }

private:
  std::vector<TileRtValueType> arguments, results;
};

struct ArrayLayout {
  /// In elements.
  std::array<int64_t, TILE_RT_MAX_RANK> strides;
  /// From the first element to the end of the last.
  int64_t bytes;
};

/// The layout of each argument. Throws an error that names the first argument
/// which the function cannot take.
std::vector<ArrayLayout> checkArguments(const FunctionRecord &function,
                                        std::span<const TileRtValue> arguments);

} // namespace tilert

#endif // TILE_RUNTIME_SIGNATURE_H
