// Arithmetic on the host, from the few instructions that the machine has.

#include "Target/Sequence/Assembler.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile::sequence;
using enum Opcode;
using Result = std::optional<Register>;

namespace {
struct Scalars {
  Register apply(Opcode opcode, Register x, Register y) const {
    return assembler.compute(opcode, {x, y});
  }
  Register choose(Register test, Register x, Register y) const {
    return assembler.compute(Select, {test, x, y});
  }
  Register constant(int64_t number) const {
    return assembler.getConstant(number);
  }
  Register invert(Register truth) const {
    return apply(Xor, truth, constant(-1));
  }
  Register remainder(Opcode divide, Register x, Register y) const {
    return apply(Subtract, x, apply(Multiply, apply(divide, x, y), y));
  }
  /// -1 if the division leaves a remainder and its quotient has this sign.
  Register isInexact(Register x, Register y, bool isNegative) const {
    const Register differ = apply(Less, apply(Xor, x, y), constant(0));
    return apply(And, isNegative ? differ : invert(differ),
                 invert(apply(Equal, remainder(Divide, x, y), constant(0))));
  }
  Register floorDivide(Register x, Register y) const {
    return apply(Add, apply(Divide, x, y), isInexact(x, y, true));
  }
  Register ceilDivide(Register x, Register y) const {
    return apply(Subtract, apply(Divide, x, y), isInexact(x, y, false));
  }
  Register getUnsigned(size_t operand) const {
    return assembler.zeroExtend(operands[operand],
                                op->getOperand(operand).getType());
  }
  Register getF64(size_t operand) const {
    return op->getOperand(operand).getType().isF64()
               ? operands[operand]
               : assembler.compute(F32ToF64, operands[operand]);
  }
  /// One operation on f32 gives the same through f64.
  Register round(Register f64) const {
    return type.isF64() ? f64 : assembler.compute(F64ToF32, f64);
  }

  Register evaluate(AffineExpr expression, unsigned dimensions) const;
  Register compare(arith::CmpIPredicate predicate) const;
  Register compare(arith::CmpFPredicate predicate) const;
  Result translateAffine() const;
  Result translateInteger() const;
  Result translateFloat() const;

  Operation *op;
  ArrayRef<Register> operands;
  Assembler &assembler;
  Type type = op->getResult(0).getType();
};
} // namespace

Register Scalars::evaluate(AffineExpr expression, unsigned dimensions) const {
  if (auto number = dyn_cast<AffineConstantExpr>(expression))
    return constant(number.getValue());
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return operands[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return operands[dimensions + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expression);
  const Register x = evaluate(binary.getLHS(), dimensions),
                 y = evaluate(binary.getRHS(), dimensions);
  switch (binary.getKind()) {
  case AffineExprKind::Add:
    return apply(Add, x, y);
  case AffineExprKind::Mul:
    return apply(Multiply, x, y);
  case AffineExprKind::FloorDiv:
    return floorDivide(x, y);
  case AffineExprKind::CeilDiv:
    return ceilDivide(x, y);
  default:
    return apply(Subtract, x, apply(Multiply, floorDivide(x, y), y));
  }
}

Result Scalars::translateAffine() const {
  const AffineMap map = cast<AffineMapAttr>(op->getAttr("map")).getValue();
  Result best;
  for (const AffineExpr expression : map.getResults()) {
    const Register value = evaluate(expression, map.getNumDims());
    if (!best)
      best = value;
    else if (isa<affine::AffineMinOp>(op))
      best = choose(apply(Less, value, *best), value, *best);
    else
      best = choose(apply(Less, *best, value), value, *best);
  }
  return best;
}

/// Sign extension keeps the unsigned order too.
Register Scalars::compare(arith::CmpIPredicate predicate) const {
  using enum arith::CmpIPredicate;
  const Register a = operands[0], b = operands[1];
  switch (predicate) {
  case eq:
    return apply(Equal, a, b);
  case slt:
    return apply(Less, a, b);
  case sgt:
    return apply(Less, b, a);
  case ult:
    return apply(LessUnsigned, a, b);
  case ugt:
    return apply(LessUnsigned, b, a);
  default:
    return invert(compare(arith::invertPredicate(predicate)));
  }
}

Register Scalars::compare(arith::CmpFPredicate predicate) const {
  using enum arith::CmpFPredicate;
  const Register a = getF64(0), b = getF64(1);
  const Register less = apply(LessFloat, a, b), equal = apply(EqualFloat, a, b),
                 greater = apply(LessFloat, b, a);
  const Register unordered = invert(apply(Or, equal, apply(Or, less, greater)));
  Register result = constant(predicate == AlwaysTrue ? -1 : 0);
  const auto allow = [&](Register outcome,
                         std::initializer_list<arith::CmpFPredicate> those) {
    if (llvm::is_contained(those, predicate))
      result = apply(Or, result, outcome);
  };
  allow(less, {OLT, OLE, ONE, ORD, ULT, ULE, UNE});
  allow(equal, {OEQ, OLE, OGE, ORD, UEQ, ULE, UGE});
  allow(greater, {OGT, OGE, ONE, ORD, UGT, UGE, UNE});
  allow(unordered, {UEQ, UGT, UGE, ULT, ULE, UNE, UNO});
  return result;
}

/// The result may have bits past its width.
Result Scalars::translateInteger() const {
  using namespace arith;
  const Register a = operands.front(), b = operands.back();
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](AddIOp) { return apply(Add, a, b); })
      .Case([&](SubIOp) { return apply(Subtract, a, b); })
      .Case([&](MulIOp) { return apply(Multiply, a, b); })
      .Case([&](DivSIOp) { return apply(Divide, a, b); })
      .Case([&](RemSIOp) { return remainder(Divide, a, b); })
      .Case([&](FloorDivSIOp) { return floorDivide(a, b); })
      .Case([&](CeilDivSIOp) { return ceilDivide(a, b); })
      .Case([&](DivUIOp) {
        return apply(DivideUnsigned, getUnsigned(0), getUnsigned(1));
      })
      .Case([&](RemUIOp) {
        return remainder(DivideUnsigned, getUnsigned(0), getUnsigned(1));
      })
      .Case([&](CeilDivUIOp) {
        const Register x = getUnsigned(0), y = getUnsigned(1);
        return apply(
            Subtract, apply(DivideUnsigned, x, y),
            apply(LessUnsigned, constant(0), remainder(DivideUnsigned, x, y)));
      })
      .Case([&](AndIOp) { return apply(And, a, b); })
      .Case([&](OrIOp) { return apply(Or, a, b); })
      .Case([&](XOrIOp) { return apply(Xor, a, b); })
      .Case([&](ShLIOp) { return apply(ShiftLeft, a, b); })
      .Case([&](ShRSIOp) { return apply(ShiftRight, a, b); })
      .Case(
          [&](ShRUIOp) { return apply(ShiftRightUnsigned, getUnsigned(0), b); })
      .Case([&](MinSIOp) { return choose(apply(Less, a, b), a, b); })
      .Case([&](MaxSIOp) { return choose(apply(Less, a, b), b, a); })
      .Case([&](MinUIOp) { return choose(apply(LessUnsigned, a, b), a, b); })
      .Case([&](MaxUIOp) { return choose(apply(LessUnsigned, a, b), b, a); })
      .Case([&](CmpIOp test) { return compare(test.getPredicate()); })
      .Case<ExtSIOp, TruncIOp, IndexCastOp, BitcastOp>([&](auto) { return a; })
      .Case<ExtUIOp, IndexCastUIOp>([&](auto) { return getUnsigned(0); })
      .Default(std::nullopt);
}

Result Scalars::translateFloat() const {
  using namespace arith;
  const auto binary = [&](Opcode opcode) {
    return round(apply(opcode, getF64(0), getF64(1)));
  };
  const Opcode toFloat = type.isF64() ? I64ToF64 : I64ToF32;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](AddFOp) { return binary(AddFloat); })
      .Case([&](SubFOp) { return binary(SubtractFloat); })
      .Case([&](MulFOp) { return binary(MultiplyFloat); })
      .Case([&](DivFOp) { return binary(DivideFloat); })
      .Case([&](NegFOp) {
        return round(apply(Xor, getF64(0), constant(INT64_MIN)));
      })
      .Case([&](CmpFOp test) { return compare(test.getPredicate()); })
      .Case([&](ExtFOp) { return getF64(0); })
      .Case([&](TruncFOp cast) {
        return cast.getRoundingmode() ? std::nullopt : Result(round(getF64(0)));
      })
      .Case([&](SIToFPOp) { return apply(toFloat, operands[0], constant(0)); })
      .Case([&](UIToFPOp) {
        return apply(toFloat, getUnsigned(0), constant(-1));
      })
      .Case([&](FPToSIOp) { return apply(F64ToI64, getF64(0), constant(0)); })
      .Case([&](FPToUIOp) { return apply(F64ToI64, getF64(0), constant(-1)); })
      .Default(std::nullopt);
}

Result tile::sequence::translateScalarOp(Operation *op,
                                         ArrayRef<Register> operands,
                                         Assembler &assembler) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  const Scalars scalars{op, operands, assembler};
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return scalars.translateAffine();
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto real = dyn_cast<FloatAttr>(constant.getValue());
    const APInt bits = real ? real.getValue().bitcastToAPInt()
                            : cast<IntegerAttr>(constant.getValue()).getValue();
    return assembler.getConstant(bits.getSExtValue());
  }
  if (operands.empty())
    return std::nullopt;
  const auto isNative = [](Type type) {
    return type.isIntOrIndex() || type.isF32() || type.isF64();
  };
  Result result = scalars.translateInteger();
  if (!result && isNative(scalars.type) &&
      llvm::all_of(op->getOperandTypes(), isNative))
    result = scalars.translateFloat();
  return result ? Result(assembler.signExtend(*result, scalars.type)) : result;
}
