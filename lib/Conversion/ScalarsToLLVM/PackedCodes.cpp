#include "Conversion/ScalarsToLLVM/PackedCodes.h"
#include "Dialect/TileNVVM/TileNVVM.h"

using namespace mlir;
using namespace mlir::tile::scalars;

/// Times this, 16 bits are in both halves of a word.
static constexpr int64_t kBothHalves = 0x10001;
/// What the four bits of a selector of `prmt` can tell apart.
static constexpr size_t kLookupValues = 16;
/// A shorter decoding is as fast as a lookup.
static constexpr unsigned kMinLookupDepth = 3;

static int64_t getBits(const APFloat &value) {
  return static_cast<int64_t>(value.bitcastToAPInt().getZExtValue());
}

namespace {
/// Pairs from the same word repeat much of their code, which LLVM then shares.
class PairDecoder {
public:
  PairDecoder(Emitter &e, const FieldFunction &low, const FieldFunction &high)
      : e(e), low(low), high(high), values(low.values),
        type(cast<FloatType>(values[0].getType())) {}

  Value count();
  Value lookUp();

private:
  APFloat number(int64_t value) {
    return e.getFloatAttr(type, static_cast<double>(value)).getValue();
  }
  Bits word(int64_t bits) { return {e, e.intConstant(e.getI32Type(), bits)}; }
  Value asPair(Value bits) { return e.bitcast(bits, VectorType::get(2, type)); }
  Bits shifted(const FieldFunction &code, unsigned count) {
    return Bits(e, e.resize(code.word, 32)) >> count;
  }
  /// Each nibble of `selector` picks one of the eight bytes (PTX ISA, "prmt").
  Bits permute(Value first, Value second, Value selector) {
    return {e, e.intrinsic("llvm.nvvm.prmt", e.getI32Type(),
                           {first, second, selector})};
  }
  Value andXor(Value value, int64_t mask, int64_t flip) {
    return tile_nvvm::AndXorOp::create(e, e.getI32Type(), value, word(mask),
                                       word(flip));
  }
  Bits gatherCodes();
  Bits lookUpBytes(Bits codes, unsigned shift);

  Emitter &e;
  const FieldFunction &low;
  const FieldFunction &high;
  ArrayRef<FloatAttr> values;
  FloatType type;
};
} // namespace

/// A word with one code at the bottom of each half, under other bits.
Bits PairDecoder::gatherCodes() {
  if (low.word == high.word && high.position == low.position + 16)
    return shifted(low, low.position);
  Bits first = shifted(low, low.position % 8);
  Bits second = shifted(high, high.position % 8);
  return permute(first, second,
                 word(low.position / 8 | (4 + high.position / 8) << 8));
}

/// A code in the fraction of the float whose last place is worth 1 is added to
/// that float. The eighth bit of a code does not fit there in bf16; it lands in
/// the exponent of a second 128, doubles it, and is subtracted as a sign.
Value PairDecoder::count() {
  const int64_t size = std::ssize(values);
  const int64_t unit = int64_t{1} << (type.getFPMantissaWidth() - 1);
  const bool fits = size <= unit;
  // With its top bit flipped, a signed code counts as an unsigned one.
  for (int64_t flip : {int64_t{0}, size / 2}) {
    auto getRaw = [&](int64_t code) {
      return number(fits ? unit + (code ^ flip)
                         : static_cast<int8_t>(code ^ flip));
    };
    APFloat bias = values[flip].getValue() - getRaw(flip);
    if (!llvm::all_of(llvm::seq(size), [&](int64_t code) {
          return (getRaw(code) + bias).bitwiseIsEqual(values[code].getValue());
        }))
      continue;

    Bits codes = gatherCodes();
    auto place = [&](int64_t mask) {
      return asPair(
          andXor(codes, mask * kBothHalves,
                 (getBits(number(unit)) | (flip & mask)) * kBothHalves));
    };
    Value raw = place(std::min(size, unit) - 1);
    if (!fits)
      raw = e.apply<LLVM::FSubOp>({raw, place(unit)});
    if (bias.isZero())
      return raw;
    return e.apply<LLVM::FAddOp>(
        {raw, asPair(word(getBits(bias) * kBothHalves))});
  }
  return {};
}

/// One byte of the values of the four codes in the low nibbles of `codes`.
Bits PairDecoder::lookUpBytes(Bits codes, unsigned shift) {
  std::array<int64_t, kLookupValues / 4> table{};
  for (size_t code : llvm::seq(kLookupValues))
    table[code / 4] |=
        (getBits(values[code % values.size()].getValue()) >> shift & 0xff)
        << (code % 4 * 8);
  Bits selector = codes & 0x7777;
  Bits lower = permute(word(table[0]), word(table[1]), selector);
  if (table[0] == table[2] && table[1] == table[3])
    return lower;
  Bits upper = permute(word(table[2]), word(table[3]), selector);
  return permute(lower, upper, andXor(codes >> 1, 0x4444, 0x3210));
}

Value PairDecoder::lookUp() {
  if (values.size() > kLookupValues || low.depth < kMinLookupDepth)
    return {};
  // The nibbles that hold the codes.
  unsigned first = low.position / 4, second = high.position / 4;
  Bits codes = shifted(low, low.position % 4);
  if (low.word == high.word && low.position % 4 == high.position % 4 &&
      first / 4 == second / 4) {
    codes = codes >> first / 4 * 16;
    first %= 4;
    second %= 4;
  } else {
    codes = permute(codes, shifted(high, high.position % 4),
                    word(first / 2 | (4 + second / 2) << 4));
    first %= 2;
    second = 2 + second % 2;
  }
  Bits lowBytes = lookUpBytes(codes, 0);
  Bits highBytes = lookUpBytes(codes, 8);
  return asPair(permute(lowBytes, highBytes,
                        word(0x4040 + first * 0x11 + second * 0x1100)));
}

Value tile::scalars::decodePair(Emitter &e, const FieldFunction &low,
                                const FieldFunction &high) {
  if (low.values != high.values)
    return {};
  PairDecoder decoder(e, low, high);
  Value counted = decoder.count();
  return counted ? counted : decoder.lookUp();
}
