// Checks that a kernel can be interpreted, and takes its tile blocks in turns.

#include "Interpreter/Interpreter.h"
#include "Interpreter/Semantics.h"
#include "Support/HostLibdevice.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

/// Polls that see no change of memory are taken for a deadlock after this many.
constexpr uint64_t kMaxFruitlessPolls = 100'000;
/// Loops that change memory may be waiting too, so after this many rounds they
/// get company.
constexpr uint64_t kRoundsBeforeMoreBlocks = 1024;
constexpr size_t kMaxPausedBlocks = 1 << 16;

/// Of all inline PTX, only the name of a libdevice function has a meaning here.
static bool isKnownCall(InlinePtxOp op) {
  return findHostFunction(op.getPtx()) && op.getNumResults() == 1 &&
         op.getNumOperands() <= 2 &&
         getElementTypeOrSelf(op.getType(0)).isFloat();
}

static LogicalResult checkOp(Operation *op, const Semantics &semantics) {
  if (auto ptx = dyn_cast<InlinePtxOp>(op); ptx && !isKnownCall(ptx))
    return emitError(op->getLoc()) << "the interpreter cannot run '"
                                   << op->getName() << "' " << ptx.getPtxAttr();
  if (!semantics.find(op))
    return emitError(op->getLoc())
           << "the interpreter cannot run '" << op->getName() << "'";
  for (const Type type : op->getResultTypes())
    if (!isa<TokenType, TensorViewType, TileViewType>(type) &&
        failed(verifyTileType([&] { return emitError(op->getLoc()); }, type)))
      return failure();
  return success();
}

/// Checks every op that `entry` can reach, before any has run.
static LogicalResult checkKernel(EntryOp entry, Launch &launch) {
  llvm::SetVector<Operation *> functions;
  functions.insert(entry);
  auto check = [&](Operation *op) -> WalkResult {
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto callee = launch.symbols.lookupNearestSymbolFrom<func::FuncOp>(
          op, call.getCalleeAttr());
      if (callee.isExternal())
        return emitError(op->getLoc())
               << "the interpreter cannot call " << call.getCalleeAttr()
               << ", which has no body";
      functions.insert(callee);
    }
    return checkOp(op, launch.semantics);
  };
  for (size_t i = 0; i < functions.size(); ++i)
    if (functions[i]
            ->getRegion(0)
            .walk<WalkOrder::PreOrder>(check)
            .wasInterrupted())
      return failure();
  return success();
}

namespace {
/// Starts tile blocks in grid order and runs each until it ends or waits.
class Scheduler {
public:
  Scheduler(Launch &launch, EntryOp entry, ArrayRef<Elements> arguments)
      : launch(launch), entry(entry), arguments(arguments),
        allStarted(llvm::is_contained(launch.grid, 0U)) {}

  LogicalResult run();

private:
  using Blocks = std::vector<std::unique_ptr<TileBlock>>;

  LogicalResult resume(std::unique_ptr<TileBlock> block);
  LogicalResult resumeAll(Blocks &blocks);
  LogicalResult startMoreBlocks();
  LogicalResult passBarrier();

  Launch &launch;
  EntryOp entry;
  ArrayRef<Elements> arguments;
  std::array<uint32_t, 3> nextId{};
  bool allStarted;
  bool anyFinished = false;
  Blocks looping;
  Blocks atBarrier;
};
} // namespace

LogicalResult Scheduler::resume(std::unique_ptr<TileBlock> block) {
  if (failed(block->resume()))
    return failure();
  if (block->getState() == TileBlock::State::Finished) {
    anyFinished = true;
    return success();
  }
  if (looping.size() + atBarrier.size() == kMaxPausedBlocks)
    return block->fail(block->getPausedOp())
           << "makes more than " << kMaxPausedBlocks
           << " tile blocks wait at once";
  const bool isAtBarrier = block->getState() == TileBlock::State::AtBarrier;
  (isAtBarrier ? atBarrier : looping).push_back(std::move(block));
  return success();
}

LogicalResult Scheduler::resumeAll(Blocks &blocks) {
  for (std::unique_ptr<TileBlock> &block : std::exchange(blocks, {}))
    if (failed(resume(std::move(block))))
      return failure();
  return success();
}

/// Doubles the number of looping blocks, so that a wait for the grid's last
/// block takes few rounds and a busy lock does not start the whole grid.
LogicalResult Scheduler::startMoreBlocks() {
  const size_t limit = 2 * looping.size();
  while (!allStarted && looping.size() <= limit) {
    if (failed(resume(
            std::make_unique<TileBlock>(launch, nextId, entry, arguments))))
      return failure();
    size_t axis = 0;
    while (axis < nextId.size() && ++nextId[axis] == launch.grid[axis])
      nextId[axis++] = 0;
    allStarted = axis == nextId.size();
  }
  return success();
}

LogicalResult Scheduler::passBarrier() {
  const TileBlock &first = *atBarrier.front();
  if (anyFinished)
    return first.fail(first.getPausedOp())
           << "deadlocks: another tile block ended without reaching it";
  return resumeAll(atBarrier);
}

LogicalResult Scheduler::run() {
  uint64_t fruitlessPolls = 0;
  uint64_t busyRounds = 0;
  while (!allStarted || !looping.empty() || !atBarrier.empty()) {
    if (allStarted && looping.empty()) {
      fruitlessPolls = 0;
      if (failed(passBarrier()))
        return failure();
      continue;
    }
    const uint64_t version = launch.memory.getVersion();
    const size_t loopingBefore = looping.size();
    if (failed(resumeAll(looping)))
      return failure();
    const bool isBusy = launch.memory.getVersion() != version ||
                        looping.size() != loopingBefore;
    if (isBusy || !allStarted) {
      fruitlessPolls = 0;
      if ((!isBusy || ++busyRounds % kRoundsBeforeMoreBlocks == 0) &&
          failed(startMoreBlocks()))
        return failure();
      continue;
    }
    const TileBlock &first = *looping.front();
    if (llvm::all_of(looping, [](const auto &block) {
          return block->getState() == TileBlock::State::Stuck;
        }))
      return first.fail(first.getPausedOp())
             << "never ends: its iterations change nothing, and no other tile "
                "block can go on";
    if (++fruitlessPolls == kMaxFruitlessPolls)
      return first.fail(first.getPausedOp())
             << "seems to wait for ever: it has polled " << kMaxFruitlessPolls
             << " times while no tile block changed memory";
  }
  return success();
}

LogicalResult interp::interpret(EntryOp entry, std::array<uint32_t, 3> grid,
                                ArrayRef<Argument> arguments,
                                raw_ostream &output) {
  const Semantics semantics;
  Launch launch{.semantics = semantics, .grid = grid, .output = output};
  if (failed(checkKernel(entry, launch)))
    return failure();
  SmallVector<Elements> values;
  for (auto [number, argument] : llvm::enumerate(arguments)) {
    const auto *array = std::get_if<Array>(&argument);
    values.push_back(
        {array
             ? launch.memory.add({.name = "parameter " + std::to_string(number),
                                  .bytes = array->bytes,
                                  .isConstant = array->isReadOnly,
                                  .keepsPlace = array->keepsAlignment})
             : std::get<uint64_t>(argument)});
  }
  return Scheduler(launch, entry, values).run();
}
