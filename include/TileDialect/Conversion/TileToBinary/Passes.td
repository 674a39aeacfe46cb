include "mlir/Pass/PassBase.td"

def ModuleToBinaryPass : Pass<"tile-module-to-binary", "::mlir::ModuleOp"> {
  let summary = "Compile each `gpu.module` of tile kernels to a `gpu.binary`";
  let description = [{
    Tile's counterpart of `--gpu-module-to-binary`. A `gpu.module` that holds a
    `tile.entry` is compiled once for each of its `#nvvm.target`s, of which
    `chip` and `O` count. Other modules are left for upstream's pass. The
    result holds nothing of Tile's, so stock tools can go on with it.

    The kernels get the portable calling convention, and each `gpu.launch_func`
    of one is checked against it and gets the kernel's own parameters. The pass
    reads the types of memrefs, so it runs before `--gpu-to-llvm`.
  }];
  let options = [
    ListOption<"arch", "arch", "std::string",
               "The GPUs for a module that has no targets (default sm_90a)">,
    Option<"format", "format", "std::string", "\"bin\"",
           "bin: an object for each GPU; fatbin: one object for them all">,
    Option<"lineInfo", "lineinfo", "bool", "false", "Map instructions to source lines">,
    Option<"pipelineOptions", "pipeline-options", "std::string", "",
           "Further options of --tile-to-nvvm">];
}
