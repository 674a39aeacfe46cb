// Two blocks of a cluster run neighbouring tile blocks, which often want the
// same tile of an operand. That can rarely be proved, since kernels shuffle
// their tile blocks with divisions, so the copying role compares the two
// coordinates as it runs. The plan needs only that it can compute both, and
// that both blocks fill the ring equally often.

#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/GPU/Window.h"
#include "Schedule/Planner.h"
#include "TileDialect/Support/Remarks.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static std::optional<StringRef> findObstacle(Operation *load,
                                             const Variation &variation) {
  if (!variation.hasSteadyControl(load))
    return "how often it runs depends on the tile block";
  if (variation.of(load->getOperands().take_front(
          1 + ViewAccess::of(load)->indices.size())) == Variation::Unknown)
    return "its place is loaded from memory or carried by a loop";
  if (!findMovingStrides(load).empty())
    return "its strides change as the kernel runs";
  return std::nullopt;
}

/// Whether the tensor cores would want more bytes than L2 readily gives an SM.
/// Below that, keeping two blocks in step costs more than sharing saves.
static bool outrunsL2(const tile::Target &target, ArrayRef<PlannedMma> mmas,
                      ArrayRef<PlannedRing> rings) {
  int64_t work = 0;
  for (const PlannedMma &mma : mmas) {
    if (mma.path != MmaPath::Wgmma)
      return false;
    Type lhs = mma.op->getOperand(0).getType();
    work += getNumElements(mma.op->getResult(0).getType()) *
            tile::getTileShape(lhs).back() * getElementBytes(lhs);
  }
  int64_t bytes = 0;
  for (const PlannedRing &ring : rings)
    if (!ring.isReused)
      bytes += std::ssize(ring.loads) / ring.parts * ring.getBytes();
  return bytes * target.wgmmaRate >= work * tile::kL2BytesPerCycle;
}

/// Returns whether any ring is multicast.
static bool markRings(MutableArrayRef<PlannedRing> rings) {
  scf::ForOp loop = getTileBlockLoop(rings.front().loads.front());
  if (!loop)
    return false;
  Variation variation(loop.getInductionVar());
  // In a grid that is dealt back and forth, neighbours are not partners.
  bool isInOrder = loop.getLowerBound().hasOneUse();
  auto canShare = [&](Operation *load) {
    std::optional<StringRef> obstacle = findObstacle(load, variation);
    if (!isInOrder)
      obstacle = "some tile blocks take longer than others";
    if (obstacle)
      tile::remarkMissed(load, kPlanPass, "cluster",
                         "the load is not multicast: " + *obstacle);
    return !obstacle;
  };
  for (PlannedRing &ring : rings)
    ring.isMulticast =
        ring.engine == CopyEngine::Tma && !ring.isReused && ring.parts == 1 &&
        llvm::all_of(ring.loads, [&](Operation *load) {
          return getTileBlockLoop(load) == loop && canShare(load);
        });
  return llvm::any_of(rings, std::mem_fn(&PlannedRing::isMulticast));
}

bool tile_gpu::planCluster(tile::EntryOp kernel, tile::Target target,
                           int64_t asked, ArrayRef<PlannedMma> mmas,
                           MutableArrayRef<PlannedRing> rings) {
  // In the portable convention a cluster doubles the blocks that only exit.
  bool isWanted =
      asked ? asked > 1 : target.native && outrunsL2(target, mmas, rings);
  bool isPaired = isWanted && target.has(tile::Feature::Multicast) &&
                  !rings.empty() && markRings(rings);
  if (asked > 1 && !isPaired)
    tile::remarkMissed(kernel, kPlanPass, "hint",
                       "num_cta_in_cga = 2 is dropped: a cluster needs a "
                       "persistent grid and a load that TMA can multicast");
  if (isPaired)
    tile::remarkPassed(kernel, kPlanPass, "cluster",
                       "blocks run in clusters of two, and multicast the tiles "
                       "that both want");
  return isPaired;
}
