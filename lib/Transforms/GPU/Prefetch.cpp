#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PREFETCHPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-prefetch";

/// What each thread may hold for the next iteration, if that is no more than a
/// quarter of its registers.
static constexpr int64_t kMaxThreadBytes = 96;

namespace {
struct Prefetch {
  SmallVector<Operation *> loads;
  /// The loads, and the ops of the body that compute their operands.
  SetVector<Operation *> ops;
};
} // namespace

/// Adds `load` if its operands follow from the index and outer values. Its
/// token then comes from outside too, so it follows nothing in the loop.
static void addIfPredictable(scf::ForOp loop, Operation *load, Prefetch &plan) {
  SetVector<Operation *> ops;
  ops.insert(load);
  for (size_t next = 0; next < ops.size(); ++next) {
    for (Value operand : ops[next]->getOperands()) {
      if (operand == loop.getInductionVar() ||
          loop.isDefinedOutsideOfLoop(operand))
        continue;
      Operation *op = operand.getDefiningOp();
      if (!op || op->getNumRegions() != 0 || !isMemoryEffectFree(op))
        return;
      ops.insert(op);
    }
  }
  plan.loads.push_back(load);
  plan.ops.insert_range(ops);
}

static Prefetch findLoads(scf::ForOp loop) {
  Prefetch plan;
  int64_t bytes = 0;
  for (Operation &op : loop.getOps()) {
    if (tile::holds<scf::ForOp, scf::WhileOp>(&op))
      return {};
    if (tile::isWeakLoad(&op))
      addIfPredictable(loop, &op, plan);
  }
  for (Operation *load : plan.loads)
    bytes += getBytes(load->getResult(0).getType());
  int64_t threadBytes = bytes / (getNumWarps(loop) * tile::kWarpSize);
  auto resources =
      getPlan<ResourcesAttr>(loop->getParentOfType<tile::EntryOp>());
  if (threadBytes <= std::min(kMaxThreadBytes, resources.getRegisters())) {
    plan.ops = topologicalSort(plan.ops);
    return plan;
  }
  tile::remarkMissed(
      loop, kPass, "prefetch",
      "the loads are not made an iteration ahead: each thread would hold " +
          Twine(threadBytes) + " more bytes");
  return {};
}

static void cloneLoads(OpBuilder &b, const Prefetch &plan, IRMapping &mapping) {
  for (Operation *op : plan.ops)
    b.clone(*op, mapping);
  for (Operation *op : plan.loads)
    mapping.lookup(op)->setDiscardableAttr(kPrefetchedAttr, b.getUnitAttr());
}

/// The loads' results for the iteration `index`, which runs only if `runs`.
static ValueRange buildLoads(tile::TileBuilder &b, scf::ForOp loop,
                             const Prefetch &plan, Value index, Value runs) {
  auto load = [&](OpBuilder &, Location) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    SmallVector<Value> results;
    cloneLoads(b, plan, mapping);
    for (Operation *op : plan.loads)
      llvm::append_range(results, mapping.lookup(op)->getResults());
    scf::YieldOp::create(b, results);
  };
  auto skip = [&](OpBuilder &, Location) {
    SmallVector<Value> results;
    for (Operation *op : plan.loads)
      results.append(
          {b.zero(op->getResult(0).getType()), tile::MakeTokenOp::create(b)});
    scf::YieldOp::create(b, results);
  };
  return scf::IfOp::create(b, runs, load, skip).getResults();
}

/// How many iterations should load at once. One that does next to nothing would
/// only wait for the next one's loads. That is of no use if another load stays.
static int64_t getBatchSize(scf::ForOp loop, const Prefetch &plan) {
  constexpr int64_t kMaxOps = 100, kMaxThreadElements = 16, kMaxRegisters = 4,
                    kBatch = 8;
  int64_t threads = getNumWarps(loop) * tile::kWarpSize;
  int64_t registers = 0;
  for (Operation *load : plan.loads)
    registers += llvm::divideCeilSigned(getBytes(load->getResult(0).getType()),
                                        4 * threads);
  int64_t ops = 0;
  bool isHeavy = tile::containsOp(loop, [&](Operation *op) {
    return ++ops > kMaxOps || getPlan<MmaAttr>(op) ||
           (tile::isLoad(op) && !llvm::is_contained(plan.loads, op)) ||
           isa<StageOp, WarmCacheOp>(op) ||
           llvm::any_of(op->getResultTypes(), [&](Type type) {
             return getNumElements(type) > kMaxThreadElements * threads;
           });
  });
  if (isHeavy || registers > kMaxRegisters ||
      loop.getStep().getType().getIntOrFloatBitWidth() < 8)
    return 1;
  std::optional<APInt> trips = loop.getStaticTripCount();
  return trips ? static_cast<int64_t>(trips->getLimitedValue(kBatch)) : kBatch;
}

/// Takes whole batches of iterations off the front of `loop`. Each makes all
/// its loads first.
static void runInBatches(scf::ForOp loop, const Prefetch &plan, int64_t size) {
  tile::TileBuilder b(loop);
  Value lower = loop.getLowerBound();
  Type type = lower.getType();
  auto times = [&](Value value, int64_t factor) {
    return b.createOrFold<arith::MulIOp>(value, b.fill(type, factor));
  };
  auto after = [&](Value index, Value steps) {
    return b.createOrFold<arith::AddIOp>(
        index, b.createOrFold<arith::MulIOp>(steps, loop.getStep()));
  };
  Value span = b.createOrFold<arith::SubIOp>(loop.getUpperBound(), lower);
  span = b.createOrFold<arith::SelectOp>(tile::buildHasTrips(b, loop), span,
                                         b.fill(type, 0));
  Value step = b.createOrFold<arith::MaxUIOp>(loop.getStep(), b.fill(type, 1));
  Value batches = b.createOrFold<arith::DivUIOp>(
      b.createOrFold<arith::DivUIOp>(span, step), b.fill(type, size));

  auto body = [&](OpBuilder &, Location, Value batch, ValueRange initial) {
    Value first = after(lower, times(batch, size));
    SmallVector<IRMapping> iterations(size);
    for (auto [number, mapping] : llvm::enumerate(iterations)) {
      mapping.map(loop.getInductionVar(),
                  after(first, b.fill(type, static_cast<int64_t>(number))));
      cloneLoads(b, plan, mapping);
    }
    SmallVector<Value> carried(initial);
    for (IRMapping &mapping : iterations) {
      mapping.map(loop.getRegionIterArgs(), carried);
      for (Operation &op : loop.getBody()->without_terminator())
        if (!plan.ops.contains(&op))
          b.clone(op, mapping);
      carried = llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) {
        return mapping.lookupOrDefault(value);
      });
    }
    scf::YieldOp::create(b, carried);
  };
  Value bounds[] = {b.fill(type, 0), batches, b.fill(type, 1)};
  auto front =
      scf::ForOp::create(b, bounds[0], bounds[1], bounds[2], loop.getInitArgs(),
                         body, /*unsignedCmp=*/true);
  loop.setLowerBound(after(lower, times(batches, size)));
  loop.getInitArgsMutable().assign(front.getResults());
  tile::remarkPassed(loop, kPass, "prefetch",
                     "the loads of " + Twine(size) +
                         " iterations are made at once");
}

static void prefetch(scf::ForOp loop) {
  Prefetch plan = findLoads(loop);
  if (plan.loads.empty())
    return;
  if (int64_t size = getBatchSize(loop, plan); size > 2)
    runInBatches(loop, plan, size);
  tile::TileBuilder b(loop);
  Value runs = tile::buildHasTrips(b, loop);
  ValueRange first = buildLoads(b, loop, plan, loop.getLowerBound(), runs);

  b.setInsertionPointToStart(loop.getBody());
  Value index = loop.getInductionVar();
  Value runsAgain = arith::CmpIOp::create(
      b, arith::CmpIPredicate::ugt,
      arith::SubIOp::create(b, loop.getUpperBound(), index), loop.getStep());
  ValueRange next =
      buildLoads(b, loop, plan, arith::AddIOp::create(b, index, loop.getStep()),
                 runsAgain);

  auto carry = [&](OpBuilder &, Location, ArrayRef<BlockArgument> current) {
    for (Operation *load : plan.loads) {
      tile::remarkPassed(load, kPass, "prefetch",
                         "the load is made an iteration ahead");
      load->replaceAllUsesWith(current.take_front(2));
      load->erase();
      current = current.drop_front(2);
    }
    return SmallVector<Value>(next);
  };
  IRRewriter rewriter(loop.getContext());
  (void)loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false, carry);
}

namespace {
struct PrefetchLoads final : tile_gpu::impl::PrefetchPassBase<PrefetchLoads> {
  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    tile::EntryOp kernel = getOperation();
    FailureOr<ResourcesAttr> resources = requireResources(kernel);
    if (failed(resources))
      return signalPassFailure();
    // A carried operand of wgmma would need a buffer that the plan has not.
    bool usesWgmma = false;
    kernel.walk([&](Operation *op) {
      auto plan = getPlan<MmaAttr>(op);
      usesWgmma |= plan && plan.getPath() == MmaPath::Wgmma;
    });
    auto schedule = getPlan<ScheduleAttr>(kernel);
    if ((schedule && !schedule.getPrefetch()) ||
        resources->getCopyWarps() != 0 || usesWgmma ||
        kernel->hasAttr(kPrefetchedAttr))
      return;
    kernel.walk(prefetch);
    kernel->setAttr(kPrefetchedAttr, UnitAttr::get(&getContext()));
  }
};
} // namespace
