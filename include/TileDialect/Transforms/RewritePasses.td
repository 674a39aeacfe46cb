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

def OrderMemoryPass : Pass<"tile-order-memory", "::mlir::ModuleOp"> {
  let summary = "Add the tokens that make memory ops act in program order";
  let description = [{
    Requires: what `--tile-inline` does, which it runs, and no memory op in a
    region other than those of `scf.for`, `scf.if` and `scf.while`.
    Ensures: two ops that may touch the same memory, not both weak loads, are
    ordered as written, and so are prints. Tokens already there are kept.
    Pointer parameters may alias, except those marked `tile.noalias`.
  }];
  let dependentDialects = Tile_RewriteDialects;
}

def CutTilesPass : Pass<"tile-cut-tiles", "::mlir::ModuleOp"> {
  let summary = "Work on oversized tiles in loops over pieces";
  let description = [{
    Requires: nothing beyond verified IR.
    Ensures: a store, atomic or reduction of an oversized tile becomes a loop
    that computes and consumes pieces of a quarter of `max-elements`.
    A tile whose pieces cannot be computed again is kept in a `tile.alloca`.
    Skips, with a remark: tiles for which neither works.
  }];
  let options = [Option<"maxElements", "max-elements", "uint64_t", "65536",
                        "The most elements that a tile may have and stay whole">];
  let dependentDialects = Tile_RewriteDialects;
}
