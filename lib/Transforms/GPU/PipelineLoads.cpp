// Which loads of a loop go into registers ahead of their place.

#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/TripCounts.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/GPU/Pipeliner.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-pipeline";

/// What each thread may hold for the next iteration, if that is no more than a
/// quarter of its registers.
static constexpr int64_t kMaxThreadBytes = 96;

std::optional<SetVector<Operation *>>
tile_gpu::findPrediction(scf::ForOp loop, ValueRange values,
                         ArrayRef<Operation *> known) {
  SetVector<Value> needed(values.begin(), values.end());
  SetVector<Operation *> ops;
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    if (value == loop.getInductionVar() || loop.isDefinedOutsideOfLoop(value))
      continue;
    Operation *op = value.getDefiningOp();
    if (llvm::is_contained(known, op))
      continue;
    if (!op || op->getNumRegions() != 0 || !isMemoryEffectFree(op))
      return std::nullopt;
    ops.insert(op);
    needed.insert_range(op->getOperands());
  }
  return ops;
}

/// Adds `load` if it can be predicted. Its token then comes from outside too,
/// so it follows nothing in the loop.
static void addIfPredictable(scf::ForOp loop, Operation *load,
                             EarlyLoads &early,
                             ArrayRef<Operation *> known = {}) {
  if (auto ops = findPrediction(loop, load->getOperands(), known)) {
    early.loads.push_back(load);
    early.ops.insert(load);
    early.ops.insert_range(*ops);
  }
}

EarlyLoads tile_gpu::findEarlyLoads(scf::ForOp loop) {
  EarlyLoads early;
  int64_t bytes = 0;
  for (Operation &op : loop.getOps()) {
    if (tile::holds<scf::ForOp, scf::WhileOp>(&op) &&
        tile::holds<tile::AccessOpInterface>(&op))
      return {};
    if (tile::isWeakLoad(&op) && !op.hasAttr(kPrefetchedAttr))
      addIfPredictable(loop, &op, early);
  }
  for (Operation *load : early.loads)
    bytes += getBytes(load->getResult(0).getType());
  int64_t threadBytes = bytes / (getNumWarps(loop) * tile::kWarpSize);
  auto resources =
      getPlan<ResourcesAttr>(loop->getParentOfType<tile::EntryOp>());
  if (threadBytes <= std::min(kMaxThreadBytes, resources.getRegisters())) {
    early.ops = topologicalSort(early.ops);
    return early;
  }
  tile::remarkMissed(
      loop, kPass, "prefetch",
      "the loads are not made an iteration ahead: each thread would hold " +
          Twine(threadBytes) + " more bytes");
  return {};
}

void EarlyLoads::clone(OpBuilder &b, IRMapping &mapping) const {
  for (Operation *op : ops)
    b.clone(*op, mapping);
  for (Operation *op : loads)
    mapping.lookup(op)->setDiscardableAttr(kPrefetchedAttr, b.getUnitAttr());
}

/// With the loads whose addresses those of `early` give, as in a gather.
static EarlyLoads addDependentLoads(scf::ForOp loop, const EarlyLoads &early) {
  EarlyLoads all = early;
  for (Operation &op : loop.getOps())
    if (tile::isWeakLoad(&op) && !all.ops.contains(&op))
      addIfPredictable(loop, &op, all, early.loads);
  all.ops = topologicalSort(all.ops);
  return all;
}

/// How many iterations should load at once. One that does next to nothing would
/// only wait for the next one's loads. That is of no use if another load stays.
static int64_t getBatchSize(scf::ForOp loop, const EarlyLoads &early,
                            bool gathers) {
  constexpr int64_t kMaxOps = 150, kMaxThreadElements = 16, kMaxRegisters = 32;
  int64_t threads = getNumWarps(loop) * tile::kWarpSize;
  int64_t registers = 0;
  for (Operation *load : early.loads)
    registers += llvm::divideCeilSigned(getBytes(load->getResult(0).getType()),
                                        4 * threads);
  int64_t ops = 0;
  bool isHeavy = tile::containsOp(loop, [&](Operation *op) {
    if (op == loop || early.ops.contains(op))
      return false;
    return ++ops > kMaxOps || tile::isLoad(op) ||
           isa<MmaSyncOp, LoopLikeOpInterface, StageOp, WarmCacheOp>(op) ||
           llvm::any_of(op->getResultTypes(), [&](Type type) {
             return getNumElements(type) > kMaxThreadElements * threads;
           });
  });
  // No load of a gather is made an iteration ahead, so fewer will do.
  const int64_t size = gathers && 8 * registers > kMaxRegisters ? 4 : 8;
  if (isHeavy || size * registers > kMaxRegisters ||
      loop.getStep().getType().getIntOrFloatBitWidth() < 8)
    return 1;
  std::optional<APInt> trips = loop.getStaticTripCount();
  return trips ? static_cast<int64_t>(trips->getLimitedValue(size)) : size;
}

/// Takes whole batches of iterations off the front of `loop`. Each makes all
/// its loads first.
static void runInBatches(scf::ForOp loop, const EarlyLoads &early,
                         int64_t size) {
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
      early.clone(b, mapping);
    }
    SmallVector<Value> carried(initial);
    for (IRMapping &mapping : iterations) {
      mapping.map(loop.getRegionIterArgs(), carried);
      for (Operation &op : loop.getBody()->without_terminator())
        if (!early.ops.contains(&op))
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
  for (scf::ForOp each : {front, loop})
    each->setDiscardableAttr(kBatchAttr, b.getI64IntegerAttr(size));
  loop.setLowerBound(after(lower, times(batches, size)));
  loop.getInitArgsMutable().assign(front.getResults());
  tile::remarkPassed(loop, kPass, "prefetch",
                     "the loads of " + Twine(size) +
                         " iterations are made at once");
}

void tile_gpu::batchLoads(scf::ForOp loop, const EarlyLoads &early) {
  const EarlyLoads all = addDependentLoads(loop, early);
  const bool gathers = all.loads.size() > early.loads.size();
  if (int64_t size = getBatchSize(loop, all, gathers); size > (gathers ? 1 : 2))
    runInBatches(loop, all, size);
}
