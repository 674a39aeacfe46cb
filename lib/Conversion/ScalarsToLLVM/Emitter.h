// Short spellings for the llvm ops that scalar lowering creates.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_EMITTER_H
#define TILE_CONVERSION_SCALARSTOLLVM_EMITTER_H

#include "TileDialect/Support/Target.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <variant>

namespace mlir::tile::scalars {

class Emitter : public ImplicitLocOpBuilder {
public:
  Emitter(LLVM::LLVMFuncOp function, Target target, SymbolTable &symbols);

  /// New ops go before `op` and take its location.
  void moveTo(Operation *op);
  const Target &getTarget() const { return target; }

  template <typename Op>
  Value make(Type result, ValueRange operands) {
    return Op::create(*this, TypeRange(result), operands,
                      ArrayRef<NamedAttribute>());
  }
  /// `make` with the type of the first operand.
  template <typename Op>
  Value apply(ValueRange operands) {
    return make<Op>(operands.front().getType(), operands);
  }

  Value constant(TypedAttr value);
  /// `value`, cut to the width of `type`.
  Value intConstant(Type type, int64_t value);
  Value floatConstant(Type type, double value);

  Value compare(LLVM::ICmpPredicate predicate, Value lhs, Value rhs);
  Value compare(LLVM::FCmpPredicate predicate, Value lhs, Value rhs);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value bitcast(Value value, Type type);
  /// Extends or truncates an integer.
  Value resize(Value value, unsigned bits, bool isSigned = false);

  Value intrinsic(const Twine &name, Type result, ValueRange operands);
  /// Calls libdevice's function `name` for the first operand's type, f32 or
  /// f64.
  Value libdevice(StringRef name, ValueRange operands);

private:
  LLVM::LLVMFuncOp function;
  Target target;
  SymbolTable &symbols;
  DenseMap<Attribute, Value> constants;
};

/// An unsigned integer whose operators emit code.
class Bits {
public:
  Bits(Emitter &emitter, Value value) : emitter(&emitter), value(value) {}
  operator Value() const { return value; }

  /// A value or a constant of the left operand's type.
  using Operand = std::variant<Value, int64_t>;

  Bits operator+(Operand rhs) const { return with<LLVM::AddOp>(rhs); }
  Bits operator-(Operand rhs) const { return with<LLVM::SubOp>(rhs); }
  Bits operator*(Operand rhs) const { return with<LLVM::MulOp>(rhs); }
  Bits operator&(Operand rhs) const { return with<LLVM::AndOp>(rhs); }
  Bits operator|(Operand rhs) const { return with<LLVM::OrOp>(rhs); }
  Bits operator^(Operand rhs) const { return with<LLVM::XOrOp>(rhs); }
  Bits operator<<(Operand rhs) const { return with<LLVM::ShlOp>(rhs); }
  Bits operator>>(Operand rhs) const { return with<LLVM::LShrOp>(rhs); }
  Bits min(Operand rhs) const { return with<LLVM::UMinOp>(rhs); }
  Bits max(Operand rhs) const { return with<LLVM::UMaxOp>(rhs); }

  Value equals(Operand rhs) const { return test(LLVM::ICmpPredicate::eq, rhs); }
  Value exceeds(Operand rhs) const {
    return test(LLVM::ICmpPredicate::ugt, rhs);
  }
  Value isNegative() const { return test(LLVM::ICmpPredicate::slt, 0); }
  Value isOdd() const { return (*this & 1).exceeds(0); }

  /// `operand` as an integer of this type.
  Bits like(Operand operand) const;
  /// `other` where `condition` holds, and this elsewhere.
  Bits unless(Value condition, Operand other) const {
    return {*emitter, emitter->select(condition, like(other), value)};
  }

private:
  template <typename Op>
  Bits with(Operand rhs) const {
    return {*emitter, emitter->apply<Op>({value, like(rhs).value})};
  }
  Value test(LLVM::ICmpPredicate predicate, Operand rhs) const {
    return emitter->compare(predicate, value, like(rhs));
  }

  Emitter *emitter;
  Value value;
};

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_EMITTER_H
