// A function of linalg ops, restated in the few forms that fusion reads.

#ifndef TILE_CONVERSION_LINALGTOTILE_PROGRAM_H
#define TILE_CONVERSION_LINALGTOTILE_PROGRAM_H

#include "Conversion/LinalgToTile/Generics.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile::from_linalg {

constexpr StringLiteral kAlignmentAttr = "tile.alignment";

struct Program {
  /// Restates `source`, or reports what it holds that cannot be compiled.
  static FailureOr<Program> of(func::FuncOp source);

  Block &getBody() { return function->front(); }
  /// The results, and then what each of `written` holds in the end.
  MutableArrayRef<OpOperand> getOutputs() {
    return getBody().back().getOpOperands();
  }

  /// Is in no module. It has no calls, tensors for memrefs, and signless
  /// integers. Its only linalg op is `generic`, whose results are indexed by
  /// the parallel loops.
  OwningOpRef<func::FuncOp> function;
  /// The memref arguments that it changes.
  SmallVector<unsigned> written;
  /// The bytes that `memref.assume_alignment` promises, by argument.
  DenseMap<unsigned, int64_t> baseAlignments{};
  /// The `tensor.extract`s that sizes or control flow depend on, which the host
  /// must wait for.
  SetVector<Operation *> readBack;
};

/// Starts the error for anything that cannot be compiled.
InFlightDiagnostic refuse(Location loc);

/// Whether `op` computes on elements, inside an op that makes a tensor.
bool isInBody(Operation *op);

/// The strides that `type` fixes.
FailureOr<SmallVector<int64_t>> getStrides(MemRefType type, Location loc);
/// In bytes: a `tile.alignment`, or else `otherwise`.
FailureOr<int64_t> getAlignment(Attribute stated, int64_t otherwise,
                                Location loc);

LogicalResult checkTileSizes(ArrayRef<int64_t> sizes, Location loc);

// The steps of `Program::of`.
LogicalResult checkTypes(Operation *op);
LogicalResult checkOps(Program &program);
LogicalResult replaceMemrefs(Program &program);
LogicalResult lowerTosa(func::FuncOp function);
void populateDecompositions(RewritePatternSet &patterns);
void populateTMTensorDecompositions(RewritePatternSet &patterns);
void populateArgMaxDecomposition(RewritePatternSet &patterns);
void populateCounterPatterns(RewritePatternSet &patterns);
void populateTrianglePattern(RewritePatternSet &patterns);
void registerTosa(DialectRegistry &registry);

/// Replaces `op` with tensors whose types may be more or less static.
void replaceWithCasts(RewriterBase &rewriter, Operation *op,
                      ValueRange results);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_PROGRAM_H
