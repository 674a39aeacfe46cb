#include "Conversion/LinalgToTile/Partition.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// Keeps the time to compile a kernel in seconds.
constexpr size_t kMaxFusedOps = 128, kMaxNodes = 1500;
/// Arithmetic that costs less than storing its result and loading it.
constexpr int64_t kCheapCost = 4;
/// So few steps take less time on one block than a launch does.
constexpr double kTinyWork = 16384;
/// One tile of an MMA covers so much of a side.
constexpr double kMmaSide = 128;

static double countPoints(ArrayRef<Expr> loops) {
  return getProduct(llvm::map_to_vector(loops, [](Expr x) { return x->index; }))
      .estimate();
}

void Partition::build(Group &group) {
  group.kernel = fuse(group);
  for (Expr load : group.kernel.find(Node::Load))
    readers[load->value.getDefiningOp()].insert(&group);
}

void Partition::addGroup(Operation *root, StringRef reason) {
  Group &group =
      groups.emplace_back(Group{.root = root,
                                .reason = reason,
                                .isConstant = summaries[root].isConstant});
  roots[root] = &group;
  build(group);
}

/// Those of the first kernel to run come first.
SmallVector<Partition::Read> Partition::findReads(Operation *op) const {
  SmallVector<Read> reads;
  for (Group *group : readers.lookup(op))
    for (Expr load : group->kernel.find(Node::Load))
      if (load->value.getDefiningOp() == op)
        reads.push_back({group, load});
  sortStably(reads, [&](const Read &first, const Read &second) {
    return summaries.find(first.group->root)->second.position <
           summaries.find(second.group->root)->second.position;
  });
  return reads;
}

bool Partition::isReadInCalls(Operation *op) const {
  return llvm::any_of(findReads(op),
                      [](const Read &read) { return !read.group->isConstant; });
}

/// An operand is computed again for each tile along the MMA's other side, and
/// cannot come by TMA.
StringRef Partition::findOperandObstacle(Operation *op, const Read &read) {
  const Summary &summary = summaries[op];
  for (Expr mma : read.group->kernel.find(Node::Mma)) {
    if (!llvm::is_contained(getNodes(mma->operands), read.load))
      continue;
    Exprs across = llvm::filter_to_vector<4>(
        mma->free, [&](Expr x) { return !read.load->dependsOn(x); });
    if (!summary.isElementwiseThroughout || countPoints(across) > kMmaSide ||
        !isInjective(read.load) || !isTrue(read.load->operands[1]) ||
        llvm::any_of(read.group->fused,
                     [&](Operation *x) { return inAttention.contains(x); }))
      return "an MMA reads it, and would compute it more than once";
  }
  return {};
}

StringRef Partition::findReductionObstacle(Operation *op, const Read &read) {
  const Kernel &kernel = read.group->kernel;
  if (epilogues.contains(read.group->root) || !kernel.find(Node::Mma).empty())
    return "its reduction would be repeated for each tile of an MMA";
  if (!isInjective(read.load))
    return "its reduction would be repeated for each read";
  const Kernel &alone = summaries[op].kernel;
  double work = countPoints(alone.getAllLoops());
  bool isNested =
      llvm::any_of(kernel.find({Node::Reduce, Node::Fold}), [&](Expr outer) {
        return llvm::any_of(outer->loops,
                            [&](Expr x) { return read.load->dependsOn(x); }) &&
               llvm::is_contained(getNodes(outer), read.load);
      });
  if (isNested && (work > kTinyWork || !kernel.loops.empty()))
    return "another reduction would run it on fewer blocks";
  if (isNested)
    return {};
  // The blocks can differ only in loops that all the reductions have.
  Exprs parallel = kernel.getParallelLoops();
  bool hasReduction = !kernel.find({Node::Reduce, Node::Fold}).empty();
  if ((hasReduction &&
       !std::ranges::is_permutation(parallel, read.load->free)) ||
      countPoints(kernel.loops) > std::max(4 * work, kTinyWork))
    return "its reader runs on more blocks, which would each repeat its "
           "reduction";
  return {};
}

StringRef Partition::findObstacle(Operation *op, const Read &read) {
  const Summary &summary = summaries[op];
  Group &group = *read.group;
  if (group.root->getBlock() != op->getBlock())
    return "it is read inside control flow";
  if (group.fused.size() > kMaxFusedOps ||
      getNodes(group.kernel.stores).size() > kMaxNodes)
    return "the kernel that reads it is large enough";
  if (summary.isConstant && !group.isConstant && summary.cost > kCheapCost)
    return "it depends only on constants, and is computed once";
  if (StringRef obstacle = findOperandObstacle(op, read); !obstacle.empty())
    return obstacle;
  if (summary.hasMma) {
    bool isOwn = llvm::is_contained(epilogues.lookup(group.root), op) &&
                 read.load->free.size() == group.kernel.loops.size() &&
                 isInjective(read.load);
    return isOwn ? "" : "its MMA would be computed more than once";
  }
  if (summary.asserts &&
      (epilogues.contains(group.root) || !group.kernel.find(Node::Mma).empty()))
    return "its assertion would slow an MMA down";
  if (summary.reduces)
    return findReductionObstacle(op, read);
  if (!isInjective(read.load) && summary.cost > kCheapCost &&
      countPoints(read.load->free) >
          getProduct(shapes.getSizes(read.load->value)).estimate())
    return "each element is read several times";
  return {};
}

/// Lets the first kernel that reads `op` store it too, if that computes each
/// element once.
bool Partition::storeInPassing(Operation *op, ArrayRef<Read> reads) {
  const Summary &summary = summaries[op];
  auto [group, load] = reads[0];
  const Kernel &kernel = group->kernel;
  // Constant groups run at load, before all others.
  if (summary.kernel.stores.size() > 1 ||
      llvm::any_of(reads, [](const Read &x) { return x.group->isConstant; }) ||
      (reads.size() > 1 && reads[1].group == group) ||
      llvm::any_of(kernel.find({Node::Mma, Node::Fold}), [&](Expr x) {
        return llvm::is_contained(getNodes(x), load);
      }))
    return false;
  Group trial = *group;
  trial.fused.insert(op);
  trial.stored.push_back(op);
  Kernel joined = fuse(trial);
  Expr store = joined.stores.back();
  if (!isBijective(store, getProduct(shapes.getSizes(store->value))) ||
      !(std::ranges::is_permutation(store->operands[0]->free, joined.loops) ||
        std::ranges::is_permutation(store->operands[0]->free,
                                    joined.getParallelLoops())) ||
      store->free != store->operands[0]->free)
    return false;
  *group = std::move(trial);
  build(*group);
  return true;
}

/// Whether `op` is so cheap, and reads so little that is in memory anyway, that
/// each reader may as well compute it.
bool Partition::isRepeatable(Operation *op) {
  const Summary &summary = summaries[op];
  auto countBits = [](Expr access) {
    return countPoints(access->free) *
           getNodeType(access->value.getType()).getIntOrFloatBitWidth();
  };
  double bitsRead = 0;
  for (Expr load : summary.kernel.find(Node::Load)) {
    Operation *source = load->value.getDefiningOp();
    if (summaries.contains(source) && !isStored(source) &&
        !epilogueEnds.contains(source))
      return false;
    bitsRead += countBits(load);
  }
  return !summary.reduces && summary.cost <= kCheapCost &&
         bitsRead <= 1.25 * countBits(summary.kernel.stores[0]);
}

void Partition::place(Operation *op) {
  SmallVector<Read> reads = findReads(op);
  bool isReturned = storage.returned.contains(op);
  if (storage.pinned.contains(op))
    return addGroup(op, storage.pinned.at(op));
  if (reads.empty())
    return isReturned ? addGroup(op, "it is a result") : void();
  if (epilogueEnds.contains(op))
    return addGroup(op, "it ends the epilogue of an MMA");

  bool mustBeStored = isReturned;
  for (const Read &read : reads) {
    StringRef obstacle = inAttention.contains(op) ? "" : findObstacle(op, read);
    if (!obstacle.empty() && read.group == reads[0].group)
      return addGroup(op, obstacle);
    mustBeStored |= !obstacle.empty();
  }
  // Results of one reduction that are read side by side are one read.
  bool isReadOnce = llvm::all_of(reads, [&](const Read &read) {
    return read.group == reads[0].group &&
           read.load->operands == reads[0].load->operands;
  });
  if (!mustBeStored &&
      (isReadOnce || inAttention.contains(op) || isRepeatable(op))) {
    for (const Read &read : reads)
      if (read.group->fused.insert(op))
        build(*read.group);
  } else if (!storeInPassing(op, reads)) {
    addGroup(op,
             isReturned ? "it is a result" : "it is read in several places");
  }
}

/// Arguments are written last. What would read one too late, or at another
/// place than it stores to, goes through a temporary. Returns whether anything
/// did.
bool Partition::protectWriteBacks() {
  bool hasChanged = false;
  Values overwritten;
  for (auto [contents, argument] : storage.writeBacks) {
    const Kernel &kernel = getGroup(contents.getDefiningOp())->kernel;
    if (!readsOnlyInPlace(kernel, argument, kernel.stores[0]) ||
        kernel.stores.size() > 1 || llvm::any_of(overwritten, [&](Value x) {
          return !readsOnlyInPlace(kernel, x, nullptr);
        })) {
      auto read = *cast<linalg::GenericOp>(contents.getDefiningOp())
                       .getOps<tensor::ExtractOp>()
                       .begin();
      GenericBuilder b(storage.writeBacks.front().first.getDefiningOp());
      b.setLoc(contents.getLoc());
      read.getTensorMutable().set(b.copy(read.getTensor()));
      storage.pin(read.getTensor(), "it reads an argument that is overwritten");
      hasChanged = true;
    }
    overwritten.push_back(argument);
  }
  return hasChanged;
}

Partition::Partition(Program &program, Shapes &shapes, Storage &storage)
    : program(program), shapes(shapes), storage(storage) {
  summarize();
  bool hasSplit = false;
  for (auto &[op, summary] : summaries)
    if (summary.reduces && isa<linalg::GenericOp>(op) &&
        !inAttention.contains(op) && !attentions.contains(op))
      hasSplit |=
          splitReduction(cast<linalg::GenericOp>(op), summary.kernel, storage);
  do {
    if (std::exchange(hasSplit, true))
      summarize();
    epilogues.clear();
    epilogueEnds.clear();
    groups.clear();
    roots.clear();
    readers.clear();
    for (auto &[op, summary] : summaries)
      if (summary.hasMma && !inAttention.contains(op))
        findEpilogue(op);
    for (auto &[op, summary] : llvm::reverse(summaries))
      if (summary.freeDepth == 0)
        place(op);
  } while (protectWriteBacks());
}
