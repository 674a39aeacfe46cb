#include "Analysis/Channels.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::hasChannels(Operation *op) {
  return isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op);
}

SmallVector<Channel> tile::getChannels(Operation *op) {
  SmallVector<Channel> channels;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (BlockArgument argument : loop.getRegionIterArgs())
      channels.push_back({{loop.getTiedLoopInit(argument),
                           loop.getTiedLoopYieldedValue(argument)},
                          {argument, loop.getTiedLoopResult(argument)}});
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (auto [number, result] : llvm::enumerate(branch.getResults()))
      channels.push_back({{&branch.thenYield()->getOpOperand(number),
                           &branch.elseYield()->getOpOperand(number)},
                          {result}});
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (auto [number, argument] : llvm::enumerate(loop.getBeforeArguments()))
      channels.push_back({{&loop->getOpOperand(number),
                           &loop.getYieldOp()->getOpOperand(number)},
                          {argument}});
    for (auto [number, argument] : llvm::enumerate(loop.getAfterArguments()))
      channels.push_back({{&loop.getConditionOp().getArgsMutable()[number]},
                          {argument, loop.getResult(number)}});
  }
  return channels;
}

std::optional<Channel> tile::getChannelInto(Value sink) {
  Operation *op = sink.getDefiningOp();
  for (Channel &channel :
       getChannels(op ? op : sink.getParentBlock()->getParentOp()))
    if (llvm::is_contained(channel.sinks, sink))
      return channel;
  return std::nullopt;
}

std::optional<Channel> tile::getChannelFrom(OpOperand &source) {
  Operation *op = source.getOwner();
  if (op->hasTrait<OpTrait::IsTerminator>())
    op = op->getParentOp();
  for (Channel &channel : getChannels(op))
    if (llvm::is_contained(channel.sources, &source))
      return channel;
  return std::nullopt;
}
