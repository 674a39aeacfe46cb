#include "Conversion/ScalarsToLLVM/Emitter.h"

using namespace mlir;
using namespace mlir::tile::scalars;

Emitter::Emitter(LLVM::LLVMFuncOp function, Target target, SymbolTable &symbols)
    : ImplicitLocOpBuilder(function.getLoc(), function.getContext()),
      function(function), target(target), symbols(symbols) {}

void Emitter::moveTo(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
}

Value Emitter::constant(TypedAttr value) {
  Value &cached = constants[value];
  if (!cached) {
    auto entry = OpBuilder::atBlockBegin(&function.front());
    cached = LLVM::ConstantOp::create(entry, function.getLoc(), value);
  }
  return cached;
}

Value Emitter::intConstant(Type type, int64_t value) {
  return constant(
      getIntegerAttr(type, APInt(type.getIntOrFloatBitWidth(), value,
                                 /*isSigned=*/true, /*implicitTrunc=*/true)));
}

Value Emitter::floatConstant(Type type, double value) {
  return constant(getFloatAttr(type, value));
}

Value Emitter::compare(LLVM::ICmpPredicate predicate, Value lhs, Value rhs) {
  return LLVM::ICmpOp::create(*this, predicate, lhs, rhs);
}

Value Emitter::compare(LLVM::FCmpPredicate predicate, Value lhs, Value rhs) {
  return LLVM::FCmpOp::create(*this, predicate, lhs, rhs);
}

Value Emitter::select(Value condition, Value ifTrue, Value ifFalse) {
  return make<LLVM::SelectOp>(ifTrue.getType(), {condition, ifTrue, ifFalse});
}

Value Emitter::bitcast(Value value, Type type) {
  return value.getType() == type ? value : make<LLVM::BitcastOp>(type, value);
}

Value Emitter::resize(Value value, unsigned bits, bool isSigned) {
  unsigned current = value.getType().getIntOrFloatBitWidth();
  Type type = getIntegerType(bits);
  if (bits == current)
    return value;
  if (bits < current)
    return make<LLVM::TruncOp>(type, value);
  return isSigned ? make<LLVM::SExtOp>(type, value)
                  : make<LLVM::ZExtOp>(type, value);
}

Value Emitter::intrinsic(const Twine &name, Type result, ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(*this, result, getStringAttr(name),
                                       operands)
      .getResult(0);
}

Value Emitter::libdevice(StringRef name, ValueRange operands) {
  Type type = operands.front().getType();
  StringAttr symbol = getStringAttr("__nv_" + name + (type.isF32() ? "f" : ""));
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(symbol);
  if (!callee) {
    OpBuilder detached(getContext());
    callee = LLVM::LLVMFuncOp::create(
        detached, function.getLoc(), symbol.getValue(),
        LLVM::LLVMFunctionType::get(type,
                                    SmallVector<Type>(operands.getTypes())));
    symbols.insert(callee, function->getIterator());
  }
  return LLVM::CallOp::create(*this, callee, operands).getResult();
}

Bits Bits::like(Operand operand) const {
  if (auto *known = std::get_if<int64_t>(&operand))
    return {*emitter, emitter->intConstant(value.getType(), *known)};
  return {*emitter, std::get<Value>(operand)};
}
