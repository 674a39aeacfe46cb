include "mlir/Pass/PassBase.td"

def SchedulePass : Pass<"tile-gpu-schedule", "::mlir::ModuleOp"> {
  let summary = "Search for each kernel's schedule";
  let description = [{
    A schedule gives a kernel's warps, its blocks on each SM, its cuts and its
    overlap. The pass lowers copies of the kernel under several schedules, estimates
    the registers and the cycles of each, and attaches the best. The options and the
    kernel's hints constrain the search. A kernel that has a schedule keeps it.

    It requires a target, and `--tile-decompose`.
  }];
  let options = [
    Option<"warps", "warps", "int", "0", "Computing warps (0: choose)">,
    Option<"stages", "stages", "int", "0", "Buffers in each ring (0: choose)">,
    Option<"occupancy", "occupancy", "int", "0", "Blocks on each SM (0: choose)">,
    Option<"cluster", "cluster", "int", "0", "Blocks in a cluster (0: choose)">,
    Option<"mapGrid", "map-grid", "bool", "true", "Allow tile blocks to be reordered">,
    Option<"mergeReductions", "merge-folds", "bool", "true", "Expect reductions to be merged">,
    Option<"persistent", "persistent", "bool", "true", "Allow persistent grids">,
    Option<"stream", "stream", "bool", "true", "Let loads run ahead">,
    Option<"copyingRole", "copying-role", "bool", "true", "Allow warps that only copy">,
    Option<"tma", "tma", "bool", "true", "Allow TMA">,
    Option<"tmaStore", "tma-store", "bool", "true", "Allow TMA stores">,
    Option<"prefetch", "prefetch", "bool", "true", "Allow loads into registers an iteration ahead">,
    Option<"wgmma", "wgmma", "bool", "true", "Allow wgmma">,
    Option<"tcgen05", "tcgen05", "bool", "false", "Use tcgen05">,
    Option<"overlap", "overlap", "bool", "true", "Allow MMAs to stay in flight">,
    Option<"interleave", "interleave", "bool", "true", "Allow the MMAs of a loop to be reordered">,
    Option<"pingPong", "take-turns", "bool", "true", "Allow ping-pong">,
    Option<"pdl", "early-start", "bool", "true", "Allow programmatic dependent launch">,
    Option<"seed", "schedule-seed", "unsigned", "0", "If not 0, take a random legal schedule">,
    Option<"afterSchedule", "after-schedule", "std::string", "",
           "Passes that will follow the stage `schedule`, for the trials to run too">,
    Option<"afterLower", "after-lower", "std::string", "", "The same for the stage `lower`">,
  ];
  let dependentDialects = ["::mlir::tile_gpu::TileGPUDialect", "::mlir::scf::SCFDialect",
                           "::mlir::arith::ArithDialect", "::mlir::math::MathDialect"];
}

def PlanPass : Pass<"tile-gpu-plan", "::mlir::tile::EntryOp"> {
  let summary = "Work out what the schedule means for each op";
  let description = [{
    The plan is a set of attributes: the kernel's registers, each MMA's instruction,
    and each access's width, copy engine and stages. Later passes carry it out, and
    each choice gets a remark.

    It requires a schedule, and changes nothing else. A kernel that has a plan keeps
    it.
  }];
  let dependentDialects = ["::mlir::tile_gpu::TileGPUDialect"];
}
