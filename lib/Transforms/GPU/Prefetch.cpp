#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/TokenOrder.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Passes.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PREFETCHPASS
#include "Transforms/GPU/Passes.h.inc"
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

/// The loads' results for the iteration `index`, which runs only if `runs`.
static ValueRange buildLoads(tile::TileBuilder &b, scf::ForOp loop,
                             const Prefetch &plan, Value index, Value runs) {
  auto load = [&](OpBuilder &, Location) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    SmallVector<Value> results;
    for (Operation *op : plan.ops)
      b.clone(*op, mapping);
    for (Operation *op : plan.loads) {
      mapping.lookup(op)->setDiscardableAttr(kPrefetchedAttr, b.getUnitAttr());
      llvm::append_range(results, mapping.lookup(op)->getResults());
    }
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

static void prefetch(scf::ForOp loop) {
  Prefetch plan = findLoads(loop);
  if (plan.loads.empty())
    return;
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
