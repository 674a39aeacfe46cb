#include "Compiler/UpstreamPasses.h"
#include "Analysis/LoopInvariance.h"
#include "Dialect/Tile/Canonicalization.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/Passes.h"

namespace mlir {
#define GEN_PASS_DEF_CANONICALIZER
#define GEN_PASS_DEF_SCCP
#include "mlir/Transforms/Passes.h.inc"
} // namespace mlir

using namespace mlir;

namespace {
/// Upstream's, once the casts that it would fold wrongly are out of its reach.
struct Canonicalize final : impl::CanonicalizerBase<Canonicalize> {
  void runOnOperation() override {
    tile::pinSaturatingCasts(getOperation());
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal(topDownProcessingEnabled)
        .setRegionSimplificationLevel(regionSimplifyLevel)
        .setMaxIterations(maxIterations)
        .setMaxNumRewrites(maxNumRewrites);
    OpPassManager passes;
    passes.addPass(
        createCanonicalizerPass(config, disabledPatterns, enabledPatterns));
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};

/// Upstream's, with the same care.
struct PropagateConstants final : impl::SCCPBase<PropagateConstants> {
  void runOnOperation() override {
    tile::pinSaturatingCasts(getOperation());
    OpPassManager passes;
    passes.addPass(createSCCPPass());
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};

/// Upstream's, but a remainder whose divisor may be zero stays in its loop.
struct HoistInvariants final : PassWrapper<HoistInvariants, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HoistInvariants)

  StringRef getArgument() const override {
    return "loop-invariant-code-motion";
  }
  StringRef getDescription() const override {
    return "Hoist loop invariant instructions outside of the loop";
  }
  void runOnOperation() override {
    getOperation()->walk([](LoopLikeOpInterface loop) {
      moveLoopInvariantCode(
          loop.getLoopRegions(),
          [&](Value value, Region *) {
            return loop.isDefinedOutsideOfLoop(value);
          },
          [](Operation *op, Region *) { return tile::isSafeToSpeculate(op); },
          [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
    });
  }
};
} // namespace

void tile::registerUpstreamPasses() {
  PassRegistration<Canonicalize>();
  PassRegistration<HoistInvariants>();
  PassRegistration<PropagateConstants>();
  registerBubbleDownMemorySpaceCasts();
  registerCompositeFixedPointPass();
  registerControlFlowSink();
  registerCSE();
  registerGenerateRuntimeVerification();
  registerInliner();
  registerLocationSnapshot();
  registerLoopInvariantSubsetHoisting();
  registerMem2Reg();
  registerPrintIRPass();
  registerPrintOpStats();
  registerRemoveDeadValues();
  registerSROA();
  registerStripDebugInfo();
  registerSymbolDCE();
  registerSymbolPrivatize();
  registerTopologicalSort();
  registerViewOpGraph();
}
