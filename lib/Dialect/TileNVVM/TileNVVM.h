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

#endif // TILE_DIALECT_TILENVVM_TILENVVM_H
