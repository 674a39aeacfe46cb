// Branches, loops and calls. An op enters a region, and the region's
// terminator decides what comes next.

#include "Interpreter/Semantics.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

static APInt getInteger(TileBlock &block, Value value) {
  return {getWidth(value.getType()), block.getScalar(value)};
}

/// Runs the iteration `index`, or ends the loop if that is past the bound.
static void iterate(scf::ForOp loop, TileBlock &block, const APInt &index,
                    SmallVector<Elements> carried) {
  const APInt bound = getInteger(block, loop.getUpperBound());
  if (loop.getUnsignedCmp() ? index.uge(bound) : index.sge(bound)) {
    block.setAll(loop.getResults(), std::move(carried));
    return;
  }
  carried.insert(carried.begin(), Elements{index.getZExtValue()});
  block.enter(*loop.getBody(), std::move(carried));
}

static LogicalResult runFor(scf::ForOp loop, TileBlock &block) {
  const APInt step = getInteger(block, loop.getStep());
  if (loop.getUnsignedCmp() ? step.isZero() : step.isNonPositive())
    return block.fail(loop) << "has the step " << step.getSExtValue()
                            << ", which is not positive";
  iterate(loop, block, getInteger(block, loop.getLowerBound()),
          block.getAll(loop.getInitArgs()));
  return success();
}

static void repeatFor(scf::ForOp loop, TileBlock &block,
                      SmallVector<Elements> carried) {
  // Saturating, so that a bound near the type's limit still ends the loop.
  const APInt index = getInteger(block, loop.getInductionVar());
  const APInt step = getInteger(block, loop.getStep());
  iterate(loop, block,
          loop.getUnsignedCmp() ? index.uadd_sat(step) : index.sadd_sat(step),
          std::move(carried));
}

static void beginIteration(scf::WhileOp loop, TileBlock &block,
                           SmallVector<Elements> carried) {
  block.enter(*loop.getBeforeBody(), std::move(carried));
  block.iterations.push_back(block.getFrame());
}

static LogicalResult runWhile(scf::WhileOp loop, TileBlock &block) {
  beginIteration(loop, block, block.getAll(loop.getInits()));
  return success();
}

static LogicalResult runCondition(scf::ConditionOp op, TileBlock &block) {
  scf::WhileOp loop = op.getParentOp();
  SmallVector<Elements> values = block.getAll(op.getArgs());
  block.leave();
  if (block.getScalar(op.getCondition())) {
    block.enter(*loop.getAfterBody(), std::move(values));
  } else {
    block.iterations.pop_back();
    block.setAll(loop.getResults(), std::move(values));
  }
  return success();
}

/// The back edge of a `while` is where a tile block gives way to the others.
static void repeatWhile(scf::WhileOp loop, TileBlock &block,
                        SmallVector<Elements> carried) {
  const TileBlock::Frame start = block.iterations.pop_back_val();
  auto isUnchanged = [&](BlockArgument argument) {
    return isa<TokenType>(argument.getType()) ||
           block.get(argument) == carried[argument.getArgNumber()];
  };
  if (start.memoryVersion == block.launch.memory.getVersion() &&
      llvm::all_of(loop.getBeforeArguments(), isUnchanged))
    block.pause(TileBlock::State::Stuck, loop);
  else if (start.polls != block.polls)
    block.pause(TileBlock::State::Polling, loop);
  beginIteration(loop, block, std::move(carried));
}

static LogicalResult runYield(scf::YieldOp op, TileBlock &block) {
  SmallVector<Elements> values = block.getAll(op.getOperands());
  block.leave();
  Operation *parent = op->getParentOp();
  if (auto counted = dyn_cast<scf::ForOp>(parent))
    repeatFor(counted, block, std::move(values));
  else if (auto loop = dyn_cast<scf::WhileOp>(parent))
    repeatWhile(loop, block, std::move(values));
  else
    block.setAll(parent->getResults(), std::move(values));
  return success();
}

static LogicalResult runIf(scf::IfOp op, TileBlock &block) {
  Region &branch = block.getScalar(op.getCondition()) ? op.getThenRegion()
                                                      : op.getElseRegion();
  if (!branch.empty())
    block.enter(branch.front());
  return success();
}

static LogicalResult runSwitch(scf::IndexSwitchOp op, TileBlock &block) {
  const ArrayRef<int64_t> cases = op.getCases();
  const auto *match =
      llvm::find(cases, static_cast<int64_t>(block.getScalar(op.getArg())));
  block.enter(match == cases.end() ? op.getDefaultBlock()
                                   : op.getCaseBlock(match - cases.begin()));
  return success();
}

static LogicalResult runRegion(scf::ExecuteRegionOp op, TileBlock &block) {
  block.enter(op.getRegion().front());
  return success();
}

static LogicalResult runCall(func::CallOp call, TileBlock &block) {
  auto callee = block.launch.symbols.lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  SmallVector<Elements> arguments = block.getAll(call.getOperands());
  if (failed(block.beginCall(call)))
    return failure();
  block.enter(callee.front(), std::move(arguments));
  return success();
}

static LogicalResult runReturn(func::ReturnOp op, TileBlock &block) {
  SmallVector<Elements> values = block.getAll(op.getOperands());
  block.leave();
  block.setAll(block.endCall()->getResults(), std::move(values));
  return success();
}

static LogicalResult endKernel(ReturnOp op, TileBlock &block) {
  block.leave();
  block.pause(TileBlock::State::Finished, op);
  return success();
}

void interp::addControlOps(Semantics &semantics) {
  semantics.add(runFor);
  semantics.add(runWhile);
  semantics.add(runCondition);
  semantics.add(runYield);
  semantics.add(runIf);
  semantics.add(runSwitch);
  semantics.add(runRegion);
  semantics.add(runCall);
  semantics.add(runReturn);
  semantics.add(endKernel);
}
