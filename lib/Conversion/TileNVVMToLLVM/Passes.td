include "mlir/Pass/PassBase.td"

def TileCheckWgmma : Pass<"tile-check-wgmma", "::mlir::ModuleOp"> {
  let summary = "Refuse code that touches a wgmma register in flight";
  let description = [{
    Requires: `llvm.func`s whose control flow is branches.

    Ensures: on every path, a result of `tile_nvvm.wgmma` is only handed on,
    once, to a branch, a fence, a wait or the accumulator of another wgmma,
    until a wait covers its group. No loop computes a register operand anew
    while a wgmma may still read it. The module is left as it is.
  }];
}

def ConvertTileNVVMToLLVM : Pass<"convert-tile-nvvm-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Turn typed GPU instructions into intrinsics and inline PTX";
  let description = [{
    Requires: a module that records its target and holds only `llvm`, `nvvm`
    and `tile_nvvm` ops. It must pass `--tile-check-wgmma`.

    Ensures: the module translates to LLVM IR. Inline PTX with side effects
    clobbers memory, and wgmma registers are tied through fences and waits.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"];
}
