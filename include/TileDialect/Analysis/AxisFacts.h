// What is known of the elements of one value, and how operations change it.

#ifndef TILEDIALECT_ANALYSIS_AXISFACTS_H
#define TILEDIALECT_ANALYSIS_AXISFACTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Types.h"
#include "llvm/IR/ConstantRange.h"

namespace mlir::tile {

/// Facts about a scalar or a tile. A *run* of length n is n neighbours along
/// one axis, the first of which has a coordinate divisible by n. Every length
/// and divisor is a power of two and is stored as its logarithm.
///
///     [ 8  9 10 11 | 24 25 26 27]   contiguity 4, divisibility 8, constancy 1
///     [12 12 | 20 20 | 4 4 | 4 4]   contiguity 1, divisibility 4, constancy 2
///
/// Integers wrap, so the i8 run [126 127 -128 -127] is contiguous. A pointer is
/// its 64-bit address, and rises by the size of its pointee.
struct AxisFacts {
  struct Axis {
    unsigned size = 0;
    /// Runs of this length rise by one at each element.
    unsigned contiguity = 0;
    /// Divides the first element of each contiguous run.
    unsigned divisibility = 0;
    /// Runs of this length hold one value.
    unsigned constancy = 0;
    bool operator==(const Axis &) const = default;
  };

  /// Knows nothing: the safe answer for any value of `type`.
  explicit AxisFacts(Type type);
  bool operator==(const AxisFacts &) const = default;

  unsigned getWidth() const { return range.getBitWidth(); }
  const APInt *getConstant() const { return range.getSingleElement(); }

  /// Divides the first element of each run of length `run`.
  unsigned getDivisibility(size_t axis, unsigned run) const;

  /// The longest contiguous runs that start on a multiple of their length. Such
  /// a run differs in its low bits only, so it cannot wrap.
  unsigned getAlignedRun(size_t axis, bool isSigned) const;

  SmallVector<Axis, 3> axes;
  /// Divides every element.
  unsigned divisibility = 0;
  /// Holds every element. It is full for what is not an integer.
  llvm::ConstantRange range;
  /// How much a contiguous run rises by: 0, or a pointee's size in bytes.
  unsigned unit = 0;
};

/// The transfer rules. `type` is always that of the result.
namespace axis_rules {

/// Facts true of both operands: the shorter runs and the smaller divisors.
AxisFacts join(const AxisFacts &a, const AxisFacts &b);

/// Spreads what one field of `facts` implies to the others.
AxisFacts normalize(AxisFacts facts);

AxisFacts constant(Type type, Attribute value);
AxisFacts iota(Type type);
AxisFacts assume(AxisFacts facts, Attribute predicate);

AxisFacts broadcast(Type type, const AxisFacts &source);
AxisFacts reshape(Type type, const AxisFacts &source);
AxisFacts permute(const AxisFacts &source, ArrayRef<int32_t> permutation);
/// For a result made of whole aligned slices of `source`, or the reverse.
AxisFacts resize(Type type, const AxisFacts &source);

/// Any function of the operands' elements: equal inputs give equal outputs.
AxisFacts elementwise(Type type, ArrayRef<AxisFacts> operands);
/// Extension, truncation, and casts to and from pointers.
AxisFacts convert(Type type, const AxisFacts &source, bool isSigned);
AxisFacts offset(Type type, const AxisFacts &pointer, const AxisFacts &count);

AxisFacts add(Type type, const AxisFacts &a, const AxisFacts &b);
AxisFacts subtract(Type type, const AxisFacts &a, const AxisFacts &b);
AxisFacts multiply(Type type, const AxisFacts &a, const AxisFacts &b);
AxisFacts shiftLeft(Type type, const AxisFacts &a, const AxisFacts &b);
AxisFacts shiftRight(Type type, const AxisFacts &a, const AxisFacts &b,
                     bool isSigned);

enum class Division : uint8_t { Unsigned, Truncating, Floor };
AxisFacts divide(Type type, const AxisFacts &a, const AxisFacts &b,
                 Division kind);
AxisFacts remainder(Type type, const AxisFacts &a, const AxisFacts &b,
                    Division kind);

AxisFacts bitAnd(Type type, const AxisFacts &a, const AxisFacts &b);
AxisFacts bitOr(Type type, const AxisFacts &a, const AxisFacts &b,
                bool isExclusive);

/// `a < b`, and so also `a >= b`: only constancy is derived.
AxisFacts less(Type type, const AxisFacts &a, const AxisFacts &b,
               bool isSigned);
/// `a == b` or `a != b`.
AxisFacts equal(Type type, const AxisFacts &a, const AxisFacts &b);
AxisFacts select(const AxisFacts &condition, const AxisFacts &a,
                 const AxisFacts &b);
AxisFacts extremum(Type type, const AxisFacts &a, const AxisFacts &b,
                   bool isSigned, bool isMaximum);

} // namespace axis_rules
} // namespace mlir::tile

#endif // TILEDIALECT_ANALYSIS_AXISFACTS_H
