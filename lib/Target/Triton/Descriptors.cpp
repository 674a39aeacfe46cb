// Tensor descriptors. Each is a tensor view, a flag that asks for NaN as
// padding, and the view's base, sizes and strides. Until its accesses are
// converted, a cast holds those parts together.
//
// A view cannot pad before the start of an array, nor choose its padding as the
// kernel runs. A load that may need either uses pointers, and
// --tile-raise-pointers can then test for it ahead of any loop.

#include "Analysis/IndexSigns.h"
#include "Target/Triton/Conversions.h"
#include "TileDialect/Analysis/AxisInfo.h"
#include "Transforms/Views.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

using arith::CmpIPredicate;

static SmallVector<Type, 2> getPartTypes(tt::DescriptorType type) {
  const SmallVector<int64_t> sizes(type.getRank(), ShapedType::kDynamic);
  SmallVector<int64_t> strides = sizes;
  strides.back() = 1;
  MLIRContext *context = type.getContext();
  SmallVector<Type, 2> parts{
      TensorViewType::get(context, sizes, type.getElement(), strides),
      IntegerType::get(context, 1), PointerType::get(type.getElement())};
  parts.append(type.getRank(), IntegerType::get(context, 32));
  parts.append(type.getRank() - 1, IntegerType::get(context, 64));
  return parts;
}

static Value joinParts(OpBuilder &b, Type type, ValueRange parts,
                       Location loc) {
  return UnrealizedConversionCastOp::create(b, loc, type, parts).getResult(0);
}

static SmallVector<Value> splitParts(OpBuilder &b, TypeRange types,
                                     ValueRange whole, Location loc) {
  SmallVector<Value> parts;
  b.createOrFold<UnrealizedConversionCastOp>(parts, loc, types, whole);
  return parts;
}

static SmallVector<Value> splitParts(TileBuilder &b, Value descriptor) {
  return splitParts(
      b, getPartTypes(cast<tt::DescriptorType>(descriptor.getType())),
      descriptor, b.getLoc());
}

static bool isConstant(Value value) {
  return matchPattern(value, m_Constant());
}

Value triton::assumeAligned(TileBuilder &b, Value value, int64_t unitBytes) {
  if (isConstant(value))
    return value;
  return AssumeOp::create(b, value.getType(),
                          b.getAttr<DivByAttr>(kAlignmentBytes / unitBytes,
                                               std::nullopt, std::nullopt),
                          value);
}

Value triton::buildDescriptor(TileBuilder &b, tt::DescriptorType type,
                              Value base, ValueRange sizes, ValueRange strides,
                              Value padsWithNaN) {
  // The host can build TMA's descriptor only from constants and from parameters
  // with no cast, so the view takes those as they came.
  Values operands{assumeAligned(b, base, 1)};
  for (Value size : sizes)
    operands.push_back(
        isConstant(size)
            ? size
            : AssumeOp::create(b, size.getType(),
                               b.getAttr<BoundedAttr>(0, std::nullopt), size));
  Values parts = operands;
  for (Value stride : strides.drop_back()) {
    if (auto widening = stride.getDefiningOp<arith::ExtSIOp>())
      stride = widening.getIn();
    operands.push_back(
        assumeAligned(b, stride, getStorageBits(type.getElement()) / 8));
    parts.push_back(b.toUnsigned(operands.back(), 64));
  }
  if (!isa<FloatType>(type.getElement()))
    padsWithNaN = b.zero(b.getI1Type());
  Value array = buildView(b, getPartTypes(type).front(), operands);
  parts.insert(parts.begin(), {array, padsWithNaN});
  return joinParts(b, type, parts, b.getLoc());
}

static Replacement convertMake(TileBuilder &b, tt::MakeDescriptorOp op) {
  const size_t rank = op.getType().getRank();
  if (op->getNumOperands() != 1 + (2 * rank))
    return op.emitOpError("needs a size and a stride for each axis");
  if (op.getBase().getType().getPointee() != op.getType().getElement())
    return op.emitOpError("needs a base that points to the block's elements");
  Value padsWithNaN = b.fill(b.getI1Type(), op.getPadding() == tt::Fill::NaN);
  return buildDescriptor(b, op.getType(), op.getBase(), op.getShape(),
                         op.getStrides(), padsWithNaN);
}

/// Has loops, branches and selections carry the parts of descriptors.
static LogicalResult carryParts(EntryOp kernel) {
  kernel.walk([](Operation *op) {
    if (!isa<arith::SelectOp, ub::PoisonOp>(op))
      return;
    auto type = dyn_cast<tt::DescriptorType>(op->getResult(0).getType());
    if (!type)
      return;
    TileBuilder b(op);
    Values parts;
    if (auto select = dyn_cast<arith::SelectOp>(op)) {
      const SmallVector<Value> chosen = splitParts(b, select.getTrueValue());
      for (auto [first, second] :
           llvm::zip_equal(chosen, splitParts(b, select.getFalseValue())))
        parts.push_back(b.createOrFold<arith::SelectOp>(select.getCondition(),
                                                        first, second));
    } else {
      const SmallVector<Type, 2> types = getPartTypes(type);
      for (Type part : llvm::drop_begin(types))
        parts.push_back(b.zero(part));
      parts.insert(parts.begin(),
                   buildView(b, types.front(), ArrayRef(parts).drop_front()));
    }
    op->getResult(0).replaceAllUsesWith(joinParts(b, type, parts, b.getLoc()));
    op->erase();
  });

  TypeConverter converter;
  converter.addConversion([](Type type, SmallVectorImpl<Type> &parts) {
    auto descriptor = dyn_cast<tt::DescriptorType>(type);
    parts.append(descriptor ? getPartTypes(descriptor)
                            : SmallVector<Type, 2>{type});
    return success();
  });
  converter.addSourceMaterialization(joinParts);
  converter.addTargetMaterialization(
      [](OpBuilder &b, TypeRange types, ValueRange whole, Location loc) {
        return splitParts(b, types, whole, loc);
      });
  ConversionTarget target(*kernel.getContext());
  RewritePatternSet patterns(kernel.getContext());
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  if (failed(applyPartialConversion(kernel, target, std::move(patterns))))
    return failure();
  kernel.walk([](UnrealizedConversionCastOp split) {
    if (split->getNumOperands() == 1)
      split->replaceAllUsesWith(
          split->getOperand(0).getDefiningOp()->getOperands());
  });
  return success();
}

namespace {
/// The tile of a descriptor that one op reads or writes.
class Access {
public:
  /// If `indices` start with a tile, that picks rows.
  Access(TileBuilder &b, Operation *op, ValueRange indices);

  /// Checks that the block holds the elements of `tile`. Sides of 1 may differ.
  LogicalResult check(Type tile) const;
  Value load(const AxisInfoAnalysis &facts);
  void store(Value tile, const AxisInfoAnalysis &facts);
  LogicalResult reduce(tt::Reduction kind, Value tile);

private:
  Value buildView(Padding padding);
  Values getViewIndices();
  Value loadView(Padding padding);
  /// The pointers to the elements, and which of them are in the array.
  std::pair<Value, Value> buildPointers();
  Value loadPointers();
  void storeView(Value tile);

  TileBuilder &b;
  Operation *op;
  tt::DescriptorType type;
  Values indices;
  SmallVector<int64_t> shape;
  Value array, padsWithNaN;
  /// The base, sizes and strides of `array`.
  Values layout;
  bool picksRows;
};
} // namespace

Access::Access(TileBuilder &b, Operation *op, ValueRange indices)
    : b(b), op(op), type(cast<tt::DescriptorType>(op->getOperand(0).getType())),
      indices(indices), shape(type.getBlock().getShape()),
      picksRows(isa<tt::DescriptorGatherOp, tt::DescriptorScatterOp>(op)) {
  const SmallVector<Value> parts = splitParts(b, op->getOperand(0));
  array = parts[0];
  padsWithNaN = parts[1];
  layout.assign(parts.begin() + 2, parts.end());
  if (picksRows)
    shape.front() = getElementCount(indices.front().getType());
}

LogicalResult Access::check(Type tile) const {
  if (indices.size() != shape.size())
    return op->emitOpError("needs an index for each axis of its descriptor");
  if (getElementTypeOrSelf(tile) != type.getElement() ||
      getElementCount(tile) != ShapedType::getNumElements(shape))
    return op->emitOpError()
           << "cannot take " << tile << " for a block of " << type.getBlock();
  return success();
}

Value Access::buildView(Padding padding) {
  MLIRContext *context = b.getContext();
  auto arrayType = cast<TensorViewType>(array.getType());
  Type view;
  if (picksRows)
    view = GatherScatterViewType::get(context, shape, arrayType, padding, 0);
  else
    view = StridedViewType::get(context, shape, arrayType, padding,
                                llvm::to_vector(llvm::seq(type.getRank())),
                                SmallVector<int64_t>(shape.size(), 1));
  return buildTileView(b, cast<TileViewType>(view), array);
}

Values Access::getViewIndices() {
  Values aligned = indices;
  aligned.back() =
      assumeAligned(b, indices.back(), getStorageBits(type.getElement()) / 8);
  if (picksRows)
    aligned.front() =
        b.resize(indices.front(), b.getI32Type(), Signedness::Signed);
  return aligned;
}

Value Access::loadView(Padding padding) {
  Value view = buildView(padding);
  return LoadViewOp::create(b, getTileType(shape, type.getElement()),
                            b.getType<TokenType>(), view, getViewIndices(),
                            nullptr, nullptr, MemoryOrder::Weak, nullptr,
                            nullptr)
      .getResult();
}

std::pair<Value, Value> Access::buildPointers() {
  Type i64 = b.getI64Type();
  Type offsetType = getTileType(shape, i64);
  auto spread = [&](Value value) {
    value = b.resize(value, i64, Signedness::Signed);
    if (!getShapeOf(value).empty())
      value = b.reshape(value, {shape.front(), 1});
    return b.broadcast(value, shape);
  };
  Value pointers = b.broadcast(layout.front(), shape);
  Value mask = b.fill(getMaskType(offsetType), 1);
  for (auto [axis, index] : llvm::enumerate(getViewIndices())) {
    Value offsets = spread(index);
    if (!picksRows || axis > 0)
      offsets =
          arith::AddIOp::create(b, offsets, b.coordinates(shape, axis, i64));
    for (auto [predicate, limit] :
         {std::pair(CmpIPredicate::sge, b.zero(offsetType)),
          std::pair(CmpIPredicate::slt, spread(layout[1 + axis]))})
      mask = b.createOrFold<arith::AndIOp>(
          arith::CmpIOp::create(b, predicate, offsets, limit), mask);
    if (axis + 1 < shape.size())
      offsets = arith::MulIOp::create(b, offsets,
                                      spread(layout[1 + shape.size() + axis]));
    pointers = OffsetOp::create(b, pointers, offsets);
  }
  return {pointers, mask};
}

Value Access::loadPointers() {
  auto [pointers, mask] = buildPointers();
  Value padding = b.zero(type.getElement());
  if (auto real = dyn_cast<FloatType>(type.getElement())) {
    Value nan = b.splat(
        real, b.getFloatAttr(real, APFloat::getQNaN(real.getFloatSemantics())));
    padding = b.createOrFold<arith::SelectOp>(padsWithNaN, nan, padding);
  }
  return buildLoad(b, pointers, mask, b.broadcast(padding, shape));
}

Value Access::load(const AxisInfoAnalysis &facts) {
  // A view reads a negative index as a huge one, which is right for a tile that
  // lies wholly before the array.
  const bool mayStraddleZero = llvm::any_of(
      llvm::drop_begin(llvm::zip(indices, shape), picksRows ? 1 : 0),
      [&](auto axis) {
        auto [index, side] = axis;
        return facts.getDivisibility(index) < side &&
               !isNegativeOnlyByOverflow(index, facts);
      });
  const AxisFacts padding = facts.getFacts(padsWithNaN);
  if (mayStraddleZero || !padding.getConstant())
    return loadPointers();
  return loadView(padding.getConstant()->isOne() ? Padding::NaN
                                                 : Padding::Zero);
}

void Access::storeView(Value tile) {
  Value view = buildView(Padding::Zero);
  StoreViewOp::create(b, b.getType<TokenType>(), tile, view, getViewIndices(),
                      nullptr, nullptr, MemoryOrder::Weak, nullptr, nullptr);
}

/// TMA allows no write at a negative index, so that needs no test. But Tile
/// takes TMA only for rows that are known to end on 16 bytes, and nearly all
/// do.
void Access::store(Value tile, const AxisInfoAnalysis &facts) {
  tile = b.reshape(tile, shape);
  const int64_t bytes = getStorageBits(type.getElement()) / 8;
  Value &length = layout[shape.size()];
  if (picksRows || isConstant(length) ||
      facts.getDivisibility(length) >= kAlignmentBytes / bytes)
    return storeView(tile);
  Value excess = arith::AndIOp::create(
      b, length, b.fill(length.getType(), (kAlignmentBytes / bytes) - 1));
  Value isRagged = arith::CmpIOp::create(b, CmpIPredicate::ne, excess,
                                         b.zero(length.getType()));
  auto branch = scf::IfOp::create(b, isRagged, /*withElseRegion=*/true);
  const OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  storeView(tile);
  b.setInsertionPointToStart(branch.elseBlock());
  length = assumeAligned(b, length, bytes);
  array = tile::buildView(b, array.getType(), layout);
  storeView(tile);
}

LogicalResult Access::reduce(tt::Reduction kind, Value tile) {
  std::optional<AtomicMode> mode =
      symbolizeAtomicMode(stringifyReduction(kind));
  if (!mode)
    return op->emitOpError()
           << "cannot reduce with '" << stringifyReduction(kind) << "'";
  tile = b.reshape(tile, shape);
  const bool isMax = mode == AtomicMode::Max;
  const bool isExtremum = isMax || mode == AtomicMode::Min;
  if (isExtremum && type.getElement().isFloat(16)) {
    auto [pointers, mask] = buildPointers();
    buildHalfUpdate(b, pointers, mask, MemoryOrder::Relaxed,
                    MemoryScope::Device, [&](Value old) -> Value {
                      if (isMax)
                        return arith::MaxNumFOp::create(b, old, tile);
                      return arith::MinNumFOp::create(b, old, tile);
                    });
    return success();
  }
  if (isExtremum && type.getBlock().getElementType().isUnsignedInteger())
    mode = isMax ? AtomicMode::UMax : AtomicMode::UMin;
  if (mode == AtomicMode::Add && type.getElement().isFloat())
    mode = AtomicMode::AddF;
  Value view = buildView(Padding::Zero);
  AtomicRedViewOp::create(
      b, b.getType<TokenType>(), *mode, tile, view, getViewIndices(), nullptr,
      nullptr, MemoryOrder::Relaxed,
      b.getAttr<MemoryScopeAttr>(MemoryScope::Device), nullptr);
  return success();
}

bool triton::isDescriptorAccess(Operation *op) {
  return isa<tt::DescriptorGatherOp, tt::DescriptorLoadOp,
             tt::DescriptorReduceOp, tt::DescriptorScatterOp,
             tt::DescriptorStoreOp>(op);
}

static LogicalResult convertAccess(Operation *op,
                                   const AxisInfoAnalysis &facts) {
  // The operands are the descriptor, and indices before or after any tile.
  Values indices(op->getOperands().drop_front());
  Value tile;
  if (op->getNumResults() == 1) {
    tile = op->getResult(0);
  } else if (isa<tt::DescriptorScatterOp>(op)) {
    tile = indices.pop_back_val();
  } else {
    tile = indices.front();
    indices.erase(indices.begin());
  }
  TileBuilder b(op);
  Access access(b, op, indices);
  if (failed(access.check(tile.getType())))
    return failure();
  if (op->getNumResults() == 1)
    tile.replaceAllUsesWith(b.reshape(access.load(facts), getShapeOf(tile)));
  else if (auto reduction = dyn_cast<tt::DescriptorReduceOp>(op); !reduction)
    access.store(tile, facts);
  else if (failed(access.reduce(reduction.getKind(), tile)))
    return failure();
  op->erase();
  return success();
}

LogicalResult triton::convertDescriptors(EntryOp kernel) {
  Conversions conversions;
  conversions.add(convertMake);
  if (failed(conversions.apply(kernel)))
    return failure();
  auto findDescriptor = [](UnrealizedConversionCastOp) {
    return WalkResult::interrupt();
  };
  if (!kernel.walk(findDescriptor).wasInterrupted())
    return success();
  if (failed(carryParts(kernel)))
    return failure();
  const AxisInfoAnalysis facts(kernel);
  const WalkResult walk = kernel.walk([&](Operation *op) {
    return WalkResult(isDescriptorAccess(op) ? convertAccess(op, facts)
                                             : success());
  });
  return failure(walk.wasInterrupted());
}
