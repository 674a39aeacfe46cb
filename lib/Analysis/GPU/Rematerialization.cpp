#include "Analysis/GPU/Rematerialization.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t kMaxCost = 8;
static constexpr int64_t kWordBytes = 4;

static std::optional<int64_t> getCost(Operation *op) {
  if (isa<tile::FToFOp, tile::IToFOp, arith::ExtFOp, arith::SIToFPOp,
          arith::UIToFPOp, arith::AddFOp, arith::SubFOp, arith::MulFOp,
          arith::NegFOp, arith::SelectOp, math::FmaOp>(op))
    return 1;
  return getSourceIndexMap(op) ? std::optional(0) : std::nullopt;
}

bool tile_gpu::endsPhase(Operation &op) {
  return isa<tile::ReduceOp, WgmmaOp, MmaSyncOp, LoopLikeOpInterface>(op);
}

Rematerialization::Rematerialization(Block &block)
    : block(block), warps(getNumWarps(&block.front())) {
  for (Operation &op : block) {
    phases[&op] = lastPhase;
    lastPhase += endsPhase(op);
  }
  if (lastPhase > 0)
    for (Operation &op : block)
      op.walk([&](Operation *user) {
        for (Value operand : user->getOperands()) {
          if (!operand.getParentRegion()->isAncestor(block.getParent()))
            continue;
          lastUses[operand] = phases[&op];
          findRecipe(operand);
        }
      });
}

const Rematerialization::Recipe *
Rematerialization::getRecipe(Value tile) const {
  const auto *found = recipes.find(tile);
  return found == recipes.end() ? nullptr : &found->second;
}

int64_t Rematerialization::countRegisters(Value tile) const {
  return getLayout(tile.getType(), warps).getNumRegisters() *
         getElementBytes(tile.getType()) / kWordBytes;
}

/// Whether `value` lives all through the loop whose body the block is.
bool Rematerialization::isInvariant(Value value) const {
  return isa<LoopLikeOpInterface>(block.getParentOp()) &&
         value.getParentBlock() != &block;
}

/// -1 for what no op of the block defines.
int64_t Rematerialization::getPhase(Value value) const {
  return phases.lookup_or(value.getDefiningOp(), -1);
}

int64_t Rematerialization::getLastPhase(Value value) const {
  int64_t last = lastUses.lookup_or(value, -1);
  return last >= 0 && isInvariant(value) ? lastPhase : last;
}

/// The tile whose registers hold the elements of `tile`.
static Value getHolder(Value tile) {
  while (tile.getDefiningOp() && getSourceIndexMap(tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  return tile;
}

void Rematerialization::findRecipe(Value tile, int64_t depth) {
  Operation *op = tile.getDefiningOp();
  // Shape ops cost nothing, but a recipe has few.
  if (!op || depth > 2 * kMaxCost || !isa<RankedTensorType>(tile.getType()) ||
      !getElementTypeOrSelf(tile).isF32() || !visited.insert(tile).second)
    return;
  std::optional<int64_t> cost = getCost(op);
  if (!cost)
    return;
  // A mask, a constant or a row's scale takes next to no registers.
  auto isSlight = [&](Value holder) {
    constexpr int64_t kSlightShare = 16;
    return !isa<RankedTensorType>(holder.getType()) ||
           getElementTypeOrSelf(holder).isInteger(1) ||
           holder.getDefiningOp<arith::ConstantOp>() ||
           kSlightShare * countRegisters(holder) <= countRegisters(tile);
  };
  Recipe recipe{.cost = *cost};
  for (Value operand : op->getOperands()) {
    if (isSlight(getHolder(operand)))
      continue;
    if (getElementBytes(operand.getType()) < kWordBytes) {
      recipe.sources.insert(operand);
      continue;
    }
    findRecipe(operand, depth + 1);
    if (const Recipe *earlier = getRecipe(operand)) {
      recipe.sources.insert_range(earlier->sources);
      recipe.cost += earlier->cost;
    } else if (!isInvariant(getHolder(operand))) {
      return;
    }
  }
  if (!recipe.sources.empty() && recipe.cost <= kMaxCost)
    recipes[tile] = recipe;
}

int64_t Rematerialization::countSavedRegisters() const {
  // How the registers that wait change from each phase to the next.
  SmallVector<int64_t> before(lastPhase + 1), after(lastPhase + 1);
  auto add = [&](MutableArrayRef<int64_t> changes, Value tile, int64_t last) {
    int64_t first = std::max<int64_t>(getPhase(tile), 0);
    changes[first] += countRegisters(tile);
    changes[std::max(first, last)] -= countRegisters(tile);
  };
  DenseMap<Value, int64_t> neededUntil;
  for (const auto &[tile, recipe] : recipes) {
    add(before, tile, getLastPhase(tile));
    for (Value source : recipe.sources)
      neededUntil[source] = std::max(neededUntil[source], getLastPhase(tile));
  }
  for (auto [source, last] : neededUntil) {
    add(before, source, getLastPhase(source));
    add(after, source, std::max(last, getLastPhase(source)));
  }
  for (Value tile : visited) {
    if (getRecipe(tile) || getHolder(tile) != tile ||
        tile.getDefiningOp<arith::ConstantOp>())
      continue;
    add(before, tile, getLastPhase(tile));
    add(after, tile, getLastPhase(tile));
  }
  auto getPeak = [](MutableArrayRef<int64_t> changes) {
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return *llvm::max_element(changes);
  };
  return std::max<int64_t>(getPeak(before) - getPeak(after), 0);
}

int64_t tile_gpu::countRematerializedRegisters(tile::EntryOp kernel) {
  int64_t most = 0;
  kernel.walk([&](Block *block) {
    if (llvm::any_of(*block, endsPhase))
      most = std::max(most, Rematerialization(*block).countSavedRegisters());
  });
  return most;
}
