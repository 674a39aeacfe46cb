// Passes that rewrite tile ops into other tile ops.

defvar Tile_RewriteDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                               "::mlir::tile::TileDialect"];

def InlinePass : Pass<"tile-inline", "::mlir::ModuleOp"> {
  let summary = "Inline every call in a kernel and delete the functions";
  let description = [{
    The lowering knows no calls. Unlike `--inline`, this pass rewrites nothing else.

    Each callee must have a body of one block, and may not recurse. Calls and
    regions may nest 256 deep, and add 250,000 ops to a kernel.
  }];
}

def SimplifyPass : Pass<"tile-simplify"> {
  let summary = "Fold, merge equal ops and remove dead code, keeping every rounding";
  let description = [{
    Resolves constant branches and loops of zero or one trips, removes loop-carried
    values that are dead or never change, and flattens joins of tokens. A weak load
    is freed from a token that only chains it from one iteration to the next, so
    that it can be prefetched.

    Unlike `--canonicalize`, it neither merges casts nor turns branches into
    selects. It takes any verified IR.
  }];
  let dependentDialects = Tile_RewriteDialects;
}

def DecomposePass : Pass<"tile-decompose", "::mlir::ModuleOp"> {
  let summary = "Rewrite kernels into the few ops that the lowering knows";
  let description = [{
    Inlines calls, makes `index` an `i64`, and rewrites `cat`, `insert`, `extract`,
    `pack`, `unpack` and `mmaf_scaled` as selects, shifts and reductions around
    reshapes and broadcasts. Control flow then carries a view's base, sizes and
    strides in place of the view, and 4-bit elements are accessed as bytes.

    Afterwards the module holds only globals and kernels. An op or type that has no
    such form is an error.
  }];
  let options = [Option<"keepsScaledMmas", "keep-scaled-mmas", "bool", "false",
                        "Leave `mmaf_scaled` to --tile-gpu-pack-scaled-mmas">];
  let dependentDialects = Tile_RewriteDialects;
}

def OrderMemoryPass : Pass<"tile-order-memory", "::mlir::ModuleOp"> {
  let summary = "Add the tokens that make memory ops act in program order";
  let description = [{
    This is for a front end that does not thread tokens, and is not in the default
    pipeline. Afterwards two ops that may touch the same memory are ordered as
    written, unless both are weak loads, and so are prints. Tokens already there are
    kept. Pointer parameters may alias, except those marked `tile.noalias`.

    It inlines calls first. A memory op may be in no other region than those of
    `scf.for`, `scf.if` and `scf.while`.
  }];
  let dependentDialects = Tile_RewriteDialects;
}

def CutTilesPass : Pass<"tile-cut-tiles", "::mlir::ModuleOp"> {
  let summary = "Work on oversized tiles in loops over pieces";
  let description = [{
    A tile of more than `max-elements` elements does not fit in registers. A store,
    atomic or reduction of one becomes a loop that computes and consumes pieces of a
    quarter of that size. A tile whose pieces cannot be computed again is kept in a
    `tile.alloca`. If neither works the tile stays whole, and a remark says why.
  }];
  let options = [Option<"maxElements", "max-elements", "uint64_t", "65536",
                        "The most elements that a tile may have and stay whole">,
                 Option<"cluster", "cluster", "int64_t", "1",
                        "Leave whole what so many blocks could share, with half of that each">];
  let dependentDialects = Tile_RewriteDialects;
}
