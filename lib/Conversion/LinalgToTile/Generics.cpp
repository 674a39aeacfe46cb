#include "Conversion/LinalgToTile/Generics.h"
#include "Conversion/LinalgToTile/Graph.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

TypedAttr from_linalg::getSplat(Value tensor) {
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  Attribute value = constant ? constant.getValue() : Attribute();
  // PyTorch keeps even single numbers in resources.
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value)) {
    ShapedType type = resource.getType();
    bool isSplat = false;
    if (type.getNumElements() == 1 && !type.getElementType().isInteger(1) &&
        DenseElementsAttr::isValidRawBuffer(type, resource.getData(), isSplat))
      value = DenseElementsAttr::getFromRawBuffer(type, resource.getData());
  }
  auto splat = dyn_cast_if_present<SplatElementsAttr>(value);
  return splat ? splat.getSplatValue<TypedAttr>() : nullptr;
}

DenseSet<Value> from_linalg::getSlice(Block &body, ValueRange roots) {
  DenseSet<Value> slice(roots.begin(), roots.end());
  for (Operation &op : llvm::reverse(body.without_terminator()))
    if (!isMemoryEffectFree(&op) || llvm::any_of(op.getResults(), [&](Value x) {
          return slice.contains(x);
        }))
      op.walk(
          [&](Operation *inner) { slice.insert_range(inner->getOperands()); });
  return slice;
}

std::optional<Combiner> from_linalg::matchCombiner(OpResult result) {
  auto op = cast<linalg::GenericOp>(result.getOwner());
  Value soFar = op.getRegionOutputArgs()[result.getResultNumber()];
  Operation *combiner =
      op.getBody()->back().getOperand(result.getResultNumber()).getDefiningOp();
  if (!combiner || !llvm::is_contained(combiner->getOperands(), soFar) ||
      !getNeutral(combiner->getName(), getNodeType(soFar.getType())))
    return std::nullopt;
  Value term = combiner->getOperand(combiner->getOperand(0) == soFar);
  DenseSet<Value> slice = getSlice(*op.getBody(), term);
  if (llvm::any_of(op.getRegionOutputArgs(),
                   [&](Value x) { return slice.contains(x); }))
    return std::nullopt;
  return Combiner{combiner, term};
}

std::optional<SmallVector<unsigned>>
from_linalg::getResultLoops(linalg::LinalgOp op, OpOperand &init) {
  SmallVector<unsigned> loops;
  for (auto [index, size] : llvm::zip_equal(
           op.getMatchingIndexingMap(&init).getResults(), op.getShape(&init))) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (loop && !llvm::is_contained(loops, loop.getPosition()))
      loops.push_back(loop.getPosition());
    else if (index != 0 || size != 1)
      return std::nullopt;
  }
  llvm::sort(loops);
  return loops;
}

Value GenericBuilder::index(OpFoldResult number) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), number);
}

Value GenericBuilder::constant(TypedAttr number) {
  return arith::ConstantOp::create(*this, number);
}

Sizes GenericBuilder::getSizes(Value tensor) {
  return tensor::getMixedSizes(*this, getLoc(), tensor);
}

Sizes GenericBuilder::getExtents(linalg::GenericOp op) {
  return llvm::map_to_vector(
      cast<linalg::LinalgOp>(*op).createLoopRanges(*this, getLoc()),
      [](const Range &range) { return range.size; });
}

Value GenericBuilder::extract(Value tensor, ValueRange at) {
  return createOrFold<tensor::ExtractOp>(tensor, at);
}

Value GenericBuilder::apply(OperationName name, Value lhs, Value rhs) {
  return OpBuilder::create(
             OperationState(getLoc(), name, {lhs, rhs}, lhs.getType(), {}))
      ->getResult(0);
}

Value GenericBuilder::convert(Value number, Type type) {
  if (number.getType().isIndex() != type.isIndex())
    return createOrFold<arith::IndexCastOp>(type, number);
  return convertScalarToDtype(*this, getLoc(), number, type,
                              /*isUnsignedCast=*/false);
}

Value GenericBuilder::fold(Value initial, const Sizes &extents,
                           function_ref<Value(Values, Values, Value)> step) {
  unsigned rank = getRank(initial);
  AffineMap all = getMultiDimIdentityMap(rank + extents.size());
  SmallVector<AffineMap> maps{all.getSliceMap(0, rank)};
  SmallVector<utils::IteratorType> kinds(rank, utils::IteratorType::parallel);
  kinds.resize(all.getNumDims(), utils::IteratorType::reduction);
  // As in a pooling op, an operand that is not read gives the extents.
  Values window;
  if (!extents.empty()) {
    window.push_back(tensor::EmptyOp::create(*this, extents, getI8Type()));
    maps.insert(maps.begin(), all.getSliceMap(rank, extents.size()));
  }
  return linalg::GenericOp::create(
             *this, initial.getType(), window, initial, maps, kinds,
             [&](OpBuilder &, Location, ValueRange elements) {
               Values at, along;
               for (unsigned loop : llvm::seq(all.getNumDims()))
                 (loop < rank ? at : along)
                     .push_back(linalg::IndexOp::create(*this, loop));
               linalg::YieldOp::create(*this, step(at, along, elements.back()));
             })
      .getResult(0);
}

Value GenericBuilder::generate(const Sizes &sizes, Type type,
                               function_ref<Value(Values)> element) {
  return fold(tensor::EmptyOp::create(*this, sizes, type), {},
              [&](const Values &at, auto &&...) { return element(at); });
}

Value GenericBuilder::reduce(OperationName combiner, const Sizes &sizes,
                             const Sizes &extents, Type type,
                             function_ref<Value(Values, Values)> term) {
  Value neutral = constant(getNeutral(combiner, type));
  return fold(generate(sizes, type, [&](auto &&) { return neutral; }), extents,
              [&](const Values &at, const Values &along, Value soFar) {
                return apply(combiner, soFar, term(at, along));
              });
}

Value GenericBuilder::copy(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  Values sizes;
  for (int64_t axis : llvm::seq(type.getRank()))
    if (type.isDynamicDim(axis))
      sizes.push_back(tensor::DimOp::create(*this, tensor, axis));
  return fold(
      tensor::EmptyOp::create(*this, type, sizes), {},
      [&](const Values &at, auto &&...) { return extract(tensor, at); });
}

Value GenericBuilder::when(Value condition, function_ref<Value()> value,
                           Value otherwise) {
  auto branch = scf::IfOp::create(*this, otherwise.getType(), condition,
                                  /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(*this, value());
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, otherwise);
  return branch.getResult(0);
}

static Values cloneBody(OpBuilder &b, Block &body, ValueRange loops,
                        IRMapping &known) {
  for (Operation &op : body.without_terminator())
    b.clone(op, known)->walk([&](linalg::IndexOp index) {
      if (loops.empty())
        return;
      index.replaceAllUsesWith(loops[index.getDim()]);
      if (isa<linalg::IndexOp>(op))
        known.map(op.getResult(0), loops[index.getDim()]);
    });
  return llvm::map_to_vector(body.back().getOperands(), [&](Value value) {
    return known.lookupOrDefault(value);
  });
}

Values GenericBuilder::inlineBody(linalg::GenericOp op, ValueRange loops,
                                  IRMapping &known) {
  for (OpOperand &operand : op->getOpOperands()) {
    Value element = op.getMatchingBlockArgument(&operand);
    if (known.contains(element) || element.use_empty())
      continue;
    known.map(element,
              !isa<TensorType>(operand.get().getType())
                  ? operand.get()
                  : extract(operand.get(),
                            *affine::expandAffineMap(
                                *this, getLoc(),
                                op.getMatchingIndexingMap(&operand), loops)));
  }
  return cloneBody(*this, *op.getBody(), loops, known);
}

Values GenericBuilder::inlineBody(Block &body, ValueRange arguments) {
  IRMapping known;
  known.map(body.getArguments(), arguments);
  return cloneBody(*this, body, {}, known);
}
