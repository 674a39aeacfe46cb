// The internal `tile_nvvm` dialect: PTX instructions that NVVM lacks.

#ifndef TILE_DIALECT_TILENVVM_TILENVVM_H
#define TILE_DIALECT_TILENVVM_TILENVVM_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/OpImplementation.h"

#include "Dialect/TileNVVM/TileNVVMDialect.h.inc"
#include "Dialect/TileNVVM/TileNVVMEnums.h.inc"

#define GET_OP_CLASSES
#include "Dialect/TileNVVM/TileNVVMOps.h.inc"

namespace mlir::tile_nvvm {

/// Whether `op` belongs to `llvm`, `nvvm` or `tile_nvvm`.
bool isNVVMLevel(Operation *op);

/// The K of a wgmma on operands of this type, which covers 32 bytes.
int64_t getWgmmaK(MmaType operand);

} // namespace mlir::tile_nvvm

#endif // TILE_DIALECT_TILENVVM_TILENVVM_H
