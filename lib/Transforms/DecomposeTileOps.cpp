// Composite tile ops as selects, shifts and reductions around reshapes and
// broadcasts, which move no data between threads.

#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult expandCat(CatOp op, PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  ArrayRef<int64_t> shape = getShapeOf(op.getResult());
  auto axis = static_cast<int64_t>(op.getDim());
  Value isFirst = builder.isSlice(shape, axis, shape[axis] / 2,
                                  builder.fill(builder.getI32Type(), 0));
  Value first = builder.repeatTile(op.getLhs(), shape);
  Value second = builder.repeatTile(op.getRhs(), shape);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, isFirst, first, second);
  return success();
}

static LogicalResult expandInsert(InsertOp op, PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  ArrayRef<int64_t> shape = getShapeOf(op.getDest());
  Value isInside = builder.fill(getMaskType(op.getType()), 1);
  for (auto [axis, side] : llvm::enumerate(getShapeOf(op.getSource())))
    if (side != shape[axis])
      isInside = builder.createOrFold<arith::AndIOp>(
          builder.isSlice(shape, static_cast<int64_t>(axis), side,
                          op.getIndices()[axis]),
          isInside);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(
      op, isInside, builder.repeatTile(op.getSource(), shape), op.getDest());
  return success();
}

/// Axis by axis, clears the bits of the other slices and reduces with `or`.
static LogicalResult expandExtract(ExtractOp op, PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  Value bits = builder.toBits(op.getSource());
  for (auto [number, side] : llvm::enumerate(getShapeOf(op.getResult()))) {
    auto axis = static_cast<int64_t>(number);
    int64_t slices = getShapeOf(bits)[axis] / side;
    if (slices == 1)
      continue;
    SmallVector<int64_t> split = splitAxis(getShapeOf(bits), axis, slices);
    bits = builder.reshape(bits, split);
    Value isChosen = builder.isSlice(split, axis, 1, op.getIndices()[axis]);
    bits = arith::SelectOp::create(builder, isChosen, bits,
                                   builder.zero(bits.getType()));
    bits = builder.reduceOr(bits, axis);
  }
  rewriter.replaceOp(
      op, builder.fromBits(bits, getElementTypeOrSelf(op.getType())));
  return success();
}

template <typename PackingOp>
static LogicalResult expandPacking(PackingOp op, PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  Type element = getElementTypeOrSelf(op.getType());
  Value bits = builder.regroupBits(builder.toBits(op.getSource()), 0,
                                   getValueBits(element));
  rewriter.replaceOp(op, builder.fromBits(bits, element));
  return success();
}

void tile::decomposeCompositeOps(EntryOp kernel, bool keepsScaledMmas) {
  RewritePatternSet patterns(kernel.getContext());
  patterns.add(expandCat);
  patterns.add(expandInsert);
  patterns.add(expandExtract);
  patterns.add(expandPacking<PackOp>);
  patterns.add(expandPacking<UnpackOp>);
  if (!keepsScaledMmas)
    patterns.add(expandScaledMma);
  applyWithFolds(kernel, std::move(patterns));
}

/// Integers that rise by a fixed step along each axis, computed from iotas so
/// that the analyses see their contiguity. Null for other constants.
static Value buildRamp(TileBuilder &builder, DenseElementsAttr constant) {
  ShapedType type = constant.getType();
  if (!isa<IntegerType>(type.getElementType()))
    return {};
  auto values = constant.getValues<APInt>();
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  SmallVector<APInt> steps;
  for (auto [side, stride] : llvm::zip_equal(type.getShape(), strides))
    steps.push_back(values[side == 1 ? 0 : stride] - values[0]);
  for (int64_t position : llvm::seq(type.getNumElements())) {
    APInt expected = values[0];
    for (auto [step, at] : llvm::zip(steps, delinearize(position, strides)))
      expected += step * at;
    if (values[position] != expected)
      return {};
  }
  Value ramp = builder.fill(type, values[0].getSExtValue());
  for (auto [axis, step] : llvm::enumerate(steps)) {
    Value coordinates = builder.coordinates(
        type.getShape(), static_cast<int64_t>(axis), type.getElementType());
    Value term = builder.createOrFold<arith::MulIOp>(
        coordinates, builder.fill(type, step.getSExtValue()));
    ramp = builder.createOrFold<arith::AddIOp>(term, ramp);
  }
  return ramp;
}

/// The bits of each element, in integers of at least a byte.
static DenseElementsAttr getStoredBits(DenseElementsAttr constant) {
  Type element = constant.getElementType();
  unsigned width = std::max(8U, getStorageBits(element));
  Type stored = IntegerType::get(element.getContext(), width);
  constant = constant.reshape(constant.getType().clone(constant.size()));
  if (isa<IntegerType>(element))
    return constant.mapValues(
        stored, [&](const APInt &value) { return value.zext(width); });
  // A tf32 is the high bits of its word.
  unsigned shift = getValueBits(element) - element.getIntOrFloatBitWidth();
  return constant.mapValues(stored, [&](const APFloat &value) {
    return value.bitcastToAPInt().zext(width).shl(shift);
  });
}

static Value loadFromGlobal(TileBuilder &builder, DenseElementsAttr constant,
                            SymbolTable &symbols) {
  constexpr int64_t kVectorBytes = 16;
  DenseElementsAttr bits = getStoredBits(constant);
  OpBuilder detached(builder.getContext());
  auto global =
      GlobalOp::create(detached, builder.getLoc(), "tile_constant", bits,
                       builder.getI64IntegerAttr(kVectorBytes),
                       /*constant=*/true, builder.getStringAttr("private"));
  StringAttr name =
      symbols.insert(global, symbols.getOp()->getRegion(0).front().begin());

  Value base = GetGlobalOp::create(
      builder, PointerType::get(bits.getElementType()), name);
  base = AssumeOp::create(
      builder, base.getType(),
      DivByAttr::get(builder.getContext(), kVectorBytes, {}, {}), base);
  Value offsets = builder.coordinates(bits.size(), 0, builder.getI32Type());
  Value pointers =
      OffsetOp::create(builder, builder.broadcast(base, bits.size()), offsets);
  auto load = LoadPtrOp::create(
      builder, bits.getType(), builder.getType<TokenType>(), pointers,
      /*mask=*/Value(), /*padding=*/Value(), /*token=*/Value(),
      MemoryOrder::Weak, MemoryScopeAttr(), DictionaryAttr());
  Type element = constant.getElementType();
  Value loaded = builder.resize(load.getResult(),
                                builder.getIntegerType(getValueBits(element)),
                                Signedness::Unsigned);
  return builder.reshape(builder.fromBits(loaded, element),
                         constant.getType().getShape());
}

void tile::expandConstants(EntryOp kernel, SymbolTable &symbols) {
  kernel.walk([&](arith::ConstantOp op) {
    auto constant = dyn_cast<DenseElementsAttr>(op.getValue());
    if (!constant || constant.isSplat())
      return;
    TileBuilder builder(op);
    Value ramp = buildRamp(builder, constant);
    op.replaceAllUsesWith(ramp ? ramp
                               : loadFromGlobal(builder, constant, symbols));
    op.erase();
  });
}
