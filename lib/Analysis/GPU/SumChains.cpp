#include "Analysis/GPU/SumChains.h"
#include "Analysis/GPU/Replay.h"
#include "Analysis/RareBranches.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;

std::optional<StringRef>
tile_gpu::findTcgen05Obstacle(Operation *mma, const tile::Target &target) {
  BufferType sums = tmem::getMatrixBuffer(tile::withElementType(
      mma->getResult(0).getType(), Float32Type::get(mma->getContext())));
  if (!sums)
    return "tcgen05 needs at least 64 rows and 16 columns, and sums that fit "
           "in tensor memory";
  if (isa<ScaledMmaOp>(mma) && sums.getShape().end()[-2] < tmem::kMaxRows)
    return "tcgen05 needs at least 128 rows for scales";
  if (isa<tile::MmaIOp>(mma) && !target.has(tile::Feature::Tcgen05Int8))
    return "tcgen05 takes no integers on this target";
  if (tile::runsRarely(mma))
    return "it runs too rarely to be given tensor memory";
  if (Replay replay; replay.add(mma, {}) || replay.hasTiles())
    return "the warp that would issue tcgen05 cannot tell how often it runs";
  return std::nullopt;
}

bool tile_gpu::usesTcgen05(Operation *op) {
  auto plan = getPlan<MmaAttr>(op);
  return plan && plan.getPath() == MmaPath::Tcgen05;
}

bool tile_gpu::issuesMmas(Region &role) {
  return role.walk([](Tcgen05MmaOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// Only MMAs of one kind are sure to run in order (PTX ISA, "Pipelined tcgen05
/// Instructions").
static bool areOfOneKind(Operation *a, Operation *b) {
  return a->getName() == b->getName() &&
         llvm::all_of_zip(
             a->getOperands(), b->getOperands(), [](Value x, Value y) {
               return getElementTypeOrSelf(x) == getElementTypeOrSelf(y);
             });
}

static SmallVector<OpOperand *> getUsesIn(Block *block, Value sum) {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(sum.getUses()), [&](OpOperand *use) {
        return block->findAncestorOpInBlock(*use->getOwner()) != nullptr;
      });
}

static Value follow(Value sum, Block *block, SumChain &chain);

/// The operand of the terminator of `block` that `sum` goes on to, or null.
static OpOperand *followToEnd(Value sum, Block *block, SumChain &chain) {
  SmallVector<OpOperand *> uses = getUsesIn(block, follow(sum, block, chain));
  return uses.size() == 1 && uses[0]->getOwner() == block->getTerminator()
             ? uses[0]
             : nullptr;
}

// These give the sum after an op, and add that op to the chain. Or else they
// give null, and leave the chain as it is.

static Value passUse(OpOperand &use, SumChain &chain) {
  Operation *op = use.getOwner();
  if (usesTcgen05(op) && use.getOperandNumber() == 2 &&
      (chain.mmas.empty() || areOfOneKind(chain.mmas.front(), op))) {
    chain.mmas.push_back(op);
    return op->getResult(0);
  }
  auto loop = dyn_cast<scf::ForOp>(op);
  BlockArgument argument = loop ? loop.getTiedLoopRegionIterArg(&use) : nullptr;
  SumChain longer = chain;
  if (!argument ||
      followToEnd(argument, loop.getBody(), longer) !=
          loop.getTiedLoopYieldedValue(argument) ||
      longer.mmas.size() == chain.mmas.size())
    return nullptr;
  chain = longer;
  chain.carried.append({argument, loop.getTiedLoopResult(argument)});
  return chain.carried.back();
}

static Value passBranch(Value sum, scf::IfOp branch, SumChain &chain) {
  if (branch.getNumResults() == 0)
    return nullptr;
  SumChain longer = chain;
  OpOperand *first = followToEnd(sum, branch.thenBlock(), longer);
  OpOperand *second = followToEnd(sum, branch.elseBlock(), longer);
  if (!first || !second ||
      first->getOperandNumber() != second->getOperandNumber())
    return nullptr;
  chain = longer;
  return chain.carried.emplace_back(
      branch.getResult(first->getOperandNumber()));
}

/// The last value of the chain in `block`.
static Value follow(Value sum, Block *block, SumChain &chain) {
  for (;;) {
    SmallVector<OpOperand *> uses = getUsesIn(block, sum);
    auto users = llvm::map_to_vector(uses, [&](OpOperand *use) {
      return block->findAncestorOpInBlock(*use->getOwner());
    });
    Value next;
    if (uses.size() == 1 && uses[0]->getOwner() == users[0])
      next = passUse(*uses[0], chain);
    else if (!users.empty() && llvm::all_equal(users) &&
             isa<scf::IfOp>(users[0]))
      next = passBranch(sum, cast<scf::IfOp>(users[0]), chain);
    if (!next)
      return sum;
    sum = next;
  }
}

SmallVector<SumChain, 0> tile_gpu::findSumChains(tile::EntryOp kernel) {
  SmallVector<SumChain, 0> chains;
  DenseSet<Operation *> taken;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      SumChain chain{&use};
      Value sum = passUse(use, chain);
      if (!sum || taken.contains(chain.mmas.front()))
        continue;
      chain.end = follow(sum, op->getBlock(), chain);
      taken.insert_range(chain.mmas);
      chains.push_back(chain);
    }
  });
  return chains;
}
