// Works out what a schedule means for each op of a kernel.

#ifndef TILE_SCHEDULE_PLANNER_H
#define TILE_SCHEDULE_PLANNER_H

#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Replay.h"
#include "TileDialect/Dialect/TileGPU/Schedule.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile_gpu {

constexpr StringLiteral kPlanPass = "tile-gpu-plan";
/// More would only spill, and take ptxas half a minute.
constexpr int64_t kMaxThreadElements = 256;
/// For a copying role that computes tiles.
constexpr int64_t kBusyCopyRegisters = 88;

struct PlannedMma {
  Operation *op;
  MmaPath path;
  int64_t slices = 1;
};

/// Loads of one type whose buffers are never held at the same time.
struct PlannedRing {
  SmallVector<Operation *, 2> loads;
  CopyEngine engine;
  int64_t innerAxis;
  /// As many as would be of use, and as many as there is room for.
  int64_t wantedStages;
  int64_t stages = 0;
  /// Whether each tile serves a whole loop, or the whole kernel.
  bool isReused = false;
  /// Whether it must make way for the rings of MMA operands.
  bool isOptional = false;
  bool roundsToTf32 = false;
  bool isMulticast = false;
  /// Whether the computing warps fill it. That holds of all rings or of none.
  bool isSelfFilled = false;
  /// So many loads are concatenated into each buffer.
  int64_t parts = 1;

  /// Whether the computing warps could keep it full by themselves.
  bool isInSight() const;
  BufferType getBuffer() const {
    return getPanelBuffer(loads.front()->getResult(0).getType(), innerAxis,
                          parts);
  }
  int64_t getBytes() const {
    return parts * tile_gpu::getBytes(loads.front()->getResult(0).getType());
  }
};

struct PlannedStore {
  /// A view store or atomic sum, whose first operand is the tile.
  Operation *op;
  int64_t innerAxis;
};

/// An integer hint of `op`, if it has this one.
std::optional<int64_t> getHint(Operation *op, tile::Hint hint);

/// Reports it if tcgen05 is asked of a target that has none.
LogicalResult checkTcgen05(tile::EntryOp kernel, const tile::Target &target,
                           bool isAsked);

/// Picks the instruction for each MMA.
SmallVector<PlannedMma> planMmas(tile::EntryOp kernel,
                                 const tile::Target &target,
                                 const Schedule &schedule);

inline bool uses(ArrayRef<PlannedMma> mmas, MmaPath path) {
  return llvm::any_of(mmas,
                      [&](const PlannedMma &mma) { return mma.path == path; });
}

/// Picks the loads that run ahead, their engines, and the rings they share.
SmallVector<PlannedRing> planRings(tile::EntryOp kernel,
                                   const tile::Target &target,
                                   const Schedule &schedule);

inline bool needsCopyingRole(ArrayRef<PlannedRing> rings) {
  return !rings.empty() && !rings.front().isSelfFilled;
}

/// The most warps that can compute.
inline int64_t getMaxWarps(ArrayRef<PlannedRing> rings) {
  return tile::kMaxWarps / (rings.empty() ? 1 : 2);
}

/// Where an operand comes from, once TMA has done its share of the work. The
/// root of a concatenation is one of its loads, and stands for the whole
/// buffer.
Rearranged traceOperand(Value operand, ArrayRef<PlannedRing> rings);

/// Picks the stores that go on by TMA while their loop runs its next iteration.
SmallVector<PlannedStore> planStores(tile::EntryOp kernel);

/// Decides whether blocks run in clusters of two, and marks the rings whose
/// tiles they may share.
bool planCluster(tile::EntryOp kernel, tile::Target target, int64_t asked,
                 ArrayRef<PlannedMma> mmas, MutableArrayRef<PlannedRing> rings);

/// Picks registers and stages. Drops stores and rings, and slices
/// MMAs until they fit.
FailureOr<ResourcesAttr> planResources(tile::EntryOp kernel,
                                       tile::Target target,
                                       const Schedule &schedule,
                                       MutableArrayRef<PlannedMma> mmas,
                                       SmallVector<PlannedRing> &rings,
                                       SmallVector<PlannedStore> &stores);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_PLANNER_H
