// An array seen as elements of a pointer's type.

#ifndef TILE_RUN_ELEMENTS_H
#define TILE_RUN_ELEMENTS_H

#include "Npy.h"
#include "mlir/IR/Types.h"

namespace mlir::tile::run {

/// Positions are row-major.
struct Elements {
  const HostArray &array;
  Type type;

  /// Elements of 4 bits come in pairs along the last axis.
  SmallVector<int64_t> getShape() const;
  uint64_t getBits(int64_t position) const;
  /// Exact, also for 64-bit integers, which are signed if the array is.
  long double getValue(int64_t position) const;
  /// A float is the shortest text that reads back as the same f32 or f64.
  std::string format(int64_t position) const;
};

} // namespace mlir::tile::run

#endif // TILE_RUN_ELEMENTS_H
