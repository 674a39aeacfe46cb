#include "Analysis/GPU/Replay.h"
#include "Analysis/Channels.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static bool isToken(Value value) {
  return isa<tile::TokenType>(value.getType());
}

static bool isLoad(Operation *op) { return tile::isLoad(op); }

static bool writes(Operation *op) {
  return !isa<tile::LaunchDependentsOp, tile::WaitForPrerequisitesOp>(op) &&
         hasEffect<MemoryEffects::Write>(op);
}

/// Whether a write is ordered after `load`.
static bool precedesWrite(Operation *load) {
  SetVector<Value> tokens;
  tokens.insert(load->getResults().back());
  for (size_t next = 0; next < tokens.size(); ++next) {
    for (OpOperand &use : tokens[next].getUses()) {
      if (std::optional<tile::Channel> carried = tile::getChannelFrom(use))
        tokens.insert_range(carried->sinks);
      else if (writes(use.getOwner()))
        return true;
      else
        tokens.insert_range(
            llvm::make_filter_range(use.getOwner()->getResults(), isToken));
    }
  }
  return false;
}

std::optional<StringRef> Replay::checkLoad(Operation *load) {
  if (!tile::isWeakLoad(load))
    return "it is not a weak load, or its address comes from one that is not";
  SetVector<Value> tokens;
  tokens.insert_range(llvm::make_filter_range(load->getOperands(), isToken));
  for (size_t next = 0; next < tokens.size(); ++next) {
    if (std::optional<tile::Channel> carried =
            tile::getChannelInto(tokens[next])) {
      for (OpOperand *source : carried->sources)
        tokens.insert(source->get());
      continue;
    }
    Operation *earlier = tokens[next].getDefiningOp();
    if (!earlier || writes(earlier))
      return "a token orders it after a write";
    waits |= isa<tile::WaitForPrerequisitesOp>(earlier);
    tokens.insert_range(
        llvm::make_filter_range(earlier->getOperands(), isToken));
  }
  return std::nullopt;
}

std::optional<StringRef> Replay::findOrderObstacle(Operation *load) {
  Replay replay;
  if (std::optional<StringRef> reason = replay.checkLoad(load))
    return reason;
  for (Operation *op = load; replay.waits && op; op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op) &&
        tile::holds<tile::WaitForPrerequisitesOp>(op))
      return "its loop waits for the kernel before";
  return std::nullopt;
}

void Replay::require(Value value) {
  if (!isToken(value) && values.insert(value).second)
    pending.push_back(value);
}

void Replay::requireControl(Operation *op) {
  for (; !isa<tile::EntryOp>(op) && ops.insert(op).second;
       op = op->getParentOp()) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      require(loop.getLowerBound());
      require(loop.getUpperBound());
      require(loop.getStep());
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      require(loop.getConditionOp().getCondition());
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      require(branch.getCondition());
    }
  }
}

std::optional<StringRef> Replay::add(Operation *load) {
  if (std::optional<StringRef> reason = checkLoad(load))
    return reason;
  return add(load, load->getOperands());
}

std::optional<StringRef> Replay::add(Operation *user, ValueRange operands) {
  requireControl(user->getParentOp());
  for (Value operand : operands)
    require(operand);

  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    requireControl(op ? op : value.getParentBlock()->getParentOp());
    if (std::optional<tile::Channel> carried = tile::getChannelInto(value)) {
      for (OpOperand *source : carried->sources)
        require(source->get());
      for (Value reader : carried->sinks)
        require(reader);
      continue;
    }
    if (!op)
      continue;
    if (isLoad(op)) {
      if (std::optional<StringRef> reason = checkLoad(op))
        return reason;
      if (precedesWrite(op))
        return "its address is loaded from memory that the kernel then writes";
    } else if (!isMemoryEffectFree(op) || isa<tile::MmaOpInterface>(op)) {
      return "its address or trip count comes from an op that cannot run twice";
    }
    for (Value operand : op->getOperands())
      require(operand);
    visitUsedValuesDefinedAbove(op->getRegions(),
                                [&](OpOperand *use) { require(use->get()); });
  }
  return std::nullopt;
}

bool Replay::hasTiles(int64_t maxElements) const {
  return llvm::any_of(values, [&](Value value) {
    auto tile = dyn_cast<RankedTensorType>(value.getType());
    return tile && tile.getNumElements() > maxElements;
  });
}

std::optional<SmallVector<Operation *>> tile_gpu::getPrologue(Value value) {
  SetVector<Value> needed;
  needed.insert(value);
  SetVector<Operation *> ops;
  for (size_t next = 0; next < needed.size(); ++next) {
    Value current = needed[next];
    bool isOutermost =
        isa<tile::EntryOp>(current.getParentBlock()->getParentOp());
    Operation *op = current.getDefiningOp();
    if (!op && isOutermost)
      continue;
    if (!op || op->getNumRegions() != 0 ||
        !(isOutermost || isPure(op) || isa<tile::AssumeOp>(op)))
      return std::nullopt;
    ops.insert(op);
    needed.insert_range(
        llvm::make_filter_range(op->getOperands(), std::not_fn(isToken)));
  }
  return topologicalSort(ops).takeVector();
}
