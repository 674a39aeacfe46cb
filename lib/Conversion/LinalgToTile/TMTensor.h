// torch-mlir's ops for what linalg cannot say.

#ifndef TILE_CONVERSION_LINALGTOTILE_TMTENSOR_H
#define TILE_CONVERSION_LINALGTOTILE_TMTENSOR_H

#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Conversion/LinalgToTile/TMTensorDialect.h.inc"

#define GET_OP_CLASSES
#include "Conversion/LinalgToTile/TMTensorOps.h.inc"

namespace mlir::tile::from_linalg {

/// The atomic update that does what the body does, if there is one.
std::optional<AtomicMode> getAtomicMode(tm_tensor::ScatterOp op);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_TMTENSOR_H
