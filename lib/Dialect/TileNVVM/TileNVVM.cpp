#include "Dialect/TileNVVM/TileNVVM.h"

using namespace mlir;
using namespace mlir::tile_nvvm;

#include "Dialect/TileNVVM/TileNVVMDialect.cpp.inc"
#include "Dialect/TileNVVM/TileNVVMEnums.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/TileNVVM/TileNVVMOps.cpp.inc"

void TileNVVMDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/TileNVVM/TileNVVMOps.cpp.inc"
      >();
}
