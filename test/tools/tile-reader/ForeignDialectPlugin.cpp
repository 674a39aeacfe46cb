// Brings a dialect that Tile does not register, as a user's own would be.

#include "mlir/Dialect/PDL/IR/PDL.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {
      MLIR_PLUGIN_API_VERSION, "Foreign", "1",
      [](DialectRegistry *registry) { registry->insert<pdl::PDLDialect>(); }};
}
