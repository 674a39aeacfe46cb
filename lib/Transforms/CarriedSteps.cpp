#include "Transforms/CarriedSteps.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/Slicer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SUBSTITUTEINDUCTIONSPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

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

/// `carried` as a function of the loop's index, if each trip adds the same.
static void substitute(scf::ForOp loop, BlockArgument carried,
                       const InvariantValues &invariants) {
  Operation *advance =
      loop.getTiedLoopYieldedValue(carried)->get().getDefiningOp();
  if (!isa_and_present<OffsetOp, arith::AddIOp>(advance) ||
      !llvm::is_contained(advance->getOperands(), carried) ||
      !loop.getTiedLoopResult(carried).use_empty())
    return;
  Value step = advance->getOperand(advance->getOperand(0) == carried ? 1 : 0);
  if (!invariants.contains(step))
    return;
  SmallVector<Operation *> slice = invariants.getSlice(step);
  if (llvm::any_of(slice, llvm::IsaPred<AssumeOp>))
    return;
  // An earlier step may have taken some out already.
  for (Operation *op : slice)
    if (loop->isAncestor(op))
      op->moveBefore(loop);
  TileBuilder b(&loop.getBody()->front());
  b.setLoc(advance->getLoc());
  step = getSplatValue(b, step);
  if (!step)
    return;
  bool isPointer = isa<OffsetOp>(advance);
  if (isPointer)
    step = b.resize(step, b.getI64Type(), Signedness::Signed);
  Value distance = b.createOrFold<arith::SubIOp>(loop.getInductionVar(),
                                                 loop.getLowerBound());
  if (step.getType() != distance.getType() ||
      !isEqualConstantIntOrValue(step, loop.getStep())) {
    Value trips = b.createOrFold<arith::DivUIOp>(distance, loop.getStep());
    distance = b.createOrFold<arith::MulIOp>(
        b.resize(trips, step.getType(), Signedness::Unsigned), step);
  }
  Value start = loop.getTiedLoopInit(carried)->get();
  distance = b.broadcast(distance, getShapeOf(start));
  carried.replaceAllUsesWith(
      isPointer ? Value(OffsetOp::create(b, start, distance))
                : Value(arith::AddIOp::create(b, start, distance)));
}

namespace {
struct SubstituteInductions final
    : tile::impl::SubstituteInductionsPassBase<SubstituteInductions> {
  void runOnOperation() override {
    getOperation()->walk([](EntryOp kernel) {
      kernel.walk([](scf::ForOp loop) {
        // A division on each trip would cost more than it opens up.
        if (!matchPattern(loop.getStep(), m_NonZero()) ||
            !loop.getStep().getType().isInteger())
          return;
        const InvariantValues invariants(loop);
        for (BlockArgument carried : loop.getRegionIterArgs())
          substitute(loop, carried, invariants);
      });
      eraseDeadValues(kernel);
    });
  }
};
} // namespace
