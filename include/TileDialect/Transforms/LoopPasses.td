// Passes that restructure loops.

def PrintAxisInfoPass : Pass<"tile-print-axis-info", "::mlir::ModuleOp"> {
  let summary = "Print the alignment, contiguity and constancy of each result";
  let description = [{
    A debugging aid, whose output may change. It prints one line for each
    result, headed by its source line, and leaves the IR alone.
  }];
}
