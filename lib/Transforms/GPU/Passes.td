include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "::mlir::tile::EntryOp"> {
  let dependentDialects = ["::mlir::tile_gpu::TileGPUDialect", "::mlir::scf::SCFDialect"];
}

def FuseAccumulatorsPass : KernelPass<"tile-gpu-fuse-accumulators"> {
  let summary = "Turn `x + mma(a, b, 0)` into `mma(a, b, x)`";
  let description = [{
    Only where a loop carries the sum, or `x` is another MMA, and only for
    f16, bf16 and i8. The sum then rounds as the MMA does.
    Skips kernels that have a schedule. Optional.
  }];
}

def CutBlocksPass : KernelPass<"tile-gpu-cut-blocks"> {
  let summary = "Run a tile block as several, one after another";
  let description = [{
    Requires a schedule, which gives the pieces along the rows and columns of
    the kernel's largest MMA. It is an error if an op needs the whole of such an axis.
    With `max_elements`, it also does what `--tile-cut-tiles` does at that limit.
  }];
}

def SwapOperandsPass : KernelPass<"tile-gpu-swap-operands"> {
  let summary = "Compute some MMAs transposed";
  let description = [{ Requires a schedule, which lists them. }];
}

def SliceMmasPass : KernelPass<"tile-gpu-slice-mmas"> {
  let summary = "Run an MMA with large operands as a loop over its depth";
  let description = [{
    Requires a schedule, which limits an operand's bytes. An operand that is made
    of loads is loaded slice by slice. Any other waits in shared memory.
  }];
}

def MapGridPass : KernelPass<"tile-gpu-map-grid"> {
  let summary = "Choose which block runs which tile block, and in what order";
  let description = [{
    Requires a schedule. For a kernel with a loop of MMAs whose tile blocks
    cannot observe each other, visits a 2-D grid in bands so that neighbours
    share operands in L2. On sm_90a, each block also loops over
    tile blocks, so that its copies run ahead into the next. Optional.
  }];
}

def MergeReductionsPass : KernelPass<"tile-gpu-merge-reductions"> {
  let summary = "Make one reduction of neighbours that do not depend on each other";
  let description = [{
    Reductions of one shape along one axis then share their barrier. Skips
    kernels that have a plan, and those with MMAs, whose tiles differ in
    layout. Optional.
  }];
}

def WarmCachePass : KernelPass<"tile-gpu-warm-cache"> {
  let summary = "Bring long rows into L2 before they are loaded";
  let description = [{
    Requires a plan, and skips kernels that have a copying role. A loop over
    rows asks for those of its next iteration but one, and a block that has an
    SM to itself for those of the block that will follow it there. It asks only for what the program will load. Optional.
  }];
}

def PrefetchPass : KernelPass<"tile-gpu-prefetch"> {
  let summary = "Load into registers one iteration ahead";
  let description = [{
    Requires a plan, and skips kernels that have a copying role or wgmma. Moves the
    weak loads of an innermost loop whose addresses follow from the index alone,
    if a thread has room for them. A light loop makes those of eight iterations at
    once. No load runs that would not have. Optional.
  }];
}

def AssignLayoutsPass : KernelPass<"tile-gpu-assign-layouts"> {
  let summary = "Give every tile a register layout";
  let description = [{
    Requires a plan, and views and MMAs lowered. Ensures that each op
    has its operands in the layouts it needs, through explicit conversions. A
    kernel that has layouts keeps them.
  }];
}

def PipelinePass : KernelPass<"tile-gpu-pipeline"> {
  let summary = "Overlap the MMAs of a loop with its other work";
  let description = [{
    Requires layouts. Moves each ring release up to the last read of its buffer.
    Where a loop only accumulates MMAs of buffers, waits for each one iteration
    later. In other loops, starts each MMA early and waits for it late, and may
    run the last one in the next iteration, as far as the schedule allows.
    Optional.
  }];
}

def AllocateSharedPass : KernelPass<"tile-gpu-allocate-shared"> {
  let summary = "Place buffers and scratch in shared memory, by liveness";
  let description = [{
    Requires layouts. Shrinks the scratch of layout conversions, which then work
    in rounds, until the kernel fits its budget.
  }];
}

def InsertBarriersPass : KernelPass<"tile-gpu-insert-barriers"> {
  let summary = "Insert the barriers that tokens and shared memory call for";
  let description = [{ Requires shared memory to be allocated. }];
}

def PingPongPass : KernelPass<"tile-gpu-ping-pong"> {
  let summary = "Keep two groups of warps out of step in a loop of chained MMAs";
  let description = [{
    Requires barriers, as none may lie within a turn. Left alone, the groups can
    fall into step and want the same unit at the same time. Optional.
  }];
}
