#include "Transforms/CarriedSteps.h"
#include "Transforms/Slicer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// The scalar that fills `tile`, or null.
static Value getSplatValue(TileBuilder &builder, Value tile) {
  while (isa_and_present<BroadcastOp, ReshapeOp, tensor::SplatOp>(
      tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  if (SplatElementsAttr splat; matchPattern(tile, m_Constant(&splat)))
    return arith::ConstantOp::create(builder, splat.getSplatValue<TypedAttr>());
  return getElementCount(tile.getType()) == 1 ? builder.reshape(tile, {})
                                              : Value();
}

static void carryStep(scf::ForOp loop, BlockArgument carried) {
  OpOperand *yielded = loop.getTiedLoopYieldedValue(carried);
  Operation *advance = yielded->get().getDefiningOp();
  if (!isa_and_present<OffsetOp, arith::AddIOp>(advance) ||
      !llvm::is_contained(advance->getOperands(), carried))
    return;
  TileBuilder builder(advance);
  Value step = getSplatValue(
      builder, advance->getOperand(advance->getOperand(0) == carried ? 1 : 0));
  if (!step)
    return;
  bool isPointer = isa<OffsetOp>(advance);
  if (isPointer)
    step = builder.resize(step, builder.getI64Type(), Signedness::Signed);

  OpOperand *initial = loop.getTiedLoopInit(carried);
  Value start = initial->get();
  for (Value sum : {Value(carried), Value(loop.getTiedLoopResult(carried))}) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(sum.getUses()));
    sum.setType(step.getType());
    builder.setInsertionPointAfterValue(sum);
    Value distance = builder.broadcast(sum, getShapeOf(start));
    Value tile = isPointer
                     ? Value(OffsetOp::create(builder, start, distance))
                     : Value(arith::AddIOp::create(builder, start, distance));
    for (OpOperand *use : uses)
      use->set(tile);
  }
  initial->set(TileBuilder(loop).zero(step.getType()));
  builder.setInsertionPoint(yielded->getOwner());
  yielded->set(arith::AddIOp::create(builder, carried, step));
}

void tile::carryStepsAsScalars(EntryOp kernel, uint64_t maxElements) {
  kernel.walk([&](scf::ForOp loop) {
    for (BlockArgument carried : loop.getRegionIterArgs())
      if (isOversized(carried, maxElements))
        carryStep(loop, carried);
  });
}
