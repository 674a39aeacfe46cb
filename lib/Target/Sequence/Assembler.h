// Builds the instructions of a launch sequence.

#ifndef TILE_TARGET_SEQUENCE_ASSEMBLER_H
#define TILE_TARGET_SEQUENCE_ASSEMBLER_H

#include "Runtime/Sequence.h"
#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Operation.h"

#include <map>

namespace mlir::tile::sequence {

using Register = int64_t;
using Registers = SmallVector<Register>;
using tilert::Opcode;

class Assembler {
public:
  explicit Assembler(tilert::Sequence &sequence) : sequence(sequence) {}

  Register makeRegister();
  Register getConstant(int64_t number);
  std::optional<int64_t> findConstant(Register value) const;

  /// Gives the instruction's position.
  size_t emit(Opcode opcode, int64_t result, ArrayRef<Register> operands);
  /// Into a new register, unless the answer is known already.
  Register compute(Opcode opcode, ArrayRef<Register> operands);
  void require(Register condition, std::string message,
               ArrayRef<Register> values = {});

  size_t getPosition() const { return sequence.instructions.size(); }
  /// A jump forward, which `land` completes.
  size_t jumpUnless(Register condition) {
    return emit(Opcode::JumpUnless, 0, condition);
  }
  void land(size_t jump) { sequence.instructions[jump].result = getPosition(); }
  void jumpBack(size_t to) { emit(Opcode::JumpUnless, to, getConstant(0)); }

  Register add(Register a, Register b) { return compute(Opcode::Add, {a, b}); }
  Register multiply(Register a, Register b) {
    return compute(Opcode::Multiply, {a, b});
  }
  /// From the low bits that a value of `type` has.
  Register signExtend(Register value, Type type);
  Register zeroExtend(Register value, Type type);

private:
  tilert::Sequence &sequence;
  std::map<int64_t, Register> constants;
};

/// The result of an `arith` or `affine` op on scalars, if the machine has it.
std::optional<Register> translateScalarOp(Operation *op,
                                          ArrayRef<Register> operands,
                                          Assembler &assembler);

} // namespace mlir::tile::sequence

#endif // TILE_TARGET_SEQUENCE_ASSEMBLER_H
