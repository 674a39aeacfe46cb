#include "Dialect/Tile/Canonicalization.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/Utils/InferIntRangeCommon.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Each round gives correct IR, so stopping early only leaves some slack.
constexpr int kMaxRounds = 8;

void tile::applyWithFolds(Operation *root,
                          const FrozenRewritePatternSet &patterns) {
  pinSaturatingCasts(root);
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  (void)applyPatternsGreedily(root, patterns, config);
}

void tile::replaceWithBlock(RewriterBase &rewriter, Operation *op, Block *block,
                            ValueRange arguments) {
  Operation *terminator = block->getTerminator();
  rewriter.inlineBlockBefore(block, op, arguments);
  // The operands that come first, if any, steer control flow.
  rewriter.replaceOp(op,
                     terminator->getOperands().take_back(op->getNumResults()));
  rewriter.eraseOp(terminator);
}

static LogicalResult resolveBranch(scf::IfOp branch,
                                   PatternRewriter &rewriter) {
  if (matchPattern(branch.getCondition(), m_One()))
    replaceWithBlock(rewriter, branch, branch.thenBlock());
  else if (!matchPattern(branch.getCondition(), m_Zero()))
    return rewriter.notifyMatchFailure(branch, "the condition varies");
  else if (branch.elseBlock())
    replaceWithBlock(rewriter, branch, branch.elseBlock());
  else
    rewriter.eraseOp(branch);
  return success();
}

/// `scf.if %c { yield true } else { yield false }` is `%c`. Such flags come
/// from `break` and `continue`.
static LogicalResult forwardCondition(scf::IfOp branch,
                                      PatternRewriter &rewriter) {
  for (const Channel &channel : getChannels(branch)) {
    Value flag = channel.sinks.front();
    APInt ifTrue;
    APInt ifFalse;
    if (flag.use_empty() || !flag.getType().isInteger(1) ||
        !matchPattern(channel.sources[0]->get(), m_ConstantInt(&ifTrue)) ||
        !matchPattern(channel.sources[1]->get(), m_ConstantInt(&ifFalse)) ||
        ifTrue == ifFalse)
      continue;
    TileBuilder builder(branch, rewriter.getListener());
    rewriter.replaceAllUsesWith(
        flag, builder.createOrFold<arith::XOrIOp>(
                  branch.getCondition(),
                  builder.fill(flag.getType(), ifFalse.isOne() ? 1 : 0)));
    return success();
  }
  return rewriter.notifyMatchFailure(branch, "yields no constant flags");
}

static LogicalResult resolveShortLoop(scf::ForOp loop,
                                      PatternRewriter &rewriter) {
  APInt lower;
  APInt upper;
  if (!matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) ||
      !matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)))
    return rewriter.notifyMatchFailure(loop, "a bound varies");
  if (loop.getUnsignedCmp() ? lower.uge(upper) : lower.sge(upper)) {
    rewriter.replaceOp(loop, loop.getInitArgs());
    return success();
  }
  // The distance between the bounds always fits when read as unsigned.
  APInt step;
  if (!matchPattern(loop.getStep(), m_ConstantInt(&step)) ||
      (upper - lower).ugt(step))
    return rewriter.notifyMatchFailure(loop, "may run more than once");
  SmallVector<Value> arguments{loop.getLowerBound()};
  llvm::append_range(arguments, loop.getInitArgs());
  replaceWithBlock(rewriter, loop, loop.getBody(), arguments);
  return success();
}

/// The values that `value` can have, if it is a constant or a loop's index.
static std::optional<ConstantIntRanges> getRange(Value value) {
  APInt least;
  if (!value.getType().isInteger())
    return std::nullopt;
  if (matchPattern(value, m_ConstantInt(&least)))
    return ConstantIntRanges::constant(least);
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  if (!loop || loop.getUnsignedCmp() ||
      !matchPattern(loop.getLowerBound(), m_ConstantInt(&least)))
    return std::nullopt;
  APInt end = APInt::getSignedMaxValue(least.getBitWidth());
  matchPattern(loop.getUpperBound(), m_ConstantInt(&end));
  if (end.sle(least))
    return std::nullopt;
  return ConstantIntRanges::fromSigned(least, end - 1);
}

static LogicalResult compareIndex(arith::CmpIOp compare,
                                  PatternRewriter &rewriter) {
  std::optional<ConstantIntRanges> lhs = getRange(compare.getLhs());
  std::optional<ConstantIntRanges> rhs = getRange(compare.getRhs());
  std::optional<bool> outcome;
  if (lhs && rhs)
    outcome = intrange::evaluatePred(
        static_cast<intrange::CmpPredicate>(compare.getPredicate()), *lhs,
        *rhs);
  if (!outcome)
    return rewriter.notifyMatchFailure(compare, "the bounds do not decide it");
  rewriter.replaceOpWithNewOp<arith::ConstantIntOp>(compare, *outcome, 1);
  return success();
}

static LogicalResult resolveEndedLoop(scf::WhileOp loop,
                                      PatternRewriter &rewriter) {
  if (!matchPattern(loop.getConditionOp().getCondition(), m_Zero()))
    return rewriter.notifyMatchFailure(loop, "may go on");
  replaceWithBlock(rewriter, loop, loop.getBeforeBody(), loop.getInits());
  return success();
}

template <typename Op>
static LogicalResult bypassChannels(Op op, PatternRewriter &rewriter) {
  return success(bypassUnchangingChannels(rewriter, op));
}

/// However a tile filled with one scalar is rearranged, it is a broadcast.
template <typename ShapeOp>
static LogicalResult refillSplat(ShapeOp op, PatternRewriter &rewriter) {
  Operation *producer = op.getSource().getDefiningOp();
  if (!isa_and_present<BroadcastOp, ReshapeOp>(producer) ||
      isa<TensorType>(producer->getOperand(0).getType()))
    return rewriter.notifyMatchFailure(op, "the source is no splat");
  rewriter.replaceOpWithNewOp<BroadcastOp>(op, op.getType(),
                                           producer->getOperand(0));
  return success();
}

void tile::simplify(Operation *root) {
  RewritePatternSet set(root->getContext());
  set.add(resolveBranch);
  set.add(forwardCondition);
  set.add(resolveShortLoop);
  set.add(compareIndex);
  set.add(resolveEndedLoop);
  set.add(bypassChannels<scf::ForOp>);
  set.add(bypassChannels<scf::IfOp>);
  set.add(bypassChannels<scf::WhileOp>);
  set.add(refillSplat<BroadcastOp>);
  set.add(refillSplat<ExtractOp>);
  set.add(refillSplat<PermuteOp>);
  set.add(refillSplat<ReshapeOp>);
  populateTokenPatterns(set);
  const FrozenRewritePatternSet patterns(std::move(set));

  IRRewriter rewriter(root->getContext());
  bool changed = true;
  for (int round = 0; changed && round < kMaxRounds; ++round) {
    applyWithFolds(root, patterns);
    DominanceInfo dominance(root);
    eliminateCommonSubExpressions(rewriter, dominance, root, &changed);
    changed |= eraseDeadValues(root);
  }
}

namespace {
struct Simplify final : tile::impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override { simplify(getOperation()); }
};
} // namespace
