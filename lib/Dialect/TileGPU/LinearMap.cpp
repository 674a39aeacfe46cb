#include "TileDialect/Dialect/TileGPU/LinearMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::tile_gpu;

LinearMap LinearMap::identity(unsigned numBits) {
  return {splitBits((Bits{1} << numBits) - 1)};
}

LinearMap LinearMap::compress(Bits mask, unsigned numBits) {
  LinearMap map;
  for (Bits bit : identity(numBits).bases)
    map.bases.push_back(bit & mask ? Bits{1} << llvm::popcount(mask & (bit - 1))
                                   : 0);
  return map;
}

Bits LinearMap::operator()(Bits input) const {
  Bits output = 0;
  for (const Bits *base = bases.begin(), *end = bases.end();
       input && base != end; input >>= 1, ++base)
    if (input & 1)
      output ^= *base;
  return output;
}

LinearMap LinearMap::then(const LinearMap &next) const {
  LinearMap composed;
  for (Bits base : bases)
    composed.bases.push_back(next(base));
  return composed;
}

Bits LinearMap::getOutputMask() const {
  Bits mask = 0;
  for (Bits base : bases)
    mask |= base;
  return mask;
}

Bits LinearMap::getIgnoredInputs() const {
  Bits ignored = 0;
  for (auto [position, base] : llvm::enumerate(bases))
    if (base == 0)
      ignored |= Bits{1} << position;
  return ignored;
}

unsigned LinearMap::getRank() const {
  BitList independent;
  for (Bits base : bases) {
    for (Bits earlier : independent)
      base = std::min(base, base ^ earlier);
    if (base)
      independent.push_back(base);
  }
  return independent.size();
}

Bits LinearMap::getPreimage(Bits output) const {
  Bits input = 0;
  Bits bit = 1;
  for (Bits base : bases) {
    if (base & output)
      input |= bit;
    bit <<= 1;
  }
  return input;
}

LinearMap LinearMap::invert() const {
  LinearMap inverse;
  for (Bits bit : identity(getNumBits()).bases)
    inverse.bases.push_back(getPreimage(bit));
  return inverse;
}

BitList tile_gpu::splitBits(Bits mask) {
  BitList bits;
  for (; mask; mask &= mask - 1)
    bits.push_back(mask & -mask);
  return bits;
}

LinearMap tile_gpu::getDenseOffsets(unsigned numBits, int64_t elementBytes) {
  return {splitBits(((Bits{1} << numBits) - 1) * elementBytes)};
}

unsigned IndexSpace::getShift(int64_t axis) const {
  unsigned shift = 0;
  for (int64_t later = axis + 1; later < getRank(); ++later)
    shift += llvm::Log2_64(shape[later]);
  return shift;
}

BitList IndexSpace::getBitsFrom(int64_t innerAxis) const {
  Bits inner = shape.empty() ? 0 : getMask(innerAxis);
  BitList bits = splitBits(inner);
  bits.append(splitBits(getMask() & ~inner));
  return bits;
}

LinearMap IndexSpace::wrapTo(ArrayRef<int64_t> other) const {
  IndexSpace target(other);
  LinearMap map;
  for (int64_t axis : llvm::reverse(llvm::seq(getRank())))
    for (int64_t step = 1; step < shape[axis]; step *= 2)
      map.bases.push_back(
          !other.empty() && step < other[axis] ? target.at(axis, step) : 0);
  return map;
}

LinearMap IndexSpace::unpermute(ArrayRef<int32_t> permutation) const {
  LinearMap map;
  for (int32_t axis : llvm::reverse(permutation))
    map.bases.append(splitBits(getMask(axis)));
  return map;
}

LinearMap IndexSpace::drop(int64_t axis) const {
  return LinearMap::compress(~getMask(axis), getNumBits());
}
