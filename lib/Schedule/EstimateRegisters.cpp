#include "Analysis/Channels.h"
#include "Analysis/GPU/LayoutShuffle.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "Schedule/Estimate.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
class RegisterModel {
public:
  explicit RegisterModel(int64_t warps) : warps(warps) {}

  /// The peak within `block`, of the tiles that it defines.
  int64_t measure(Block &block);

private:
  int64_t getSize(Value tile) const;
  void findHolders(Operation &op);

  int64_t warps;
  /// The tiles whose registers must last for a tile to be used. An index has
  /// none, and a broadcast or a widened tile has those of its source.
  DenseMap<Value, SmallVector<Value, 2>> holders;
};
} // namespace

int64_t RegisterModel::getSize(Value tile) const {
  int64_t bits = getElementTypeOrSelf(tile).isInteger(1)
                     ? 1
                     : 8 * getElementBytes(tile.getType());
  return llvm::divideCeilSigned(
      getLayout(tile.getType(), warps).getNumRegisters() * bits, 32);
}

void RegisterModel::findHolders(Operation &op) {
  constexpr size_t kMaxHolders = 4;
  SetVector<Value> sources;
  for (Value operand : op.getOperands())
    sources.insert_range(holders.lookup(operand));
  int64_t size = 0;
  for (Value source : sources)
    size += getSize(source);

  for (Value result : op.getResults()) {
    if (!isa<RankedTensorType>(result.getType()))
      continue;
    bool isRemade = op.getNumRegions() == 0 && isMemoryEffectFree(&op) &&
                    sources.size() <= kMaxHolders &&
                    (getSourceIndexMap(&op) || size < getSize(result));
    isRemade |= isReadLate(&op);
    // An instruction needs its operand in full.
    bool isOperand = llvm::any_of(result.getUses(), [](OpOperand &use) {
      return isa<WgmmaOp>(use.getOwner()) && use.getOperandNumber() == 0;
    });
    holders[result] = isRemade && !isOperand
                          ? SmallVector<Value, 2>(sources.getArrayRef())
                          : SmallVector<Value, 2>{result};
  }
}

int64_t RegisterModel::measure(Block &block) {
  DenseMap<Operation *, size_t> positions;
  for (Value argument : block.getArguments())
    if (isa<RankedTensorType>(argument.getType()))
      holders[argument] = {argument};
  for (Operation &op : block) {
    positions.try_emplace(&op, positions.size());
    findHolders(op);
  }

  // A tile lives up to, but not through, the op at its end. So that op's result
  // may take its place.
  DenseMap<Value, size_t> ends;
  auto extend = [&](Value tile, size_t end) {
    for (Value holder : holders.lookup(tile))
      if (holder.getParentBlock() == &block)
        ends[holder] = std::max(ends[holder], end);
  };
  for (auto [position, op] : llvm::enumerate(block)) {
    for (Value operand : op.getOperands())
      extend(operand, position);
    for (Region &region : op.getRegions())
      region.walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          extend(operand, position + (isa<scf::IfOp>(op) ? 0 : 1));
      });
    if (isa<WgmmaOp>(op))
      extend(op.getOperand(0), positions.lookup(getEndOfRead(&op)));
  }

  SmallVector<int64_t> changes(positions.size() + 1);
  int64_t live = 0;
  for (auto [tile, end] : ends) {
    Operation *source = tile.getDefiningOp();
    (source ? changes[positions.at(source)] : live) += getSize(tile);
    changes[end] -= getSize(tile);
  }
  int64_t peak = live;
  for (auto [position, op] : llvm::enumerate(block)) {
    live += changes[position];
    // ptxas takes a run of such ops one element at a time.
    if (op.getNumRegions() != 0 || !onlyComputes(&op))
      peak = std::max(peak, live);
    if (!tile::hasChannels(&op))
      continue;
    int64_t outside = live;
    for (Value result : op.getResults())
      outside -= ends.contains(result) ? getSize(result) : 0;
    for (Region &region : op.getRegions())
      if (!region.empty())
        peak = std::max(peak, outside + measure(region.front()));
  }
  return peak;
}

int64_t tile_gpu::estimateRegisters(tile::EntryOp kernel) {
  // For addresses and counters, and for mma.sync the fragments on their way.
  int64_t others = tile::holds<MmaSyncOp>(kernel) ? 40
                   : tile::holds<RolesOp>(kernel) ? 24
                                                  : 12;
  // In an MMA's layout, an access has addresses and masks for many rows.
  if (tile::holds<WgmmaOp>(kernel) &&
      llvm::any_of(getComputeBlock(kernel), [](Operation &op) {
        return tile::containsOp(&op, [](Operation *inner) {
          return getPointers(inner) &&
                 getBytes(tile::getPointeeTile(getPointers(inner).getType())) >
                     kSmallTileBytes;
        });
      }))
    others += 8;
  return RegisterModel(getPlan<ResourcesAttr>(kernel).getWarps())
             .measure(getComputeBlock(kernel)) +
         others;
}

int64_t tile_gpu::estimateBlocksPerSM(tile::EntryOp kernel,
                                      const tile::Target &target) {
  auto resources = getPlan<ResourcesAttr>(kernel);
  auto schedule = getPlan<ScheduleAttr>(kernel);
  int64_t blocks = schedule ? schedule.getBlocks() : 1;
  // Without a copying role, a block takes only the registers that it needs.
  if (resources.getCopyWarps() == 0)
    blocks = std::max(blocks, tile::kRegistersPerSM /
                                  (resources.getWarps() * tile::kWarpSize *
                                   (estimateRegisters(kernel) * 5 / 4)));
  return std::clamp<int64_t>(target.getSharedBytesPerSM() /
                                 (getPlan<AllocationAttr>(kernel).getBytes() +
                                  tile::kReservedSharedBytes),
                             1, std::max<int64_t>(blocks, 1));
}
