// Alignment, contiguity and constancy of every value. AxisFacts.h defines them.

#ifndef TILEDIALECT_ANALYSIS_AXISINFO_H
#define TILEDIALECT_ANALYSIS_AXISINFO_H

#include "TileDialect/Analysis/AxisFacts.h"
#include "mlir/IR/Value.h"

namespace mlir::tile {

/// Follows values through arithmetic, shape ops, `scf.for`, `scf.if` and
/// `scf.while`, in every region under the root. The results and block arguments
/// of other ops, and values made after the analysis ran, get the answer 1.
/// Tensor encodings are ignored. Every answer is a power of two.
class AxisInfoAnalysis {
public:
  explicit AxisInfoAnalysis(Operation *root);

  /// A divisor of `scalar`, or of every element of a tile. It counts bytes for
  /// a pointer or a view's base, and is then at least the element size.
  int64_t getDivisibility(Value scalar) const;

  /// The longest n such that every aligned run of n elements along `axis` is
  /// consecutive in memory and starts on a multiple of n * element bytes.
  int64_t getAccessWidth(Value pointers, int64_t axis) const;

  /// The length of the aligned runs along `axis` that rise by one element.
  int64_t getContiguity(Value value, int64_t axis) const;

  /// The length of the aligned runs along `axis` that hold one value.
  int64_t getConstancy(Value value, int64_t axis) const;

  AxisFacts getFacts(Value value) const;

private:
  DenseMap<Value, AxisFacts> facts;
};

} // namespace mlir::tile

#endif // TILEDIALECT_ANALYSIS_AXISINFO_H
