// A forward dataflow analysis of the registers that wgmma ops still use.
//
// ptxas answers a read of an accumulator in flight by serialising every wgmma,
// and may answer a write to an operand in flight with a wrong result.

#include "Dialect/TileNVVM/TileNVVM.h"
#include "TileDialect/Conversion/TileNVVMToLLVM/Passes.h"
#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILECHECKWGMMA
#include "TileDialect/Conversion/TileNVVMToLLVM/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile_nvvm;

namespace {
/// The number of commits since a wgmma was issued, so 1 in the newest group.
/// `wgmma_wait N` covers ages above N. Where paths join, the least age holds.
using Age = int64_t;
/// An accumulator that another op or block has taken over.
constexpr Age kHandedOn = -1;
/// An accumulator whose group has completed, at a wait that it was not tied to.
constexpr Age kCovered = std::numeric_limits<Age>::max();

struct Flight {
  Age age;
  Operation *wgmma;
};
using Flights = DenseMap<Value, Flight>;

struct State {
  Flights accumulators;
  /// Registers of A that a wgmma may still read.
  Flights operands;
};

class WgmmaChecker {
public:
  explicit WgmmaChecker(Region &body) : body(body) {
    if (!body.hasOneBlock())
      loops.analyze(DominanceInfo().getDomTree(&body));
  }
  LogicalResult run();

private:
  bool varies(Value operand) const;
  LogicalResult visit(Block &block, State state);
  LogicalResult visit(Operation *op, State &state);
  LogicalResult visitWgmma(WgmmaOp op, State &state);
  LogicalResult visitWait(WgmmaWaitOp op, State &state);
  LogicalResult visitBranch(BranchOpInterface op, const State &state);
  bool isLiveIn(Value value, Block *block);
  void join(Block *block, const State &state);

  Region &body;
  llvm::LoopInfoBase<Block, CFGLoop> loops;
  DenseMap<Block *, State> entryStates;
  DenseMap<Value, SmallPtrSet<Block *, 2>> liveBlocks;
  DenseSet<Block *> pending;
};
} // namespace

static LogicalResult report(Location loc, const Flight &flight,
                            const Twine &message) {
  InFlightDiagnostic error = emitError(loc, message);
  error.attachNote(flight.wgmma->getLoc()) << "the wgmma is here";
  return error;
}

static LogicalResult checkReads(Operation *op, ValueRange values,
                                const State &state) {
  for (Value value : values)
    if (auto it = state.accumulators.find(value);
        it != state.accumulators.end())
      return report(op->getLoc(), it->second,
                    "'" + op->getName().getStringRef() +
                        "' reads a wgmma accumulator in flight: it has not "
                        "passed through a wgmma_wait that covers its group");
  return success();
}

static LogicalResult define(Location loc, ValueRange values, State &state) {
  for (Value value : values) {
    if (auto it = state.operands.find(value); it != state.operands.end())
      return report(loc, it->second,
                    "the loop computes a register operand of a wgmma anew "
                    "while that wgmma may be in flight");
    state.accumulators.erase(value);
  }
  return success();
}

/// Gives the registers of `from` the names `to`. A second use of the old name
/// would be a copy, which reads the register.
static LogicalResult handOn(Operation *op, ValueRange from, ValueRange to,
                            State &state) {
  SmallVector<std::pair<Value, Flight>> moved;
  for (auto [oldName, newName] : llvm::zip_equal(from, to)) {
    auto it = state.accumulators.find(oldName);
    if (it == state.accumulators.end())
      continue;
    if (it->second.age == kHandedOn)
      return report(op->getLoc(), it->second,
                    "'" + op->getName().getStringRef() +
                        "' copies a wgmma accumulator in flight");
    moved.emplace_back(newName, it->second);
    it->second.age = kHandedOn;
  }
  if (failed(define(op->getLoc(), to, state)))
    return failure();
  state.accumulators.insert_range(moved);
  return success();
}

/// Whether `operand` may get another value each time its loop defines it. Pure
/// ops that run again on the same inputs do no harm.
bool WgmmaChecker::varies(Value operand) const {
  const CFGLoop *loop = loops.getLoopFor(operand.getParentBlock());
  SmallVector<Value> stack{operand};
  DenseSet<Value> seen;
  while (loop && !stack.empty()) {
    Value value = stack.pop_back_val();
    if (!loop->contains(value.getParentBlock()) || !seen.insert(value).second)
      continue;
    Operation *producer = value.getDefiningOp();
    if (!producer || !isMemoryEffectFree(producer))
      return true;
    llvm::append_range(stack, producer->getOperands());
  }
  return false;
}

LogicalResult WgmmaChecker::visitWgmma(WgmmaOp op, State &state) {
  if (failed(checkReads(op, op.getA(), state)) ||
      failed(handOn(op, op.getAcc(), op.getResults(), state)))
    return failure();
  for (Value result : op.getResults())
    state.accumulators.insert_or_assign(result, Flight{0, op});
  if (op.getA().size() > 1)
    for (Value operand : op.getA())
      if (varies(operand))
        state.operands.insert_or_assign(operand, Flight{0, op});
  return success();
}

LogicalResult WgmmaChecker::visitWait(WgmmaWaitOp op, State &state) {
  const Age groups = op.getPending();
  for (auto &[value, flight] : state.accumulators)
    if (flight.age > groups)
      flight.age = kCovered;
  for (auto &[value, flight] : llvm::make_early_inc_range(state.operands))
    if (flight.age > groups)
      state.operands.erase(value);

  if (failed(handOn(op, op.getRegisters(), op.getResults(), state)))
    return failure();
  for (Value result : op.getResults())
    if (state.accumulators.lookup(result).age == kCovered)
      state.accumulators.erase(result);
  return success();
}

LogicalResult WgmmaChecker::visitBranch(BranchOpInterface op,
                                        const State &state) {
  for (auto [index, successor] : llvm::enumerate(op->getSuccessors())) {
    State onEdge = state;
    if (failed(handOn(op, op.getSuccessorOperands(index).getForwardedOperands(),
                      successor->getArguments(), onEdge)))
      return failure();
    join(successor, onEdge);
  }
  return success();
}

LogicalResult WgmmaChecker::visit(Operation *op, State &state) {
  if (auto wgmma = dyn_cast<WgmmaOp>(op))
    return visitWgmma(wgmma, state);
  if (auto wait = dyn_cast<WgmmaWaitOp>(op))
    return visitWait(wait, state);
  if (auto fence = dyn_cast<WgmmaFenceOp>(op))
    return handOn(op, fence.getRegisters(), fence.getResults(), state);
  if (isa<LLVM::BrOp, LLVM::CondBrOp, LLVM::SwitchOp>(op))
    return visitBranch(cast<BranchOpInterface>(op), state);
  if (isa<NVVM::WgmmaGroupSyncAlignedOp>(op))
    for (Flights *flights : {&state.accumulators, &state.operands})
      for (auto &[value, flight] : *flights)
        if (flight.age != kHandedOn && flight.age != kCovered)
          ++flight.age;
  if (failed(checkReads(op, op->getOperands(), state)))
    return failure();
  return define(op->getLoc(), op->getResults(), state);
}

LogicalResult WgmmaChecker::visit(Block &block, State state) {
  for (Operation &op : block)
    if (failed(visit(&op, state)))
      return failure();
  return success();
}

/// Whether some path from the start of `block` uses `value`, which has been
/// defined by then.
bool WgmmaChecker::isLiveIn(Value value, Block *block) {
  Block *home = value.getParentBlock();
  if (block == home)
    return isa<BlockArgument>(value);
  auto [entry, isNew] = liveBlocks.try_emplace(value);
  SmallVector<Block *> stack;
  if (isNew)
    for (Operation *user : value.getUsers())
      stack.push_back(body.findAncestorBlockInRegion(*user->getBlock()));
  while (!stack.empty())
    if (Block *next = stack.pop_back_val();
        next != home && entry->second.insert(next).second)
      llvm::append_range(stack, next->getPredecessors());
  return entry->second.contains(block);
}

static bool joinFlight(Flights &into, Value value, const Flight &flight) {
  auto [it, isNew] = into.try_emplace(value, flight);
  if (!isNew && flight.age >= it->second.age)
    return false;
  it->second = flight;
  return true;
}

void WgmmaChecker::join(Block *block, const State &state) {
  auto [it, changed] = entryStates.try_emplace(block);
  // With the dead ones, a state would hold the accumulators of all loops so
  // far.
  for (const auto &[value, flight] : state.accumulators)
    if (isLiveIn(value, block))
      changed |= joinFlight(it->second.accumulators, value, flight);
  for (const auto &[value, flight] : state.operands)
    changed |= joinFlight(it->second.operands, value, flight);
  if (changed)
    pending.insert(block);
}

LogicalResult WgmmaChecker::run() {
  join(&body.front(), State());
  // Sweeping in program order lets a block see all its forward edges at once.
  while (!pending.empty())
    for (Block &block : body)
      if (pending.erase(&block) && failed(visit(block, entryStates[&block])))
        return failure();
  return success();
}

LogicalResult tile::checkWgmmaRegisters(Operation *module) {
  WalkResult result =
      module->walk<WalkOrder::PreOrder>([](LLVM::LLVMFuncOp function) {
        Region &body = function.getBody();
        if (!body.getOps<WgmmaOp>().empty() && failed(WgmmaChecker(body).run()))
          return WalkResult::interrupt();
        return WalkResult::skip();
      });
  return failure(result.wasInterrupted());
}

namespace {
struct TileCheckWgmma final : tile::impl::TileCheckWgmmaBase<TileCheckWgmma> {
  void runOnOperation() override {
    if (failed(tile::checkWgmmaRegisters(getOperation())))
      return signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
