#include "Transforms/Views.h"
#include "Transforms/Channels.h"
#include "Transforms/Rewrites.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::tile;

static TensorViewType getTensorViewType(Type view) {
  auto tiled = dyn_cast<TileViewType>(view);
  return tiled ? tiled.getTensorView() : cast<TensorViewType>(view);
}

static size_t countDynamic(ArrayRef<int64_t> list) {
  return llvm::count_if(list, ShapedType::isDynamic);
}

SmallVector<Type> tile::getViewPartTypes(Type type) {
  TensorViewType array = getTensorViewType(type);
  SmallVector<Type> parts{PointerType::get(array.getElementType())};
  parts.append(countDynamic(array.getShape()) +
                   countDynamic(array.getStrides()),
               IntegerType::get(type.getContext(), 64));
  return parts;
}

Value tile::buildTileView(TileBuilder &builder, TileViewType type,
                          Value tensorView) {
  if (isa<PartitionViewType>(type))
    return MakePartitionViewOp::create(builder, type, tensorView);
  if (isa<StridedViewType>(type))
    return MakeStridedViewOp::create(builder, type, tensorView);
  return MakeGatherScatterViewOp::create(builder, type, tensorView);
}

Value tile::buildView(TileBuilder &builder, Type type, ValueRange parts) {
  TensorViewType array = getTensorViewType(type);
  size_t sizes = countDynamic(array.getShape());
  Value view = MakeTensorViewOp::create(builder, array, parts.front(),
                                        parts.slice(1, sizes),
                                        parts.drop_front(1 + sizes));
  auto tiled = dyn_cast<TileViewType>(type);
  return tiled ? buildTileView(builder, tiled, view) : view;
}

TileViewType tile::retileView(TileViewType type, TensorViewType array,
                              ArrayRef<int64_t> tileShape,
                              ArrayRef<int64_t> steps) {
  MLIRContext *context = type.getContext();
  Type view;
  if (auto partition = dyn_cast<PartitionViewType>(type))
    view = PartitionViewType::get(context, tileShape, array, type.getPadding(),
                                  partition.getDimMap());
  else if (auto strided = dyn_cast<StridedViewType>(type))
    view = StridedViewType::get(context, tileShape, array, type.getPadding(),
                                strided.getDimMap(), steps);
  else
    view = GatherScatterViewType::get(
        context, tileShape, array, type.getPadding(),
        cast<GatherScatterViewType>(type).getSparseDim());
  return cast<TileViewType>(view);
}

SmallVector<int64_t> tile::getSteps(TileViewType type) {
  return llvm::map_to_vector(llvm::seq(type.getTensorView().getRank()),
                             [&](int64_t axis) { return type.getStep(axis); });
}

Value tile::buildTileStart(TileBuilder &builder, TileViewType type,
                           int64_t axis, Value index) {
  Type i64 = builder.getI64Type();
  uint64_t step = type.getStep(axis);
  uint64_t lastIndex = (uint64_t{0} - type.getTileShape()[axis]) / step;
  Value wide = builder.toUnsigned(index, 64);
  if (llvm::maxUIntN(getValueBits(index.getType())) > lastIndex)
    wide = builder.createOrFold<arith::MinUIOp>(
        wide, builder.fill(i64, static_cast<int64_t>(lastIndex)));
  return arith::MulIOp::create(builder, wide,
                               builder.fill(i64, type.getStep(axis)));
}

MakeTensorViewOp tile::getArray(Value view) {
  if (isa<TileViewType>(view.getType()))
    view = view.getDefiningOp()->getOperand(0);
  return view.getDefiningOp<MakeTensorViewOp>();
}

SmallVector<OpFoldResult> tile::getSizes(Value view) {
  MakeTensorViewOp array = getArray(view);
  return getMixedValues(array.getType().getShape(), array.getDynamicShape(),
                        view.getContext());
}

SmallVector<OpFoldResult> tile::getStrides(Value view) {
  MakeTensorViewOp array = getArray(view);
  return getMixedValues(array.getType().getStrides(), array.getDynamicStrides(),
                        view.getContext());
}

static SmallVector<Value> getWideParts(TileBuilder &builder, Value view) {
  SmallVector<Value> parts(getArray(view).getOperands());
  for (Value &part : llvm::drop_begin(parts))
    part = builder.resize(part, builder.getI64Type(), Signedness::Unsigned);
  return parts;
}

/// Makes control flow carry parts, with casts between them and the views.
static LogicalResult carryViewsAsParts(EntryOp kernel) {
  IRRewriter rewriter(kernel.getContext());
  bool carriesView = false;
  kernel.walk([&](Operation *op) {
    auto isOfView = [](const Channel &channel) {
      return isView(channel.sinks.front().getType());
    };
    if (llvm::none_of(getChannels(op), isOfView))
      return;
    bypassUnchangingChannels(rewriter, op);
    carriesView = true;
  });
  if (!carriesView)
    return success();

  TypeConverter converter;
  converter.addConversion([](Type type, SmallVectorImpl<Type> &parts) {
    parts.append(isView(type) ? getViewPartTypes(type)
                              : SmallVector<Type>{type});
    return success();
  });
  auto cast = [](OpBuilder &builder, TypeRange types, ValueRange inputs,
                 Location loc) -> SmallVector<Value> {
    return UnrealizedConversionCastOp::create(builder, loc, types, inputs)
        .getResults();
  };
  converter.addTargetMaterialization(cast);
  converter.addSourceMaterialization(
      [&](OpBuilder &builder, Type type, ValueRange inputs, Location loc) {
        return cast(builder, type, inputs, loc).front();
      });
  ConversionTarget target(*kernel.getContext());
  RewritePatternSet patterns(kernel.getContext());
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  return applyPartialConversion(kernel, target, std::move(patterns));
}

/// The size of `axis`, divided by `step` and rounded up.
static Value countSteps(TileBuilder &builder, Value view, int64_t axis,
                        int64_t step, Type type) {
  MakeTensorViewOp array = getArray(view);
  ArrayRef<int64_t> shape = array.getType().getShape();
  if (ShapedType::isStatic(shape[axis]))
    return builder.fill(type, llvm::divideCeilSigned(shape[axis], step));
  Value size = array.getDynamicShape()[countDynamic(shape.take_front(axis))];
  if (!llvm::isUIntN(getValueBits(size.getType()), step))
    size = builder.resize(size, builder.getI64Type(), Signedness::Unsigned);
  Value count = builder.createOrFold<arith::CeilDivUIOp>(
      size, builder.fill(size.getType(), step));
  return builder.resize(count, type, Signedness::Unsigned);
}

/// What replaces `op`, if it uses or gives a view but neither makes nor
/// accesses it. The views that it uses are already resolved.
static std::optional<SmallVector<Value>> resolveViewUser(Operation *op) {
  TileBuilder builder(op);
  SmallVector<Value> results;
  if (isa<GetTensorShapeOp, GetIndexSpaceShapeOp>(op)) {
    Value view = op->getOperand(0);
    auto tiled = dyn_cast<TileViewType>(view.getType());
    for (int64_t axis : llvm::seq<int64_t>(op->getNumResults()))
      results.push_back(countSteps(
          builder, view, tiled ? tiled.getTensorAxis(axis) : axis,
          tiled ? tiled.getStep(axis) : 1, op->getResult(axis).getType()));
    return results;
  }
  if (!isa<UnrealizedConversionCastOp, AssumeOp, arith::SelectOp>(op))
    return std::nullopt;
  Type type = op->getResult(0).getType();
  bool isCast = isa<UnrealizedConversionCastOp>(op);
  if (!isView(type))
    return isCast ? std::optional(getWideParts(builder, op->getOperand(0)))
                  : std::nullopt;

  SmallVector<Value> parts(op->getOperands());
  if (auto assume = dyn_cast<AssumeOp>(op)) {
    parts = getArray(assume.getValue()).getOperands();
    if (isa<DivByAttr>(assume.getPredicate()))
      parts[0] = AssumeOp::create(builder, parts[0].getType(),
                                  assume.getPredicate(), parts[0]);
  } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
    parts = getWideParts(builder, select.getTrueValue());
    SmallVector<Value> others = getWideParts(builder, select.getFalseValue());
    for (auto [part, other] : llvm::zip_equal(parts, others))
      part = builder.createOrFold<arith::SelectOp>(select.getCondition(), part,
                                                   other);
  }
  results.push_back(buildView(builder, type, parts));
  return results;
}

LogicalResult tile::resolveViews(EntryOp kernel) {
  if (failed(carryViewsAsParts(kernel)))
    return failure();
  kernel.walk([](Operation *op) {
    if (std::optional<SmallVector<Value>> results = resolveViewUser(op)) {
      op->replaceAllUsesWith(*results);
      op->erase();
    }
  });
  return success();
}

TypedAttr tile::getPaddingValue(TileViewType type) {
  Type element = type.getTensorView().getElementType();
  auto real = dyn_cast<FloatType>(element);
  if (!real)
    return IntegerAttr::get(element, 0);
  const llvm::fltSemantics &format = real.getFloatSemantics();
  Padding padding = type.getPadding().value_or(Padding::Zero);
  bool isNegative =
      (padding == Padding::NegZero || padding == Padding::NegInf) &&
      APFloat::semanticsHasSignedRepr(format);
  bool hasZero = APFloat::semanticsHasZero(format);
  if (padding == Padding::Zero || padding == Padding::NegZero)
    return FloatAttr::get(real, hasZero ? APFloat::getZero(format, isNegative)
                                        : APFloat::getSmallest(format));
  bool hasNaN = APFloat::semanticsHasNaN(format);
  if (padding == Padding::NaN && hasNaN)
    return FloatAttr::get(real, APFloat::getQNaN(format));
  // f8E4M3FN has a NaN in the place of infinity.
  return FloatAttr::get(real, hasNaN && hasZero
                                  ? APFloat::getInf(format, isNegative)
                                  : APFloat::getLargest(format, isNegative));
}
