// A pass that crashes on a kernel, for the tests of crash reproducers.

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

namespace {
struct CrashOnKernel final : PassWrapper<CrashOnKernel, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CrashOnKernel)

  StringRef getArgument() const override { return "crash-on-kernel"; }
  void runOnOperation() override {
    getOperation()->walk([](tile::EntryOp) { std::abort(); });
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Crash", "1",
          [] { const PassRegistration<CrashOnKernel> registration; }};
}
