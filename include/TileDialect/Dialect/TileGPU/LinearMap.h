// Linear maps over GF(2), which describe every layout.
//
// A tile's sides are powers of two, so the bits of an element's row-major
// index are the bits of its coordinates, side by side. In a 4x8 tile, index
// bits 1, 2 and 4 are the column and bits 8 and 16 the row. A map is given by
// the image of each input bit, and maps a number to the XOR of the images of
// its bits: {8, 16, 1, 2, 4} takes an index of the 8x4 transpose to the index
// of the same element in the original.

#ifndef TILEDIALECT_DIALECT_TILEGPU_LINEARMAP_H
#define TILEDIALECT_DIALECT_TILEGPU_LINEARMAP_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::tile_gpu {

using Bits = uint32_t;
using BitList = SmallVector<Bits, 8>;

struct LinearMap {
  BitList bases;

  static LinearMap identity(unsigned numBits);
  /// Gathers the bits of `mask` into the low bits, and drops the others.
  static LinearMap compress(Bits mask, unsigned numBits);

  unsigned getNumBits() const { return bases.size(); }
  Bits getNumInputs() const { return Bits{1} << bases.size(); }
  Bits operator()(Bits input) const;
  /// The map that applies this one and then `next`.
  LinearMap then(const LinearMap &next) const;
  /// Every bit that some output has.
  Bits getOutputMask() const;
  /// The input bits that have no effect.
  Bits getIgnoredInputs() const;
  /// The number of independent bases.
  unsigned getRank() const;
  /// For a map whose bases are zero or distinct bits: the least input that
  /// gives the bits of `output` that the map can give.
  Bits getPreimage(Bits output) const;
  /// The inverse of a map that permutes bits.
  LinearMap invert() const;

  bool operator==(const LinearMap &) const = default;
};

/// The set bits of `mask`, lowest first.
BitList splitBits(Bits mask);

/// The byte offsets of elements that lie in the order of their indices.
LinearMap getDenseOffsets(unsigned numBits, int64_t elementBytes);

/// Where the coordinates of a tile lie in its row-major index.
class IndexSpace {
public:
  explicit IndexSpace(ArrayRef<int64_t> shape) : shape(shape) {}

  int64_t getRank() const { return std::ssize(shape); }
  unsigned getNumBits() const { return getShift(-1); }
  Bits getMask() const { return (Bits{1} << getNumBits()) - 1; }
  unsigned getShift(int64_t axis) const;
  Bits getMask(int64_t axis) const { return at(axis, shape[axis] - 1); }
  /// The index with this coordinate on `axis`, and zero on the others.
  Bits at(int64_t axis, int64_t coordinate) const {
    return static_cast<Bits>(coordinate) << getShift(axis);
  }
  Bits getCoordinate(Bits index, int64_t axis) const {
    return (index & getMask(axis)) >> getShift(axis);
  }
  /// The bits of `innerAxis`, then those of the other axes from last to first.
  BitList getBitsFrom(int64_t innerAxis) const;

  /// Maps an index to the one with the same coordinates in `other`, wrapped to
  /// its sides. An empty `other` is a scalar.
  LinearMap wrapTo(ArrayRef<int64_t> other) const;
  /// Maps an index of this tile, permuted, to the index before.
  LinearMap unpermute(ArrayRef<int32_t> permutation) const;
  /// Maps an index to its index once `axis` is dropped.
  LinearMap drop(int64_t axis) const;

private:
  SmallVector<int64_t, 4> shape;
};

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_DIALECT_TILEGPU_LINEARMAP_H
