#include "Compiler/Kernels.h"
#include "TileDialect/Dialect/Tile/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

Kernels tile::findKernels(ModuleOp module) {
  Kernels kernels;
  for (FunctionOpInterface function : module.getOps<FunctionOpInterface>()) {
    // A lowered kernel keeps the type that it had as a `tile.entry`.
    auto signature = function->getAttrOfType<TypeAttr>("tile.signature");
    if (isa<EntryOp>(function))
      kernels[function.getName()] = function.getArgumentTypes();
    else if (signature && isa<FunctionType>(signature.getValue()))
      kernels[function.getName()] =
          cast<FunctionType>(signature.getValue()).getInputs();
  }
  return kernels;
}
