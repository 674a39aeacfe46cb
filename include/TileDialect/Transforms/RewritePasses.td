// Passes that rewrite tile ops into other tile ops.

defvar Tile_RewriteDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                               "::mlir::tile::TileDialect"];

def InlinePass : Pass<"tile-inline", "::mlir::ModuleOp"> {
  let summary = "Inline every call in a kernel and delete the functions";
  let description = [{
    Requires: callees that have a body of one block and do not recurse.
    Ensures: no `func.func` is left. Unlike `--inline`, it rewrites nothing else.
  }];
}

def SimplifyPass : Pass<"tile-simplify"> {
  let summary = "Fold, merge equal ops and remove dead code, keeping every rounding";
  let description = [{
    Requires: nothing beyond verified IR.
    Ensures: no constant branch, no loop of constant zero or one trips, no dead
    or unchanging loop-carried value, and flat joins of tokens.
    Unlike `--canonicalize`, it neither merges casts nor turns branches into selects.
  }];
  let dependentDialects = Tile_RewriteDialects;
}

def DecomposePass : Pass<"tile-decompose", "::mlir::ModuleOp"> {
  let summary = "Rewrite kernels into the few ops that the lowering knows";
  let description = [{
    Requires: nothing beyond verified IR.
    Ensures: the module holds only globals and kernels, and those only the core
    ops and types that docs/dialect.md lists. Anything else is an error.
  }];
  let dependentDialects = Tile_RewriteDialects;
}
