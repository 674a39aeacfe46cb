// Reads and builds `linalg.generic`s.

#ifndef TILE_CONVERSION_LINALGTOTILE_GENERICS_H
#define TILE_CONVERSION_LINALGTOTILE_GENERICS_H

#include "Conversion/LinalgToTile/Index.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile::from_linalg {

using Sizes = SmallVector<OpFoldResult>;
using Values = SmallVector<Value>;

inline unsigned getRank(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getRank();
}

/// The one element of a constant, or null.
TypedAttr getSplat(Value tensor);

/// The values that `roots`, which `body` can see, are computed from.
DenseSet<Value> getSlice(Block &body, ValueRange roots);

/// `result = op(result, term)`, where `op` is associative and commutative and
/// the term depends on no result.
struct Combiner {
  Operation *op;
  Value term;
};
std::optional<Combiner> matchCombiner(OpResult result);

/// The loops along the axes of a result, sorted. None unless each axis has a
/// loop of its own, or has size 1.
std::optional<SmallVector<unsigned>> getResultLoops(linalg::LinalgOp op,
                                                    OpOperand &init);

/// The indices of the loops that give the element `at`; 0 for reduction loops.
template <typename T>
SmallVector<T, 4> getLoopIndices(OpResult result, ArrayRef<T> at,
                                 const T &zero = {}) {
  auto op = cast<linalg::GenericOp>(result.getOwner());
  SmallVector<T, 4> loops(op.getNumLoops(), zero);
  for (auto [expr, index] : llvm::zip_equal(
           op.getIndexingMapMatchingResult(result).getResults(), at))
    if (auto loop = dyn_cast<AffineDimExpr>(expr))
      loops[loop.getPosition()] = index;
  return loops;
}

/// Builds tensors from their elements, which may read others anywhere by
/// `tensor.extract`. Fusion turns those reads back into strides.
class GenericBuilder : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its location.
  explicit GenericBuilder(Operation *op, Listener *listener = nullptr)
      : ImplicitLocOpBuilder(op->getLoc(), op, listener) {}

  Value index(OpFoldResult number);
  Value index(int64_t number) { return index(getIndexAttr(number)); }
  Value constant(TypedAttr number);
  Sizes getSizes(Value tensor);
  Sizes getExtents(linalg::GenericOp op);
  Value extract(Value tensor, ValueRange at);
  Value apply(OperationName name, Value lhs, Value rhs);
  /// To another type of number. Integers are signed.
  Value convert(Value number, Type type);

  Value generate(const Sizes &sizes, Type type,
                 function_ref<Value(Values at)> element);
  /// Each element starts as `initial`, and `step` sees each point of `extents`.
  Value fold(Value initial, const Sizes &extents,
             function_ref<Value(Values at, Values along, Value soFar)> step);
  template <typename Op>
  Value reduce(const Sizes &sizes, const Sizes &extents, Type type,
               function_ref<Value(Values at, Values along)> term) {
    return reduce(OperationName(Op::getOperationName(), context), sizes,
                  extents, type, term);
  }
  Value reduce(OperationName combiner, const Sizes &sizes, const Sizes &extents,
               Type type, function_ref<Value(Values at, Values along)> term);
  Value copy(Value tensor);
  /// `value` where `condition` holds; only there is it computed.
  Value when(Value condition, function_ref<Value()> value, Value otherwise);

  /// What the body of `op` yields at `loops`. Its arguments that `known` lacks
  /// are read from the operands.
  Values inlineBody(linalg::GenericOp op, ValueRange loops, IRMapping &known);
  /// What any body yields for these arguments.
  Values inlineBody(Block &body, ValueRange arguments);
};

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_GENERICS_H
