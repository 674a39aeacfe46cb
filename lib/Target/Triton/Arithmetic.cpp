// Element-wise ops. Where Triton takes an approximate instruction for f32, so
// do we.

#include "Target/Triton/Conversions.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

void triton::allowContraction(EntryOp kernel) {
  kernel.walk([](Operation *op) {
    if (isa<arith::AddFOp, arith::MulFOp, arith::SubFOp>(op))
      op->setAttr("fastmath",
                  arith::FastMathFlagsAttr::get(
                      op->getContext(), arith::FastMathFlags::contract));
  });
}

template <typename From, typename To, Rounding Mode, bool Flushes>
static Replacement approximate(TileBuilder &b, From op) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return b.clone(*op)->getResult(0);
  typename To::Properties properties;
  properties.rounding = b.getAttr<RoundingAttr>(Mode);
  properties.flush_to_zero = Flushes ? b.getUnitAttr() : nullptr;
  return To::create(b, op->getResultTypes(), op->getOperands(), properties)
      ->getResult(0);
}

/// Kernels divide by the zeros that pad a masked load, and drop the result.
template <typename Division>
static Replacement convertDivision(TileBuilder &b, Division op) {
  Value divisor = op.getRhs();
  if (!getShapeOf(divisor).empty() &&
      !isa_and_present<arith::ConstantOp, BroadcastOp>(divisor.getDefiningOp()))
    divisor = arith::SelectOp::create(
        b,
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, divisor,
                              b.zero(op.getType())),
        b.fill(op.getType(), 1), divisor);
  return Division::create(b, op.getLhs(), divisor).getResult();
}

/// An op that only changes its name.
template <typename From, typename To>
static Replacement rename(TileBuilder &b, From op) {
  return To::create(b, op->getResultTypes(), op->getOperands())->getResult(0);
}

static Replacement convertBitcast(TileBuilder &b, tt::BitcastOp op) {
  if (isa<PointerType>(getElementTypeOrSelf(op.getType())))
    return rename<tt::BitcastOp, PtrToPtrOp>(b, op);
  return rename<tt::BitcastOp, BitcastOp>(b, op);
}

static Replacement convertFpToFp(TileBuilder &b, tt::FpToFpOp op) {
  return convertFloats(b, op.getSrc(), getElementTypeOrSelf(op.getType()),
                       op.getRounding() == tt::Narrowing::Zero
                           ? Rounding::Zero
                           : Rounding::NearestEven);
}

static Replacement convertClamp(TileBuilder &b, tt::ClampOp op) {
  if (op.getPropagateNan() == tt::NaNs::Propagated)
    return Value(arith::MinimumFOp::create(
        b, arith::MaximumFOp::create(b, op.getX(), op.getMin()), op.getMax()));
  return Value(arith::MinNumFOp::create(
      b, arith::MaxNumFOp::create(b, op.getX(), op.getMin()), op.getMax()));
}

static Replacement convertMulHigh(TileBuilder &b, tt::MulHighOp op) {
  return arith::MulUIExtendedOp::create(b, op.getX(), op.getY()).getHigh();
}

void triton::addArithmetic(Conversions &conversions) {
  conversions.add(approximate<arith::DivFOp, DivFOp, Rounding::Full, false>);
  conversions.add(approximate<math::ExpOp, ExpOp, Rounding::Approx, false>);
  conversions.add(approximate<math::Exp2Op, Exp2Op, Rounding::Approx, true>);
  conversions.add(approximate<math::RsqrtOp, RsqrtOp, Rounding::Approx, true>);
  conversions.add(approximate<math::SqrtOp, SqrtOp, Rounding::Approx, true>);
  conversions.add(rename<tt::AddPtrOp, OffsetOp>);
  conversions.add(rename<tt::IntToPtrOp, IntToPtrOp>);
  conversions.add(rename<tt::PreciseDivOp, arith::DivFOp>);
  conversions.add(rename<tt::PreciseSqrtOp, math::SqrtOp>);
  conversions.add(rename<tt::PtrToIntOp, PtrToIntOp>);
  conversions.add(convertBitcast);
  conversions.add(convertClamp);
  conversions.add(convertDivision<arith::DivSIOp>);
  conversions.add(convertDivision<arith::DivUIOp>);
  conversions.add(convertDivision<arith::RemSIOp>);
  conversions.add(convertDivision<arith::RemUIOp>);
  conversions.add(convertFpToFp);
  conversions.add(convertMulHigh);
}
