#include "Conversion/LinalgToTile/Program.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// Tiling recurses through producers.
constexpr int64_t kMaxLinalgOps = 256;
constexpr int64_t kMaxRank = 16;

InFlightDiagnostic from_linalg::refuse(Location loc) {
  return emitError(loc) << "cannot convert to a kernel: ";
}

static LogicalResult checkType(Type type, Location loc) {
  auto refuseType = [&] { return refuse(loc) << "in " << type << ", "; };
  Type element = type;
  if (isa<TensorType, BaseMemRefType>(type)) {
    auto shaped = cast<ShapedType>(type);
    if (!shaped.hasRank() || shaped.getRank() > kMaxRank)
      return refuseType() << "the rank must be known and at most " << kMaxRank;
    if (llvm::any_of(shaped.getShape(),
                     [](int64_t size) { return size > INT32_MAX; }))
      return refuseType() << "sizes must be below 2^31";
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (tensor && tensor.getEncoding())
      return refuseType() << "an encoding is not supported";
    element = shaped.getElementType();
  }
  if (!element.isSignlessIntOrIndexOrFloat())
    return refuseType() << "only signless integers and floats are supported";
  return verifyTileType(refuseType, element);
}

static LogicalResult checkTypes(TypeRange types, Location loc) {
  return success(llvm::all_of(
      types, [&](Type type) { return succeeded(checkType(type, loc)); }));
}

static unsigned getRank(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getRank();
}

static bool isArithmetic(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
      op->getDialect());
}

static bool isScalarArithmetic(Operation *op) {
  return isArithmetic(op) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
}

static LogicalResult checkBody(linalg::LinalgOp op) {
  for (Operation &inner : op.getBlock()->without_terminator()) {
    // The body of a named op may have no location.
    if (isa<UnknownLoc>(inner.getLoc()))
      inner.setLoc(op.getLoc());
    if (!isScalarArithmetic(&inner) && !isa<linalg::IndexOp>(inner))
      return refuse(inner.getLoc())
             << "'" << inner.getName()
             << "' is not supported in a body, which may hold scalar 'arith' "
                "and 'math' ops and 'linalg.index'";
    if (failed(checkTypes(inner.getResultTypes(), inner.getLoc())))
      return failure();
  }
  return success();
}

static LogicalResult checkMap(linalg::LinalgOp op, OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  auto refuseMap = [&] {
    return refuse(op.getLoc()) << "operand " << operand.getOperandNumber()
                               << " of '" << op->getName() << "' is indexed by "
                               << AffineMapAttr::get(map) << ", but ";
  };
  SmallVector<unsigned> loops;
  for (AffineExpr index : map.getResults()) {
    auto constant = dyn_cast<AffineConstantExpr>(index);
    if (constant && llvm::isUInt<31>(constant.getValue()))
      continue;
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (!loop || llvm::is_contained(loops, loop.getPosition()))
      return refuseMap() << "each axis needs a loop of its own or a constant";
    loops.push_back(loop.getPosition());
  }
  SmallVector<unsigned> parallelLoops;
  op.getParallelDims(parallelLoops);
  llvm::sort(loops);
  size_t constantUnitAxes =
      llvm::count_if(llvm::enumerate(map.getResults()), [&](const auto &index) {
        return index.value() == 0 && op.getShape(&operand)[index.index()] == 1;
      });
  if (op.isDpsInit(&operand) &&
      (loops != parallelLoops ||
       loops.size() + constantUnitAxes != map.getNumResults()))
    return refuseMap() << "a result's axes must be the parallel loops";
  return success();
}

namespace {
/// Goes through a function in order. A memref stands for the tensor that it
/// holds at that point.
class Restater {
public:
  Restater(func::FuncOp source, Program &program)
      : source(source), program(program),
        b(source.getLoc(), source.getContext()) {}

  LogicalResult run();

private:
  LogicalResult restate(Operation *op);
  LogicalResult restateLinalg(linalg::LinalgOp op);
  LogicalResult restateElementwise(Operation *op);
  LogicalResult restateSoftmax(linalg::SoftmaxOp op);
  template <typename Reshape>
  LogicalResult restateReshape(Reshape op, RankedTensorType expanded);
  LogicalResult restateReturn(func::ReturnOp op);
  LogicalResult restateDim(ShapedDimOpInterface op);
  LogicalResult restateEmpty(Value result, ValueRange dynamicSizes);

  Value getOrigin(Value value) const { return aliases.lookupOrDefault(value); }
  Value read(Value value) const { return values.lookup(getOrigin(value)); }
  void write(Value memref, Value tensor);
  LogicalResult alias(Operation *op);
  ValueRange
  createParallel(ValueRange inputs, ValueRange inits, ArrayRef<AffineMap> maps,
                 function_ref<ValueRange(OpBuilder &, ValueRange)> compute);
  /// `indices` says where in `tensor` each element of the result comes from.
  Value copy(Value tensor, ArrayRef<AffineExpr> indices, Value init);
  Value dropUnitAxes(Value tensor, ArrayRef<int64_t> kept);
  /// The axes of `tensor` go to `places`, in a tensor of `rank`.
  Value addUnitAxes(Value tensor, ArrayRef<int64_t> places, unsigned rank);

  func::FuncOp source;
  Program &program;
  ImplicitLocOpBuilder b;
  IRMapping values;
  /// From the result of a cast or an assumption to what it is made of.
  IRMapping aliases;
  int64_t linalgOps = 0;
};
} // namespace

void Restater::write(Value memref, Value tensor) {
  values.map(getOrigin(memref), tensor);
}

LogicalResult Restater::alias(Operation *op) {
  aliases.map(op->getResult(0), getOrigin(op->getOperand(0)));
  return success();
}

ValueRange Restater::createParallel(
    ValueRange inputs, ValueRange inits, ArrayRef<AffineMap> maps,
    function_ref<ValueRange(OpBuilder &, ValueRange)> compute) {
  ++linalgOps;
  SmallVector<utils::IteratorType> loops(maps.back().getNumDims(),
                                         utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             b, b.getLoc(), inits.getTypes(), inputs, inits, maps, loops,
             [&](OpBuilder &body, Location loc, ValueRange elements) {
               linalg::YieldOp::create(body, loc, compute(body, elements));
             })
      .getResults();
}

Value Restater::copy(Value tensor, ArrayRef<AffineExpr> indices, Value init) {
  unsigned rank = getRank(init);
  return createParallel(tensor, init,
                        {AffineMap::get(rank, 0, indices, b.getContext()),
                         b.getMultiDimIdentityMap(rank)},
                        [](OpBuilder &, ValueRange elements) {
                          return elements.take_front();
                        })[0];
}

Value Restater::dropUnitAxes(Value tensor, ArrayRef<int64_t> kept) {
  if (kept.size() == getRank(tensor))
    return tensor;
  SmallVector<AffineExpr> indices(getRank(tensor), b.getAffineConstantExpr(0));
  SmallVector<OpFoldResult> sizes;
  for (auto [to, from] : llvm::enumerate(kept)) {
    indices[from] = b.getAffineDimExpr(to);
    sizes.push_back(tensor::getMixedSize(b, b.getLoc(), tensor, from));
  }
  return copy(tensor, indices,
              tensor::EmptyOp::create(b, b.getLoc(), sizes,
                                      getElementTypeOrSelf(tensor)));
}

Value Restater::addUnitAxes(Value tensor, ArrayRef<int64_t> places,
                            unsigned rank) {
  if (places.size() == rank)
    return tensor;
  SmallVector<AffineExpr> indices;
  SmallVector<OpFoldResult> sizes(rank, b.getIndexAttr(1));
  for (auto [from, to] : llvm::enumerate(places)) {
    indices.push_back(b.getAffineDimExpr(to));
    sizes[to] = tensor::getMixedSize(b, b.getLoc(), tensor, from);
  }
  return copy(tensor, indices,
              tensor::EmptyOp::create(b, b.getLoc(), sizes,
                                      getElementTypeOrSelf(tensor)));
}

LogicalResult Restater::restateLinalg(linalg::LinalgOp op) {
  if (op.getNumLoops() > kMaxRank)
    return refuse(op.getLoc())
           << "an op may have at most " << kMaxRank << " loops";
  if (failed(checkBody(op)))
    return failure();
  for (OpOperand &operand : op->getOpOperands())
    if (failed(checkMap(op, operand)))
      return failure();

  auto readAll = [&](ValueRange operands) {
    return llvm::map_to_vector(operands, [&](Value v) { return read(v); });
  };
  // The tiling interface takes no constant index in a result.
  SmallVector<Value> inits = readAll(op.getDpsInits());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<SmallVector<int64_t>> loopAxes;
  SmallVector<Value> plainInits;
  for (auto [init, map] :
       llvm::zip_equal(inits, MutableArrayRef(maps).take_back(inits.size()))) {
    loopAxes.emplace_back();
    for (auto [axis, index] : llvm::enumerate(map.getResults()))
      if (isa<AffineDimExpr>(index))
        loopAxes.back().push_back(axis);
    map = map.dropZeroResults();
    plainInits.push_back(dropUnitAxes(init, loopAxes.back()));
  }
  auto generic = linalg::GenericOp::create(
      b, op.getLoc(), ValueRange(plainInits).getTypes(),
      readAll(op.getDpsInputs()), plainInits, maps, op.getIteratorTypesArray());
  op->getRegion(0).cloneInto(&generic.getRegion(), values);
  ++linalgOps;

  auto result = op->result_begin();
  for (auto [target, init, tensor, axes] :
       llvm::zip_equal(op.getDpsInits(), inits, generic.getResults(), loopAxes))
    write(isa<TensorType>(target.getType()) ? Value(*result++) : target,
          addUnitAxes(tensor, axes, getRank(init)));
  return success();
}

LogicalResult Restater::restateElementwise(Operation *op) {
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value v) { return read(v); });
  Value first = *llvm::find_if(
      operands, [](Value v) { return isa<TensorType>(v.getType()); });
  unsigned rank = getRank(first);
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(b, b.getLoc(), first);
  SmallVector<Type> elements = llvm::map_to_vector(
      op->getResults(), [](Value v) { return getElementTypeOrSelf(v); });
  SmallVector<Value> inits;
  for (Type element : elements)
    inits.push_back(tensor::EmptyOp::create(b, b.getLoc(), sizes, element));
  SmallVector<AffineMap> maps;
  for (Value operand : llvm::concat<Value>(operands, inits))
    maps.push_back(isa<TensorType>(operand.getType())
                       ? b.getMultiDimIdentityMap(rank)
                       : AffineMap::get(rank, 0, b.getContext()));
  ValueRange results = createParallel(
      operands, inits, maps, [&](OpBuilder &body, ValueRange arguments) {
        return clone(body, op, elements, arguments.take_front(operands.size()))
            ->getResults();
      });
  values.map(op->getResults(), results);
  return success();
}

LogicalResult Restater::restateSoftmax(linalg::SoftmaxOp op) {
  if (!op.hasPureTensorSemantics() ||
      !isa<FloatType>(op.getInputOperandType().getElementType()))
    return refuse(op.getLoc()) << "'linalg.softmax' needs tensors of floats";
  Operation *before = op->getPrevNode();
  OpBuilder inPlace(op);
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(inPlace);
  if (failed(results))
    return refuse(op.getLoc()) << "'linalg.softmax' does not decompose";
  for (Operation *part = before ? before->getNextNode()
                                : &op->getBlock()->front();
       part != op; part = part->getNextNode())
    if (failed(restate(part)))
      return failure();
  write(op->getResult(0), read(results->front()));
  return success();
}

/// A reshape that only adds or drops axes of size 1 is a copy.
template <typename Reshape>
LogicalResult Restater::restateReshape(Reshape op, RankedTensorType expanded) {
  SmallVector<int64_t> axes;
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    auto longAxes = llvm::filter_to_vector(
        group, [&](int64_t axis) { return expanded.getDimSize(axis) != 1; });
    if (longAxes.size() > 1)
      return refuse(op.getLoc())
             << "'" << op->getName() << "' may only add or drop axes of size 1";
    axes.push_back(longAxes.empty() ? group.front() : longAxes.front());
  }
  Value tensor = read(op.getSrc());
  write(op.getResult(), std::is_same_v<Reshape, tensor::ExpandShapeOp>
                            ? addUnitAxes(tensor, axes, expanded.getRank())
                            : dropUnitAxes(tensor, axes));
  return success();
}

LogicalResult Restater::restateDim(ShapedDimOpInterface op) {
  Value tensor = read(op.getShapedValue());
  std::optional<int64_t> axis = getConstantIntValue(op.getDimension());
  if (!axis || *axis < 0 || *axis >= getRank(tensor))
    return refuse(op.getLoc()) << "the axis of '" << op->getName()
                               << "' must be a constant below the rank";
  write(op->getResult(0), tensor::DimOp::create(b, op.getLoc(), tensor, *axis));
  return success();
}

LogicalResult Restater::restateEmpty(Value result, ValueRange dynamicSizes) {
  auto type = cast<ShapedType>(result.getType());
  write(result, tensor::EmptyOp::create(
                    b, b.getLoc(), type.getShape(), type.getElementType(),
                    llvm::map_to_vector(dynamicSizes,
                                        [&](Value v) { return read(v); })));
  return success();
}

LogicalResult Restater::restateReturn(func::ReturnOp op) {
  for (BlockArgument argument : source.getArguments())
    if (Value last = read(argument); !isa<BlockArgument>(last))
      program.outputs.push_back({last, argument.getArgNumber(), last.getLoc()});
  for (auto [number, result] : llvm::enumerate(op.getOperands())) {
    if (!isa<TensorType>(result.getType()))
      return refuse(op.getLoc())
             << "a function may only return tensors, but result " << number
             << " is " << result.getType();
    program.outputs.push_back(
        {read(result), static_cast<unsigned>(source.getNumArguments() + number),
         op.getLoc()});
  }
  if (program.outputs.empty())
    return refuse(source.getLoc())
           << "the function returns no tensor and writes no argument";
  return success();
}

LogicalResult Restater::restate(Operation *op) {
  b.setLoc(op->getLoc());
  if (failed(checkTypes(op->getResultTypes(), op->getLoc())))
    return failure();
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (isScalarArithmetic(op) || isa<cf::AssertOp>(op) ||
      (constant && isa<SplatElementsAttr>(constant.getValue()))) {
    b.clone(*op, values);
    return success();
  }
  if (isArithmetic(op) && op->hasTrait<OpTrait::Elementwise>() &&
      isa<TensorType>(op->getResult(0).getType()))
    return restateElementwise(op);
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](linalg::LinalgOp op) { return restateLinalg(op); })
      .Case([&](linalg::SoftmaxOp op) { return restateSoftmax(op); })
      .Case([&](func::ReturnOp op) { return restateReturn(op); })
      .Case([&](ShapedDimOpInterface op) { return restateDim(op); })
      .Case<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>([&](auto op) {
        return restateEmpty(op.getResult(), op.getDynamicSizes());
      })
      .Case([&](tensor::ExpandShapeOp op) {
        return restateReshape(op, op.getResultType());
      })
      .Case([&](tensor::CollapseShapeOp op) {
        return restateReshape(op, op.getSrcType());
      })
      .Case<tensor::CastOp, memref::CastOp>([&](auto op) { return alias(op); })
      .Case([&](memref::AssumeAlignmentOp op) {
        if (auto argument = dyn_cast<BlockArgument>(getOrigin(op.getMemref())))
          program.baseAlignments[argument.getArgNumber()] = op.getAlignment();
        return alias(op);
      })
      .Case([&](memref::CopyOp op) {
        Value tensor = read(op.getSource());
        AffineMap same = b.getMultiDimIdentityMap(getRank(tensor));
        write(op.getTarget(),
              copy(tensor, same.getResults(), read(op.getTarget())));
        return success();
      })
      .Case([](memref::DeallocOp) { return success(); })
      .Case([](arith::ConstantOp op) -> LogicalResult {
        if (isa<DenseResourceElementsAttr>(op.getValue()))
          return refuse(op.getLoc()) << "a dense_resource is not supported; "
                                        "pass this constant as an argument";
        return refuse(op.getLoc()) << "the elements of a constant must all be "
                                      "equal; pass this one as an argument";
      })
      .Case([](func::CallOp op) -> LogicalResult {
        return refuse(op.getLoc())
               << "calls are not supported; run --inline first";
      })
      .Default([](Operation *op) -> LogicalResult {
        return refuse(op->getLoc()) << "'" << op->getName()
                                    << "' is not supported beside linalg ops";
      });
}

LogicalResult Restater::run() {
  if (!source.getBody().hasOneBlock())
    return refuse(source.getLoc()) << "the function must have one block";
  program.function = func::FuncOp::create(source.getLoc(), source.getName(),
                                          b.getFunctionType({}, {}));
  Block *body = b.createBlock(&program.function->getBody());
  for (BlockArgument argument : source.getArguments()) {
    Type type = argument.getType();
    if (failed(checkType(type, argument.getLoc())))
      return failure();
    values.map(argument,
               body->addArgument(isa<MemRefType>(type)
                                     ? memref::getTensorTypeFromMemRefType(type)
                                     : type,
                                 argument.getLoc()));
  }
  for (Operation &op : source.front()) {
    if (failed(restate(&op)))
      return failure();
    if (linalgOps > kMaxLinalgOps)
      return refuse(op.getLoc()) << "a function may hold at most "
                                 << kMaxLinalgOps << " linalg ops";
  }
  return success();
}

FailureOr<Program> Program::of(func::FuncOp source) {
  Program program;
  if (failed(Restater(source, program).run()))
    return failure();
  return program;
}
