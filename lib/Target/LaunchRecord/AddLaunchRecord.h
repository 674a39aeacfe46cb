// Tells the runtime how to launch each kernel of a module.

#ifndef TILE_TARGET_LAUNCHRECORD_ADDLAUNCHRECORD_H
#define TILE_TARGET_LAUNCHRECORD_ADDLAUNCHRECORD_H

#include "mlir/IR/BuiltinOps.h"
#include "tile-c/Runtime.h"

namespace mlir::tile {

/// Adds the global that holds the launch record (Runtime/LaunchRecord.h) to an
/// NVVM-level module whose kernels have their final names. It describes each
/// kernel that has a `tile.signature`; without any, nothing is added.
LogicalResult addLaunchRecord(ModuleOp module);

/// TILE_RT_TYPE_UNKNOWN if the runtime has no name for it.
TileRtType getRuntimeType(Type type);

} // namespace mlir::tile

#endif // TILE_TARGET_LAUNCHRECORD_ADDLAUNCHRECORD_H
