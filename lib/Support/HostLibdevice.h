// The functions of libdevice that the interpreter and the simulator know.

#ifndef TILE_SUPPORT_HOSTLIBDEVICE_H
#define TILE_SUPPORT_HOSTLIBDEVICE_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::tile {

struct HostFunction {
  /// A function of one operand ignores the second.
  double (*compute)(double, double);
  /// Whether libdevice's works on f64, not f32.
  bool isDouble;
  /// Whether its second operand is an i32.
  bool takesInteger;
};

/// By the name of its symbol: "__nv_expf".
std::optional<HostFunction> findHostFunction(llvm::StringRef symbol);

} // namespace mlir::tile

#endif // TILE_SUPPORT_HOSTLIBDEVICE_H
