include "mlir/Pass/PassBase.td"

class ConversionPass<string name, string anchor = "::mlir::tile::EntryOp">
    : Pass<name, anchor> {
  let dependentDialects = ["::mlir::tile_gpu::TileGPUDialect", "::mlir::scf::SCFDialect",
                           "::mlir::math::MathDialect"];
}

def LowerAllocaPass : ConversionPass<"tile-gpu-lower-alloca", "::mlir::ModuleOp"> {
  let summary = "Serve tile.alloca from a pool in global memory";
  let description = [{
    A tile block claims one slot of the pool when it starts, for all its allocas,
    and frees it when it ends. While all slots are taken, further tile blocks wait.
  }];
}

def LowerViewsPass : ConversionPass<"tile-gpu-lower-views"> {
  let summary = "Turn the view accesses that TMA does not make into pointer accesses";
  let description = [{
    Each gets a tile of pointers and a mask, and keeps what the view tells of
    alignment as an attribute. Of TMA's accesses, those to an array that is made as
    the kernel runs move onto a window, and stores trade their tokens for waits.
  }];
}

def SpecializePass : ConversionPass<"tile-gpu-specialize"> {
  let summary = "Move the loads that the plan streams into a copying role";
  let description = [{
    This is warp specialization. The copying role replays the addresses and control
    flow of those loads, and fills rings of buffers in shared memory. In the
    computing role each load becomes a wait, a read of the buffer, and a release.
    If the plan has no copying warps, each load fills its ring in its own place.

    It requires a plan, and views lowered.
  }];
}

def AddIssuingRolesPass : ConversionPass<"tile-gpu-add-issuing-roles"> {
  let summary = "Move the MMAs that the plan gives to tcgen05 into warps of their own";
  let description = [{
    Each sum gets a ring in tensor memory, where it stays for as long as only MMAs add to
    it, and a warp that replays the control flow and issues those MMAs. That warp reads
    loaded operands in their rings, and gets computed ones through new rings. The computing
    role waits for a sum only where it needs it, so it overlaps the MMAs that follow.

    It requires a plan, and the copying role if there is to be one. It is an error if the
    rings do not fit in the block's share of tensor memory.
  }];
}

def LowerMmaPass : ConversionPass<"tile-gpu-lower-mma"> {
  let summary = "Turn each MMA into wgmma, mma.sync or a loop of FMAs";
  let description = [{
    The plan, which it requires, says which. Operands that are in a ring are read
    there if the instruction can; others are staged in shared memory or stay in
    registers. Each `wgmma` is waited for at once.
  }];
}
