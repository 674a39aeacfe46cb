#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `token` is a join that only another join in its block uses.
static bool isInnerJoin(Value token) {
  if (!token.getDefiningOp<JoinTokensOp>() || !token.hasOneUse())
    return false;
  Operation *user = *token.user_begin();
  return isa<JoinTokensOp>(user) && user->getBlock() == token.getParentBlock();
}

/// Takes in a whole tree of inner joins, and drops the tokens that add nothing:
/// fresh ones, repeats, and those that another one directly follows.
static LogicalResult flattenJoin(JoinTokensOp join, PatternRewriter &rewriter) {
  if (isInnerJoin(join))
    return rewriter.notifyMatchFailure(join, "its user takes it in");
  SetVector<Value> tokens;
  auto pending = llvm::to_vector(llvm::reverse(join.getTokens()));
  while (!pending.empty()) {
    Value token = pending.pop_back_val();
    if (isInnerJoin(token))
      llvm::append_range(pending,
                         llvm::reverse(token.getDefiningOp()->getOperands()));
    else
      tokens.insert(token);
  }
  DenseSet<Value> implied;
  for (Value token : tokens) {
    Operation *producer = token.getDefiningOp();
    if (isa_and_present<MakeTokenOp>(producer))
      implied.insert(token);
    else if (isa_and_present<JoinTokensOp>(producer))
      implied.insert_range(producer->getOperands());
    else if (producer)
      implied.insert(getInputToken(producer));
  }
  tokens.set_subtract(implied);
  if (tokens.size() > 1 && llvm::equal(tokens, join.getTokens()))
    return rewriter.notifyMatchFailure(join, "is flat and minimal");
  TileBuilder builder(join, rewriter.getListener());
  rewriter.replaceOp(join, builder.join(tokens.getArrayRef()));
  return success();
}

/// A weak load of which only the token is used passes its own token on.
template <typename LoadOp>
static LogicalResult dropUnusedLoad(LoadOp load, PatternRewriter &rewriter) {
  if (!isWeakLoad(load) || !load.getResult().use_empty())
    return rewriter.notifyMatchFailure(load, "is not weak, or is used");
  TileBuilder builder(load, rewriter.getListener());
  Value token = load.getToken();
  rewriter.replaceAllUsesWith(load.getResultToken(), builder.join(token));
  rewriter.eraseOp(load);
  return success();
}

/// Whether `carried` only leads from the weak loads of one iteration to those
/// of the next.
static bool onlyChainsLoads(scf::ForOp loop, BlockArgument carried) {
  OpOperand *yielded = loop.getTiedLoopYieldedValue(carried);
  SetVector<Value> chain;
  chain.insert(carried);
  bool hasLoad = false;
  for (size_t next = 0; next < chain.size(); ++next) {
    for (OpOperand &use : chain[next].getUses()) {
      Operation *user = use.getOwner();
      if (&use == yielded)
        continue;
      if (!isWeakLoad(user) && !isa<JoinTokensOp>(user))
        return false;
      hasLoad |= isWeakLoad(user);
      chain.insert(user->getResults().back());
    }
  }
  // A token from elsewhere could bring the order of a store with it.
  auto isInChain = [&](Value token) { return chain.contains(token); };
  return hasLoad && isInChain(yielded->get()) &&
         llvm::all_of(chain, [&](Value token) {
           auto join = token.getDefiningOp<JoinTokensOp>();
           return !join || llvm::all_of(join.getTokens(), isInChain);
         });
}

/// Lets such loads follow the token from before the loop, so that they can be
/// prefetched. The carried token still collects them for what comes after.
static LogicalResult unchainLoads(scf::ForOp loop, PatternRewriter &rewriter) {
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    if (!isa<TokenType>(carried.getType()) || !onlyChainsLoads(loop, carried))
      continue;
    rewriter.replaceAllUsesWith(carried, loop.getTiedLoopInit(carried)->get());
    OpOperand *yielded = loop.getTiedLoopYieldedValue(carried);
    TileBuilder builder(yielded->getOwner(), rewriter.getListener());
    Value all = builder.join({carried, yielded->get()});
    rewriter.modifyOpInPlace(yielded->getOwner(), [&] { yielded->set(all); });
    return success();
  }
  return rewriter.notifyMatchFailure(loop, "chains no loads");
}

void tile::populateTokenPatterns(RewritePatternSet &patterns) {
  patterns.add(flattenJoin);
  patterns.add(dropUnusedLoad<LoadViewOp>);
  patterns.add(dropUnusedLoad<LoadPtrOp>);
  patterns.add(unchainLoads);
}
