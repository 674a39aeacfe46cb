#include "Conversion/LinalgToTile/Reductions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

DenseSet<Value> from_linalg::getBodySlice(linalg::GenericOp op,
                                          ValueRange roots) {
  DenseSet<Value> slice(roots.begin(), roots.end());
  for (Operation &inner : llvm::reverse(op.getBody()->without_terminator()))
    if (llvm::any_of(inner.getResults(),
                     [&](Value result) { return slice.contains(result); }))
      slice.insert_range(inner.getOperands());
  return slice;
}

static bool isOrdinaryFloat(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

/// Sums of 16-bit floats would soon stop growing.
static Type getSumType(Type type) {
  return type.isF16() || type.isBF16() ? Float32Type::get(type.getContext())
                                       : type;
}

/// Null unless `op` is associative and commutative.
static TypedAttr getNeutral(Operation *op) {
  Type type = op->getResult(0).getType();
  if (!isOrdinaryFloat(type) && !type.isInteger())
    return nullptr;
  // Upstream's +0 would turn a sum of -0s into +0.
  if (isa<arith::AddFOp>(op))
    return FloatAttr::get(getSumType(type), -0.0);
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
    return FloatAttr::get(
        type, APFloat::getQNaN(cast<FloatType>(type).getFloatSemantics()));
  if (isa<arith::MulFOp, arith::MaximumFOp, arith::MinimumFOp, arith::AddIOp,
          arith::MulIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
          arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp>(op)) {
    // Under fast-math flags, upstream would give a finite limit.
    OwningOpRef<Operation *> plain = op->clone();
    if (auto flags = dyn_cast<arith::ArithFastMathInterface>(*plain))
      plain->setAttr(flags.getFastMathAttrName(),
                     arith::FastMathFlagsAttr::get(op->getContext(),
                                                   arith::FastMathFlags::none));
    return arith::getNeutralElement(*plain).value_or(nullptr);
  }
  return nullptr;
}

SmallVector<Combiner> from_linalg::matchCombiners(linalg::GenericOp op) {
  SmallVector<Combiner> combiners;
  for (auto [soFar, next] :
       llvm::zip_equal(op.getRegionOutputArgs(),
                       op.getBody()->getTerminator()->getOperands())) {
    Operation *combiner = next.getDefiningOp();
    if (!soFar.hasOneUse() || !next.hasOneUse() ||
        *soFar.user_begin() != combiner)
      return {};
    TypedAttr neutral = getNeutral(combiner);
    if (!neutral)
      return {};
    combiners.push_back({combiner,
                         combiner->getOperand(combiner->getOperand(0) == soFar),
                         neutral});
  }
  return combiners;
}

static llvm::SmallBitVector getLoopsOf(linalg::GenericOp op, Value value) {
  llvm::SmallBitVector loops(op.getNumLoops());
  for (Value part : getBodySlice(op, value)) {
    if (auto index = part.getDefiningOp<linalg::IndexOp>())
      loops.set(index.getDim());
    auto element = dyn_cast<BlockArgument>(part);
    if (element && element.getOwner() == op.getBody())
      loops |= ~getUnusedDimsBitVector(
          op.getMatchingIndexingMap(op.getMatchingOpOperand(element)));
  }
  return loops;
}

/// Fills in the operands and types; false if no MMA op has them.
static bool matchOperands(Operation *multiply, Contraction &contraction) {
  Type result = multiply->getResult(0).getType();
  Operation *lhs = contraction.lhs.getDefiningOp();
  Operation *rhs = contraction.rhs.getDefiningOp();
  bool areWidened =
      isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(lhs) &&
      isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(rhs) &&
      lhs->getOperand(0).getType() == rhs->getOperand(0).getType();
  Type narrow = areWidened ? lhs->getOperand(0).getType() : result;
  bool takesNarrow =
      result.isInteger()
          ? result.isInteger(32) && narrow.isInteger(8)
          : !result.isF64() && isa<Float16Type, BFloat16Type, FloatTF32Type,
                                   Float8E4M3FNType, Float8E5M2Type>(narrow);
  if (areWidened && takesNarrow) {
    auto getSignedness = [](Operation *extension) {
      return isa<arith::ExtUIOp>(extension) ? Signedness::Unsigned
                                            : Signedness::Signed;
    };
    contraction.lhs = lhs->getOperand(0);
    contraction.rhs = rhs->getOperand(0);
    contraction.lhsSignedness = getSignedness(lhs);
    contraction.rhsSignedness = getSignedness(rhs);
  }
  contraction.accumulator = getSumType(result);
  return takesNarrow || !result.isInteger();
}

std::optional<Contraction> from_linalg::matchContraction(linalg::GenericOp op) {
  SmallVector<Combiner> combiners = matchCombiners(op);
  if (combiners.size() != 1 ||
      !isa<arith::AddFOp, arith::AddIOp>(combiners[0].op))
    return std::nullopt;
  Operation *multiply = combiners[0].term.getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(multiply))
    return std::nullopt;

  Contraction contraction{.lhs = multiply->getOperand(0),
                          .rhs = multiply->getOperand(1)};
  llvm::SmallBitVector ofLhs = getLoopsOf(op, contraction.lhs);
  llvm::SmallBitVector ofRhs = getLoopsOf(op, contraction.rhs);
  llvm::SmallBitVector reduced =
      getUnusedDimsBitVector(op.getIndexingMapsArray().back());
  int m = (ofLhs & ~ofRhs & ~reduced).find_last();
  int n = (ofRhs & ~ofLhs & ~reduced).find_last();
  int k = (ofLhs & ofRhs & reduced).find_last();
  if (m < 0 || n < 0 || k < 0 || !matchOperands(multiply, contraction))
    return std::nullopt;
  std::tie(contraction.m, contraction.n, contraction.k) = std::tuple(m, n, k);
  return contraction;
}
