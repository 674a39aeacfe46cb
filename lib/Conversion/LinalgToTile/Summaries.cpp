// The forward half of partitioning: what each op costs, and what belongs to an
// MMA.

#include "Conversion/LinalgToTile/Fuser.h"
#include "Conversion/LinalgToTile/Partition.h"
#include "Conversion/LinalgToTile/Tiling.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// For a division or a function such as `exp`, beside 1 for other arithmetic.
constexpr int64_t kFunctionCost = 16;
/// Fusion recurses through a chain of free ops.
constexpr unsigned kMaxFreeDepth = 64;
constexpr size_t kMaxAttentionOps = 32;
constexpr size_t kMaxEpilogueOps = 64;

Kernel Partition::fuse(const Group &group) {
  Operation *root = group.root;
  auto isComputed = [&](Operation *op) {
    const auto *summary = summaries.find(op);
    return op == root || group.fused.contains(op) ||
           (summary != summaries.end() && summary->second.freeDepth > 0);
  };
  auto getUsedResults = [](Operation *op) {
    Values used = llvm::filter_to_vector<6>(
        ValueRange(op->getResults()),
        [](Value result) { return !result.use_empty(); });
    return used.empty() ? Values{op->getResult(0)} : used;
  };
  Fuser fuser(shapes, isComputed);
  shapes.graph.loc = root->getLoc();
  if (storage.updates.contains(root))
    fuser.addUpdate(root);
  else
    fuser.addResults(root, getUsedResults(root));
  for (Operation *op : group.stored)
    fuser.addSideStore(getUsedResults(op).front());
  splitLoops(shapes.graph, fuser.kernel);
  return fuser.kernel;
}

/// Whether `element` is a load as it is, or widened, or in a border of a
/// constant.
static bool isView(Expr element) {
  auto variesWithData = [](Expr node) {
    return llvm::any_of(getNodes(node->operands), [](Expr x) {
      return x->kind == Node::Load && !x->free.empty();
    });
  };
  if (element->kind == Node::Load)
    return !variesWithData(element);
  if (element->is<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>())
    return isView(element->operands[0]);
  // An MMA takes such a scale out of its sum.
  if (element->is<arith::MulFOp, arith::DivFOp>())
    return element->operands[0]->is<arith::ExtFOp>() &&
           getReal(element->operands[1]) && isView(element->operands[0]);
  return element->is<arith::SelectOp>() &&
         !holds(element->operands[0], Node::Load) &&
         element->operands[2]->kind == Node::Constant &&
         isView(element->operands[1]);
}

bool Partition::isStored(Operation *op) const {
  return storage.pinned.contains(op) || storage.returned.contains(op);
}

void Partition::summarize(Operation *op) {
  Summary summary{.kernel = fuse({.root = op}),
                  .position = static_cast<unsigned>(summaries.size())};
  summary.isConstant =
      op->getBlock() == &program.getBody() && !storage.exposed.contains(op);
  summary.isElementwiseThroughout = true;
  bool loads = false;
  for (Expr loop : summary.kernel.getAllLoops())
    summary.isConstant &= loop->index.getConstant().has_value();
  for (Expr node : getNodes(summary.kernel.stores)) {
    if (node->kind == Node::Apply && !node->free.empty())
      summary.cost += node->name->getDialectNamespace() == "math" ||
                              node->is<arith::DivFOp>()
                          ? kFunctionCost
                          : 1;
    summary.hasMma |= node->kind == Node::Mma;
    summary.reduces |= !node->loops.empty();
    summary.asserts |= node->kind == Node::Checked;
    summary.isConstant &=
        node->kind != Node::Scalar && node->kind != Node::Size;
    if (node->kind != Node::Load)
      continue;
    loads = true;
    auto *source = summaries.find(node->value.getDefiningOp());
    if (source == summaries.end()) {
      summary.isConstant &=
          node->value.getDefiningOp<arith::ConstantOp>() != nullptr;
      continue;
    }
    source->second.users.insert(op);
    summary.isConstant &= source->second.isConstant;
    summary.isElementwiseThroughout &= source->second.isElementwiseThroughout;
  }
  summary.isElementwiseThroughout &=
      !summary.reduces && !storage.updates.contains(op);

  unsigned depth = 1;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (auto *source = summaries.find(operand.getDefiningOp());
          source != summaries.end())
        depth = std::max(depth, source->second.freeDepth + 1);
  });
  bool isCheap = llvm::all_of(summary.kernel.stores, [&](Expr store) {
    return loads ? isView(store->operands[2]) : summary.cost < kFunctionCost;
  });
  if (isCheap && !summary.reduces && !summary.asserts && !isStored(op) &&
      depth <= kMaxFreeDepth) {
    summary.freeDepth = depth;
    for (Expr load : summary.kernel.find(Node::Load))
      if (auto *source = summaries.find(load->value.getDefiningOp());
          source != summaries.end())
        source->second.users.remove(op);
  }
  summaries[op] = std::move(summary);
}

void Partition::summarize() {
  summaries.clear();
  inAttention.clear();
  attentions.clear();
  program.function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<func::FuncOp, scf::ForOp, scf::IfOp, scf::WhileOp>(op))
      return WalkResult::advance();
    if (op->getNumResults() > 0 &&
        isa<TensorType>(op->getResult(0).getType()) && !op->use_empty() &&
        !isa<tensor::EmptyOp>(op) &&
        (!isa<arith::ConstantOp>(op) || isStored(op)))
      summarize(op);
    return WalkResult::skip();
  });
  for (auto &[op, summary] : summaries)
    if (summary.hasMma)
      findAttention(op);
}

/// Tries to fuse all that follows `first`, if that ends in one other MMA.
void Partition::findAttention(Operation *first) {
  SetVector<Operation *> between;
  between.insert(first);
  Operation *second = nullptr;
  for (size_t next = 0; next < between.size(); ++next) {
    if (isStored(between[next]) || next > kMaxAttentionOps ||
        attentions.contains(first))
      return;
    for (Operation *user : summaries[between[next]].users) {
      if (user->getBlock() != first->getBlock())
        return;
      if (!summaries[user].hasMma)
        between.insert(user);
      else if (Operation *other = std::exchange(second, user);
               other && other != user)
        return;
    }
  }
  if (!second)
    return;
  Kernel kernel = fuse({.root = second, .fused = between});
  rescaleOnline(shapes.graph, kernel);
  SmallVector<Expr> found =
      kernel.find({Node::Mma, Node::Attention, Node::Reduce, Node::Fold});
  if (found.size() != 2 || found[0]->kind != Node::Mma ||
      found[1]->kind != Node::Attention)
    return;
  Expr scores = found[1]->operands[0];
  Index width = 1;
  for (Expr loop : found[1]->free)
    width = scores->dependsOn(loop) ? width : width * loop->index;
  if (width.getConstant().value_or(INT64_MAX) > kMaxHead ||
      holds(found[1]->operands[1], Node::Mma))
    return;
  inAttention.insert_range(between);
  attentions.insert(second);
}

/// Whether each element of `op` needs one element of what comes `before` it.
bool Partition::isEpilogue(Operation *op, const SetVector<Operation *> &before,
                           Operation *mma) {
  const Summary &summary = summaries[op];
  if (summary.reduces || summary.asserts || inAttention.contains(op) ||
      op->getBlock() != mma->getBlock() || summary.kernel.stores.size() > 1)
    return false;
  // Two MMAs of one shape share a loop, as in a gated MLP.
  auto getExtents = [&](Operation *other) {
    return shapes.getExtents(cast<linalg::GenericOp>(other));
  };
  if (auto others = epilogues.lookup(op);
      others.size() > 1 ||
      (!others.empty() &&
       (attentions.contains(mma) || attentions.contains(others[0]) ||
        getExtents(others[0]) != getExtents(mma))))
    return false;
  DenseSet<Value> seen;
  return llvm::all_of(summary.kernel.find(Node::Load), [&](Expr load) {
    return !before.contains(load->value.getDefiningOp()) ||
           (seen.insert(load->value).second &&
            load->free.size() == summary.kernel.loops.size() &&
            isBijective(load, getProduct(shapes.getSizes(load->value))));
  });
}

/// Ends the epilogue in the last of the narrowest tensors that all of it leads
/// to.
void Partition::findEpilogue(Operation *mma) {
  auto getBits = [](Operation *op) {
    return getNodeType(op->getResult(0).getType()).getIntOrFloatBitWidth();
  };
  SetVector<Operation *> chain;
  SetVector<Operation *> waiting;
  size_t length = 1;
  for (Operation *op = mma; chain.size() < kMaxEpilogueOps;) {
    chain.insert(op);
    if (waiting.empty() &&
        (isStored(op) || getBits(op) <= getBits(chain[length - 1])))
      length = chain.size();
    waiting.insert_range(summaries[op].users);
    if (isStored(op) || waiting.empty())
      break;
    op = *llvm::min_element(waiting, [&](Operation *a, Operation *b) {
      return summaries[a].position < summaries[b].position;
    });
    waiting.remove(op);
    if (!isEpilogue(op, chain, mma))
      break;
  }
  for (Operation *op : chain.getArrayRef().take_front(length))
    epilogues[op].push_back(mma);

  // Attention stores its heads side by side, if that is how they are read.
  Operation *end = chain[length - 1];
  for (Operation *view = end;
       attentions.contains(mma) && !isStored(end) && view->hasOneUse();) {
    view = *view->user_begin();
    auto *summary = summaries.find(view);
    if (summary == summaries.end() || summary->second.freeDepth == 0 ||
        summary->second.cost > 0 || !isEpilogue(view, chain, mma))
      break;
    end = view;
  }
  if (end != chain[length - 1]) {
    summaries[end].freeDepth = 0;
    epilogues[end].push_back(mma);
  }
  epilogueEnds.insert(end);
}
