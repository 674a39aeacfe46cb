// Refuses what fusion could not read.

#include "Conversion/LinalgToTile/Graph.h"
#include "Conversion/LinalgToTile/Program.h"
#include "Conversion/LinalgToTile/TMTensor.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

constexpr int64_t kMaxRank = 16;
constexpr int64_t kMaxAlignment = 256;
/// Fusion recurses through a body.
constexpr size_t kMaxBodyOps = 10000;

FailureOr<SmallVector<int64_t>> from_linalg::getStrides(MemRefType type,
                                                        Location loc) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (type.getMemorySpace())
    return refuse(loc) << type << " is not in the default memory space";
  if (failed(type.getStridesAndOffset(strides, offset)) ||
      llvm::any_of(strides, [](int64_t stride) {
        return ShapedType::isStatic(stride) && !llvm::isUInt<31>(stride);
      }))
    return refuse(loc) << type << " must have strides from 0 to 2^31-1";
  return strides;
}

FailureOr<int64_t> from_linalg::getAlignment(Attribute stated,
                                             int64_t otherwise, Location loc) {
  auto number = dyn_cast_if_present<IntegerAttr>(stated);
  uint64_t bytes = number ? number.getValue().getLimitedValue() : otherwise;
  if ((stated && !number) || !llvm::isPowerOf2_64(bytes) ||
      bytes > kMaxAlignment)
    return refuse(loc)
           << "an alignment must be a power of two up to " << kMaxAlignment
           << ", but is "
           << (stated ? stated
                      : Builder(loc.getContext()).getI64IntegerAttr(otherwise));
  return static_cast<int64_t>(bytes);
}

LogicalResult from_linalg::checkTileSizes(ArrayRef<int64_t> sizes,
                                          Location loc) {
  double elements = 1;
  for (int64_t size : sizes) {
    if (size < 0 || (size > 0 && !llvm::isPowerOf2_64(size)))
      return refuse(loc) << "a tile size must be 0 or a power of two, but is "
                         << size;
    elements *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  if (elements > 0x1p24)
    return refuse(loc) << "the tile sizes " << sizes
                       << " multiply to more than 2^24";
  return success();
}

static LogicalResult checkType(Type type, Location loc) {
  auto refuseType = [&] { return refuse(loc) << "in " << type << ", "; };
  Type element = type;
  if (isa<TensorType, BaseMemRefType>(type)) {
    auto shaped = cast<ShapedType>(type);
    if (!shaped.hasRank() || shaped.getRank() > kMaxRank)
      return refuseType() << "the rank must be known and at most " << kMaxRank;
    double elements = 1;
    for (int64_t size : shaped.getShape())
      elements *= static_cast<double>(std::max<int64_t>(size, 1));
    if (elements > 0x1p48 || llvm::any_of(shaped.getShape(), [](int64_t x) {
          return x > INT32_MAX;
        }))
      return refuseType()
             << "sizes must be below 2^31, and their product at most 2^48";
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (tensor && tensor.getEncoding())
      return refuseType() << "an encoding is not supported";
    element = shaped.getElementType();
  }
  if (!element.isSignlessIntOrIndexOrFloat())
    return refuseType() << "only integers and floats are supported";
  return verifyTileType(refuseType, element);
}

static LogicalResult checkHints(Operation *op) {
  Attribute attribute = op->getAttr(kHintsAttr);
  auto hints = dyn_cast_if_present<DictionaryAttr>(attribute);
  if (attribute && (!hints || llvm::any_of(hints, [](NamedAttribute hint) {
        return !symbolizeHint(hint.getName());
      })))
    return refuse(op->getLoc())
           << "'" << kHintsAttr
           << "' must be a dictionary of known hints, but is " << attribute;
  return success();
}

LogicalResult from_linalg::checkTypes(Operation *root) {
  WalkResult walk =
      root->walk<WalkOrder::PreOrder>([](Operation *op) -> WalkResult {
        Values values(op->getResults());
        for (Region &region : op->getRegions())
          if (!region.empty())
            llvm::append_range(values, region.getArguments());
        return success(
            succeeded(checkHints(op)) && llvm::all_of(values, [](Value value) {
              return succeeded(checkType(value.getType(), value.getLoc()));
            }));
      });
  return failure(walk.wasInterrupted());
}

static LogicalResult checkGeneric(linalg::GenericOp op) {
  if (op.getBody()->getOperations().size() > kMaxBodyOps)
    return refuse(op.getLoc())
           << "a body may hold at most " << kMaxBodyOps << " ops";
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  for (OpOperand &init : op.getOutputsMutable())
    if (getResultLoops(op, init) != parallel)
      return refuse(op.getLoc())
             << "the results of 'linalg.generic' must all have the same "
                "loops as their axes, unless there is only one";
  return success();
}

static LogicalResult checkOp(Operation *op) {
  bool isScalar =
      llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
      llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    if (static_cast<uint64_t>(dim.getConstantIndex().value_or(-1)) >=
        getRank(dim.getSource()))
      return refuse(op->getLoc())
             << "the axis of 'tensor.dim' must be a constant below the rank";
    return success();
  }
  if (isa<tensor::ExtractOp, linalg::IndexOp, cf::AssertOp>(op) ||
      op->hasTrait<OpTrait::IsTerminator>() ||
      (isScalar && (isa<scf::ForOp, scf::IfOp>(op) ||
                    isa_and_present<arith::ArithDialect, math::MathDialect>(
                        op->getDialect()))))
    return success();
  if (isInBody(op))
    return refuse(op->getLoc()) << "'" << op->getName()
                                << "' is not supported in a body, which may "
                                   "hold 'linalg.index', 'tensor.extract', "
                                   "'cf.assert', and 'arith', 'math', 'scf.if' "
                                   "and 'scf.for' on scalars";
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return checkGeneric(generic);
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (!isa<DenseElementsAttr, DenseResourceElementsAttr>(constant.getValue()))
      return refuse(op->getLoc())
             << "'arith.constant' must be dense or a dense_resource";
    return success();
  }
  if (isa<scf::ForOp, scf::IfOp, scf::WhileOp, func::FuncOp, tensor::EmptyOp,
          tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
          tensor::ReshapeOp, tensor::ExtractSliceOp, tensor::InsertSliceOp,
          tensor::InsertOp, tensor::PadOp, tensor::ConcatOp,
          tensor::FromElementsOp, tm_tensor::ScatterOp>(op))
    return success();
  if (isa<tm_tensor::ScanOp>(op))
    return refuse(op->getLoc())
           << "'tm_tensor.scan' must be inclusive, and its body one sum, "
              "product, minimum, maximum or bitwise op";
  return refuse(op->getLoc())
         << "'" << op->getName()
         << "' is not supported beside linalg ops; lower it to 'linalg', "
            "'tensor' and 'scf.for', 'if' or 'while'";
}

LogicalResult from_linalg::checkOps(Program &program) {
  WalkResult walk = program.function->walk<WalkOrder::PreOrder>(
      [](Operation *op) -> WalkResult { return checkOp(op); });
  return failure(walk.wasInterrupted());
}
