// The generated op definitions, apart so that editing a verifier does not
// rebuild them.

#include "Dialect/Tile/Syntax.h"
#include "TileDialect/Dialect/Tile/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

#include "TileDialect/Dialect/Tile/TileInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "TileDialect/Dialect/Tile/TileOps.cpp.inc"

void TileDialect::registerOps() {
  addOperations<
#define GET_OP_LIST
#include "TileDialect/Dialect/Tile/TileOps.cpp.inc"
      >();
}
