// Gives a stock mlir-opt Tile's dialects and passes.

#include "TileDialect/Compiler/Registration.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <mutex>

using namespace mlir;

/// Both entry points may be used, and MLIR aborts if a pipeline comes twice.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, tile::registerPasses);
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tile", TILE_VERSION,
          [](DialectRegistry *registry) {
            tile::registerDialects(*registry);
            registerPassesOnce();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tile", TILE_VERSION, registerPassesOnce};
}
