#include "Transforms/TilePiece.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

static bool isFixed(int bit) { return bit != TilePiece::kInside; }

TilePiece::Axis TilePiece::wholeAxis(int64_t side) {
  return Axis(llvm::Log2_64(side), kInside);
}

TilePiece TilePiece::inRowMajorOrder(ArrayRef<int64_t> shape,
                                     ArrayRef<int64_t> pieceShape) {
  TilePiece piece;
  unsigned counterBits = llvm::Log2_64(ShapedType::getNumElements(shape) /
                                       ShapedType::getNumElements(pieceShape));
  for (auto [side, pieceSide] : llvm::zip_equal(shape, pieceShape)) {
    Axis &axis = piece.axes.emplace_back(wholeAxis(side));
    for (unsigned position : llvm::seq(llvm::Log2_64(side / pieceSide)))
      axis[position] = static_cast<int>(--counterBits);
  }
  return piece;
}

SmallVector<int64_t> TilePiece::getShape() const {
  return llvm::map_to_vector(axes, [](const Axis &axis) {
    return int64_t{1} << llvm::count(axis, kInside);
  });
}

SmallVector<int64_t> TilePiece::getTileShape() const {
  return llvm::map_to_vector(
      axes, [](const Axis &axis) { return int64_t{1} << axis.size(); });
}

bool TilePiece::isWhole(int64_t axis) const {
  return llvm::none_of(axes[axis], isFixed);
}

bool TilePiece::isBox() const {
  return splitAtGaps().axes.size() == axes.size();
}

TilePiece TilePiece::splitAtGaps() const {
  TilePiece box;
  for (const Axis &axis : axes) {
    box.axes.emplace_back();
    for (auto [position, bit] : llvm::enumerate(axis)) {
      if (position > 0 && isFixed(bit) && !isFixed(axis[position - 1]))
        box.axes.emplace_back();
      box.axes.back().push_back(bit);
    }
  }
  return box;
}

TilePiece TilePiece::reshape(ArrayRef<int64_t> shape) const {
  Axis flat;
  for (const Axis &axis : axes)
    llvm::append_range(flat, axis);
  TilePiece reshaped;
  ArrayRef<int> rest = flat;
  for (int64_t side : shape) {
    reshaped.axes.push_back(rest.take_front(llvm::Log2_64(side)).vec());
    rest = rest.drop_front(llvm::Log2_64(side));
  }
  return reshaped;
}

SmallVector<Value> TilePiece::buildIndices(TileBuilder &builder,
                                           Value counter) const {
  auto constant = [&](int64_t value) {
    return builder.fill(counter.getType(), value);
  };
  return llvm::map_to_vector(axes, [&](const Axis &axis) {
    auto fixed = llvm::filter_to_vector(axis, isFixed);
    Value index = constant(0);
    // Neighbouring bits of the counter move as one field.
    for (size_t first = 0, end = 0; first < fixed.size(); first = end) {
      do
        ++end;
      while (end < fixed.size() && fixed[end] == fixed[end - 1] - 1);
      Value field = builder.createOrFold<arith::ShRUIOp>(
          counter, constant(fixed[end - 1]));
      field = arith::AndIOp::create(
          builder, field, constant((int64_t{1} << (end - first)) - 1));
      field = builder.createOrFold<arith::ShLIOp>(
          field, constant(static_cast<int64_t>(fixed.size() - end)));
      index = builder.createOrFold<arith::AddIOp>(field, index);
    }
    return index;
  });
}
