#include "Analysis/Channels.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::hasChannels(Operation *op) {
  return isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op);
}

/// The channels of a while loop are those into its test, then those out of it.
static Channel getChannel(Operation *op, unsigned number) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {{&loop.getInitArgsMutable()[number],
             &loop.getBody()->getTerminator()->getOpOperand(number)},
            {loop.getRegionIterArg(number), loop.getResult(number)}};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {{&branch.thenYield()->getOpOperand(number),
             &branch.elseYield()->getOpOperand(number)},
            {branch.getResult(number)}};
  auto loop = cast<scf::WhileOp>(op);
  if (number < loop.getNumOperands())
    return {
        {&loop->getOpOperand(number), &loop.getYieldOp()->getOpOperand(number)},
        {loop.getBeforeArguments()[number]}};
  number -= loop.getNumOperands();
  return {{&loop.getConditionOp().getArgsMutable()[number]},
          {loop.getAfterArguments()[number], loop.getResult(number)}};
}

static unsigned countChannels(Operation *op) {
  if (!hasChannels(op))
    return 0;
  return op->getNumResults() +
         (isa<scf::WhileOp>(op) ? op->getNumOperands() : 0);
}

/// Carried values come last in every list of operands, arguments or results.
/// This gives the channel of the one at `position` in a list of `size`, whose
/// last is in the channel before `end`.
static std::optional<Channel> getChannelAt(Operation *op, unsigned position,
                                           unsigned size, unsigned end) {
  if (size - position > end)
    return std::nullopt;
  return getChannel(op, end - (size - position));
}

SmallVector<Channel> tile::getChannels(Operation *op) {
  return llvm::map_to_vector(
      llvm::seq(countChannels(op)),
      [&](unsigned number) { return getChannel(op, number); });
}

std::optional<Channel> tile::getChannelInto(Value sink) {
  if (auto result = dyn_cast<OpResult>(sink)) {
    Operation *op = result.getOwner();
    return getChannelAt(op, result.getResultNumber(), op->getNumResults(),
                        countChannels(op));
  }
  auto argument = cast<BlockArgument>(sink);
  Block *block = argument.getOwner();
  Operation *op = block->getParentOp();
  if (auto loop = dyn_cast<scf::WhileOp>(op);
      loop && block == loop.getBeforeBody())
    return getChannel(op, argument.getArgNumber());
  return getChannelAt(op, argument.getArgNumber(), block->getNumArguments(),
                      countChannels(op));
}

std::optional<Channel> tile::getChannelFrom(OpOperand &source) {
  Operation *owner = source.getOwner();
  const unsigned position = source.getOperandNumber();
  Operation *op =
      owner->hasTrait<OpTrait::IsTerminator>() ? owner->getParentOp() : owner;
  if (isa<scf::IfOp>(owner) || (isa<scf::ConditionOp>(owner) && position == 0))
    return std::nullopt;
  if (isa<scf::WhileOp>(op) && !isa<scf::ConditionOp>(owner))
    return getChannel(op, position);
  return getChannelAt(op, position, owner->getNumOperands(), countChannels(op));
}
