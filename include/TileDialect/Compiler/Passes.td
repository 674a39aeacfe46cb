include "mlir/Pass/PassBase.td"

def TileSetTarget : Pass<"tile-set-target", "::mlir::ModuleOp"> {
  let summary = "Record the target GPU and calling convention on the module";
  let description = [{
    An option that is left out keeps what the module records, or else takes
    its default. Code that was lowered for one target does not suit another, so
    an option that contradicts the module is an error.
  }];
  let options = [
    Option<"arch", "arch", "std::string", "", "Target GPU (default sm_90a)">,
    Option<"abi", "abi", "std::string", "", "portable (the default) or native">];
}

def TileUnlessLowered : Pass<"tile-unless-lowered", "::mlir::ModuleOp"> {
  let summary = "Run a pipeline unless lowering has begun (internal)";
  let description = [{
    `--tile-to-nvvm` is built before its input is read, yet takes a module from any
    stage. It wraps its first two stages in this pass, which skips them if kernels
    have a target already, or have become `llvm.func`s.
  }];
  let options = [
    Option<"pipeline", "pipeline", "std::string", "", "The passes, as for --pass-pipeline">];
}
