// The bits of each float type, and how numbers are rounded to them.

#ifndef TILE_INTERPRETER_FLOATFORMAT_H
#define TILE_INTERPRETER_FLOATFORMAT_H

#include "Interpreter/Elements.h"
#include "llvm/ADT/APFloat.h"

#include <vector>

namespace mlir::tile::interp {

constexpr auto kNearest = llvm::RoundingMode::NearestTiesToEven;

/// tf32 is laid out as f32, and these low bits do not count.
constexpr unsigned kTF32UnusedBits = 13;

class FloatFormat {
public:
  explicit FloatFormat(const llvm::fltSemantics &semantics)
      : semantics(&semantics) {}

  /// The number in the type that arithmetic on it uses. That is f64 for types
  /// of 8 bits or fewer, which may lack NaN, infinity, zero or a sign.
  llvm::APFloat decode(uint64_t bits) const;
  double toDouble(uint64_t bits) const;
  std::vector<double> toDoubles(const Elements &elements) const;

  /// Rounds once. Too large a number gives infinity, or else NaN. A type that
  /// has neither gives its largest number, for NaN too.
  uint64_t encode(llvm::APFloat value,
                  llvm::RoundingMode mode = kNearest) const;
  /// The same, but types of 8 bits or fewer saturate like PTX's
  /// `cvt.satfinite`: even infinity gives the largest finite number.
  uint64_t encodeSaturating(const llvm::APFloat &value,
                            llvm::RoundingMode mode) const;
  uint64_t fromDouble(double value) const;
  Elements fromDoubles(llvm::ArrayRef<double> values) const;

private:
  bool is(const llvm::fltSemantics &other) const { return semantics == &other; }
  bool isNarrow() const {
    return llvm::APFloat::getSizeInBits(*semantics) <= 8;
  }
  unsigned getUnusedBits() const {
    return is(llvm::APFloat::FloatTF32()) ? kTF32UnusedBits : 0;
  }

  const llvm::fltSemantics *semantics;
};

llvm::APFloat convertFloat(llvm::APFloat value, const llvm::fltSemantics &to,
                           llvm::RoundingMode mode = kNearest);

/// The correctly rounded square root, in the type of `value`.
llvm::APFloat getSquareRoot(const llvm::APFloat &value,
                            llvm::RoundingMode mode);

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_FLOATFORMAT_H
