// Maps ops to the instructions of the simulated machine.

#ifndef TILE_SIMULATOR_DECODE_H
#define TILE_SIMULATOR_DECODE_H

#include "Simulator/Machine/Instructions.h"
#include "mlir/IR/Builders.h"

namespace mlir::tile::sim {

struct Instruction {
  /// Empty if the machine does not model the op, or this form of it.
  Behavior behavior;
  /// In the order that the behaviour wants.
  SmallVector<Value> operands;
};

/// Gives nothing for an op that means the same on the host. Builds constants
/// for absent operands with `builder`.
std::optional<Instruction> decodeOp(Operation *op, OpBuilder &builder);

/// The bytes that a value of a scalar, pointer or vector type takes.
uint32_t getByteSize(Type type);

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_DECODE_H
