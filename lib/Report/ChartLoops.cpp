// Finds the pipelined loops, and keeps what the cycle model says of each.

#include "Analysis/LoopInvariance.h"
#include "Report/Report.h"
#include "Schedule/Estimate.h"
#include "TileDialect/Dialect/TileGPU/Schedule.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using namespace mlir::tile::report;
using Bar = LoopChart::Bar;

/// An inner loop's first loads are marked as prefetched too, but only a loop's
/// own are carried round it.
static bool carriesLoads(LoopLikeOpInterface loop) {
  return llvm::any_of(loop.getYieldedValues(), [](Value value) {
    auto branch = value.getDefiningOp<scf::IfOp>();
    return branch && llvm::any_of(*branch.thenBlock(), [](Operation &op) {
             return op.hasAttr(kPrefetchedAttr);
           });
  });
}

static bool isPipelined(LoopLikeOpInterface loop) {
  return carriesLoads(loop) || tile::containsOp(loop, [&](Operation *op) {
           return isa<WgmmaOp, RingWaitOp>(op) &&
                  op->getParentOfType<LoopLikeOpInterface>() == loop;
         });
}

/// Once the rings are full, a copy starts when a buffer comes back. L2 then
/// takes the transfers in turn.
static void placeTransfers(Iteration &iteration) {
  SmallVector<Span *> queue;
  for (Span &span : iteration.spans.transfers) {
    if (isa<LoopLikeOpInterface>(span.op))
      continue;
    queue.push_back(&span);
    auto wait = dyn_cast<RingWaitOp>(span.op);
    if (!wait)
      continue;
    // With none after the wait, the next iteration gives the buffer back.
    std::optional<double> delay;
    for (const Span &step : iteration.spans.path) {
      auto release = dyn_cast<RingReleaseOp>(step.op);
      if (!release || release.getRing() != wait.getRing())
        continue;
      double after = step.start - span.start;
      after += after > 0 ? 0 : iteration.cycles;
      delay = std::min(after, delay.value_or(after));
    }
    double start = std::fmod(span.start + delay.value_or(0), iteration.cycles);
    span.end += start - span.start;
    span.start = start;
  }
  llvm::sort(queue, [](const Span *one, const Span *other) {
    return std::tie(one->start, one) < std::tie(other->start, other);
  });
  // The second round starts behind what the first has left over.
  double free = 0;
  for (int round = 0; round < 2; ++round, free -= iteration.cycles) {
    for (Span *span : queue) {
      double delay = std::max(0.0, free - span->start);
      span->start += delay;
      free = span->end += delay;
    }
  }
}

static Bar makeBar(const Span &span) {
  return {span.op->getName().getStringRef().str(),
          getPosition(span.op->getLoc()),
          span.unit,
          span.start,
          span.end,
          isa<WgmmaOp>(span.op) && span.unit != Unit::None};
}

static LoopChart chartLoop(Operation *loop, const tile::Target &target,
                           int64_t blocks) {
  Iteration iteration = traceIteration(loop, target, blocks);
  placeTransfers(iteration);
  LoopChart chart{.origin = getPosition(loop->getLoc()),
                  .cycles = iteration.cycles,
                  .bound = iteration.bound.str(),
                  .load = iteration.load,
                  .warps = getNumWarps(loop),
                  .blocks = blocks};
  chart.hasInnerLoop = tile::containsOp(loop, [&](Operation *op) {
    return op != loop && isa<LoopLikeOpInterface>(op) &&
           isPipelined(cast<LoopLikeOpInterface>(op));
  });
  llvm::append_range(chart.path,
                     llvm::map_range(iteration.spans.path, makeBar));
  llvm::append_range(chart.uses,
                     llvm::map_range(iteration.spans.uses, makeBar));
  for (const Span &span : iteration.spans.transfers) {
    Bar bar = makeBar(span);
    if (auto wait = dyn_cast<RingWaitOp>(span.op))
      bar.op =
          wait.getRing().getDefiningOp<RingOp>().getEngine() == CopyEngine::Tma
              ? TmaLoadOp::getOperationName()
              : AsyncCopyOp::getOperationName();
    (tile::holds<RingWaitOp>(span.op) ? chart.copies : chart.transfers)
        .push_back(std::move(bar));
  }
  return chart;
}

std::vector<std::pair<Operation *, LoopChart>>
tile::report::chartLoops(EntryOp kernel) {
  Target target = *Target::of(kernel);
  int64_t blocks = estimateBlocksPerSM(kernel, target);
  std::vector<std::pair<Operation *, LoopChart>> charts;
  getComputeBlock(kernel).walk<WalkOrder::PreOrder>(
      [&](LoopLikeOpInterface loop) {
        if (!isPipelined(loop))
          return;
        if (LoopChart chart = chartLoop(loop, target, blocks); chart.cycles > 0)
          charts.emplace_back(loop, std::move(chart));
      });
  return charts;
}
