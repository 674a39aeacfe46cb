// What is known of a function without reading its tensors: their sizes and
// strides, its scalars, and what its ops require of those.

#ifndef TILE_CONVERSION_LINALGTOTILE_SHAPES_H
#define TILE_CONVERSION_LINALGTOTILE_SHAPES_H

#include "Conversion/LinalgToTile/Graph.h"
#include "Conversion/LinalgToTile/Program.h"

namespace mlir::tile::from_linalg {

struct Requirement {
  Expr condition;
  std::string message;
  Location loc;
};

class Shapes {
public:
  explicit Shapes(Program &program);

  Indices getSizes(Value tensor);
  Indices getExtents(linalg::GenericOp op);
  /// Of the memory that holds `tensor`. They are row-major unless set.
  Indices getStrides(Value tensor);
  Index getOffset(Value tensor, ArrayRef<Index> at);
  /// Whether `offset` is provably in the memory of `tensor`.
  bool isInside(Value tensor, const Index &offset);
  void setStrides(Value tensor, Indices strides);
  /// Those that `fixed` leaves dynamic come with the call.
  void setGivenStrides(Value argument, ArrayRef<int64_t> fixed);
  /// Row-major, but with `axis` moved to the end.
  void setInnermost(Value tensor, unsigned axis);
  /// The size or stride of an array, as the launch gives it.
  Expr getGiven(Node::Kind kind, Value tensor, unsigned axis);

  /// A scalar from outside all bodies. Null if only a kernel can read it.
  Expr getScalar(Value value);
  Index evaluate(AffineExpr expr, ArrayRef<Index> dimensions,
                 ArrayRef<Index> symbols = {});

  /// Equalities between the arguments' sizes, which all else takes for granted.
  ArrayRef<Requirement> getPreconditions() const { return preconditions; }
  /// What else must hold where `op` stands.
  SmallVector<Requirement> getRequirements(Operation *op);

  Graph graph;

private:
  /// `first` must equal `second`.
  using Equate = function_ref<void(const Index &first, const Index &second,
                                   const Twine &message)>;

  Index getSize(OpFoldResult size);
  Index getGivenSize(Value tensor, unsigned axis);
  Indices inferSizes(Value tensor);
  Expr inferScalar(Value value);
  void findEqualities(Operation *op, Equate equate);
  void unify(const Index &first, const Index &second, const Twine &message);

  Program &program;
  DenseMap<Value, Indices> sizes;
  DenseMap<Value, Indices> strides;
  DenseMap<Value, Expr> scalars;
  /// For sizes of arguments, what stands in their place.
  DenseMap<Expr, Index> equals;
  SmallVector<Requirement> preconditions;
};

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_SHAPES_H
