// Finds the values that depend only on a few bits of one integer, as a
// quantised weight does on its code, and evaluates them for every code. So it
// does not matter how a program spells its decoding.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_BITFIELDS_H
#define TILE_CONVERSION_SCALARSTOLLVM_BITFIELDS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <map>

namespace mlir::tile::scalars {

/// A number that is `values[(word >> position) % values.size()]`. There are 2
/// to 256 values, a power of two, and none is NaN.
struct FieldFunction {
  Value word;
  unsigned position;
  SmallVector<FloatAttr> values;
  /// The longest chain of ops from the field to the number.
  unsigned depth;
};

/// A float or a signed integer as a `type`; null if that would change it.
FloatAttr convertExactly(Attribute number, FloatType type);

class BitFieldAnalysis {
public:
  /// Of a float or a signed integer, if `type` holds all its values exactly.
  std::optional<FieldFunction> getFunction(Value number, FloatType type);

private:
  /// A constant, or a value for each of the 256 bytes.
  using Table = SmallVector<Attribute, 1>;
  /// `table` at the eight bits of `word` from `position` on. With no table,
  /// nothing is known; with no word, the value is a constant.
  struct Fact {
    const Table *table = nullptr;
    Value word = nullptr;
    unsigned position = 0;
    unsigned depth = 0;
  };

  Fact describe(Value value);
  Fact describeResult(Operation *op);
  Fact describeLowBits(Value integer, unsigned width);
  std::optional<APInt> getConstant(Value integer);
  Value skipKnownSelects(Value value);
  const Table *tabulate(Operation *op, ArrayRef<Fact> operands);

  DenseMap<Value, Fact> facts;
  /// By what they were made from, so that all elements of a tile share them.
  /// Empty where an op does not fold.
  std::map<SmallVector<const void *, 6>, Table> tables;
};

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_BITFIELDS_H
