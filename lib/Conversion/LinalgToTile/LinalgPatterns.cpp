#include "Conversion/LinalgToTile/LinalgPatterns.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

static LogicalResult decomposePack(linalg::PackOp op,
                                   PatternRewriter &rewriter) {
  return linalg::lowerPack(rewriter, op, /*lowerPadLikeWithInsertSlice=*/false);
}

static LogicalResult decomposeUnpack(linalg::UnPackOp op,
                                     PatternRewriter &rewriter) {
  return linalg::lowerUnPack(rewriter, op,
                             /*lowerUnpadLikeWithExtractSlice=*/false);
}

void tile_linalg::populateLinalgPatterns(RewritePatternSet &patterns) {
  patterns.add(decomposePack);
  patterns.add(decomposeUnpack);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
}
