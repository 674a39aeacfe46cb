include "mlir/Pass/PassBase.td"

def TileCheckWgmma : Pass<"tile-check-wgmma", "::mlir::ModuleOp"> {
  let summary = "Refuse code that touches a wgmma register in flight";
  let description = [{
    On every path, a result of `tile_nvvm.wgmma` may only be handed on, once, to a
    branch, a fence, a wait or the accumulator of another `wgmma`, until a wait
    covers its group. No loop may compute a register operand anew while a `wgmma`
    may still read it. The check cannot tell that two branches test the same
    condition.

    It requires `llvm.func`s whose control flow is branches, and changes nothing.
  }];
}

def ConvertTileNVVMToLLVM : Pass<"convert-tile-nvvm-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Turn typed GPU instructions into intrinsics and inline PTX";
  let description = [{
    Afterwards the module translates to LLVM IR. Inline PTX with side effects
    clobbers memory, and `wgmma` registers are tied through fences and waits.
    `tile-translate` runs this pass after `--tile-to-nvvm`, whose result the
    simulator runs.

    It requires a target, and only `llvm`, `nvvm` and `tile_nvvm` ops that pass
    `--tile-check-wgmma`.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"];
}
