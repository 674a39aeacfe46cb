#include "Conversion/LinalgToTile/Storage.h"
#include "Conversion/LinalgToTile/TMTensor.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

Value from_linalg::skipReshapes(Value tensor) {
  while (isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp, tensor::ReshapeOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

static void insertCopy(OpOperand &use) {
  GenericBuilder b(use.getOwner());
  if (use.getOwner()->hasTrait<OpTrait::IsTerminator>() &&
      use.get().getDefiningOp())
    b.setLoc(use.get().getLoc());
  use.set(b.copy(use.get()));
}

static bool isControlFlow(Operation *op) {
  return isa<scf::SCFDialect>(op->getDialect());
}

void Storage::pin(Value tensor, StringRef reason) {
  pinned.try_emplace(tensor.getDefiningOp(), reason);
}

void Storage::replace(Value old, Value fresh) {
  Operation *op = old.getDefiningOp();
  old.replaceAllUsesWith(fresh);
  shapes.setStrides(fresh, shapes.getStrides(old));
  if (StringRef reason = pinned.lookup(op); pinned.erase(op))
    pin(fresh, reason);
  for (DenseSet<Operation *> *set : {&exposed, &returned})
    if (set->erase(op))
      set->insert(fresh.getDefiningOp());
}

void Storage::expose(Value tensor, StringRef reason) {
  tensor = skipReshapes(tensor);
  Operation *op = tensor.getDefiningOp();
  if (!op || isControlFlow(op) ||
      (isa<arith::ConstantOp>(op) && !getSplat(tensor)))
    return;
  exposed.insert(op);
  if (reason.empty())
    returned.insert(op);
  else
    pin(tensor, reason);
}

/// The uses that give a value of a loop its memory; none for any other value.
static SmallVector<OpOperand *> getSources(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned number = argument ? argument.getArgNumber()
                             : cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(owner)) {
    number -= argument ? 1 : 0;
    return {&loop.getInitArgsMutable()[number],
            &(*loop.getYieldedValuesMutable())[number]};
  }
  auto loop = dyn_cast<scf::WhileOp>(owner);
  if (loop && argument && argument.getOwner() == loop.getBeforeBody())
    return {&loop->getOpOperand(number),
            &loop.getYieldOp()->getOpOperand(number)};
  if (loop)
    return {&loop.getConditionOp().getArgsMutable()[number]};
  return {};
}

void Storage::makeExclusive(OpOperand &use) {
  if (!exclusive.insert(&use).second)
    return;
  Value tensor = use.get();
  bool isAlone =
      tensor.getParentBlock() == use.getOwner()->getBlock() &&
      llvm::all_of(tensor.getUses(), [&](OpOperand &other) {
        return &other == &use || isa<tensor::DimOp>(other.getOwner());
      });
  if (SmallVector<OpOperand *> sources = getSources(tensor);
      isAlone && !sources.empty()) {
    for (OpOperand *source : sources)
      makeExclusive(*source);
    return;
  }
  if (!isAlone ||
      !isa_and_present<DestinationStyleOpInterface, tensor::EmptyOp>(
          tensor.getDefiningOp()))
    insertCopy(use);
  expose(use.get(), "it is then changed in place");
}

void Storage::placeOutputs(Program &program, func::FuncOp source) {
  for (auto [output, type] :
       llvm::zip(program.getOutputs(), source.getResultTypes())) {
    if (isa<TensorType>(type))
      expose(output.get(), "");
  }
  for (auto [output, number] :
       llvm::zip_equal(program.getOutputs().drop_front(source.getNumResults()),
                       program.written)) {
    insertCopy(output);
    expose(output.get(), "it goes to an argument");
    writeBacks[output.get()] = program.getBody().getArgument(number);
  }
}

Storage::Storage(Program &program, Shapes &shapes, func::FuncOp source)
    : shapes(shapes) {
  auto getTensorUses = [&] {
    SmallVector<OpOperand *> uses;
    program.function->walk([&](Operation *op) {
      if (isControlFlow(op) || isa<func::ReturnOp>(op) ||
          program.readBack.contains(op))
        for (OpOperand &use : op->getOpOperands())
          if (isa<TensorType>(use.get().getType()))
            uses.push_back(&use);
    });
    return uses;
  };
  // A memref may have any strides, and may change before the tensor is read.
  for (OpOperand *use : getTensorUses())
    if (auto argument = dyn_cast<BlockArgument>(skipReshapes(use->get()));
        argument && argument.getOwner() == &program.getBody() &&
        isa<MemRefType>(source.getArgumentTypes()[argument.getArgNumber()]))
      insertCopy(*use);

  // Elsewhere, an insertion costs less as a select in whatever reads it.
  program.function->walk([&](DestinationStyleOpInterface op) {
    if (isa<tm_tensor::ScatterOp>(op) ||
        (isa<tensor::InsertSliceOp, tensor::InsertOp>(op) &&
         op->getParentOfType<LoopLikeOpInterface>()))
      updates.insert(op);
  });
  program.function->walk([&](DestinationStyleOpInterface op) {
    if (!updates.contains(op))
      return;
    expose(op->getResult(0), "it changes a tensor in place");
    makeExclusive(*op.getDpsInitOperand(0));
  });

  for (OpOperand *use : getTensorUses())
    if (!isa<func::ReturnOp>(use->getOwner()))
      expose(use->get(), isControlFlow(use->getOwner())
                             ? "control flow passes it on"
                             : "the host reads it");
  placeOutputs(program, source);
  layOutConvolutions(program, shapes, *this);
}
