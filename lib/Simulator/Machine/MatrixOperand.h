// What all MMA instructions share: their operands as numbers, and the layouts
// in shared memory that a matrix descriptor can name.

#ifndef TILE_SIMULATOR_MACHINE_MATRIXOPERAND_H
#define TILE_SIMULATOR_MACHINE_MATRIXOPERAND_H

#include "Simulator/Machine/Block.h"

namespace mlir::tile::sim {

constexpr unsigned kCoreRows = 8;
/// The most that an instruction takes along K, and along N.
constexpr unsigned kMaxKBytes = 32, kMaxN = 256;

/// How 4-bit elements lie in memory. An MMA that takes 8-bit types too gives
/// each a byte's room.
enum class Packing : uint8_t {
  Dense,
  /// Sixteen fill the first half of a 16-byte chunk.
  HalfChunks,
  /// Each is in bits 2 to 5 of a byte.
  Bytes
};

/// Rows of A, or columns of B, by k and then by row or column. Floats hold the
/// 8-bit integers, and sums of 32 products of them, exactly.
class MatrixOperand {
public:
  MatrixOperand(NumberType type, unsigned extent, Packing packing,
                unsigned kBytes = kMaxKBytes);

  /// Takes `bytes` that run along K, from byte `kByte` of row or column `mn`.
  void setAlongK(unsigned mn, unsigned kByte, const std::byte *from,
                 unsigned bytes) {
    set(kByte * 8 / roomBits * extent + mn, extent, from, bytes);
  }
  void setAlongMN(unsigned mn, unsigned k, const std::byte *from,
                  unsigned bytes) {
    set(k * extent + mn, 1, from, bytes);
  }
  /// Takes the scales of row or column `mn` from `word`, from `firstByte` on.
  void setScales(unsigned mn, ptx::BlockScales form, uint32_t word,
                 unsigned firstByte);

  /// Gives the products of `row` with each column of `b`.
  void multiply(unsigned row, const MatrixOperand &b, float *sums) const;

  const NumberType type;
  const Packing packing;
  /// `roomBits` is what an element takes, with its padding.
  const unsigned extent, roomBits, depth;

private:
  void set(size_t index, size_t stride, const std::byte *from, unsigned bytes);
  void multiply(unsigned row, const MatrixOperand &b, unsigned firstK,
                unsigned endK, float *sums) const;

  std::vector<float> values;
  /// By block of K, and then by row or column. Empty without block scaling.
  std::vector<double> scales;
};

/// PTX ISA, "Matrix Descriptor Format" and "Canonical Layouts".
class MatrixDescriptor {
public:
  static MatrixDescriptor forWgmma(uint64_t bits);
  static MatrixDescriptor forTcgen05(uint64_t bits);

  uint64_t locateKMajor(uint64_t mn, uint64_t kChunk) const;
  uint64_t locateMnMajor(uint64_t mnChunk, uint64_t k) const;

  /// Reads `operand`'s extent of rows or columns, from `first` on.
  void read(Block &block, MatrixOperand &operand, bool mnMajor, unsigned first,
            const Access &access, Issuers issuers) const;

private:
  MatrixDescriptor(uint64_t bits, unsigned swizzleMode);

  uint64_t start, leadingBytes, strideBytes, swizzleBytes;
};

/// `old` plus `sum`, where `old` and the result are the bits of a `type`.
uint32_t accumulate(NumberType type, uint32_t old, float sum, bool saturates);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_MATRIXOPERAND_H
