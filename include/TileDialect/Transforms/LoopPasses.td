// Passes that restructure loops.

def PrintAxisInfoPass : Pass<"tile-print-axis-info", "::mlir::ModuleOp"> {
  let summary = "Print the alignment, contiguity and constancy of each result";
  let description = [{
    A debugging aid, whose output may change. It prints one line for each
    result, headed by its source line, and leaves the IR alone.
  }];
}

def SubstituteInductionsPass : Pass<"tile-substitute-inductions"> {
  let summary = "Compute what a loop advances by a fixed step from the loop's index";
  let description = [{
    Pointers and integers that an `scf.for` of a kernel carries, and moves by the same scalar on
    each trip, become functions of its index. Their masks can then be split off, and their loads
    made early. A value that is used after the loop stays as it is.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def HoistPass : Pass<"tile-hoist"> {
  let summary = "Move invariant work out of as many loops as it can leave";
  let description = [{
    Requires nothing beyond verified IR, of any dialects. Moves invariant ops,
    whole branches and whole inner loops out of each `LoopLikeOpInterface` and
    the combiners of reductions and scans. A weak load moves if its token is
    invariant, and any other load if alias analysis shows that the loop writes
    nothing that it reads. What can trap goes under an `scf.if` unless the loop
    is known to run.

    Leaves alone ops with other or unknown effects, and ops under a branch that
    stays. An op that can trap stays after one that may not return, and in a
    loop whose bounds do not tell whether it runs. So do large index tiles,
    which are cheaper to recompute than to keep, and tiles that would not fit in
    registers.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tile::TileDialect"];
  let options = [
    Option<"maxLiveBytes", "max-live-bytes", "unsigned", "131072",
           "The most bytes of tiles that hoisting may keep live in a loop">];
}

def SplitLoopsPass : Pass<"tile-split-loops"> {
  let summary = "Split loops where branches, masks and bounds checks change";
  let description = [{
    Requires nothing beyond verified IR, of any dialects. The same steps of each
    `scf.for` or `affine.for` run in the same order, in several loops: an
    interior with no masks or bounds checks that move with the index, and one
    loop for each outcome of a scalar test that is affine in the index. Outside
    kernels the interior also has no boundary tests or clamps, and its vector
    transfers are `in_bounds`. A branch on an invariant is unswitched. Steps on
    which a test's arithmetic wraps run in a loop that keeps the test. A part of
    an `affine.for` whose bounds cannot be symbols becomes an `scf.for`.

    Leaves alone tests on loop-carried values, equality of tiles, scalable
    vectors, masks that the author has already confined to a branch or a tail
    loop, masks around an inner loop of MMAs, and the bounds checks of views in
    a loop that holds another or whose MMAs are fed by TMA. Does nothing where
    the data layout's `index` is not 64 bits wide.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tile::TileDialect"];
  let options = [
    Option<"maxGrowth", "max-growth", "unsigned", "8",
           "A loop nest may grow to this many times its number of ops">,
    Option<"tma", "tma", "bool", "true", "The target has TMA, and may use it">];
}
