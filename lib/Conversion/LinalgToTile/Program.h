// A function of linalg ops, restated in the one form that tiling reads.

#ifndef TILE_CONVERSION_LINALGTOTILE_PROGRAM_H
#define TILE_CONVERSION_LINALGTOTILE_PROGRAM_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tile::from_linalg {

constexpr StringLiteral kPassName = "convert-linalg-to-tile";

/// A tensor that the kernel stores.
struct Output {
  Value tensor;
  /// Counts the function's arguments and then its results.
  unsigned position;
  Location loc;
};

struct Program {
  /// Restates `source`, or reports what it holds that cannot be converted.
  static FailureOr<Program> of(func::FuncOp source);

  Block &getBody() { return function->front(); }

  /// Is in no module and has no terminator. It has tensors for memrefs, and
  /// holds only scalar arithmetic, `cf.assert`, `tensor.dim`, `tensor.empty`,
  /// splat constants and `linalg.generic`s. These index each axis by a loop of
  /// its own or a constant, and each result by all the parallel loops.
  OwningOpRef<func::FuncOp> function;
  /// The memrefs that are written, and then the results.
  SmallVector<Output> outputs;
  /// The bytes that `memref.assume_alignment` promises, by argument.
  DenseMap<unsigned, int64_t> baseAlignments;
};

/// Starts the error for anything that cannot be converted.
InFlightDiagnostic refuse(Location loc);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_PROGRAM_H
