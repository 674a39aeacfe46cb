// Conversions between element types.

#include "Interpreter/Semantics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

static Type getSourceType(Operation *op) { return op->getOperand(0).getType(); }
static Type getResultType(Operation *op) { return op->getResult(0).getType(); }

static Elements convertEach(Operation *op, TileBlock &block,
                            function_ref<uint64_t(uint64_t)> convert) {
  return mapElements(op, block, [&](uint64_t bits, uint64_t, uint64_t) {
    return convert(bits);
  });
}

static Elements resizeIntegers(Operation *op, TileBlock &block, bool isSigned) {
  const unsigned from = getWidth(getSourceType(op));
  const uint64_t mask = llvm::maxUIntN(getWidth(getResultType(op)));
  return convertEach(op, block, [&](uint64_t bits) {
    return (isSigned ? llvm::SignExtend64(bits, from) : bits) & mask;
  });
}

static Elements truncateIntegers(arith::TruncIOp op, TileBlock &block) {
  const unsigned from = getWidth(getSourceType(op));
  const unsigned to = getWidth(op.getType());
  const bool noSignedWrap = op.hasNoSignedWrap();
  const bool noUnsignedWrap = op.hasNoUnsignedWrap();
  return convertEach(op, block, [&](uint64_t bits) {
    const APInt value(from, bits);
    if ((noSignedWrap && !value.isSignedIntN(to)) ||
        (noUnsignedWrap && !value.isIntN(to)))
      return getPoison(op.getType());
    return bits & llvm::maxUIntN(to);
  });
}

static Elements convertFloats(Operation *op, TileBlock &block,
                              llvm::RoundingMode mode) {
  const FloatFormat from = getFormat(getSourceType(op));
  const FloatFormat to = getFormat(getResultType(op));
  return convertEach(op, block, [&](uint64_t bits) {
    return to.encodeSaturating(from.decode(bits), mode);
  });
}

static Elements truncateFloats(arith::TruncFOp op, TileBlock &block) {
  Rounding rounding = Rounding::NearestEven;
  switch (op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even)) {
  case arith::RoundingMode::to_nearest_even:
    break;
  case arith::RoundingMode::downward:
    rounding = Rounding::Down;
    break;
  case arith::RoundingMode::upward:
    rounding = Rounding::Up;
    break;
  case arith::RoundingMode::toward_zero:
    rounding = Rounding::Zero;
    break;
  case arith::RoundingMode::to_nearest_away:
    rounding = Rounding::NearestAway;
    break;
  }
  return convertFloats(op, block, getRoundingMode(rounding));
}

static Elements floatsToIntegers(Operation *op, TileBlock &block, bool isSigned,
                                 bool saturates) {
  const FloatFormat format = getFormat(getSourceType(op));
  const unsigned width = getWidth(getResultType(op));
  return convertEach(op, block, [&](uint64_t bits) {
    // APFloat saturates by itself, and turns NaN into 0.
    llvm::APSInt result(saturates ? width : std::max(width, 32U), !isSigned);
    bool isExact = false;
    format.decode(bits).convertToInteger(result, llvm::RoundingMode::TowardZero,
                                         &isExact);
    return result.getZExtValue() & llvm::maxUIntN(width);
  });
}

static Elements integersToFloats(Operation *op, TileBlock &block,
                                 bool isSigned) {
  const unsigned width = getWidth(getSourceType(op));
  const FloatFormat format = getFormat(getResultType(op));
  APFloat result = format.decode(0);
  return convertEach(op, block, [&](uint64_t bits) {
    result.convertFromAPInt(APInt(width, bits), isSigned, kNearest);
    return format.encode(result);
  });
}

/// Upstream takes tf32 to be 19 bits wide.
static Elements castSignificantBits(Operation *op, TileBlock &block) {
  auto getShift = [](Type type) {
    return getElementTypeOrSelf(type).isTF32() ? kTF32UnusedBits : 0;
  };
  const unsigned from = getShift(getSourceType(op));
  const unsigned to = getShift(getResultType(op));
  return convertEach(op, block,
                     [&](uint64_t bits) { return bits >> from << to; });
}

/// Reads the source as one little-endian string of bits, and cuts that anew.
static Elements regroupBits(Operation *op, TileBlock &block) {
  const unsigned from = getValueBits(getElementTypeOrSelf(getSourceType(op)));
  const unsigned to = getValueBits(getElementTypeOrSelf(getResultType(op)));
  const Elements &source = block.get(op->getOperand(0));
  APInt bits(source.size() * from, 0);
  for (auto [i, element] : llvm::enumerate(source))
    bits.insertBits(element, i * from, from);
  Elements result;
  for (unsigned start = 0; start < bits.getBitWidth(); start += to)
    result.push_back(bits.extractBitsAsZExtValue(to, start));
  return result;
}

void interp::addCastOps(Semantics &semantics) {
  auto addPair = [&](StringRef signedName, StringRef unsignedName,
                     Elements (*convert)(Operation *, TileBlock &, bool)) {
    for (const bool isSigned : {true, false})
      semantics.addFunction(isSigned ? signedName : unsignedName,
                            [=](Operation *op, TileBlock &block) {
                              return convert(op, block, isSigned);
                            });
  };
  addPair("arith.extsi", "arith.extui", resizeIntegers);
  addPair("arith.index_cast", "arith.index_castui", resizeIntegers);
  addPair("arith.sitofp", "arith.uitofp", integersToFloats);
  addPair("arith.fptosi", "arith.fptoui",
          [](Operation *op, TileBlock &block, bool isSigned) {
            return floatsToIntegers(op, block, isSigned, /*saturates=*/false);
          });
  semantics.add(truncateIntegers);
  semantics.add(truncateFloats);
  semantics.add(+[](arith::ExtFOp op, TileBlock &block) {
    return convertFloats(op, block, kNearest);
  });
  semantics.add(+[](FToFOp op, TileBlock &block) {
    return convertFloats(op, block, getRoundingMode(op.getRounding()));
  });
  semantics.add(+[](FToIOp op, TileBlock &block) {
    return floatsToIntegers(op, block, op.getSignedness() == Signedness::Signed,
                            op.getSaturating());
  });
  semantics.add(+[](IToFOp op, TileBlock &block) {
    return integersToFloats(op, block,
                            op.getSignedness() == Signedness::Signed);
  });
  for (const StringRef name : {"arith.bitcast", "tensor.bitcast"})
    semantics.addFunction(name, castSignificantBits);
  for (const StringRef name : {"tile.bitcast", "tile.pack", "tile.unpack"})
    semantics.addFunction(name, regroupBits);
}
