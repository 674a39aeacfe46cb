include "mlir/Pass/PassBase.td"

def RaisePointersPass : Pass<"tile-raise-pointers", "::mlir::ModuleOp"> {
  let summary = "Turn loads and stores through tiles of pointers into view accesses";
  let description = [{
    Raises each weak load and store whose addresses rise by one stride along each
    axis, and whose mask is a conjunction of bounds on single axes and of scalar
    conditions. An `scf.for` may carry the pointers or indices, if it advances them
    by an invariant step.

    What must hold at run time, such as that no offset wraps and no stride is
    negative, is tested once, ahead of as many loops as possible. The rest of that
    block of IR goes into both arms of an `scf.if`, with views in the first.
    A kernel's attribute `tile.exact_indices` promises that no signed sum or
    product in an address or a mask overflows, which often leaves nothing to test.

    An index that is wrapped or clamped, as by `% M`, becomes a bound of the view if
    the elements beyond it reach only stores that mask them out. Otherwise it joins
    the test. A remark says why an access stays. Kernels that change are simplified.
  }];
  let options = [
    Option<"onlyForTma", "only-for-tma", "bool", "false",
           "Raise only what TMA could copy for a loop of MMAs">,
    Option<"onlyMarked", "only-marked", "bool", "false",
           "Skip kernels without the attribute tile.raise_pointers">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tile::TileDialect", "::mlir::tile_gpu::TileGPUDialect"];
}
