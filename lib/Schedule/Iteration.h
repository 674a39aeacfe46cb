// When the cycle model expects each op of a loop's iteration to run. Only the
// report asks; the search needs just the totals.

#ifndef TILE_SCHEDULE_ITERATION_H
#define TILE_SCHEDULE_ITERATION_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// What the warps of an SM share. A warp that waits uses `None`.
enum class Unit : uint8_t { Tensor, Special, Issue, Shared, L2, None };
constexpr size_t kNumUnits = llvm::to_underlying(Unit::None);

/// In cycles from the start of the iteration.
struct Span {
  Operation *op;
  Unit unit;
  double start, end;
};

struct Spans {
  /// What one warp does, op after op, each with the unit that it needs most.
  SmallVector<Span, 0> path;
  /// When that warp's group holds a unit other than L2, or queues for it.
  SmallVector<Span, 0> uses;
  /// The whole block's traffic in L2, from when an op asks for it. That of a
  /// `ring_wait` is the copying role's.
  SmallVector<Span, 0> transfers;
};

struct Iteration {
  Spans spans;
  /// From one iteration to the next.
  double cycles = 0;
  /// The unit that is busiest, or else latency.
  StringRef bound;
  /// The share of the time in which each unit works, for any block of the SM.
  std::array<double, kNumUnits> load{};
};

/// One iteration of a `for` or `while` in a kernel whose shared memory has just
/// been allocated. `blocks` of them share an SM. An inner loop is one span, and
/// a branch is its longer arm.
Iteration traceIteration(Operation *loop, const tile::Target &target,
                         int64_t blocks);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_ITERATION_H
