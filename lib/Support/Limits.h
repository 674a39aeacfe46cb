// The limits that every kind of input shares; docs/limits.md states them.

#ifndef TILE_SUPPORT_LIMITS_H
#define TILE_SUPPORT_LIMITS_H

#include <cstddef>
#include <string>

namespace mlir::tile {

constexpr size_t kMaxInputBytes = size_t{64} << 20;
constexpr size_t kMaxInputOps = 500'000;
/// Each definition of a value counts, and each use.
constexpr size_t kMaxInputValues = 4'000'000;
/// What calls may add to the kernels of a module.
constexpr size_t kMaxInlinedOps = 250'000;

inline std::string describeSizeLimit() {
  return "input is limited to " + std::to_string(kMaxInputBytes >> 20) + " MiB";
}

inline std::string describeOpLimit() {
  return "input has more than " + std::to_string(kMaxInputOps) + " ops";
}

inline std::string describeValueLimit() {
  return "input defines and uses values more than " +
         std::to_string(kMaxInputValues) + " times";
}

} // namespace mlir::tile

#endif // TILE_SUPPORT_LIMITS_H
