#include "Analysis/LoopInvariance.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isInKernel(Operation *op) {
  return static_cast<bool>(op->getParentOfType<EntryOp>());
}

bool tile::mayDivideByZeroInMap(Operation *op) {
  if (!isa_and_present<affine::AffineDialect>(op->getDialect()))
    return false;
  if (auto split = dyn_cast<affine::AffineDelinearizeIndexOp>(op))
    return !split.getDynamicBasis().empty();
  auto check = [](AffineExpr expr) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!binary || expr.getKind() == AffineExprKind::Add ||
        expr.getKind() == AffineExprKind::Mul)
      return WalkResult::advance();
    auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    return WalkResult(success(divisor && divisor.getValue() > 0));
  };
  return llvm::any_of(op->getAttrDictionary(), [&](NamedAttribute attribute) {
    ArrayRef<AffineExpr> exprs;
    if (auto map = dyn_cast<AffineMapAttr>(attribute.getValue()))
      exprs = map.getValue().getResults();
    else if (auto set = dyn_cast<IntegerSetAttr>(attribute.getValue()))
      exprs = set.getValue().getConstraints();
    return llvm::any_of(exprs, [&](AffineExpr expr) {
      return expr.walk(check).wasInterrupted();
    });
  });
}

bool tile::needsAffineOperands(Operation *op) {
  using namespace affine;
  return isa<AffineForOp, AffineIfOp, AffineParallelOp, AffineReadOpInterface,
             AffineWriteOpInterface, AffinePrefetchOp, AffineDmaStartOp,
             AffineDmaWaitOp>(op);
}

bool tile::feedsAffineOperand(Operation *op) {
  SetVector<Operation *> reached;
  reached.insert(op);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (Value result : reached[next]->getResults()) {
      // The size of a memref can be a symbol too.
      if (!isa<IndexType, MemRefType>(result.getType()))
        continue;
      for (Operation *user : result.getUsers()) {
        if (result.getType().isIndex() && needsAffineOperands(user))
          return true;
        reached.insert(user);
      }
    }
  }
  return false;
}

/// Whether `op` may reach past the end of a tensor that will live in memory.
static bool indexesTensor(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<IndexType>) &&
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) &&
         !isa<ShapedDimOpInterface>(op) && !isInKernel(op);
}

/// The ops that MLIR calls pure although they can trap, and the loops.
static bool mayTrapOrLoop(Operation *op) {
  if (isa<arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp>(op) ||
      llvm::is_contained({"llvm.srem", "llvm.urem"},
                         op->getName().getStringRef())) {
    APInt divisor;
    return !matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) ||
           divisor.isZero() || divisor.isAllOnes();
  }
  return isa<LoopLikeOpInterface>(op) || mayDivideByZeroInMap(op) ||
         indexesTensor(op);
}

bool tile::containsOp(Operation *root, function_ref<bool(Operation *)> test) {
  return root
      ->walk([&](Operation *op) {
        return test(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool tile::isSafeToSpeculate(Operation *op) {
  return isPure(op) && !containsOp(op, mayTrapOrLoop);
}

SmallVector<Value> tile::getInputs(Operation *op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  SmallVector<Value> inputs(op->getOperands());
  llvm::append_range(inputs, captured);
  return inputs;
}

/// Whether the ops in the regions of `op` would mean the same outside of it.
/// A `linalg.index` or a `gpu.thread_id` would not.
static bool isPlainControlFlow(Operation *op) {
  return isa<RegionBranchOpInterface, LoopLikeOpInterface, ReduceOp, ScanOp>(
             op) &&
         !op->hasTrait<OpTrait::IsIsolatedFromAbove>();
}

InvariantValues::InvariantValues(Operation *loop) : loop(loop) {
  loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumRegions() != 0)
      return isPlainControlFlow(op) ? WalkResult::advance()
                                    : WalkResult::skip();
    if ((isa<AssumeOp>(op) || isSafeToSpeculate(op)) &&
        llvm::all_of(op->getOperands(),
                     [&](Value operand) { return contains(operand); }))
      positions.try_emplace(op, positions.size());
    return WalkResult::advance();
  });
}

bool InvariantValues::contains(Value value) const {
  return positions.contains(value.getDefiningOp()) ||
         !loop->isAncestor(value.getParentRegion()->getParentOp());
}

SmallVector<Operation *> InvariantValues::getSlice(Value value) const {
  SetVector<Operation *> found;
  auto add = [&](Value input) {
    if (positions.contains(input.getDefiningOp()))
      found.insert(input.getDefiningOp());
  };
  add(value);
  for (size_t next = 0; next < found.size(); ++next)
    llvm::for_each(found[next]->getOperands(), add);
  auto slice = llvm::to_vector(found);
  llvm::sort(slice, [&](Operation *a, Operation *b) {
    return positions.at(a) < positions.at(b);
  });
  return slice;
}
