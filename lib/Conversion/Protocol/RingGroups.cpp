#include "Conversion/Protocol/RingGroups.h"
#include "Analysis/LoopInvariance.h"

#include <map>

using namespace mlir;
using namespace mlir::tile_gpu;

/// With so many stages, a buffer can wait for the others to be given back.
static constexpr int64_t kStagesToSpare = 4;

namespace {
/// Ops of a group's rings in one block, with none in a region between them.
using Run = SmallVector<Operation *>;
} // namespace

static SmallVector<Run> findRuns(ArrayRef<RingOp> rings) {
  SetVector<Block *> blocks;
  DenseSet<Operation *> users, holders;
  for (RingOp ring : rings) {
    for (Operation *user : ring->getUsers()) {
      users.insert(user);
      blocks.insert(user->getBlock());
      for (Operation *op = user; (op = op->getParentOp());)
        holders.insert(op);
    }
  }
  SmallVector<Run> runs;
  for (Block *block : blocks) {
    runs.emplace_back();
    for (Operation &op : *block) {
      if (holders.contains(&op))
        runs.emplace_back();
      else if (users.contains(&op))
        runs.back().push_back(&op);
    }
  }
  return runs;
}

/// Whether the rings lose nothing if `first` takes effect only with `last`.
static bool canWaitFor(Operation *first, Operation *last,
                       const RingGroup &group) {
  auto between = llvm::make_pointer_range(
      llvm::make_range(first->getIterator(), last->getIterator()));
  if (isa<RingReleaseOp>(first))
    return group.stages >= kStagesToSpare ||
           llvm::all_of(between, llvm::IsaPred<RingReleaseOp>);
  // The consumers would wait for a producer that may be waiting for them.
  return llvm::none_of(between, [&](Operation *op) {
    return isa<RingAcquireOp>(op)
               ? !group.steps.contains(op)
               : tile::holds<RingAcquireOp, RingWaitOp, RestrideOp>(op);
  });
}

/// Whether all the rings take the same stages in `run`, and end the same ones.
static bool addSteps(const Run &run, RingGroup &group) {
  bool isInStep = true;
  // Stages are counted from the first that the run takes.
  int64_t front = 0;
  DenseMap<Value, int64_t> taken;
  std::map<int64_t, llvm::MapVector<Value, Operation *>> ending;
  for (Operation *op : run) {
    Value ring = op->getOperand(0);
    auto wait = dyn_cast<RingWaitOp>(op);
    auto release = dyn_cast<RingReleaseOp>(op);
    bool acts = false;
    if (isa<RingAcquireOp>(op) || (wait && !wait.getHeld())) {
      acts = ++taken[ring] > front;
      front += acts ? 1 : 0;
    }
    int64_t stage = taken[ring] - 1 - (release ? release.getKeep() : 0);
    if (release || isa<RingCommitOp>(op)) {
      auto &ops = ending[stage];
      ops.try_emplace(ring, op);
      acts = ops.size() == group.rings.size();
      if (acts) {
        isInStep &= canWaitFor(ops.front().second, op, group);
        ending.erase(stage);
      }
    }
    int64_t age = front - 1 - stage;
    isInStep &= age <= RingGroup::kMaxAge && age < group.stages &&
                (age == 0 || wait || release);
    group.steps[op] = {acts, age};
  }
  return isInStep && ending.empty() &&
         llvm::all_of(group.rings,
                      [&](RingOp ring) { return taken[ring] == front; });
}

/// Whether the rings of `group` move in step.
static bool findSteps(RingGroup &group) {
  bool isInStep = true;
  for (const Run &run : findRuns(group.rings))
    isInStep &= addSteps(run, group);
  return isInStep;
}

static bool tryToJoin(RingGroup &group, RingOp ring) {
  auto getProducer = [](RingOp each) -> Block * {
    auto users =
        llvm::make_filter_range(each->getUsers(), llvm::IsaPred<RingAcquireOp>);
    return users.empty() ? nullptr : (*users.begin())->getBlock();
  };
  // A producer cannot wait for the copies of a group that has multicast ones.
  if (ring.getMulticast() != group.rings.front().getMulticast() &&
      tile::holds<RestrideOp>(ring->getParentOp()))
    return false;
  RingGroup joined{group.rings,
                   std::min<int64_t>(group.stages, ring.getStages())};
  joined.rings.push_back(ring);
  if (!llvm::is_contained({CopyEngine::Tma, CopyEngine::CpAsync},
                          ring.getEngine()) ||
      ring.getEngine() != joined.rings.front().getEngine() ||
      getProducer(ring) != getProducer(joined.rings.front()) ||
      joined.stages < 2 || !findSteps(joined))
    return false;
  group = std::move(joined);
  return true;
}

SmallVector<RingGroup, 0> tile_gpu::groupRings(tile::EntryOp kernel) {
  // Keeps the search linear in a kernel with hundreds of rings.
  constexpr size_t kMaxRings = 8;
  SmallVector<RingGroup, 0> groups;
  for (RingOp ring : kernel.getOps<RingOp>()) {
    if (llvm::any_of(MutableArrayRef(groups).take_back(kMaxRings),
                     [&](RingGroup &group) {
                       return group.rings.size() < kMaxRings &&
                              tryToJoin(group, ring);
                     }))
      continue;
    groups.push_back({{ring}, ring.getStages()});
    findSteps(groups.back());
  }
  return groups;
}
