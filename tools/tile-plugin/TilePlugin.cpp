// Gives a stock mlir-opt Tile's dialects and passes.

#include "TileDialect/Compiler/Registration.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tile", TILE_VERSION,
          [](DialectRegistry *registry) {
            tile::registerDialects(*registry);
            tile::registerPasses();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tile", TILE_VERSION, tile::registerPasses};
}
