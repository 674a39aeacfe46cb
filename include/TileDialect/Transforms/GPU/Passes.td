include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "::mlir::tile::EntryOp"> {
  let dependentDialects = ["::mlir::tile_gpu::TileGPUDialect", "::mlir::scf::SCFDialect"];
}

def FuseAccumulatorsPass : KernelPass<"tile-gpu-fuse-accumulators"> {
  let summary = "Turn `x + mma(a, b, 0)` into `mma(a, b, x)`";
  let description = [{
    The tensor cores then do the addition, and the product needs no registers of its
    own. The sum rounds as the MMA does, so this is done only for operands of f16,
    bf16 and i8, and only where a loop carries the sum or `x` is another MMA. It
    skips kernels that have a schedule, and may be left out.
  }];
}

def PackScaledMmasPass : KernelPass<"tile-gpu-pack-scaled-mmas"> {
  let summary = "Give block-scaled MMAs the form that tensor cores take";
  let description = [{
    A `tile.mmaf_scaled` becomes a `tile_gpu.scaled_mma`. Its fp4 operands become bytes,
    and where they were unpacked from bytes along K, those very ones. An MMA whose runs
    or depth are too short for any instruction is rewritten as `--tile-decompose` would.
  }];
}

def PadMmasPass : KernelPass<"tile-gpu-pad-mmas"> {
  let summary = "Repeat the rows or columns of an MMA that is too thin for the tensor cores";
  let description = [{
    A few queries times many keys is still far faster there than as FMAs. The copies of
    the result are dropped. It skips kernels that have a schedule, and may be left out.
  }];
}

def CutBlocksPass : KernelPass<"tile-gpu-cut-blocks"> {
  let summary = "Run a tile block as several, one after another";
  let description = [{
    This is for a tile block that is too large for an SM. The schedule, which it
    requires, gives the number of pieces along the rows and columns of the kernel's
    largest MMA. It is an error if an op needs the whole of such an axis. With
    `max_elements` in the schedule, it also does what `--tile-cut-tiles` does at
    that limit.
  }];
}

def SwapOperandsPass : KernelPass<"tile-gpu-swap-operands"> {
  let summary = "Compute some MMAs transposed";
  let description = [{
    `wgmma` needs 64 rows but only 8 columns, so a short, wide product runs better
    as the transpose of `rhs^T * lhs^T`. The schedule, which the pass requires,
    lists the MMAs to swap. A loop that carries the sum then carries its transpose.
  }];
}

def SliceMmasPass : KernelPass<"tile-gpu-slice-mmas"> {
  let summary = "Run an MMA with large operands as a loop over its depth";
  let description = [{
    The schedule, which it requires, limits the bytes of an operand. One that is
    made of loads is loaded slice by slice. Any other waits in shared memory.
  }];
}

def FitScaledMmasPass : KernelPass<"tile-gpu-fit-scaled-mmas"> {
  let summary = "Leave only the block-scaled MMAs that tcgen05 can make";
  let description = [{
    It acts on targets whose `mma.sync` knows no scales, and requires a schedule. An MMA that
    will not go by tcgen05 is rewritten as `--tile-decompose` would. For the others, E4M3
    scales give their signs to the operands, as the instruction takes none.
  }];
}

def MapGridPass : KernelPass<"tile-gpu-map-grid"> {
  let summary = "Choose which block runs which tile block, and in what order";
  let description = [{
    A 2-D grid is visited in bands, so that neighbours share operands in L2. On
    sm_90a the grid also becomes persistent: each block loops over tile blocks, and
    its copies run ahead into the next.

    It requires a schedule, and acts on kernels with a loop of MMAs whose tile
    blocks cannot observe each other. It may be left out.
  }];
}

def StageSlicesPass : KernelPass<"tile-gpu-stage-slices"> {
  let summary = "Read the slices that a loop picks from a tile in shared memory";
  let description = [{
    Registers cannot be indexed, so `tile.extract`, like Triton's `sum(where(i == j, x, 0))`,
    is a reduction over all of the tile. If the tile is of floats and made before the loop, it
    is staged there instead, and each trip reads just its slice. It requires a schedule, and
    may be left out.
  }];
}

def MergeReductionsPass : KernelPass<"tile-gpu-merge-reductions"> {
  let summary = "Make one reduction of neighbours that do not depend on each other";
  let description = [{
    Reductions of one shape along one axis then share their barrier. It skips
    kernels that have a plan, and those with MMAs, whose tiles differ in layout. It
    may be left out.
  }];
}

def SpreadBlocksPass : KernelPass<"tile-gpu-spread-blocks"> {
  let summary = "Share each tile block among the blocks of a cluster";
  let description = [{
    Each block takes a piece of the longest axis, so a row that is too long for one SM
    is still read only once. A reduction along that axis gathers the partial results
    of all blocks, and combines them in order. The first block makes the other stores.

    With `tcgen05`, a pair of blocks can share MMAs. Each takes half of the rows, and
    makes half of each right operand for both.

    The schedule, which it requires, gives the number of blocks. It is an error if the
    kernel has other MMAs, or if a token would order the accesses of two blocks.
  }];
}

def WarmCachePass : KernelPass<"tile-gpu-warm-cache"> {
  let summary = "Bring long rows into L2 before they are loaded";
  let description = [{
    A loop over rows asks for those of its next iteration but one. A block that has
    an SM to itself asks for those of the block that will follow it there. Only what
    the program will load is asked for.

    It requires a plan, skips kernels that have a copying role, and may be left out.
  }];
}

def AddStagingRolePass : KernelPass<"tile-gpu-add-staging-role"> {
  let summary = "Have warps of their own transpose or convert the operands of wgmma";
  let description = [{
    An operand that `wgmma` cannot read as TMA brings it must pass through registers.
    A third role does that, from one ring to another. The computing warps then need
    no barrier, so their MMAs can overlap other work.

    It requires MMAs to be lowered, acts only where the operand is made from one
    buffer alone, and may be left out.
  }];
}

def AssignLayoutsPass : KernelPass<"tile-gpu-assign-layouts"> {
  let summary = "Give every tile a register layout";
  let description = [{
    A layout says which register of which thread holds each element, and is the
    encoding of the tile's type. Those that MMAs and loads prefer spread forwards,
    and what users demand spreads backwards. Where two still differ, an index or a
    mask is made again, and anything else gets a `tile_gpu.convert_layout` and a
    remark.

    It requires a plan, and views and MMAs lowered. A kernel that has layouts keeps
    them.
  }];
}

def SinkReductionsPass : KernelPass<"tile-gpu-sink-reductions"> {
  let summary = "Have threads combine a running sum only after its loop";
  let description = [{
    Where each iteration only adds `sum(x)` to a carried value, each thread keeps a sum
    of its own elements instead. That takes the shuffles and barriers out of the loop,
    and adds in another order, so it is done only for integers, f32 and f64.

    It requires layouts, and may be left out.
  }];
}

def RematerializePass : KernelPass<"tile-gpu-rematerialize"> {
  let summary = "Let tiles wait in their narrow type, and widen them again after";
  let description = [{
    An f32 tile that follows from 8- or 16-bit tiles in a few instructions is made anew
    after each reduction, MMA or loop, so that only the narrow tiles wait in registers.
    That is done if the schedule says so, in each block where it saves any.

    It requires layouts, and may be left out.
  }];
}

def PipelinePass : KernelPass<"tile-gpu-pipeline"> {
  let summary = "Overlap the MMAs and loads of a loop with its other work";
  let description = [{
    Each ring release moves up to the last read of its buffer. A loop that only
    accumulates MMAs of buffers waits for each one an iteration later. Other loops
    start each MMA early and wait for it late, and may run the last one in the next
    iteration, as far as the schedule allows.

    Where warps fill their own rings, each copy moves as many iterations ahead as its
    ring allows, or ahead of the loop if there is a buffer for each trip. A loop that
    only accumulates also reads the fragments of each step of `mma.sync` during the step
    before, across its barrier. Where a role copies, loads after such a loop go before it.

    In a kernel with no ring and no `wgmma`, a weak load whose address follows from
    the index alone is made an iteration ahead, if a thread has room for it. A light
    loop makes those of up to eight iterations at once, with the loads that they give
    the addresses of. No load runs that would not have.
    If none is made ahead, a scheduling barrier keeps each long run of loads together.

    It requires layouts, and may be left out.
  }];
}

def AllocateSharedPass : KernelPass<"tile-gpu-allocate-shared"> {
  let summary = "Place buffers and scratch in shared memory, by liveness";
  let description = [{
    Buffers that are never live together may share their bytes. If the kernel is
    over its budget, layout conversions get less scratch and work in rounds, and
    deep rings lose stages. A kernel that still does not fit the GPU is an error. It
    requires layouts.
  }];
}

def InsertBarriersPass : KernelPass<"tile-gpu-insert-barriers"> {
  let summary = "Insert the barriers that tokens and shared memory call for";
  let description = [{
    A barrier goes before an access that a token orders after a conflicting one, and
    between conflicting uses of the same shared memory. Accesses that no token
    relates get none. It requires shared memory to be allocated.
  }];
}

def PingPongPass : KernelPass<"tile-gpu-ping-pong"> {
  let summary = "Keep two groups of warps out of step in a loop of chained MMAs";
  let description = [{
    The groups take turns to start their MMAs, so that one's element-wise work runs
    under the other's MMAs. Left alone, they can fall into step and want the same
    unit at the same time.

    It requires barriers, as none may lie within a turn, and may be left out.
  }];
}
