#include "TileDialect/Compiler/Passes.h"
#include "TileDialect/Compiler/Pipelines.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEUNLESSLOWERED
#include "TileDialect/Compiler/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
struct TileUnlessLowered final
    : tile::impl::TileUnlessLoweredBase<TileUnlessLowered> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    const FailureOr<OpPassManager> passes =
        parsePassPipeline(pipeline, llvm::nulls());
    if (succeeded(passes))
      passes->getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (getStage(getOperation()) != Stage::Prepare)
      return;
    FailureOr<OpPassManager> passes = parsePassPipeline(pipeline);
    if (failed(passes) || failed(runPipeline(*passes, getOperation())))
      signalPassFailure();
  }
};
} // namespace
