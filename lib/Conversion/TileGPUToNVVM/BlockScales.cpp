#include "Conversion/TileGPUToNVVM/BlockScales.h"
#include "Analysis/GPU/MmaOperands.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t kScalesPerWord = 4;

BlockScales::BlockScales(KernelEmitter &b, MmaSyncOp op)
    : b(b), op(op),
      runsPerStep(
          tile::getTileShape(op.getScales().front().getType()).back() *
          fragments::kDepthBytes /
          tile::getTileShape(getHeldTile(op.getLhs().getType())).back()) {}

/// Four scales along K of one row or column, among them those of `step`.
Value BlockScales::getWord(unsigned side, Bits accIndex, int64_t step) {
  OpOperand &scales = op.getScalesMutable()[side];
  ArrayRef<int64_t> shape = tile::getTileShape(scales.get().getType());
  IndexSpace space(shape);
  int64_t axis = getDepthAxis(scales);
  Bits first =
      fragments::toOperand(op.getType().getShape(), shape, axis)(accIndex) |
      space.at(axis, step * runsPerStep & -kScalesPerWord);
  Value &word = words[{side, first}];
  if (word)
    return word;
  Layout layout = b.layoutOf(scales.get());
  SmallVector<unsigned> numbers;
  for (int64_t run : llvm::seq(kScalesPerWord))
    numbers.push_back(
        layout.reg.getPreimage(first | space.at(axis, run % shape[axis])));
  return word = b.packWords(pick(b.get(scales.get()), numbers)).front();
}

/// Moves the sign of an E4M3 scale to the eight fp4 `codes` of a register. Two
/// lanes hold each run of 16, and two runs make a `half` of the step.
Value BlockScales::applySign(Value codes, Value scales, unsigned half) {
  Value &result = signedCodes[{codes, scales}];
  if (result)
    return result;
  // With its high bit, a selector fills its byte with the sign.
  Value selector = b.setBits(b.apply(LinearMap{{0, 0x1111}}, b.role.thread),
                             b.i32(0x8888 + half * 0x2222));
  Value signs = b.permuteBytes(scales, scales, selector);
  return result = b.bitXor(
             codes, b.bitAnd(signs, b.i32(static_cast<int32_t>(0x88888888))));
}

static NVVM::MMATypes getPtxType(Value operand) {
  Type element = getElementTypeOrSelf(getHeldTile(operand.getType()));
  if (element.isInteger())
    return NVVM::MMATypes::e2m1;
  return isa<Float8E5M2Type>(element) ? NVVM::MMATypes::e5m2
                                      : NVVM::MMATypes::e4m3;
}

Value BlockScales::multiply(Type result, Registers lhs, Registers rhs,
                            ValueRange acc, std::array<Bits, 2> rows,
                            int64_t step) {
  std::array ofRows = {getWord(0, rows[0], step), getWord(0, rows[1], step)};
  Value ofColumn = getWord(1, rows[0], step);
  // Of each four lanes, the first two supply the scales of one row each.
  Value ofRow = b.select(b.equal(b.bitAnd(b.role.thread, b.i32(1)), 0),
                         ofRows[0], ofRows[1]);
  // The instruction's E4M3 scales have no sign.
  bool isE4M3 = runsPerStep == kScalesPerWord;
  if (isE4M3) {
    for (auto [number, codes] : llvm::enumerate(lhs))
      codes = applySign(codes, ofRows[number % 2], number / 2);
    for (auto [number, codes] : llvm::enumerate(rhs))
      codes = applySign(codes, ofColumn, number);
    ofRow = b.bitAnd(ofRow, b.i32(0x7F7F7F7F));
    ofColumn = b.bitAnd(ofColumn, b.i32(0x7F7F7F7F));
  }

  using Kind = NVVM::MMABlockScaleKind;
  using Size = NVVM::ScaleVecSize;
  auto [kind, size] = std::array{
      std::pair(Kind::MXF8F6F4, Size::X1), std::pair(Kind::MXF4, Size::X2),
      std::pair(Kind::MXF4NVF4, Size::X4)}[llvm::Log2_64(runsPerStep)];
  Value byte = b.integer(b.getI16Type(), step * runsPerStep % kScalesPerWord);
  Value lane = b.integer(b.getI16Type(), 0);
  int64_t depth = fragments::kDepthBytes * (runsPerStep == 1 ? 1 : 2);
  return NVVM::MmaBlockScaleOp::create(
      b, result, lhs, rhs, acc, ofRow, byte, lane, ofColumn, byte, lane,
      {fragments::kRows, fragments::kColumns, depth},
      std::array{getPtxType(op.getLhs()), getPtxType(op.getRhs())}, size,
      isE4M3 ? NVVM::BlockScaleFormat::UE4M3 : NVVM::BlockScaleFormat::UE8M0,
      kind);
}
