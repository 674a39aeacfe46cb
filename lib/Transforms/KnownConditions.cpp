#include "Transforms/KnownConditions.h"
#include "Analysis/AffineIndex.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::skipShapeOps(Value value) {
  while (value.getDefiningOp() && isShapeOp(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

static bool masksNothing(vector::CreateMaskOp mask) {
  VectorType type = mask.getVectorType();
  return type.getRank() > 0 && !type.isScalable() &&
         llvm::all_of_zip(mask.getOperands(), type.getShape(),
                          [](Value size, int64_t lanes) {
                            return getConstantIntValue(size) >= lanes;
                          });
}

std::optional<bool> tile::getKnownCondition(Value condition) {
  if (auto mask = skipShapeOps(condition).getDefiningOp<vector::CreateMaskOp>();
      mask && masksNothing(mask))
    return true;
  APInt value;
  if (getElementTypeOrSelf(condition).isInteger(1) &&
      matchPattern(skipShapeOps(condition), m_ConstantInt(&value)))
    return value.isOne();
  return std::nullopt;
}

Value tile::getMask(Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([](PointerAccessOpInterface access) {
        MutableOperandRange mask = access.getMaskMutable();
        return mask.empty() ? Value() : mask[0].get();
      })
      .Case<VectorTransferOpInterface, vector::MaskOp, vector::MaskedLoadOp,
            vector::MaskedStoreOp, vector::GatherOp, vector::ScatterOp>(
          [](auto masked) { return masked.getMask(); })
      .Default([](Operation *) { return Value(); });
}

void KnownFacts::add(Comparison test, bool outcome) {
  if (test.getExpression())
    constraints.emplace_back(test, outcome);
  else
    conditions.insert({test.op->getResult(0), outcome});
}

void KnownFacts::add(const KnownFacts &other) {
  for (auto known : other.conditions)
    conditions.insert(known);
  llvm::append_range(constraints, other.constraints);
  llvm::append_range(inbounds, other.inbounds);
  llvm::append_range(choices, other.choices);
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

/// Replaces `op` with the ops of one of its regions, which may be empty.
static void inlineRegion(IRRewriter &rewriter, Operation *op, unsigned number) {
  if (op->getRegion(number).empty())
    return rewriter.eraseOp(op);
  Block *arm = &op->getRegion(number).front();
  Operation *yield = arm->getTerminator();
  rewriter.inlineBlockBefore(arm, op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
}

static void foldConstraints(IRRewriter &rewriter, affine::AffineIfOp branch) {
  IntegerSet set = branch.getIntegerSet();
  SmallVector<AffineExpr> open;
  SmallVector<bool> equalities;
  for (auto [expr, isEquality] :
       llvm::zip_equal(set.getConstraints(), set.getEqFlags())) {
    if (auto known = dyn_cast<AffineConstantExpr>(expr)) {
      if (isEquality ? known.getValue() != 0 : known.getValue() < 0)
        return inlineRegion(rewriter, branch, 1);
      continue;
    }
    open.push_back(expr);
    equalities.push_back(isEquality);
  }
  if (open.empty())
    return inlineRegion(rewriter, branch, 0);
  if (open.size() == set.getNumConstraints())
    return;
  set =
      IntegerSet::get(set.getNumDims(), set.getNumSymbols(), open, equalities);
  SmallVector<Value> operands(branch.getOperands());
  affine::canonicalizeSetAndOperands(&set, &operands);
  branch.setConditional(set, operands);
}

/// Whether `vector.load` and `vector.store` can stand in for a masked access.
static bool isContiguous(MemRefType buffer, VectorType lanes) {
  return lanes.getRank() == 1 && buffer.getRank() > 0 &&
         buffer.isLastDimUnitStride();
}

/// A gather or scatter has no form without a mask.
static void removeMask(IRRewriter &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  TypeSwitch<Operation *>(op)
      .Case([](PointerAccessOpInterface access) {
        access.getMaskMutable().clear();
        if (auto load = dyn_cast<LoadPtrOp>(*access))
          load.getPaddingMutable().clear();
      })
      .Case<vector::TransferReadOp, vector::TransferWriteOp>(
          [](auto transfer) { transfer.getMaskMutable().clear(); })
      .Case([&](vector::MaskOp) { inlineRegion(rewriter, op, 0); })
      .Case([&](vector::MaskedLoadOp load) {
        if (isContiguous(load.getMemRefType(), load.getVectorType()))
          rewriter.replaceOpWithNewOp<vector::LoadOp>(
              op, load.getVectorType(), load.getBase(), load.getIndices(),
              /*nontemporal=*/false, load.getAlignmentAttr());
      })
      .Case([&](vector::MaskedStoreOp store) {
        if (isContiguous(store.getMemRefType(), store.getVectorType()))
          rewriter.replaceOpWithNewOp<vector::StoreOp>(
              op, store.getValueToStore(), store.getBase(), store.getIndices(),
              /*nontemporal=*/false, store.getAlignmentAttr());
      });
}

static void foldKnownConditions(IRRewriter &rewriter, Operation *op) {
  if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op)) {
    foldLogic(rewriter, op);
  } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
    if (std::optional<bool> first = getKnownCondition(select.getCondition()))
      rewriter.replaceOp(op, op->getOperand(*first ? 1 : 2));
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    if (std::optional<bool> taken = getKnownCondition(branch.getCondition()))
      inlineRegion(rewriter, branch, *taken ? 0 : 1);
  } else if (auto branch = dyn_cast<affine::AffineIfOp>(op)) {
    foldConstraints(rewriter, branch);
  } else if (Value mask = getMask(op);
             mask && getKnownCondition(mask) == true) {
    removeMask(rewriter, op);
  }
}

/// Puts a constant in the place of a constraint, so the others keep theirs.
static void settleConstraint(affine::AffineIfOp branch, unsigned number,
                             bool holds) {
  IntegerSet set = branch.getIntegerSet();
  SmallVector<AffineExpr> exprs(set.getConstraints());
  exprs[number] = getAffineConstantExpr(holds ? 0 : -1, branch.getContext());
  branch.setIntegerSet(IntegerSet::get(set.getNumDims(), set.getNumSymbols(),
                                       exprs, set.getEqFlags()));
}

static void markInbounds(IRRewriter &rewriter, Operation *op, int64_t axis) {
  if (auto mask = dyn_cast<vector::CreateMaskOp>(op)) {
    rewriter.setInsertionPoint(op);
    return op->setOperand(axis, arith::ConstantIndexOp::create(
                                    rewriter, op->getLoc(),
                                    mask.getVectorType().getDimSize(axis)));
  }
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op)) {
    SmallVector<bool> inbounds = transfer.getInBoundsValues();
    inbounds[axis] = true;
    return op->setAttr(transfer.getInBoundsAttrName(),
                       rewriter.getBoolArrayAttr(inbounds));
  }
  auto access = cast<ViewAccessOpInterface>(op);
  // llvm::to_vector would turn the two iterators themselves into bools.
  SmallVector<bool> inbounds(access.getInboundsAttr()
                                 ? access.getInboundsAttr().asArrayRef()
                                 : ArrayRef<bool>());
  inbounds.resize(access.getIndices().size(), false);
  inbounds[axis] = true;
  access.setInboundsAttr(rewriter.getDenseBoolArrayAttr(inbounds));
}

static void choose(IRRewriter &rewriter, Operation *op, unsigned candidate) {
  AffineMap map = Extremum::match(op)->candidates;
  if (!map)
    return rewriter.replaceOp(op, op->getOperand(candidate));
  rewriter.setInsertionPoint(op);
  OpFoldResult chosen = affine::makeComposedFoldedAffineApply(
      rewriter, op->getLoc(), map.getSubMap(candidate),
      getAsOpFoldResult(op->getOperands()));
  rewriter.replaceOp(
      op, getValueOrCreateConstantIndexOp(rewriter, op->getLoc(), chosen));
}

/// A loop's index may have taken the place of a symbol, which it cannot be.
static void demoteSymbols(affine::AffineApplyOp apply) {
  AffineMap map = apply.getMap();
  SmallVector<Value> operands(apply.getMapOperands());
  if (llvm::all_of(apply.getSymbolOperands(), [](Value operand) {
        return affine::isValidSymbol(operand) || !affine::isValidDim(operand);
      }))
    return;
  affine::canonicalizeMapAndOperands(&map, &operands);
  apply.setMap(map);
  apply->setOperands(operands);
}

CountedLoop tile::specialize(OpBuilder &builder, CountedLoop loop,
                             const KnownFacts &facts) {
  IRMapping copies;
  auto copy = cast<CountedLoop>(builder.clone(*loop, copies));
  IRRewriter rewriter(OpBuilder::atBlockBegin(copy.getBody()));
  for (auto [condition, holds] : facts.conditions) {
    Type type = condition.getType();
    Value known = arith::ConstantOp::create(rewriter, condition.getLoc(),
                                            holds ? rewriter.getOneAttr(type)
                                                  : rewriter.getZeroAttr(type));
    copies.lookupOrDefault(condition).replaceUsesWithIf(
        known,
        [&](OpOperand &use) { return copy->isProperAncestor(use.getOwner()); });
  }
  for (auto [test, holds] : facts.constraints)
    settleConstraint(cast<affine::AffineIfOp>(copies.lookup(test.op)),
                     test.constraint, holds);
  for (auto [access, axis] : facts.inbounds)
    markInbounds(rewriter, copies.lookup(access), axis);
  for (auto [extremum, candidate] : facts.choices)
    choose(rewriter, copies.lookup(extremum), candidate);

  copy->walk([&](Operation *op) { foldKnownConditions(rewriter, op); });
  copy->walk(demoteSymbols);
  copy->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
  return copy;
}
