// warn-narrow-accesses
// Runs after Tile's stage `optimize`, which has removed the loads of inputs
// that a formula does not use. It changes nothing.

#include "WarnNarrowAccesses.h"
#include "TileDialect/Analysis/AxisInfo.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Dialect/TileGPU/Layout.h"

using namespace mlir;

namespace {
struct WarnNarrowAccesses final
    : PassWrapper<WarnNarrowAccesses, OperationPass<tile::EntryOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(WarnNarrowAccesses)

  StringRef getArgument() const override { return "warn-narrow-accesses"; }

  void runOnOperation() override {
    const auto &axisInfo = getAnalysis<tile::AxisInfoAnalysis>();
    getOperation().walk([&](tile::ViewAccessOpInterface access) {
      const int64_t bytes = axisInfo.getDivisibility(access.getView());
      if (bytes < tile_gpu::kMaxAccessBytes)
        emitWarning(access.getLoc())
            << "a " << (tile::isLoad(access) ? "load" : "store") << " moves "
            << bytes << " bytes at a time; with --alignment="
            << tile_gpu::kMaxAccessBytes << " it could move more";
    });
    markAllAnalysesPreserved();
  }
};
} // namespace

std::unique_ptr<Pass> formula::createWarnNarrowAccessesPass() {
  return std::make_unique<WarnNarrowAccesses>();
}
