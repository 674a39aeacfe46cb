#include "Analysis/KernelChecks.h"
#include "Analysis/Channels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::checkEach(EntryOp kernel,
                              function_ref<LogicalResult(Operation *)> check) {
  WalkResult walk = kernel.walk<WalkOrder::PreOrder>(
      [&](Operation *op) { return WalkResult(check(op)); });
  return failure(walk.wasInterrupted());
}

static LogicalResult verifyResultType(Operation *op, Type type) {
  if (isa<TokenType, TensorViewType, TileViewType>(type))
    return success();
  auto refuse = [&] {
    return op->emitOpError()
           << "gives " << type << ", which a kernel cannot hold: ";
  };
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor && tensor.getEncoding())
    return refuse() << "the compiler chooses encodings";
  return verifyTileType(refuse, type);
}

LogicalResult tile::verifyKernelTypes(EntryOp kernel) {
  return checkEach(kernel, [](Operation *op) {
    return success(llvm::all_of(op->getResultTypes(), [&](Type type) {
      return succeeded(verifyResultType(op, type));
    }));
  });
}

LogicalResult tile::verifyKnownOp(Operation *op) {
  Dialect *dialect = op->getDialect();
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (isa<IntegerAttr, FloatAttr, DenseElementsAttr>(constant.getValue()))
      return success();
    return op->emitOpError() << "is supported only with a number or 'dense'";
  }
  bool isArithmetic =
      isa_and_present<arith::ArithDialect, math::MathDialect>(dialect) &&
      op->hasTrait<OpTrait::Elementwise>();
  bool isControlFlow =
      hasChannels(op) ||
      (op->hasTrait<OpTrait::IsTerminator>() && hasChannels(op->getParentOp()));
  if (isArithmetic || isControlFlow || isa_and_present<TileDialect>(dialect))
    return success();
  return op->emitOpError() << "is not supported in a kernel in this form";
}

static bool isNibblePointer(Type type) {
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(type));
  return pointer && getStorageBits(pointer.getPointee()) < 8;
}

LogicalResult tile::verifyLowerable(EntryOp kernel) {
  return checkEach(kernel, [](Operation *op) -> LogicalResult {
    if (isa<OffsetOp, LoadPtrOp, StorePtrOp>(op) &&
        isNibblePointer(op->getOperand(0).getType()))
      return op->emitOpError()
             << "is not supported on " << op->getOperand(0).getType()
             << ": a 4-bit element has no address; use a view, or bytes and "
                "'tile.unpack'";
    if (!op->getParentOfType<ReduceOp>() && !op->getParentOfType<ScanOp>())
      return success();
    if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      return op->emitOpError() << "works on a tile, but a combiner may only "
                                  "work on scalars";
    return success();
  });
}
