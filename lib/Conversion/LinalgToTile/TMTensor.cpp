#include "Conversion/LinalgToTile/TMTensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tm_tensor;

#include "Conversion/LinalgToTile/TMTensorDialect.cpp.inc"

#define GET_OP_CLASSES
#include "Conversion/LinalgToTile/TMTensorOps.cpp.inc"

void TMTensorDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Conversion/LinalgToTile/TMTensorOps.cpp.inc"
      >();
}

static int64_t getRank(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getRank();
}

/// The body takes two elements of each output.
static LogicalResult verifyBody(Operation *op, ValueRange outputs,
                                Type result) {
  SmallVector<Type> wanted;
  for (Value output : outputs)
    wanted.append(2, getElementTypeOrSelf(output));
  Block &body = op->getRegion(0).front();
  auto yield =
      body.empty() ? nullptr : dyn_cast<tm_tensor::YieldOp>(body.back());
  if (!llvm::equal(body.getArgumentTypes(), wanted) || !yield ||
      yield->getNumOperands() != 1 || yield.getValue().getType() != result)
    return op->emitOpError()
           << "needs a body that takes " << wanted << " and yields " << result;
  return success();
}

LogicalResult AttentionOp::verify() {
  if (getInputs().size() < 3 || getInputs().size() > 4 ||
      getOutputs().size() != 1)
    return emitOpError(
        "takes a query, a key, a value, perhaps a mask, and one output");
  for (OpOperand &operand : getOperation()->getOpOperands()) {
    Type element = getElementTypeOrSelf(operand.get());
    bool isMask = operand.getOperandNumber() == 3 && isDpsInput(&operand);
    if (getRank(operand.get()) !=
            std::max<int64_t>(getRank(getOutputs()[0]), 2) ||
        !(isa<FloatType>(element) || (isMask && element.isInteger(1))))
      return emitOpError(
          "takes matrices of floats, or batches of them, of one rank");
  }
  return success();
}

LogicalResult tm_tensor::ScanOp::verify() {
  if (getInputs().size() != 1 || getOutputs().size() != 2 ||
      getInputs()[0].getType() != getOutputs()[0].getType() ||
      getElementTypeOrSelf(getOutputs()[1]) !=
          getElementTypeOrSelf(getOutputs()[0]) ||
      getRank(getOutputs()[1]) + 1 != getRank(getOutputs()[0]) ||
      getDimension() >= static_cast<uint64_t>(getRank(getOutputs()[0])))
    return emitOpError(
        "takes an input, an output like it, and one that lacks the dimension");
  return verifyBody(*this, getInputs(), getElementTypeOrSelf(getInputs()[0]));
}

LogicalResult ScatterOp::verify() {
  if (getInputs().size() != 2 || getOutputs().size() != 1)
    return emitOpError("takes updates, indices and one output");
  auto indices = cast<ShapedType>(getInputs()[1].getType());
  int64_t rank = getRank(getOutputs()[0]);
  if (indices.getRank() != 2 || !indices.getElementType().isIntOrIndex() ||
      indices.getDimSize(1) != std::ssize(getDimensionMap()) ||
      llvm::any_of(getDimensionMap(),
                   [&](int64_t x) { return x < 0 || x >= rank; }))
    return emitOpError(
        "needs a column of indices for each axis in 'dimension_map'");
  auto updates = cast<ShapedType>(getInputs()[0].getType());
  if (updates.getRank() < 1 || updates.getRank() > rank + 1 ||
      failed(verifyCompatibleDims(
          {updates.getDimSize(0), indices.getDimSize(0)})) ||
      updates.getElementType() != getElementTypeOrSelf(getOutputs()[0]))
    return emitOpError(
        "needs a slice of the output's type for each row of indices");
  return verifyBody(*this, getOutputs(), updates.getElementType());
}

LogicalResult SortOp::verify() {
  if (!getInputs().empty() || getOutputs().empty() ||
      failed(verifyCompatibleShapes(getOutputs().getTypes())) ||
      getDimension() >= static_cast<uint64_t>(getRank(getOutputs()[0])))
    return emitOpError(
        "takes only outputs, of one shape that has the dimension");
  return verifyBody(*this, getOutputs(), IntegerType::get(getContext(), 1));
}

std::optional<AtomicMode> from_linalg::getAtomicMode(ScatterOp op) {
  Block &body = op.getBody().front();
  Value result = body.back().getOperand(0);
  if (result == body.getArgument(0))
    return AtomicMode::Exchange;
  Operation *combiner = result.getDefiningOp();
  Type type = result.getType();
  if (!combiner ||
      !std::ranges::is_permutation(
          llvm::to_vector(combiner->getOperands()),
          llvm::to_vector_of<Value>(body.getArguments())) ||
      !(isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
        type.isInteger(32) || type.isInteger(64)))
    return std::nullopt;
  return llvm::TypeSwitch<Operation *, std::optional<AtomicMode>>(combiner)
      .Case([](arith::AddFOp) { return AtomicMode::AddF; })
      .Case([](arith::AddIOp) { return AtomicMode::Add; })
      .Case([](arith::MaxSIOp) { return AtomicMode::Max; })
      .Case([](arith::MinSIOp) { return AtomicMode::Min; })
      .Default(std::nullopt);
}
