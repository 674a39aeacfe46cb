// Ops that make, rearrange and reduce tiles.

#include "Interpreter/Semantics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

static ArrayRef<int64_t> getShape(Value value) {
  return getTileShape(value.getType());
}

static SmallVector<int64_t> getStrides(Value value) {
  return computeStrides(getShape(value));
}

static LogicalResult makeConstant(arith::ConstantOp op, TileBlock &block) {
  std::optional<Elements> elements = getConstant(op.getValue());
  if (!elements)
    return block.fail(op) << "needs a number or dense elements";
  block.set(op, std::move(*elements));
  return success();
}

static Elements makePoison(Operation *op, TileBlock &) {
  const Type type = op->getResult(0).getType();
  if (isa<TokenType>(type))
    return {AccessOrder::kFreshToken};
  if (auto view = dyn_cast<TileViewType>(type))
    return Elements(1 + (2 * view.getTensorView().getRank()), kPoisonBits);
  if (auto view = dyn_cast<TensorViewType>(type))
    return Elements(1 + (2 * view.getRank()), kPoisonBits);
  return Elements(getElementCount(type), getPoison(type));
}

static Elements makeIota(IotaOp op, TileBlock &) {
  const uint64_t mask = llvm::maxUIntN(getWidth(op.getType()));
  Elements result = getPositions(getElementCount(op.getType()), 1);
  for (uint64_t &element : result)
    element &= mask;
  return result;
}

static Elements broadcast(Operation *op, TileBlock &block) {
  const Value source = op->getOperand(0);
  const ArrayRef<int64_t> shape = getShape(op->getResult(0));
  SmallVector<int64_t> strides = getStrides(source);
  for (auto [side, stride] : llvm::zip_equal(getShape(source), strides))
    if (side == 1)
      stride = 0;
  strides.resize(shape.size());
  return gather(block.get(source), getPositions(shape, strides));
}

static Elements permute(PermuteOp op, TileBlock &block) {
  const SmallVector<int64_t> sourceStrides = getStrides(op.getSource());
  SmallVector<int64_t> strides;
  for (const int32_t axis : op.getPermutation())
    strides.push_back(sourceStrides[axis]);
  return gather(block.get(op.getSource()), getPositions(getShape(op), strides));
}

static Elements concatenate(CatOp op, TileBlock &block) {
  const SmallVector<int64_t> strides = getStrides(op);
  Elements result(getElementCount(op.getType()));
  int64_t start = 0;
  for (const Value part : op->getOperands()) {
    scatter(block.get(part), getPositions(getShape(part), strides, start),
            result);
    start += getShape(part)[op.getDim()] * strides[op.getDim()];
  }
  return result;
}

/// Where the slice that `indices` picks lies in `whole`. A scalar is a slice of
/// one element.
static std::optional<Elements> findSlice(Operation *op, TileBlock &block,
                                         Value slice, Value whole,
                                         ValueRange indices) {
  const SmallVector<int64_t> strides = getStrides(whole);
  SmallVector<int64_t> shape(getShape(slice));
  shape.resize(strides.size(), 1);
  int64_t start = 0;
  for (auto [axis, value] : llvm::enumerate(indices)) {
    const int64_t count = getShape(whole)[axis] / shape[axis];
    const int64_t index =
        llvm::SignExtend64(block.getScalar(value), getWidth(value.getType()));
    if (index < 0 || index >= count) {
      block.fail(op) << "has the index " << index << " on axis " << axis
                     << ", where the last is " << count - 1;
      return std::nullopt;
    }
    start += index * shape[axis] * strides[axis];
  }
  return getPositions(shape, strides, start);
}

static LogicalResult extract(Operation *op, TileBlock &block) {
  const Value whole = op->getOperand(0);
  const std::optional<Elements> positions = findSlice(
      op, block, op->getResult(0), whole, op->getOperands().drop_front());
  if (!positions)
    return failure();
  block.set(op->getResult(0), gather(block.get(whole), *positions));
  return success();
}

static LogicalResult insert(Operation *op, TileBlock &block) {
  const Value slice = op->getOperand(0);
  const Value whole = op->getOperand(1);
  const std::optional<Elements> positions =
      findSlice(op, block, slice, whole, op->getOperands().drop_front(2));
  if (!positions)
    return failure();
  Elements result = block.get(whole);
  scatter(block.get(slice), *positions, result);
  block.set(op->getResult(0), std::move(result));
  return success();
}

static Elements collectElements(Operation *op, TileBlock &block) {
  Elements result;
  for (const Value element : op->getOperands())
    result.push_back(block.getScalar(element));
  return result;
}

/// Combines each line along the axis. A scan goes from its first element and
/// keeps every step. A reduction is a balanced tree, as on a GPU: in sequence,
/// a sum of bf16 ones would stop at 256.
template <typename Op>
static LogicalResult combineLines(Op op, TileBlock &block, bool isReversed) {
  constexpr bool kKeepsSteps = std::is_same_v<Op, ScanOp>;
  const SmallVector<Elements> inputs = block.getAll(op.getInputs());
  SmallVector<Elements> results(
      inputs.size(), Elements(getElementCount(op.getResult(0).getType())));

  SmallVector<int64_t> lines(getShape(op.getInputs()[0]));
  const SmallVector<int64_t> strides = computeStrides(lines);
  const int64_t length = std::exchange(lines[op.getDim()], 1);
  const int64_t stride = strides[op.getDim()];
  Block &combiner = op.getCombiner().front();
  for (auto [line, start] : llvm::enumerate(getPositions(lines, strides))) {
    // The totals of the runs so far, each with an element of every input.
    SmallVector<SmallVector<Elements>> totals;
    for (int64_t step = 0; step < length; ++step) {
      const uint64_t position =
          start + ((isReversed ? length - 1 - step : step) * stride);
      SmallVector<Elements> values;
      for (const Elements &input : inputs)
        values.emplace_back(1, input[position]);
      size_t merges =
          kKeepsSteps ? totals.size() : llvm::countr_one<uint64_t>(step);
      for (; merges > 0; --merges) {
        SmallVector<Elements> pairs;
        for (auto [later, earlier] : llvm::zip_equal(values, totals.back()))
          pairs.append({later, earlier});
        totals.pop_back();
        if (failed(block.runCombiner(combiner, pairs)))
          return failure();
        values = std::move(pairs);
      }
      for (size_t i = 0; i < inputs.size(); ++i)
        results[i][kKeepsSteps ? position : line] = values[i].front();
      totals.push_back(std::move(values));
    }
  }
  block.setAll(op.getResults(), std::move(results));
  return success();
}

void interp::addShapeOps(Semantics &semantics) {
  semantics.add(makeConstant);
  semantics.addFunction("ub.poison", makePoison);
  semantics.addFunction("tensor.empty", makePoison);
  semantics.add(makeIota);
  semantics.addFunction("tile.broadcast", broadcast);
  semantics.addFunction("tensor.splat", broadcast);
  semantics.add(permute);
  semantics.add(concatenate);
  semantics.add("tile.extract", extract);
  semantics.add("tensor.extract", extract);
  semantics.add("tile.insert", insert);
  semantics.add("tensor.insert", insert);
  semantics.addFunction("tensor.from_elements", collectElements);
  semantics.add(+[](ReduceOp op, TileBlock &block) {
    return combineLines(op, block, /*isReversed=*/false);
  });
  semantics.add(+[](ScanOp op, TileBlock &block) {
    return combineLines(op, block, op.getReverse());
  });
  // `runCombiner` stops at the yield and reads its operands.
  semantics.add(+[](YieldOp, TileBlock &) { return success(); });

  // These change only the type.
  for (const StringRef name :
       {"tile.reshape", "tensor.reshape", "tensor.collapse_shape",
        "tensor.expand_shape", "tensor.cast", "tile.int_to_ptr",
        "tile.ptr_to_int", "tile.ptr_to_ptr", "tile.make_partition_view",
        "tile.make_strided_view", "tile.make_gather_scatter_view"})
    semantics.addFunction(name, [](Operation *op, TileBlock &block) {
      return block.get(op->getOperand(0));
    });
}
