#include "Simulator/Machine/MatrixOperand.h"
#include "Simulator/Machine/TensorMap.h"

#include <bit>

using namespace mlir::tile::sim;

MatrixOperand::MatrixOperand(NumberType type, unsigned extent, Packing packing,
                             unsigned kBytes)
    : type(type), packing(getBits(type) < 8 ? packing : Packing::Dense),
      extent(extent),
      roomBits(this->packing == Packing::Dense ? getBits(type) : 8),
      depth(kBytes * 8 / roomBits), values(size_t{extent} * depth) {}

void MatrixOperand::set(size_t index, size_t stride, const std::byte *from,
                        unsigned bytes) {
  unsigned elementBytes = getBits(type) / 8, count = bytes * 8 / roomBits;
  auto getByte = [&](unsigned at) {
    return std::to_integer<uint32_t>(from[at]);
  };
  for (unsigned element = 0; element < count; ++element, index += stride) {
    uint32_t bits = 0;
    if (packing == Packing::Bytes)
      bits = getByte(element) >> 2;
    else if (elementBytes == 0)
      bits = getByte(element / 2) >> (element % 2 * 4);
    for (unsigned byte = 0; byte < elementBytes; ++byte)
      bits |= getByte(element * elementBytes + byte) << (8 * byte);
    values[index] = static_cast<float>(decode(bits, type));
  }
}

void MatrixOperand::setScales(unsigned mn, ptx::BlockScales form, uint32_t word,
                              unsigned firstByte) {
  if (firstByte >= sizeof(word) || firstByte % form.count)
    fail("bad scales: {0} to a row cannot start at byte {1} of a word",
         form.count, firstByte);
  scales.resize(size_t{form.count} * extent);
  for (unsigned block = 0; block < form.count; ++block) {
    auto bits = static_cast<uint8_t>(word >> (8 * (firstByte + block)));
    if (form.type == NumberType::E4M3 && bits > INT8_MAX)
      fail("bad scales: a ue4m3 has no sign, but {0:x} has that bit set", bits);
    scales[block * extent + mn] = decode(bits, form.type);
  }
}

void MatrixOperand::multiply(unsigned row, const MatrixOperand &b,
                             unsigned firstK, unsigned endK,
                             float *__restrict sums) const {
  // Extents are multiples of 8, and saying so lets the loop be vectorised.
  size_t columns = b.extent / kCoreRows * kCoreRows;
  std::fill_n(sums, columns, 0.0F);
  for (size_t k = firstK; k < endK; ++k) {
    float left = values[k * extent + row];
    const float *right = &b.values[k * columns];
    for (size_t column = 0; column < columns; ++column)
      sums[column] += left * right[column];
  }
}

void MatrixOperand::multiply(unsigned row, const MatrixOperand &b,
                             float *sums) const {
  if (scales.empty())
    return multiply(row, b, 0, depth, sums);
  // One scale alone may leave the range of a float, where the two do not.
  std::array<double, kMaxN> totals;
  std::fill_n(totals.begin(), b.extent, 0.0);
  unsigned blocks = scales.size() / extent, length = depth / blocks;
  for (unsigned block = 0; block < blocks; ++block) {
    multiply(row, b, block * length, (block + 1) * length, sums);
    for (unsigned column = 0; column < b.extent; ++column)
      totals[column] += sums[column] * scales[block * extent + row] *
                        b.scales[block * b.extent + column];
  }
  std::copy_n(totals.begin(), b.extent, sums);
}

static uint64_t getAddressField(uint64_t bits, int first) {
  return (bits >> first & 0x3fff) * kChunkBytes;
}

MatrixDescriptor::MatrixDescriptor(uint64_t bits, unsigned swizzleMode)
    : start(getAddressField(bits, 0)), leadingBytes(getAddressField(bits, 16)),
      strideBytes(getAddressField(bits, 32)),
      swizzleBytes(swizzleMode ? 256 >> swizzleMode : kChunkBytes) {
  if (swizzleMode && (bits >> 49 & 7))
    fail("the simulator does not model a matrix descriptor's base offset");
}

MatrixDescriptor MatrixDescriptor::forWgmma(uint64_t bits) {
  return {bits, static_cast<unsigned>(bits >> 62)};
}

MatrixDescriptor MatrixDescriptor::forTcgen05(uint64_t bits) {
  if ((bits >> 46 & 7) != 1 || (bits >> 53 & 0xff))
    fail("bad descriptor: {0:x} must have 1 in bits 46 to 48, and 0 in bits "
         "53 to 60",
         bits);
  auto mode = static_cast<unsigned>(bits >> 61);
  if (mode == 1 || (bits >> 52 & 1))
    fail("the simulator does not model a swizzle with atoms of 32 bytes, or "
         "an absolute leading address");
  if (mode % 2)
    fail("bad descriptor: there is no swizzle mode {0}", mode);
  return {bits, mode / 2};
}

uint64_t MatrixDescriptor::locateKMajor(uint64_t mn, uint64_t kChunk) const {
  uint64_t kStep = swizzleBytes == kChunkBytes ? leadingBytes : kChunkBytes;
  return swizzle(start + mn % kCoreRows * swizzleBytes +
                     mn / kCoreRows * strideBytes + kChunk * kStep,
                 swizzleBytes);
}

/// Without a swizzle, the two offsets trade places.
uint64_t MatrixDescriptor::locateMnMajor(uint64_t mnChunk, uint64_t k) const {
  bool isPlain = swizzleBytes == kChunkBytes;
  uint64_t mnByte = mnChunk * kChunkBytes;
  return swizzle(start + mnByte % swizzleBytes +
                     mnByte / swizzleBytes *
                         (isPlain ? strideBytes : leadingBytes) +
                     k % kCoreRows * swizzleBytes +
                     k / kCoreRows * (isPlain ? leadingBytes : strideBytes),
                 swizzleBytes);
}

void MatrixDescriptor::read(Block &block, MatrixOperand &operand, bool mnMajor,
                            unsigned first, const Access &access,
                            Issuers issuers) const {
  uint64_t usedBytes =
      operand.packing == Packing::HalfChunks ? kChunkBytes / 2 : kChunkBytes;
  auto readChunk = [&](uint64_t address) {
    return block.access(Space::Shared, address, usedBytes, kChunkBytes, access,
                        issuers);
  };
  if (mnMajor) {
    unsigned chunkElements = kChunkBytes * 8 / operand.roomBits;
    for (unsigned k = 0; k < operand.depth; ++k)
      for (unsigned mn = 0; mn < operand.extent; mn += chunkElements)
        operand.setAlongMN(
            mn, k, readChunk(locateMnMajor((first + mn) / chunkElements, k)),
            kChunkBytes);
    return;
  }
  for (unsigned mn = 0; mn < operand.extent; ++mn)
    for (unsigned chunk = 0; chunk < kMaxKBytes / kChunkBytes; ++chunk)
      operand.setAlongK(mn, chunk * kChunkBytes,
                        readChunk(locateKMajor(first + mn, chunk)),
                        kChunkBytes);
}

uint32_t mlir::tile::sim::accumulate(NumberType type, uint32_t old, float sum,
                                     bool saturates) {
  if (type == NumberType::F32)
    return std::bit_cast<uint32_t>(std::bit_cast<float>(old) + sum);
  if (type == NumberType::F16)
    return encode(decode(old, type) + sum, type);
  int64_t total = static_cast<int64_t>(sum) + static_cast<int32_t>(old);
  return saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total;
}
