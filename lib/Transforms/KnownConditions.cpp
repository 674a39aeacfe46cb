#include "Transforms/KnownConditions.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::skipShapeOps(Value value) {
  while (
      isa_and_present<BroadcastOp, ReshapeOp, PermuteOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

std::optional<bool> tile::getKnownCondition(Value condition) {
  APInt value;
  if (getElementTypeOrSelf(condition).isInteger(1) &&
      matchPattern(skipShapeOps(condition), m_ConstantInt(&value)))
    return value.isOne();
  return std::nullopt;
}

std::optional<MutableOperandRange> tile::getMaskOperand(Operation *op) {
  auto access = dyn_cast<PointerAccessOpInterface>(op);
  return access ? std::optional(access.getMaskMutable()) : std::nullopt;
}

static void foldLogic(IRRewriter &rewriter, Operation *op) {
  Value known = op->getOperand(0), other = op->getOperand(1);
  if (!getKnownCondition(known))
    std::swap(known, other);
  std::optional<bool> value = getKnownCondition(known);
  if (!value)
    return;
  bool identity = isa<arith::AndIOp>(op);
  if (*value == identity)
    return rewriter.replaceOp(op, other);
  if (!isa<arith::XOrIOp>(op))
    return rewriter.replaceOp(op, known);
  if (std::optional<bool> flipped = getKnownCondition(other)) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, *flipped ? rewriter.getZeroAttr(other.getType())
                     : rewriter.getOneAttr(other.getType()));
  }
}

static void inlineBranch(IRRewriter &rewriter, scf::IfOp branch, bool taken) {
  Block *arm = taken ? branch.thenBlock() : branch.elseBlock();
  if (!arm)
    return rewriter.eraseOp(branch);
  Operation *yield = arm->getTerminator();
  rewriter.inlineBlockBefore(arm, branch);
  rewriter.replaceOp(branch, yield->getOperands());
  rewriter.eraseOp(yield);
}

void tile::foldKnownConditions(scf::ForOp loop) {
  IRRewriter rewriter(loop.getContext());
  loop.walk([&](Operation *op) {
    if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op)) {
      foldLogic(rewriter, op);
    } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
      if (std::optional<bool> first = getKnownCondition(select.getCondition()))
        rewriter.replaceOp(op, op->getOperand(*first ? 1 : 2));
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      if (std::optional<bool> taken = getKnownCondition(branch.getCondition()))
        inlineBranch(rewriter, branch, *taken);
    } else if (auto mask = getMaskOperand(op)) {
      if (mask->empty() || getKnownCondition((*mask)[0].get()) != true)
        return;
      mask->clear();
      if (auto load = dyn_cast<LoadPtrOp>(op))
        load.getPaddingMutable().clear();
    }
  });
}

void tile::eraseUnusedOps(scf::ForOp loop) {
  loop->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
}
