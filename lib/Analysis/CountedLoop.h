// The loops whose index runs from a lower bound up to an upper one.

#ifndef TILE_ANALYSIS_COUNTEDLOOP_H
#define TILE_ANALYSIS_COUNTEDLOOP_H

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/IR/ConstantRange.h"

namespace mlir::tile {

/// The width of an integer or index, or of the elements of a tile of them.
unsigned getIntegerWidth(Type type);

/// An `scf.for` or an `affine.for`. `LoopLikeOpInterface` alone does not say
/// whether a loop's upper bound is one of its steps, nor how to set its bounds.
class CountedLoop : public LoopLikeOpInterface {
public:
  CountedLoop(Operation *op = nullptr) : LoopLikeOpInterface(op) {}
  static bool classof(Operation *op);

  Block *getBody() { return &getOperation()->getRegion(0).front(); }
  Value getIndex() { return getBody()->getArgument(0); }
  /// Whether the index is compared with the bounds as a signed number.
  bool isSigned();
  /// The values that the upper bound is computed from.
  ValueRange getUpperBoundOperands();
  /// Holds every value of the index, as far as the bounds are constants.
  llvm::ConstantRange getIndices();

  /// The part of `indices` in [begin, end), as far as those are constants.
  /// Either may be null.
  llvm::ConstantRange restrict(const llvm::ConstantRange &indices,
                               OpFoldResult begin, OpFoldResult end);
};

/// The loop that `value` is the index of, or null.
CountedLoop getLoopOfIndex(Value value);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_COUNTEDLOOP_H
