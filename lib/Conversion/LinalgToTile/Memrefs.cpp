// Goes through a function in order. A memref stands for the tensor that it
// holds at that point.

#include "Conversion/LinalgToTile/Program.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

static bool isMemref(Value value) { return isa<MemRefType>(value.getType()); }

static RankedTensorType getTensorType(Value memref) {
  return cast<RankedTensorType>(
      memref::getTensorTypeFromMemRefType(memref.getType()));
}

namespace {
class Restater {
public:
  explicit Restater(Program &program)
      : program(program), b(&program.getBody().front()) {}

  LogicalResult run();

private:
  Value read(Value value);
  void write(Value memref, Value tensor);
  LogicalResult restate(Operation *op);
  void restateGeneric(linalg::GenericOp op);

  Program &program;
  GenericBuilder b;
  DenseMap<Value, Value> contents;
};
} // namespace

Value Restater::read(Value value) {
  if (!isMemref(value) || contents.contains(value))
    return contents.lookup_or(value, value);
  Value source = read(value.getDefiningOp()->getOperand(0));
  if (auto view = value.getDefiningOp<memref::SubViewOp>())
    return tensor::ExtractSliceOp::create(
        b, getTensorType(value), source, view.getMixedOffsets(),
        view.getMixedSizes(), view.getMixedStrides());
  return b.createOrFold<tensor::CastOp>(getTensorType(value), source);
}

void Restater::write(Value memref, Value tensor) {
  tensor = b.createOrFold<tensor::CastOp>(getTensorType(memref), tensor);
  if (contents.contains(memref)) {
    contents[memref] = tensor;
    return;
  }
  Value source = memref.getDefiningOp()->getOperand(0);
  if (auto view = memref.getDefiningOp<memref::SubViewOp>())
    tensor = tensor::InsertSliceOp::create(
        b, tensor, read(source), view.getMixedOffsets(), view.getMixedSizes(),
        view.getMixedStrides());
  write(source, tensor);
}

void Restater::restateGeneric(linalg::GenericOp op) {
  auto readAll = [&](ValueRange operands) {
    return llvm::map_to_vector(operands, [&](Value x) { return read(x); });
  };
  Values inits = readAll(op.getOutputs());
  auto generic = linalg::GenericOp::create(
      b, ValueRange(inits).getTypes(), readAll(op.getInputs()), inits,
      op.getIndexingMapsArray(), op.getIteratorTypesArray());
  generic->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  generic.getRegion().takeBody(op.getRegion());
  for (auto [target, result] :
       llvm::zip_equal(op.getOutputsMutable(), generic.getResults()))
    if (isMemref(target.get()))
      write(target.get(), result);
    else
      op.getTiedOpResult(&target).replaceAllUsesWith(result);
}

LogicalResult Restater::restate(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  bool isKnown = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](linalg::GenericOp op) { restateGeneric(op); })
      .Case<memref::AllocOp, memref::AllocaOp>([&](auto op) {
        contents[op] =
            tensor::EmptyOp::create(b, getTensorType(op), op.getDynamicSizes());
      })
      .Case([&](memref::DimOp op) {
        op.replaceAllUsesWith(
            tensor::DimOp::create(b, read(op.getSource()), op.getIndex())
                .getResult());
      })
      .Case([&](memref::LoadOp op) {
        op.replaceAllUsesWith(b.extract(read(op.getMemref()), op.getIndices()));
      })
      .Case([&](memref::StoreOp op) {
        write(op.getMemref(),
              tensor::InsertOp::create(b, op.getValue(), read(op.getMemref()),
                                       op.getIndices()));
      })
      .Case([&](memref::CopyOp op) {
        Value target = read(op.getTarget());
        write(op.getTarget(),
              linalg::CopyOp::create(b, read(op.getSource()), target)
                  .getResult(0));
      })
      .Case([&](memref::AssumeAlignmentOp op) {
        if (auto argument = dyn_cast<BlockArgument>(op.getMemref()))
          program.baseAlignments[argument.getArgNumber()] = op.getAlignment();
      })
      .Case<memref::CastOp, memref::SubViewOp, memref::DeallocOp>([](auto) {})
      .Default([&](Operation *) { isKnown = false; });
  if (!isKnown)
    return refuse(op->getLoc())
           << "'" << op->getName() << "' is not supported on memrefs";
  return success();
}

LogicalResult Restater::run() {
  Block &body = program.getBody();
  unsigned count = body.getNumArguments();
  for (unsigned number : llvm::seq(count)) {
    Value old = body.getArgument(number);
    if (isMemref(old))
      contents[old] = body.addArgument(getTensorType(old), old.getLoc());
    else
      old.replaceAllUsesWith(body.addArgument(old.getType(), old.getLoc()));
  }

  SmallVector<Operation *> old;
  program.function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::any_of(op->getOperands(), isMemref) ||
        llvm::any_of(op->getResults(), isMemref))
      old.push_back(op);
  });
  for (Operation *op : old) {
    if (op->getBlock() != &body)
      return refuse(op->getLoc()) << "'" << op->getName()
                                  << "' uses a memref inside a region, where "
                                     "only tensors are supported";
    if (failed(restate(op)))
      return failure();
  }
  for (Operation *op : llvm::reverse(old))
    op->erase();

  Operation *exit = body.getTerminator();
  for (unsigned number : llvm::seq(count))
    if (Value last = contents.lookup(body.getArgument(number));
        last && last != body.getArgument(count + number)) {
      program.written.push_back(number);
      exit->insertOperands(exit->getNumOperands(), last);
    }
  body.eraseArguments(0, count);
  program.function->setFunctionType(
      b.getFunctionType(body.getArgumentTypes(), exit->getOperandTypes()));
  return success();
}

LogicalResult from_linalg::replaceMemrefs(Program &program) {
  return Restater(program).run();
}
