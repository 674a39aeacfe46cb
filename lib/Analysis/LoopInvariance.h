// What may run ahead of a loop, and which values are the same on every step.

#ifndef TILE_ANALYSIS_LOOPINVARIANCE_H
#define TILE_ANALYSIS_LOOPINVARIANCE_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Whether `test` holds of `root` or of any op nested in it.
bool containsOp(Operation *root, function_ref<bool(Operation *)> test);

/// Whether an op of one of these kinds is, or is nested in, `root`.
template <typename... Ops>
bool holds(Operation *root) {
  return containsOp(root, llvm::IsaPred<Ops...>);
}

/// Whether `op` may run where the program would not have run it: it has no
/// effect, is defined for all operands and holds no loop. This is stricter than
/// MLIR's `isPure`, which accepts `arith.remsi` by an unknown divisor.
bool isSafeToSpeculate(Operation *op);

/// Whether `op` is in a `tile.entry`, where tensors are tiles in registers.
bool isInKernel(Operation *op);

/// Whether an affine map or set of `op` divides by other than a positive
/// constant.
bool mayDivideByZeroInMap(Operation *op);

/// Whether the indices or bounds of `op` must be affine dimensions or symbols.
bool needsAffineOperands(Operation *op);

/// Whether an op that needs affine operands may get one from a result of `op`.
/// That result must then not be passed through an `scf.if`.
bool feedsAffineOperand(Operation *op);

/// The operands of `op`, and the outer values that its regions use.
SmallVector<Value> getInputs(Operation *op);

/// The values of a loop that can be computed before it, even if it has no
/// trips: those defined outside, and safe functions of them.
class InvariantValues {
public:
  explicit InvariantValues(Operation *loop);

  bool contains(Value value) const;

  /// The ops inside the loop that `value` comes from, in program order. Among
  /// them may be a `tile.assume`, which must not be copied out.
  SmallVector<Operation *> getSlice(Value value) const;

private:
  Operation *loop;
  DenseMap<Operation *, unsigned> positions;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_LOOPINVARIANCE_H
