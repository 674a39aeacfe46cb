// `--expect`: compares a buffer with the array that it should hold.

#ifndef TILE_RUN_EXPECT_H
#define TILE_RUN_EXPECT_H

#include "Arguments.h"

namespace mlir::tile::run {

/// An element passes if |got - wanted| <= absolute + relative * |wanted|. An
/// infinity matches only itself, and NaN any NaN.
struct Tolerance {
  double absolute = 0, relative = 0;
};

struct Expectation {
  size_t number;
  const Argument &argument;
  std::string source;
  HostArray wanted;

  /// Reads `N=ARRAY`, whose type and shape must be those of argument N.
  static llvm::Expected<Expectation> parse(StringRef text,
                                           ArrayRef<Argument> arguments);
  /// The error counts the mismatches, and names the first and the worst.
  llvm::Error check(Tolerance tolerance) const;
};

} // namespace mlir::tile::run

#endif // TILE_RUN_EXPECT_H
