// Models keep their causal mask among their weights. Restated as a comparison
// of indices, it needs no memory, and attention can see which keys it hides.

#include "Conversion/LinalgToTile/Program.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

constexpr int64_t kMinSide = 16;

/// Gives the bits of an element by its row-major place. Null if the constant
/// has no data, or odd elements.
static std::function<uint64_t(int64_t)> getReader(TypedAttr constant) {
  auto type = cast<ShapedType>(constant.getType());
  if (!type.getElementType().isIntOrFloat())
    return nullptr;
  auto dense = dyn_cast<DenseElementsAttr>(constant);
  if (dense && type.getElementType().isInteger(1))
    return
        [bits = dense.getValues<bool>()](int64_t place) { return bits[place]; };
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant);
  ArrayRef<char> data = dense      ? dense.getRawData()
                        : resource ? resource.getData()
                                   : ArrayRef<char>();
  int64_t bytes = llvm::divideCeil(type.getElementTypeBitWidth(), 8);
  if (bytes > 8 || std::ssize(data) != bytes * type.getNumElements())
    return nullptr;
  return [=](int64_t place) {
    uint64_t bits = 0;
    std::memcpy(&bits, &data[place * bytes], bytes);
    return bits;
  };
}

static LogicalResult restateTriangle(arith::ConstantOp op,
                                     PatternRewriter &rewriter) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type || type.getRank() < 2 || getSplat(op))
    return rewriter.notifyMatchFailure(op, "it is no matrix, or a splat");
  int64_t rows = type.getShape().end()[-2];
  int64_t columns = type.getShape().back();
  std::function<uint64_t(int64_t)> read = getReader(op.getValue());
  if (!read || std::min(rows, columns) < kMinSide ||
      rows * columns != type.getNumElements())
    return rewriter.notifyMatchFailure(op, "it is not one large matrix");

  uint64_t below = read((rows - 1) * columns);
  uint64_t above = read(columns - 1);
  // The first diagonal, as column - row, that is like the upper right corner.
  int64_t edge = 1 - rows;
  while (read(edge < 0 ? -edge * columns : edge) != above)
    ++edge;
  for (int64_t place : llvm::seq(rows * columns))
    if (read(place) !=
        (place % columns - place / columns < edge ? below : above))
      return rewriter.notifyMatchFailure(op, "it is not two triangles");

  GenericBuilder b(op, rewriter.getListener());
  Type element = type.getElementType();
  auto getNumber = [&](uint64_t bits) {
    unsigned width = element.getIntOrFloatBitWidth();
    APInt number = APInt(64, width == 1 ? bits != 0 : bits).zextOrTrunc(width);
    if (auto real = dyn_cast<FloatType>(element))
      return b.constant(
          b.getFloatAttr(real, APFloat(real.getFloatSemantics(), number)));
    return b.constant(b.getIntegerAttr(element, number));
  };
  rewriter.replaceOp(
      op, b.generate(b.getSizes(op), element, [&](const Values &at) {
        Value diagonal = arith::SubIOp::create(b, at.back(), at.end()[-2]);
        Value isBelow = arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                              diagonal, b.index(edge));
        Value lower = getNumber(below);
        return arith::SelectOp::create(b, isBelow, lower, getNumber(above));
      }));
  return success();
}

void from_linalg::populateTrianglePattern(RewritePatternSet &patterns) {
  patterns.add(restateTriangle);
}
