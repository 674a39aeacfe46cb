#include "Transforms/GPU/MapGrid.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"

#include "Analysis/LoopInvariance.h"
#include "Analysis/RareBranches.h"
#include "Analysis/TripCounts.h"
#include "Support/Assertions.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_MAPGRIDPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-map-grid";
static constexpr StringLiteral kRows = "rows", kBands = "bands",
                               kBackAndForth = "back_and_forth";
/// About the square root of the number of SMs, so that the blocks that run
/// together cover a square of the grid.
static constexpr int64_t kBandWidth = 16;

/// Whether `op` lets a tile block tell when, or beside which others, it runs.
static bool observesOtherBlocks(Operation *op) {
  if (isa<tile::LoadViewOp, tile::LoadPtrOp, tile::StoreViewOp,
          tile::StorePtrOp>(op))
    return tile::getMemoryOrder(op) != tile::MemoryOrder::Weak;
  // An update that returns nothing, and orders nothing, tells it nothing.
  if (isa<tile::AtomicRedViewOp>(op) ||
      (isa<tile::AtomicRMWOp>(op) && op->getResult(0).use_empty()))
    return tile::getMemoryOrder(op) != tile::MemoryOrder::Relaxed;
  return isa<tile::InlinePtxOp>(op) ||
         (op->getNumRegions() == 0 && !isMemoryEffectFree(op) &&
          !tile::isSilentAssertion(op));
}

namespace {
/// What the trip counts of a kernel's loops depend on.
struct Work {
  bool isByPosition = false;
  /// A `while`, or an op that brings a trip count from memory.
  Operation *unknown = nullptr;
};
} // namespace

/// The ops that `inputs` are computed by, nearest first.
static SetVector<Operation *> findSources(ValueRange values) {
  SetVector<Value> inputs(values.begin(), values.end());
  SetVector<Operation *> sources;
  for (size_t next = 0; next < inputs.size(); ++next)
    if (Operation *op = inputs[next].getDefiningOp(); op && sources.insert(op))
      op->walk([&](Operation *nested) {
        inputs.insert_range(nested->getOperands());
      });
  return sources;
}

static bool readsSameData(Operation *op) {
  return tile::isLoad(op) &&
         llvm::none_of(findSources(tile::getAddress(op)),
                       llvm::IsaPred<tile::GetTileBlockIdOp>);
}

/// Whether `branch` ends the tile blocks from some number on, as where the grid
/// has one for each tile that there could be. Then they are dealt evenly. It
/// looks so if all of them read the same data, and compare it with their place
/// on the slowest axis. Exits by data of their own could fall to a few blocks.
static bool cutsOffGrid(scf::IfOp branch, unsigned slowestAxis) {
  if (!isa<tile::EntryOp>(branch->getParentOp()) ||
      (branch.elseBlock() &&
       llvm::any_of(llvm::make_pointer_range(*branch.elseBlock()),
                    tile::holds<scf::ForOp>)))
    return false;
  SetVector<Operation *> sources =
      findSources(ValueRange(branch.getCondition()));
  return llvm::any_of(sources, tile::isLoad) &&
         llvm::all_of(sources, [&](Operation *op) {
           return (isMemoryEffectFree(op) || readsSameData(op)) &&
                  llvm::all_of(op->getOperands(), [&](Value operand) {
                    return !operand.getDefiningOp<tile::GetTileBlockIdOp>() ||
                           cast<OpResult>(operand).getResultNumber() ==
                               slowestAxis;
                  });
         });
}

static Work classifyWork(tile::EntryOp kernel, unsigned slowestAxis) {
  Work work;
  kernel.walk([&](scf::WhileOp loop) { work.unknown = loop; });
  SetVector<Value> inputs;
  kernel.walk([&](scf::ForOp loop) {
    inputs.insert_range(
        loop->getOperands().take_front(loop.getNumControlOperands()));
  });
  // A branch round a loop decides as much as its bounds.
  kernel.walk([&](scf::IfOp branch) {
    if (tile::holds<scf::ForOp>(branch) && !tile::hasRareElse(branch) &&
        !cutsOffGrid(branch, slowestAxis))
      inputs.insert(branch.getCondition());
  });
  for (Operation *op : findSources(inputs.getArrayRef())) {
    // One number that all tile blocks read is as good as a parameter.
    bool isShared = readsSameData(op) &&
                    getNumElements(op->getResult(0).getType()) == 1 &&
                    isa<tile::EntryOp>(op->getParentOp());
    if (!work.unknown && !isMemoryEffectFree(op) && !isShared)
      work.unknown = op;
    work.isByPosition |= isa<tile::GetTileBlockIdOp>(op);
  }
  return work;
}

/// The tile block at `position` of an x-y plane that is walked in bands of
/// kBandWidth values of x.
static std::pair<Value, Value>
walkInBands(ImplicitLocOpBuilder &b, Value position, ArrayRef<Value> grid) {
  Value width = arith::ConstantIntOp::create(b, position.getType(), kBandWidth);
  Value area = arith::MulIOp::create(b, width, grid[1]);
  Value first = arith::MulIOp::create(
      b, arith::DivUIOp::create(b, position, area), width);
  Value within = arith::RemUIOp::create(b, position, area);
  width = arith::MinUIOp::create(b, width,
                                 arith::SubIOp::create(b, grid[0], first));
  return {
      arith::AddIOp::create(b, first, arith::RemUIOp::create(b, within, width)),
      arith::DivUIOp::create(b, within, width)};
}

static SmallVector<Value, 3> widen(ImplicitLocOpBuilder &b, ValueRange values) {
  return llvm::map_to_vector<3>(values, [&](Value value) -> Value {
    return arith::ExtUIOp::create(b, b.getI64Type(), value);
  });
}

static Coordinates narrow(ImplicitLocOpBuilder &b, Coordinates block) {
  for (Value &value : block)
    value = arith::TruncIOp::create(b, b.getI32Type(), value);
  return block;
}

static Coordinates placeInBands(ImplicitLocOpBuilder &b, ArrayRef<Value> block,
                                ArrayRef<Value> grid) {
  Value position = arith::AddIOp::create(
      b, arith::MulIOp::create(b, block[1], grid[0]), block[0]);
  auto [x, y] = walkInBands(b, position, grid);
  return narrow(b, {x, y, block[2]});
}

static Coordinates reorderBlocks(ImplicitLocOpBuilder &b) {
  auto block = widen(b, tile::GetTileBlockIdOp::create(b).getResults());
  auto grid = widen(b, tile::GetNumTileBlocksOp::create(b).getResults());
  return placeInBands(b, block, grid);
}

Coordinates tile_gpu::findTileBlock(ImplicitLocOpBuilder &b, ValueRange block,
                                    ValueRange counts) {
  auto grid = widen(b, counts);
  return placeInBands(b, widen(b, block), grid);
}

/// Deals every second round from the far end of the grid. Where work grows
/// evenly along any axis, each two tile blocks of a block then take as long.
static Value dealFromBothEnds(ImplicitLocOpBuilder &b, scf::ForOp loop) {
  Value one = arith::ConstantIntOp::create(b, loop.getStep().getType(), 1);
  Value round =
      arith::DivUIOp::create(b, loop.getInductionVar(), loop.getStep());
  Value front = arith::AddIOp::create(
      b,
      arith::MulIOp::create(b, arith::ShRUIOp::create(b, round, one),
                            loop.getStep()),
      loop.getLowerBound());
  Value back = arith::SubIOp::create(b, loop.getUpperBound(),
                                     arith::AddIOp::create(b, front, one));
  return arith::SelectOp::create(
      b, arith::TruncIOp::create(b, b.getI1Type(), round), back, front);
}

static Coordinates placeIteration(ImplicitLocOpBuilder &b, scf::ForOp loop,
                                  ArrayRef<Value> grid, Value plane,
                                  StringRef order) {
  Value number = order == kBackAndForth ? dealFromBothEnds(b, loop)
                                        : loop.getInductionVar();
  Value position = arith::RemUIOp::create(b, number, plane);
  Coordinates block;
  if (order == kBands)
    std::tie(block[0], block[1]) = walkInBands(b, position, grid);
  else
    block = {arith::RemUIOp::create(b, number, grid[0]),
             arith::DivUIOp::create(b, position, grid[0])};
  block[2] = arith::DivUIOp::create(b, number, plane);
  return narrow(b, block);
}

Coordinates tile_gpu::findTileBlock(ImplicitLocOpBuilder &b, scf::ForOp loop,
                                    ValueRange counts, StringRef order) {
  auto grid = widen(b, counts);
  return placeIteration(b, loop, grid,
                        arith::MulIOp::create(b, grid[0], grid[1]), order);
}

/// Moves all that depends on the tile block into a loop over tile blocks.
static Coordinates makePersistent(tile::EntryOp kernel, ImplicitLocOpBuilder &b,
                                  StringRef order) {
  Block &body = kernel.getBody().front();
  auto share = LogicalGridOp::create(b);
  ValueRange counts = share.getResults().take_front(3);
  kernel.walk([&](tile::GetNumTileBlocksOp count) {
    count.replaceAllUsesWith(counts);
    count.erase();
  });
  SmallVector<Operation *> original =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));

  b.setInsertionPoint(body.getTerminator());
  auto grid = widen(b, counts);
  Value plane = arith::MulIOp::create(b, grid[0], grid[1]);
  auto loop = scf::ForOp::create(b, share.getFirst(),
                                 arith::MulIOp::create(b, plane, grid[2]),
                                 share.getStep());

  b.setInsertionPointToStart(loop.getBody());
  Coordinates block = placeIteration(b, loop, grid, plane, order);

  for (Operation *op : original) {
    bool stays =
        (isMemoryEffectFree(op) || tile::isSilentAssertion(op)) &&
        op->getNumRegions() == 0 && !isa<tile::GetTileBlockIdOp>(op) &&
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>) &&
        llvm::all_of(op->getOperands(), [&](Value operand) {
          return loop.isDefinedOutsideOfLoop(operand);
        });
    if (!stays)
      op->moveBefore(loop.getBody()->getTerminator());
  }
  return block;
}

static void mapGrid(tile::EntryOp kernel, const tile::Target &target,
                    GridMode mode) {
  SmallVector<tile::GetTileBlockIdOp> ids;
  Operation *observer = nullptr;
  kernel.walk([&](Operation *op) {
    if (auto id = dyn_cast<tile::GetTileBlockIdOp>(op))
      ids.push_back(id);
    if (observesOtherBlocks(op))
      observer = op;
  });
  bool isPlanar = llvm::any_of(
      ids, [](tile::GetTileBlockIdOp id) { return !id.getY().use_empty(); });
  bool loops = mode == GridMode::Persistent && target.hasTma();
  if (!tile::loopsOverMmas(kernel) || (!isPlanar && !loops))
    return;
  auto decline = [](Operation *op, StringRef reason) {
    tile::remarkMissed(op, kPass, "grid",
                       "the grid is kept as it is, since " + reason);
  };
  if (isa_and_nonnull<tile::AllocaOp>(observer))
    return decline(observer, "each tile block takes its own slot of the pool");
  if (observer)
    return decline(observer,
                   isa<tile::PrintOp, tile::AssertOp>(observer)
                       ? "this op would show the order of the tile blocks"
                       : "this op lets tile blocks observe each other");
  unsigned slowestAxis = 0;
  for (tile::GetTileBlockIdOp id : ids)
    for (OpResult place : id->getResults())
      if (!place.use_empty())
        slowestAxis = std::max(slowestAxis, place.getResultNumber());
  auto [isUneven, unknown] = classifyWork(kernel, slowestAxis);
  if (unknown)
    return decline(unknown, isa<scf::WhileOp>(unknown)
                                ? "this loop has no trip count"
                                : "how long a tile block takes depends on "
                                  "its data");
  if (isUneven && !loops)
    return decline(kernel,
                   "how long a tile block takes depends on its position");

  bool inBands = isPlanar && !isUneven;
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(),
                                              &kernel.getBody().front());
  StringRef order = isUneven ? kBackAndForth : inBands ? kBands : kRows;
  Coordinates block =
      loops ? makePersistent(kernel, b, order) : reorderBlocks(b);
  for (tile::GetTileBlockIdOp id : ids) {
    id.replaceAllUsesWith(block);
    id.erase();
  }
  kernel->setAttr(kGridMappedAttr, b.getStringAttr(order));
  tile::remarkPassed(kernel, kPass, "grid",
                     loops ? "each block loops over tile blocks"
                           : "tile blocks run in bands, to share L2");
}

static LogicalResult mapAsScheduled(tile::EntryOp kernel,
                                    const Schedule &schedule) {
  FailureOr<tile::Target> target = tile::Target::of(kernel);
  if (succeeded(target) && !kernel->hasAttr(kGridMappedAttr) &&
      schedule.grid != GridMode::AsWritten)
    mapGrid(kernel, *target, schedule.grid);
  return target;
}

namespace {
struct MapGrid final : tile_gpu::impl::MapGridPassBase<MapGrid> {
  void runOnOperation() override {
    if (failed(restructure(getOperation(), mapAsScheduled)))
      signalPassFailure();
  }
};
} // namespace
