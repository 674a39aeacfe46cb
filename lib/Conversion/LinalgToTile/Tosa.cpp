// Upstream's passes from TOSA to linalg leave constants, shapes and rescaling
// behind unless they are all run, with the right options.

#include "Conversion/LinalgToTile/Program.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::tile;

void from_linalg::registerTosa(DialectRegistry &registry) {
  registry.insert<tosa::TosaDialect>();
}

LogicalResult from_linalg::lowerTosa(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  if (!context->getLoadedDialect<tosa::TosaDialect>())
    return success();
  TypeConverter sameTypes;
  sameTypes.addConversion([](Type type) { return type; });
  RewritePatternSet patterns(context);
  tosa::populateTosaToArithConversionPatterns(&patterns);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
  tosa::populateTosaToSCFConversionPatterns(&patterns);
  tosa::populateTosaToTensorConversionPatterns(sameTypes, &patterns);
  // What no pattern takes stays, and is refused later.
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !isa_and_present<tosa::TosaDialect>(op->getDialect());
  });
  target.addDynamicallyLegalDialect<tosa::TosaDialect>([](Operation *op) {
    return !isa<tosa::ConstOp, tosa::ApplyScaleOp, tosa::IfOp, tosa::WhileOp,
                tosa::ScatterOp, tosa::ReshapeOp, tosa::SliceOp, tosa::PadOp,
                tosa::ConcatOp>(op);
  });
  if (failed(applyPartialConversion(function, target, std::move(patterns))))
    return failure();
  function.walk([](tosa::ConstShapeOp shape) {
    if (shape->use_empty())
      shape.erase();
  });
  return success();
}
