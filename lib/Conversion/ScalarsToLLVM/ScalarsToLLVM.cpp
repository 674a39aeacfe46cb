#include "Conversion/ScalarsToLLVM/CountedLoops.h"
#include "Conversion/ScalarsToLLVM/EdgeCases.h"
#include "Conversion/ScalarsToLLVM/NumericOps.h"
#include "Conversion/ScalarsToLLVM/PackedHalves.h"
#include "Conversion/ScalarsToLLVM/SharedDivisors.h"
#include "Conversion/ScalarsToLLVM/ShuffleRuns.h"
#include "Dialect/TileNVVM/TileNVVM.h"
#include "TileDialect/Conversion/ScalarsToLLVM/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTILESCALARSTOLLVM
#include "TileDialect/Conversion/ScalarsToLLVM/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Turns scf into branches, and compound arith ops into simple ones. Each
/// region op splits its block, so going from the last op to the first keeps
/// the work linear.
static void expandCompoundOps(ModuleOp module) {
  scalars::rewriteLoopsThatMayWrap(module);
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateExpandScalingExtTruncPatterns(patterns);
  const FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();

  SmallVector<Operation *> compound;
  module.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (frozen.getOpSpecificNativePatterns().contains(op->getName()))
      compound.push_back(op);
  });
  PatternRewriter rewriter(module.getContext());
  // An op that stays is reported by the last step of the pass.
  for (Operation *op : compound)
    (void)applicator.matchAndRewrite(op, rewriter);
}

/// Integer ops, selects and branches, which upstream gets right.
static LogicalResult convertRemainingOps(ModuleOp module) {
  SmallVector<Operation *> remaining;
  module.getBody()->walk([&](Operation *op) {
    if (!tile_nvvm::isNVVMLevel(op))
      remaining.push_back(op);
  });

  MLIRContext *context = module.getContext();
  const LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect>();
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyPartialConversion(remaining, target, std::move(patterns),
                                    config)))
    return failure();

  WalkResult result =
      module.getBody()->walk<WalkOrder::PreOrder>([](Operation *op) {
        if (tile_nvvm::isNVVMLevel(op))
          return WalkResult::advance();
        return WalkResult(op->emitOpError("has no lowering to GPU code"));
      });
  return failure(result.wasInterrupted());
}

/// Calls of libdevice, of the helpers of ptxas and of intrinsics must not reach
/// a definition of the user.
static LogicalResult checkReservedNames(ModuleOp module) {
  for (auto symbol : module.getOps<SymbolOpInterface>()) {
    auto function = dyn_cast<FunctionOpInterface>(*symbol);
    if (function && function.isExternal())
      continue;
    for (StringRef prefix : {"__nv_", "__cuda_sm", "llvm."})
      if (symbol.getName().starts_with(prefix))
        return symbol.emitError()
               << "the name '" << symbol.getName()
               << "' is reserved, as are all that start with '" << prefix
               << "'";
  }
  return success();
}

namespace {
struct ConvertTileScalarsToLLVM final
    : tile::impl::ConvertTileScalarsToLLVMBase<ConvertTileScalarsToLLVM> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> target = Target::of(module);
    if (failed(target) || failed(checkReservedNames(module)))
      return signalPassFailure();

    scalars::defineEdgeCases(module);
    scalars::shareReciprocals(module);
    scalars::breakUpShuffleRuns(module);
    expandCompoundOps(module);
    SymbolTable symbols(module);
    for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
      scalars::Emitter emitter(function, *target, symbols);
      scalars::packHalves(emitter, function);
      if (failed(scalars::lowerNumericOps(emitter, function)))
        return signalPassFailure();
    }
    if (failed(convertRemainingOps(module)))
      signalPassFailure();
  }
};
} // namespace
