// Reads tiles of integers, pointers and masks as polynomials.

#ifndef TILE_TRANSFORMS_POINTERS_INDEXREADER_H
#define TILE_TRANSFORMS_POINTERS_INDEXREADER_H

#include "Analysis/IndexSigns.h"
#include "Transforms/Pointers/Polynomial.h"

namespace mlir::tile {

/// What a value is, provided that `conditions` hold in every element, and only
/// in the elements where `unwrapped` hold. With `i` a coordinate,
///
///     (x + iota) % m    is x + i, if 0 <= x + i < 2^31, where m - 1 - x - i >=
///     0 x + iota < m      is true where m - 1 - x - i >= 0, if x + i < 2^31
struct Reading {
  /// An integer is congruent to this. A pointer is so many elements past
  /// `base`.
  Polynomial value;
  Value base;
  /// A mask is true where these hold.
  Inequalities bounds;

  Inequalities conditions, unwrapped;
  /// If not empty, why the value could not be read. A mask is then still false
  /// where its `bounds` do not hold.
  StringRef obstacle;

  /// Takes on all that `other` rests on.
  void dependOn(const Reading &other);
};

/// Where each axis of its operand goes, if `op` is a broadcast, a permutation,
/// or a reshape that only adds or drops sides of 1.
std::optional<SmallVector<int64_t>> getAxisMoves(Operation *op);

class IndexReader {
public:
  explicit IndexReader(Operation *kernel)
      : facts(kernel), isExact(kernel->hasAttr(kExactIndicesAttr)) {}

  /// An integer, a pointer or a mask, or a tile of them.
  Reading read(Value value);

  /// Adds `gap >= 0` to the conditions, unless that is known.
  void require(Reading &reading, const Polynomial &gap) const;
  /// Whether `gap` is known to be negative, or cannot be tested.
  bool neverHolds(const Polynomial &gap) const;
  bool alwaysHolds(const Polynomial &gap) const;

private:
  Symbol getSymbol(Symbol::Kind kind, Value value);
  llvm::ConstantRange getRange(const Symbol &symbol) const;
  llvm::ConstantRange getRange(const Polynomial &polynomial) const;

  /// Like `read`, but equal and not just congruent.
  Reading readExactly(Value value, bool isSigned);
  void requireFit(Reading &reading, unsigned width, bool isSigned) const;
  Reading readTruncation(Value source, unsigned width);
  Reading readOpaque(Value scalar);
  bool isWorthOpening(Value scalar, const Reading &opened);
  Reading readDefinition(Value value);
  Reading readShapeOp(Operation *op);
  Reading readArithmetic(Operation *op);
  Reading readClamp(Operation *op);
  Reading readMask(Operation *op);
  Reading readIndex(scf::ForOp loop);
  Reading readCarried(scf::ForOp loop, unsigned number, Symbol::Kind steps);
  Reading readStep(scf::ForOp loop, unsigned number);
  Reading readAdvance(Value value, Value from);

  AxisInfoAnalysis facts;
  bool isExact;
  DenseMap<Value, Reading> readings;
  DenseMap<Value, Reading> steps;
  DenseMap<Value, int64_t> numbers;
  unsigned depth = 0;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_POINTERS_INDEXREADER_H
