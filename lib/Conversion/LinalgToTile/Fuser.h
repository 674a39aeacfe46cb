// States any element of any tensor as a node, by following its producers until
// they reach tensors that are in memory.

#ifndef TILE_CONVERSION_LINALGTOTILE_FUSER_H
#define TILE_CONVERSION_LINALGTOTILE_FUSER_H

#include "Conversion/LinalgToTile/Kernel.h"
#include "Conversion/LinalgToTile/Shapes.h"

namespace mlir::tile::from_linalg {

/// Builds one kernel.
class Fuser {
public:
  /// The results of ops that `isFused` rejects are loaded.
  Fuser(Shapes &shapes, function_ref<bool(Operation *)> isFused)
      : shapes(shapes), graph(shapes.graph), isFused(isFused) {}

  /// Gives the kernel a loop for each size, and returns their indices.
  Indices addLoops(ArrayRef<Index> sizes);
  /// Stores the element of `source` that is `at` to that place of `target`.
  void addStore(Value target, Value source, ArrayRef<Index> at);
  /// Adds the loops over the results of `op`, and stores those.
  void addResults(Operation *op, ValueRange results);
  /// Adds the loops and the store that change the destination of `op` in place.
  void addUpdate(Operation *op);
  /// Stores `tensor` at the first place where it has been computed.
  void addSideStore(Value tensor);

  Kernel kernel;
  /// The indices of each `linalg.generic`'s loops, users before producers.
  SmallVector<std::pair<linalg::GenericOp, Indices>> visits;

private:
  /// Where an op's body runs.
  struct Context {
    Indices loops;
    /// False where the result is not used, and nothing may be read.
    Expr guard;
    DenseMap<Value, Expr> values{};
    /// The assertions that were met: conditions and messages.
    SmallVector<std::pair<Expr, Attribute>> checks;
  };

  // Fuser.cpp
  void store(Value target, ArrayRef<Index> at, Expr guard, Expr element,
             Attribute mode = {});
  Expr getElement(Value tensor, ArrayRef<Index> at, Expr guard);
  Expr computeElement(OpResult tensor, ArrayRef<Index> at, Expr guard);
  /// Zero outside the tensor.
  Expr getCheckedElement(Value tensor, ArrayRef<Index> at, Expr guard);
  Expr isInside(Value tensor, ArrayRef<Index> at);
  Expr getScalar(Value value);
  Index getIndex(OpFoldResult number);
  Indices reshape(ArrayRef<Index> at, ArrayRef<Index> from, ArrayRef<Index> to);
  /// Where the element `at` of a slice lies in the whole tensor.
  template <typename Slice>
  Indices placeSlice(Slice op, ArrayRef<Index> at);
  Expr computeInsertion(tensor::InsertSliceOp op, ArrayRef<Index> at,
                        Expr guard);
  Expr computePad(tensor::PadOp op, ArrayRef<Index> at, Expr guard);
  Expr computeConcat(tensor::ConcatOp op, ArrayRef<Index> at, Expr guard);

  // FuseBodies.cpp
  Expr computeGeneric(OpResult tensor, ArrayRef<Index> at, Expr guard);
  Expr chooseLoop(const Index &extent, const Context &context, bool takesOwn);
  Exprs fold(const Exprs &loops, const Exprs &initial, const Context &context,
             Value key, function_ref<Exprs(const Exprs &state)> step);
  /// The values of `wanted`, which `body` can see.
  Exprs run(Block &body, ValueRange wanted, Context &context);
  Exprs run(Operation *op, Context &context);
  Expr lookUp(Value value, Context &context);

  Shapes &shapes;
  Graph &graph;
  function_ref<bool(Operation *)> isFused;
  DenseMap<SmallVector<const void *>, Expr> elements;
  DenseMap<Value, Expr> scalars;
  DenseMap<Value, Indices> places;
  /// The loops that reductions have bound, and those that enclose the element.
  Exprs reductionLoops;
  Exprs openLoops;
  /// Of the op whose operands are being read.
  Attribute hints;
};

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_FUSER_H
