// ptxas expands each `div.rn.f32` into a reciprocal, five fma and a branch for
// the hard cases, so a row of divisions runs one after another. With y the
// nearest float to 1/d,
//
//   q = x * y;  r = d * q - x;  q - r * y
//
// with fused multiply-adds is the nearest float to x/d, as long as nothing
// overflows or underflows (Markstein's division step). One branch then serves a
// whole group, and falls back on `div.rn` outside that range.

#include "Conversion/ScalarsToLLVM/SharedDivisors.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using arith::CmpFPredicate;

/// Fewer do not pay for the range test. More would let one hard case slow down
/// too many others.
static constexpr size_t kMinGroup = 4, kMaxGroup = 32;

static Value constant(ImplicitLocOpBuilder &b, float value) {
  return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
}

/// Orders floats by magnitude as unsigned integers, with zero last.
static Value getSmallnessKey(ImplicitLocOpBuilder &b, Value value, Value one) {
  Value bits = arith::BitcastOp::create(b, one.getType(), value);
  return arith::SubIOp::create(b, arith::ShLIOp::create(b, bits, one), one);
}

/// Whether the reciprocal and each quotient are normal or zero, and each
/// remainder is far enough above the subnormals to lose nothing. A negative
/// divisor would give zeros the wrong sign.
static Value isInRange(ImplicitLocOpBuilder &b, ArrayRef<Value> dividends,
                       Value divisor, Value reciprocal) {
  Value one = arith::ConstantIntOp::create(b, 1, 32);
  Value least = getSmallnessKey(b, dividends.front(), one);
  Value greatest = math::AbsFOp::create(b, dividends.front());
  for (Value x : dividends.drop_front()) {
    least = arith::MinUIOp::create(b, least, getSmallnessKey(b, x, one));
    greatest =
        arith::MaximumFOp::create(b, greatest, math::AbsFOp::create(b, x));
  }
  Value leastAllowed = arith::MaximumFOp::create(
      b, constant(b, 0x1p-100F),
      arith::MulFOp::create(b, divisor, constant(b, 0x1p-124F)));

  auto isBelow = [&](Value lhs, Value rhs) -> Value {
    return arith::CmpFOp::create(b, CmpFPredicate::OLT, lhs, rhs);
  };
  Value inRange = arith::CmpIOp::create(b, arith::CmpIPredicate::uge, least,
                                        getSmallnessKey(b, leastAllowed, one));
  for (Value test : {isBelow(constant(b, 0x1p-120F), divisor),
                     isBelow(divisor, constant(b, 0x1p120F)),
                     isBelow(arith::MulFOp::create(b, greatest, reciprocal),
                             constant(b, 0x1p126F))})
    inRange = arith::AndIOp::create(b, inRange, test);
  return inRange;
}

static Value divideByReciprocal(ImplicitLocOpBuilder &b, Value x, Value divisor,
                                Value reciprocal) {
  Value quotient = arith::MulFOp::create(b, x, reciprocal);
  Value excess =
      math::FmaOp::create(b, divisor, quotient, arith::NegFOp::create(b, x));
  return math::FmaOp::create(b, arith::NegFOp::create(b, excess), reciprocal,
                             quotient);
}

static void rewriteGroup(ArrayRef<arith::DivFOp> group) {
  arith::DivFOp first = group.front();
  ImplicitLocOpBuilder b(first.getLoc(), first);
  Value divisor = first.getRhs();
  const SmallVector<Value> dividends = llvm::map_to_vector(
      group, [](arith::DivFOp op) -> Value { return op.getLhs(); });
  Value reciprocal = arith::DivFOp::create(b, constant(b, 1), divisor);
  auto choice = scf::IfOp::create(b, ValueRange(dividends).getTypes(),
                                  isInRange(b, dividends, divisor, reciprocal),
                                  /*withElseRegion=*/true);

  b.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(b, llvm::map_to_vector(dividends, [&](Value x) {
                         return divideByReciprocal(b, x, divisor, reciprocal);
                       }));

  SmallVector<Value> quotients;
  for (auto [index, result] : llvm::enumerate(choice.getResults())) {
    arith::DivFOp op = group[index];
    op.getResult().replaceAllUsesWith(result);
    op->moveBefore(choice.elseBlock(), choice.elseBlock()->end());
    quotients.push_back(op);
  }
  b.setInsertionPointToEnd(choice.elseBlock());
  scf::YieldOp::create(b, quotients);
}

static bool isCandidate(arith::DivFOp op) {
  if (!op || !op.getType().isF32() ||
      op.getFastmath() != arith::FastMathFlags::none)
    return false;
  // LLVM turns division by a power of two into a product.
  APFloat divisor(0.0F);
  return !matchPattern(op.getRhs(), m_ConstantFloat(&divisor)) ||
         (!divisor.isNegative() && !divisor.getExactInverse(nullptr));
}

using Group = SmallVector<arith::DivFOp>;

/// Sorts each run of adjacent, independent divisions by divisor.
static void findGroups(Block &block, SmallVector<Group> &groups) {
  llvm::MapVector<Value, Group> byDivisor;
  DenseSet<Value> quotients;
  for (Operation &op : block) {
    auto division = dyn_cast<arith::DivFOp>(op);
    const bool joins = isCandidate(division);
    if (!joins || quotients.contains(division.getLhs()) ||
        quotients.contains(division.getRhs())) {
      for (auto &[divisor, group] : byDivisor.takeVector())
        groups.push_back(std::move(group));
      quotients.clear();
    }
    if (joins) {
      byDivisor[division.getRhs()].push_back(division);
      quotients.insert(division);
    }
  }
}

void tile::scalars::shareReciprocals(Operation *root) {
  SmallVector<Group> groups;
  root->walk([&](Block *block) { findGroups(*block, groups); });
  for (ArrayRef<arith::DivFOp> rest : groups)
    while (rest.size() >= kMinGroup) {
      const size_t count = std::min(rest.size(), kMaxGroup);
      rewriteGroup(rest.take_front(count));
      rest = rest.drop_front(count);
    }
}
