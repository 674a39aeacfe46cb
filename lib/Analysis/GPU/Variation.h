// How the values of a region change with one of them, such as a loop's index.

#ifndef TILE_ANALYSIS_GPU_VARIATION_H
#define TILE_ANALYSIS_GPU_VARIATION_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile_gpu {

class Variation {
public:
  enum Kind : uint8_t {
    /// The same whatever the source is.
    None,
    /// A function of the source, which ops without effects compute.
    Computed,
    /// Anything else: loaded, or carried by control flow.
    Unknown
  };

  explicit Variation(Value source);

  Kind of(ValueRange values) const;
  /// Whether `op` runs equally often whatever the source is.
  bool hasSteadyControl(Operation *op) const;
  /// The ops from the source to the `Computed` ones among `values`, in order.
  SmallVector<Operation *> getSlice(ValueRange values) const;

private:
  Region *scope;
  /// Leaves out those that are `None`.
  DenseMap<Value, Kind> kinds;
};

/// The loop of a persistent kernel, or of the role that holds `op`, over its
/// tile blocks; null if `op` is in none.
scf::ForOp getTileBlockLoop(Operation *op);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_VARIATION_H
