// The pointers of a view as a base and strides, and its mask as bounds.
//
// Element by element, each row that a thread copies keeps two registers for its
// offset all through the loop. But a row is a part that depends on the thread
// plus a constant. The constant's offset is the same in all threads, so ptxas
// keeps it in uniform registers. The same goes for the test of its bound.

#ifndef TILE_CONVERSION_TILEGPUTONVVM_STRIDEDPOINTERS_H
#define TILE_CONVERSION_TILEGPUTONVVM_STRIDEDPOINTERS_H

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"

namespace mlir::tile_gpu {

class StridedPointers {
public:
  /// For pointers as --tile-gpu-lower-views builds them.
  static std::optional<StridedPointers> of(KernelEmitter &b, Value pointers);

  /// This thread's pointer with these register bits in its index.
  Value at(KernelEmitter &b, Bits index) const;

private:
  Value getOffset(KernelEmitter &b,
                  function_ref<Value(const LinearMap &)> getCoordinate) const;

  /// From an index to a coordinate, and the bytes between two of those.
  SmallVector<std::pair<LinearMap, Value>> axes;
  Value first;
};

/// This thread's element of `mask` with these register bits in its index.
Value getMaskAt(KernelEmitter &b, Value mask, Bits index);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTONVVM_STRIDEDPOINTERS_H
