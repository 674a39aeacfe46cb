// The scalars and memrefs of one host function.

#ifndef TILE_CONVERSION_LINALGTOTILE_HOSTVALUES_H
#define TILE_CONVERSION_LINALGTOTILE_HOSTVALUES_H

#include "Conversion/LinalgToTile/Shapes.h"

namespace mlir::tile::from_linalg {

/// The type on the host for a value of the program.
Type getHostType(Type type);

class HostValues {
public:
  HostValues(Shapes &shapes, ImplicitLocOpBuilder &b) : shapes(shapes), b(b) {}

  /// For a node that `isOnHost`.
  Value getNumber(Expr node);
  Value getIndex(const Index &index);
  /// `value` as it is passed on, with its host type.
  Value get(Value value);
  /// The memory of a tensor that is stored, of any shape.
  Value getMemory(Value tensor);
  Value getAddress(Value tensor, const Index &offset);
  void allocate(Value tensor);
  Value convert(Value integer, Type type);

  /// What stands for each value of the program that is not computed anew.
  DenseMap<Value, Value> values;
  /// The tensors that live in a `memref.global`.
  std::function<Operation *(Value tensor)> findGlobal;
  /// Must be restored when a region ends.
  DenseMap<Expr, Value> numbers;

private:
  Value compute(Expr node);

  Shapes &shapes;
  ImplicitLocOpBuilder &b;
};

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_HOSTVALUES_H
