include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "::mlir::tile::EntryOp"> {
  let dependentDialects = ["::mlir::tile_gpu::TileGPUDialect", "::mlir::scf::SCFDialect"];
}

def MapGridPass : KernelPass<"tile-gpu-map-grid"> {
  let summary = "Choose which block runs which tile block, and in what order";
  let description = [{
    Requires a target. For a kernel with a loop of MMAs whose tile blocks
    cannot observe each other, visits a 2-D grid in bands so that neighbours
    share operands in L2. On sm_90a, each block also loops over
    tile blocks, so that its copies run ahead into the next. Optional.
  }];
  let options = [
    Option<"persistent", "persistent", "bool", "true", "Allow persistent grids">,
  ];
}

def MergeReductionsPass : KernelPass<"tile-gpu-merge-reductions"> {
  let summary = "Make one reduction of neighbours that do not depend on each other";
  let description = [{
    Reductions of one shape along one axis then share their barrier. Skips
    kernels that have a plan, and those with MMAs, whose tiles differ in
    layout. Optional.
  }];
}

def PlanPass : KernelPass<"tile-gpu-plan"> {
  let summary = "Decide warps, instructions, copy engines and stages";
  let description = [{
    Requires a target and `--tile-decompose`. Attaches the plan as attributes
    and changes nothing else; a kernel that has a plan keeps it. Each choice
    and each dropped hint gets a remark.
  }];
  let options = [
    Option<"warps", "warps", "int", "0", "Computing warps (0: choose)">,
    Option<"stages", "stages", "int", "0", "Buffers in each ring (0: choose)">,
    Option<"occupancy", "occupancy", "int", "0", "Blocks on each SM (0: choose)">,
    Option<"stream", "stream", "bool", "true", "Let loads run ahead in a role of their own">,
    Option<"tma", "tma", "bool", "true", "Allow TMA">,
    Option<"wgmma", "wgmma", "bool", "true", "Allow wgmma">,
    Option<"tmaStore", "tma-store", "bool", "true", "Allow TMA stores">,
    Option<"cluster", "cluster", "int", "0", "Blocks in a cluster: 1 or 2 (0: choose)">,
    Option<"pdl", "early-start", "bool", "true",
           "Let a native kernel start while the one before it ends">,
  ];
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
    if a thread has room for them. No load runs that would not have. Optional.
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

def OverlapPass : KernelPass<"tile-gpu-overlap"> {
  let summary = "Leave MMAs in flight, and give buffers back early";
  let description = [{
    Requires layouts. Moves each ring release up to the last read of its buffer.
    Where a loop only accumulates MMAs of buffers, waits for each one
    iteration later. Where one MMA feeds another, runs the second beside the
    next iteration's element-wise work. Optional.
  }];
  let options = [
    Option<"interleave", "interleave", "bool", "true", "Overlap chained MMAs">,
  ];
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
