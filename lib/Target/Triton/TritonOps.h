// The `tt` dialect, which only the importer sees.

#ifndef TILE_TARGET_TRITON_TRITONOPS_H
#define TILE_TARGET_TRITON_TRITONOPS_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/IR/BuiltinOps.h"

#include "Target/Triton/TritonDialect.h.inc"
#include "Target/Triton/TritonEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Target/Triton/TritonTypes.h.inc"

#define GET_OP_CLASSES
#include "Target/Triton/TritonOps.h.inc"

#endif // TILE_TARGET_TRITON_TRITONOPS_H
