// Reads TTIR, the text that Triton 3.6 prints after its `ttir` stage.
//
// Each public `tt.func` becomes a kernel of the same name, with one parameter
// for each of its own. Only a tensor descriptor of rank R takes more, as where
// Triton has no TMA: its base, R sizes and R strides as i64, and an i1 that
// asks for NaN as padding. (The R sizes and R strides that Triton adds after a
// descriptor are parameters of the `tt.func`, and stay.)
//
// Attributes of the module say what TTIR does not record:
//
//   tile.fp_fusion = false     Products and sums are not contracted.
//   tile.nan_padding = false   No descriptor parameter asks for NaN. Their
//                              loads then need no test, and can be pipelined.

#ifndef TILE_TARGET_TRITON_IMPORT_H
#define TILE_TARGET_TRITON_IMPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Lets MLIR's parser read TTIR in `context`.
void loadTritonDialect(MLIRContext &context);

/// Whether `module` holds a `tt.func`.
bool isTriton(ModuleOp module);

/// Verifies TTIR as it was parsed, and rewrites it to verified kernels of the
/// `tile` dialect whose accesses act in program order. The exception is a
/// descriptor load from a parameter that the kernel never writes through: it
/// does not wait for writes through others, as Triton's TMA does not.
LogicalResult importTriton(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_TARGET_TRITON_IMPORT_H
