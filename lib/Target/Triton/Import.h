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
//   tile.fp_fusion = false        Products and sums are not contracted.
//   tile.warps = 8                A hint for the number of warps.
//   tile.usual_arguments = true   No i32 or i64 argument is negative, and no
//                                 i32 is within 2^20 of overflow. No descriptor
//                                 argument asks for NaN, and its rows end on 16
//                                 bytes. TMA then needs no test.

#ifndef TILE_TARGET_TRITON_IMPORT_H
#define TILE_TARGET_TRITON_IMPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Lets MLIR's parser read TTIR in `context`.
void loadTritonDialect(MLIRContext &context);

/// Whether `module` holds a `tt.func`.
bool isTriton(ModuleOp module);

/// Verifies TTIR as it was parsed, and rewrites it to verified kernels of the
/// `tile` dialect whose accesses act in program order. The exceptions are
/// loads of descriptors and of MMA operands, from a parameter that the kernel
/// never writes through: as in Triton, they do not wait for writes through
/// others.
LogicalResult importTriton(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_TARGET_TRITON_IMPORT_H
