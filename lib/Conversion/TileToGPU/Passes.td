include "mlir/Pass/PassBase.td"

class ConversionPass<string name, string anchor = "::mlir::tile::EntryOp">
    : Pass<name, anchor> {
  let dependentDialects = ["::mlir::tile_gpu::TileGPUDialect", "::mlir::scf::SCFDialect",
                           "::mlir::math::MathDialect"];
}

def LowerAllocaPass : ConversionPass<"tile-gpu-lower-alloca", "::mlir::ModuleOp"> {
  let summary = "Serve tile.alloca from a pool in global memory";
  let description = [{
    A tile block claims one slot, for all its allocas, when it starts, and frees
    it when it ends.
  }];
}

def LowerViewsPass : ConversionPass<"tile-gpu-lower-views"> {
  let summary = "Turn the view accesses that TMA does not make into pointer accesses";
  let description = [{
    What the view tells of alignment goes with each access. Of TMA's accesses,
    those to an array that is made as the kernel runs move onto a window, and
    stores trade their tokens for waits.
  }];
}

def SpecializePass : ConversionPass<"tile-gpu-specialize"> {
  let summary = "Move the loads that the plan streams into a copying role";
  let description = [{
    Requires a plan, and views lowered. The copying role replays the addresses
    and control flow of those loads and fills rings. In the computing role each
    load becomes a wait, a read of the buffer, and a release.
  }];
}

def LowerMmaPass : ConversionPass<"tile-gpu-lower-mma"> {
  let summary = "Turn each MMA into wgmma, mma.sync or a loop of FMAs";
  let description = [{
    Requires a plan. Operands that are in a ring are read there if the
    instruction can; others are staged or stay in registers. Each wgmma is
    waited for at once.
  }];
}
