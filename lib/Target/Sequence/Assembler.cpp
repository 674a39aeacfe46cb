#include "Target/Sequence/Assembler.h"

using namespace mlir;
using namespace mlir::tile::sequence;

Register Assembler::makeRegister() {
  sequence.registers.push_back(0);
  return std::ssize(sequence.registers) - 1;
}

Register Assembler::getConstant(int64_t number) {
  const auto [entry, isNew] = constants.try_emplace(number);
  if (isNew) {
    entry->second = makeRegister();
    sequence.registers.back() = number;
  }
  return entry->second;
}

std::optional<int64_t> Assembler::findConstant(Register value) const {
  const auto entry = constants.find(sequence.registers[value]);
  if (entry == constants.end() || entry->second != value)
    return std::nullopt;
  return entry->first;
}

size_t Assembler::emit(Opcode opcode, int64_t result,
                       ArrayRef<Register> operands) {
  sequence.instructions.push_back(
      {llvm::to_underlying(opcode), result, operands.vec()});
  return getPosition() - 1;
}

/// Sizes, strides and offsets are mostly static, and then cost a call nothing.
Register Assembler::compute(Opcode opcode, ArrayRef<Register> operands) {
  const std::optional<uint64_t> a = findConstant(operands.front()),
                                b = findConstant(operands.back());
  if (a && b && opcode == Opcode::Add)
    return getConstant(*a + *b);
  if (a && b && opcode == Opcode::Multiply)
    return getConstant(*a * *b);
  if (a && b && opcode == Opcode::And)
    return getConstant(*a & *b);
  if ((a == 0 || b == 0) && opcode == Opcode::Multiply)
    return getConstant(0);
  const Register result = makeRegister();
  emit(opcode, result, operands);
  return result;
}

void Assembler::require(Register condition, std::string message,
                        ArrayRef<Register> values) {
  Registers operands{condition};
  llvm::append_range(operands, values);
  emit(Opcode::Assert, std::ssize(sequence.messages), operands);
  sequence.messages.push_back(std::move(message));
}

static unsigned getWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

Register Assembler::signExtend(Register value, Type type) {
  if (getWidth(type) == 64)
    return value;
  const Register unused = getConstant(64 - getWidth(type));
  return compute(Opcode::ShiftRight,
                 {compute(Opcode::ShiftLeft, {value, unused}), unused});
}

Register Assembler::zeroExtend(Register value, Type type) {
  if (getWidth(type) == 64)
    return value;
  return compute(Opcode::And,
                 {value, getConstant(llvm::maxUIntN(getWidth(type)))});
}
