#include "Transforms/Channels.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

Operation *tile::appendSinks(Operation *op, TypeRange types) {
  OpBuilder builder(op);
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(types);
  for (Region &old : op->getRegions()) {
    Region &region = *state.addRegion();
    region.takeBody(old);
    if (isa<scf::IfOp>(op))
      scf::IfOp::ensureTerminator(region, builder, op->getLoc());
    else
      region.addArguments(types,
                          SmallVector<Location>(types.size(), op->getLoc()));
  }
  Operation *copy = builder.create(state);
  op->replaceAllUsesWith(copy->getResults().drop_back(types.size()));
  op->erase();
  return copy;
}

void tile::appendOperands(Operation *op, ValueRange values) {
  op->insertOperands(op->getNumOperands(), values);
}

void tile::eraseChannels(RewriterBase &rewriter, Operation *op,
                         ArrayRef<Channel> channels) {
  llvm::MapVector<Operation *, BitVector> operands;
  DenseSet<Value> sinks;
  BitVector results(op->getNumResults());
  for (const Channel &channel : channels) {
    for (OpOperand *source : channel.sources) {
      BitVector &numbers = operands[source->getOwner()];
      numbers.resize(source->getOwner()->getNumOperands());
      numbers.set(source->getOperandNumber());
    }
    sinks.insert_range(channel.sinks);
    if (auto result = dyn_cast<OpResult>(channel.sinks.back()))
      results.set(result.getResultNumber());
  }
  for (auto &[owner, numbers] : operands)
    owner->eraseOperands(numbers);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      block.eraseArguments(
          [&](BlockArgument argument) { return sinks.contains(argument); });
  rewriter.eraseOpResults(op, results);
}

bool tile::bypassUnchangingChannels(RewriterBase &rewriter, Operation *op) {
  SmallVector<Channel> channels = getChannels(op);
  DenseMap<Value, const Channel *> channelOf;
  for (const Channel &channel : channels)
    for (Value sink : channel.sinks)
      channelOf[sink] = &channel;

  auto findOnlyOrigin = [&](const Channel &channel) {
    SetVector<const Channel *> reached;
    reached.insert(&channel);
    Value origin;
    for (size_t next = 0; next < reached.size(); ++next) {
      for (OpOperand *source : reached[next]->sources) {
        Value value = source->get();
        if (const Channel *earlier = channelOf.lookup(value))
          reached.insert(earlier);
        else if ((origin && origin != value) ||
                 op->isAncestor(value.getParentRegion()->getParentOp()))
          return Value();
        else
          origin = value;
      }
    }
    return origin;
  };

  bool changed = false;
  for (const Channel &channel : channels) {
    Value origin = findOnlyOrigin(channel);
    for (Value sink : channel.sinks) {
      if (!origin || sink.use_empty())
        continue;
      rewriter.replaceAllUsesWith(sink, origin);
      changed = true;
    }
  }
  return changed;
}

namespace {
/// Marks what the side effects under a root depend on.
class Liveness {
public:
  explicit Liveness(Operation *root) : root(root) {
    root->walk([&](Operation *op) {
      for (const Channel &channel : getChannels(op)) {
        carried.insert_range(channel.sources);
        for (Value sink : channel.sinks)
          channelOf[sink] = channel;
      }
    });
    root->walk([&](Operation *op) {
      if (hasOwnEffect(op))
        markOp(op);
    });
    while (!pending.empty())
      propagate(pending.pop_back_val());
  }

  bool isLive(Operation *op) const { return ops.contains(op); }
  bool isLive(const Channel &channel) const {
    return llvm::any_of(channel.sinks,
                        [&](Value sink) { return values.contains(sink); });
  }

private:
  /// The effects of a region's ops count where those ops are.
  static bool hasOwnEffect(Operation *op) {
    return !hasChannels(op) && !op->hasTrait<OpTrait::IsTerminator>() &&
           !wouldOpBeTriviallyDead(op);
  }

  void markValue(Value value) {
    if (values.insert(value).second)
      pending.push_back(value);
  }

  void markOp(Operation *op) {
    if (!root->isAncestor(op) || !ops.insert(op).second)
      return;
    for (OpOperand &operand : op->getOpOperands())
      if (!carried.contains(&operand))
        markValue(operand.get());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (block.mightHaveTerminator())
          markOp(&block.back());
    if (op != root)
      markOp(op->getParentOp());
  }

  void propagate(Value value) {
    if (Operation *producer = value.getDefiningOp())
      markOp(producer);
    for (OpOperand *source : channelOf.lookup(value).sources)
      markValue(source->get());
  }

  Operation *root;
  DenseSet<OpOperand *> carried;
  DenseMap<Value, Channel> channelOf;
  DenseSet<Operation *> ops;
  DenseSet<Value> values;
  SmallVector<Value> pending;
};
} // namespace

bool tile::eraseDeadValues(Operation *root) {
  Liveness liveness(root);
  IRRewriter rewriter(root->getContext());
  SmallVector<Operation *> deadOps;
  SmallVector<Operation *> carriers;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root && !liveness.isLive(op)) {
      deadOps.push_back(op);
      return WalkResult::skip();
    }
    if (hasChannels(op))
      carriers.push_back(op);
    return WalkResult::advance();
  });
  for (Operation *op : deadOps) {
    op->dropAllUses();
    op->erase();
  }
  bool changed = !deadOps.empty();
  for (Operation *op : carriers) {
    SmallVector<Channel> dead = getChannels(op);
    llvm::erase_if(
        dead, [&](const Channel &channel) { return liveness.isLive(channel); });
    if (dead.empty())
      continue;
    for (const Channel &channel : dead)
      for (Value sink : channel.sinks)
        sink.dropAllUses();
    eraseChannels(rewriter, op, dead);
    changed = true;
  }
  return changed;
}
