// Upstream ops as tile ops. The patterns see only tiles, scalars, tokens and
// views.

#include "Analysis/KernelChecks.h"
#include "Transforms/Channels.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "Transforms/Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::tile;

static Value buildAnyValue(TileBuilder &builder, Type type) {
  if (isa<TokenType>(type))
    return builder.join({});
  if (!isView(type))
    return builder.zero(type);
  auto parts = llvm::map_to_vector(
      getViewPartTypes(type), [&](Type part) { return builder.zero(part); });
  return buildView(builder, type, parts);
}

/// For ops whose result is unspecified.
template <typename Op>
static LogicalResult chooseValue(Op op, PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  rewriter.replaceOp(op, buildAnyValue(builder, op.getType()));
  return success();
}

/// For ops that `TileOp` of their first operand stands for.
template <typename Op, typename TileOp>
static LogicalResult convertTo(Op op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<TileOp>(op, op.getType(), op->getOperand(0));
  return success();
}

static LogicalResult selectElements(tensor::FromElementsOp op,
                                    PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  int64_t count = op.getType().getNumElements();
  Value flat = builder.broadcast(op.getElements().front(), count);
  for (int64_t position : llvm::seq<int64_t>(1, count))
    flat = arith::SelectOp::create(
        builder,
        builder.isSlice(count, 0, 1,
                        builder.fill(builder.getI32Type(), position)),
        builder.broadcast(op.getElements()[position], count), flat);
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), flat);
  return success();
}

static SmallVector<Value> toSliceIndices(TileBuilder &builder,
                                         ValueRange indices) {
  return llvm::map_to_vector(indices, [&](Value index) {
    return builder.resize(index, builder.getI32Type(), Signedness::Unsigned);
  });
}

static LogicalResult extractElement(tensor::ExtractOp op,
                                    PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  SmallVector<int64_t> ones(op.getIndices().size(), 1);
  Value slice = ExtractOp::create(builder, getTileType(ones, op.getType()),
                                  op.getTensor(),
                                  toSliceIndices(builder, op.getIndices()));
  rewriter.replaceOp(op, builder.reshape(slice, {}));
  return success();
}

static LogicalResult insertElement(tensor::InsertOp op,
                                   PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  SmallVector<int64_t> ones(op.getIndices().size(), 1);
  Value slice = builder.reshape(op.getScalar(), ones);
  rewriter.replaceOpWithNewOp<InsertOp>(
      op, slice, op.getDest(), toSliceIndices(builder, op.getIndices()));
  return success();
}

/// The indices, counted in slices, of a slice that starts on a multiple of its
/// own shape and has no gaps.
static FailureOr<SmallVector<Value>>
getSliceIndices(TileBuilder &builder, OffsetSizeAndStrideOpInterface op) {
  if (!op.hasUnitStride() ||
      !llvm::all_of_zip(op.getStaticOffsets(), op.getStaticSizes(),
                        [](int64_t offset, int64_t size) {
                          return offset >= 0 && size > 0 && offset % size == 0;
                        }))
    return failure();
  SmallVector<Value> indices;
  for (auto [offset, size] :
       llvm::zip_equal(op.getStaticOffsets(), op.getStaticSizes()))
    indices.push_back(builder.fill(builder.getI32Type(), offset / size));
  return indices;
}

static LogicalResult extractSlice(tensor::ExtractSliceOp op,
                                  PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  FailureOr<SmallVector<Value>> indices = getSliceIndices(builder, op);
  if (failed(indices))
    return rewriter.notifyMatchFailure(op, "the slice is not aligned");
  Value slice =
      ExtractOp::create(builder, op.getType().clone(op.getStaticSizes()),
                        op.getSource(), *indices);
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), slice);
  return success();
}

static LogicalResult insertSlice(tensor::InsertSliceOp op,
                                 PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  FailureOr<SmallVector<Value>> indices = getSliceIndices(builder, op);
  if (failed(indices))
    return rewriter.notifyMatchFailure(op, "the slice is not aligned");
  Value slice = builder.reshape(op.getSource(), op.getStaticSizes());
  rewriter.replaceOpWithNewOp<InsertOp>(op, slice, op.getDest(), *indices);
  return success();
}

/// Each input is repeated to the full shape, and taken from where it starts.
static LogicalResult concatenate(tensor::ConcatOp op,
                                 PatternRewriter &rewriter) {
  auto axis = static_cast<int64_t>(op.getDim());
  SmallVector<int64_t> starts{0};
  for (Value input : op.getInputs()) {
    if (starts.back() % getShapeOf(input)[axis] != 0)
      return rewriter.notifyMatchFailure(op, "an input is not aligned");
    starts.push_back(starts.back() + getShapeOf(input)[axis]);
  }
  TileBuilder builder(op, rewriter.getListener());
  Type i32 = builder.getI32Type();
  Value whole =
      builder.repeatTile(op.getInputs().front(), op.getType().getShape());
  SmallVector<Value> indices(op.getRank(), builder.fill(i32, 0));
  for (auto [input, start] :
       llvm::drop_begin(llvm::zip(op.getInputs(), starts))) {
    indices[axis] = builder.fill(i32, start / getShapeOf(input)[axis]);
    whole = InsertOp::create(builder, input, whole, indices);
  }
  rewriter.replaceOp(op, whole);
  return success();
}

static LogicalResult broadcastCondition(arith::SelectOp op,
                                        PatternRewriter &rewriter) {
  Type mask = getMaskType(op.getType());
  if (op.getCondition().getType() == mask)
    return rewriter.notifyMatchFailure(op, "the shapes are equal");
  Value condition =
      BroadcastOp::create(rewriter, op.getLoc(), mask, op.getCondition());
  rewriter.modifyOpInPlace(op,
                           [&] { op.getConditionMutable().set(condition); });
  return success();
}

static LogicalResult renameAssert(cf::AssertOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<AssertOp>(op, op.getArg(), op.getMsg());
  return success();
}

static LogicalResult inlineRegion(scf::ExecuteRegionOp op,
                                  PatternRewriter &rewriter) {
  Block &body = op.getRegion().front();
  if (!op.getRegion().hasOneBlock() || !isa<scf::YieldOp>(body.back()))
    return rewriter.notifyMatchFailure(op, "has unstructured control flow");
  replaceWithBlock(rewriter, op, &body);
  return success();
}

/// One branch after another, so that many cases do not nest deeply. Each hands
/// on the results so far, which start as anything.
static LogicalResult expandSwitch(scf::IndexSwitchOp op,
                                  PatternRewriter &rewriter) {
  TileBuilder builder(op, rewriter.getListener());
  auto results = llvm::map_to_vector(op.getResultTypes(), [&](Type type) {
    return buildAnyValue(builder, type);
  });
  auto runIf = [&](Value condition, Region &body) {
    auto branch = scf::IfOp::create(builder, op.getResultTypes(), condition,
                                    /*addThenBlock=*/false,
                                    /*addElseBlock=*/true);
    rewriter.inlineRegionBefore(body, branch.getThenRegion(),
                                branch.getThenRegion().end());
    rewriter.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(rewriter, op.getLoc(), results);
    results.assign(branch.result_begin(), branch.result_end());
  };
  Value isDefault = builder.fill(builder.getI1Type(), 1);
  for (auto [label, body] :
       llvm::zip_equal(op.getCases(), op.getCaseRegions())) {
    Value isCase =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, op.getArg(),
                              builder.fill(builder.getIndexType(), label));
    isDefault = arith::XOrIOp::create(builder, isDefault, isCase);
    runIf(isCase, body);
  }
  runIf(isDefault, op.getDefaultRegion());
  rewriter.replaceOp(op, results);
  return success();
}

LogicalResult tile::decomposeUpstreamOps(EntryOp kernel) {
  // The list of sizes that a tensor.reshape takes need not be a tile.
  IRRewriter rewriter(kernel.getContext());
  kernel.walk([&](tensor::ReshapeOp op) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), op.getSource());
  });
  eraseDeadValues(kernel);
  if (failed(verifyKernelTypes(kernel)))
    return failure();

  RewritePatternSet patterns(kernel.getContext());
  patterns.add(chooseValue<ub::PoisonOp>);
  patterns.add(chooseValue<tensor::EmptyOp>);
  patterns.add(convertTo<tensor::SplatOp, BroadcastOp>);
  patterns.add(convertTo<tensor::BitcastOp, BitcastOp>);
  patterns.add(convertTo<tensor::CollapseShapeOp, ReshapeOp>);
  patterns.add(convertTo<tensor::ExpandShapeOp, ReshapeOp>);
  patterns.add(convertTo<tensor::CastOp, ReshapeOp>);
  patterns.add(selectElements);
  patterns.add(extractElement);
  patterns.add(insertElement);
  patterns.add(extractSlice);
  patterns.add(insertSlice);
  patterns.add(concatenate);
  patterns.add(broadcastCondition);
  patterns.add(renameAssert);
  patterns.add(inlineRegion);
  patterns.add(expandSwitch);
  applyWithFolds(kernel, std::move(patterns));
  return success();
}
