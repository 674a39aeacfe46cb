// One kernel recomputes whatever several tiles need, and holds no weights. It
// is made only of the ops for which that is mostly harmless.

#include "Conversion/LinalgToTile/Signature.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

constexpr int64_t kMaxLinalgOps = 256;

static bool hasPlainMaps(linalg::LinalgOp op) {
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    if (op.isDpsInit(&operand))
      return getResultLoops(op, operand) == parallel;
    DenseSet<AffineExpr> loops;
    return llvm::all_of(op.getMatchingIndexingMap(&operand).getResults(),
                        [&](AffineExpr index) {
                          return isa<AffineConstantExpr>(index) ||
                                 (isa<AffineDimExpr>(index) &&
                                  loops.insert(index).second);
                        });
  });
}

template <typename Reshape>
static bool movesOnlyUnitAxes(Reshape op, RankedTensorType expanded) {
  return llvm::all_of(op.getReassociationIndices(),
                      [&](const ReassociationIndices &group) {
                        return llvm::count_if(group, [&](int64_t axis) {
                                 return expanded.getDimSize(axis) != 1;
                               }) <= 1;
                      });
}

/// What it is about `op` that one kernel cannot take; empty if nothing.
static StringRef findObstacle(Operation *op) {
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return hasPlainMaps(linalgOp) ? "" : "has an axis with no loop of its own";
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return movesOnlyUnitAxes(expand, expand.getResultType()) ? ""
                                                             : "splits an axis";
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op))
    return movesOnlyUnitAxes(collapse, collapse.getSrcType()) ? ""
                                                              : "joins axes";
  if (isa<arith::ConstantOp>(op) && isa<ShapedType>(op->getResult(0).getType()))
    return isa<SplatElementsAttr>(cast<arith::ConstantOp>(op).getValue())
               ? ""
               : "is no splat";
  if (isa<func::ReturnOp>(op))
    return llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>)
               ? ""
               : "returns more than tensors";
  bool isTaken = isa_and_present<arith::ArithDialect, math::MathDialect>(
                     op->getDialect()) ||
                 isa<linalg::IndexOp, linalg::YieldOp>(op) ||
                 (!isInBody(op) &&
                  isa<linalg::SoftmaxOp, cf::AssertOp, ShapedDimOpInterface,
                      tensor::EmptyOp, tensor::CastOp, memref::AllocOp,
                      memref::AllocaOp, memref::DeallocOp, memref::CastOp,
                      memref::CopyOp, memref::AssumeAlignmentOp>(op));
  return isTaken ? "" : "is used";
}

LogicalResult from_linalg::checkFitsOneKernel(func::FuncOp function) {
  int64_t linalgOps = 0;
  WalkResult walk = function.getBody().walk<WalkOrder::PreOrder>(
      [&](Operation *op) -> WalkResult {
        StringRef obstacle = findObstacle(op);
        if (isa<linalg::LinalgOp>(op) && ++linalgOps > kMaxLinalgOps)
          obstacle = "follows 256 other linalg ops";
        if (obstacle.empty())
          return success();
        return refuse(op->getLoc())
               << "'" << op->getName() << "' " << obstacle
               << ", so the function needs a launch sequence; call it by name, "
                  "as with tile-run --function";
      });
  return failure(walk.wasInterrupted());
}
