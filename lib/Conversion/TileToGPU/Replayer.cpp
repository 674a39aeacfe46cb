#include "Conversion/TileToGPU/Replayer.h"
#include "Analysis/Channels.h"
#include "Conversion/TileToGPU/Descriptors.h"
#include "TileDialect/Dialect/TileGPU/TileGPU.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
struct Replayer {
  void replayBlock(Block &block);
  void replayControlFlow(Operation *op);
  SmallVector<Value> getReplayedOperands(Operation *op) const;

  tile::TileBuilder &b;
  const Replay &replay;
  IRMapping &mapping;
  function_ref<void(Operation *)> addOwn;
};
} // namespace

/// The operands of a control-flow op or terminator, less the carried values
/// that the role has no use for.
SmallVector<Value> Replayer::getReplayedOperands(Operation *op) const {
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<tile::Channel> carried = tile::getChannelFrom(operand);
    if (!carried || replay.contains(carried->sinks.front()))
      operands.push_back(mapping.lookupOrDefault(operand.get()));
  }
  return operands;
}

void Replayer::replayControlFlow(Operation *op) {
  auto results = llvm::filter_to_vector(
      op->getResults(), [&](Value result) { return replay.contains(result); });
  OperationState state(
      op->getLoc(), op->getName(), getReplayedOperands(op),
      llvm::map_to_vector(results, std::mem_fn(&Value::getType)),
      op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions()) {
    Region *copy = state.addRegion();
    if (region.empty())
      continue;
    OpBuilder::InsertionGuard guard(b);
    Block *block = &copy->emplaceBlock();
    b.setInsertionPointToStart(block);
    for (BlockArgument argument : region.getArguments())
      if (replay.contains(argument) || !tile::getChannelInto(argument))
        mapping.map(argument,
                    block->addArgument(argument.getType(), argument.getLoc()));
    replayBlock(region.front());
    Operation *end = region.front().getTerminator();
    b.OpBuilder::create(end->getLoc(), end->getName().getIdentifier(),
                        getReplayedOperands(end));
  }
  mapping.map(results, b.OpBuilder::create(state)->getResults());
}

void Replayer::replayBlock(Block &block) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    if (tile::hasChannels(&op)) {
      if (replay.contains(&op))
        replayControlFlow(&op);
    } else if (replay.contains(&op) && !isa<LogicalGridOp>(op)) {
      cloneUnordered(b, &op, mapping);
    }
    addOwn(&op);
  }
}

void tile_gpu::replayInto(tile::TileBuilder &b, Block &original,
                          const Replay &replay, IRMapping &mapping,
                          function_ref<void(Operation *)> addOwn) {
  Replayer{b, replay, mapping, addOwn}.replayBlock(original);
}
