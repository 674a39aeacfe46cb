#include "Device.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult run::runOnSimulator(Launch &launch) {
  return emitError(launch.module.getLoc())
         << "this build has no simulator; use --device=interp";
}
