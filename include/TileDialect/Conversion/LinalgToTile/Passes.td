include "mlir/Pass/PassBase.td"

def ConvertLinalgToTilePass : Pass<"convert-linalg-to-tile", "::mlir::ModuleOp"> {
  let summary = "Turn each function of linalg ops into one kernel";
  let description = [{
    Each `func.func` that holds a `linalg` op becomes a `tile.entry` of the same
    name, which is right for any grid. An array is passed as its pointer, sizes and
    strides, and results follow the arguments. All else is left alone.

    The function must have one block, work on tensors or memrefs, and have no
    callers.
  }];
  let options = [
    ListOption<"tileSizes", "tile-sizes", "int64_t",
               "A power of two for each loop of the main op; 0 or none lets the pass choose">,
    Option<"alignment", "alignment", "int64_t", "1",
           "Promises that rows start and end on multiples of this many bytes">,
    Option<"checkArguments", "check-arguments", "bool", "false",
           "Name the wrong size, stride or alignment on a GPU, even in kernels that may use wgmma">];
  // Input with linalg ops has loaded the rest, and other input should not pay for them.
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tile::TileDialect"];
}

def PartitionLinalgPass : Pass<"tile-partition-linalg", "::mlir::ModuleOp"> {
  let summary = "Turn each public function into kernels and the sequence that launches them";
  let description = [{
    The function may hold `linalg`, `tensor` and `scf` ops, calls and weights. It
    becomes a host function on memrefs, marked `tile.sequence`, which checks sizes,
    allocates tensors and launches the `tile.entry`s of a new `gpu.module`. What
    depends only on constants moves to its `tile.initializer`. Private functions
    are inlined and erased.

    No MMA is computed twice. Remarks say why each tensor is stored.
  }];
  let options = [
    ListOption<"tileSizes", "tile-sizes", "int64_t",
               "Powers of two for the M, N and K of each MMA; 0 or none lets the pass choose">];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect", "::mlir::gpu::GPUDialect",
                           "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect", "::mlir::tile::TileDialect"];
}
