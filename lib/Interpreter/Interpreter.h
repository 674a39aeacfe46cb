// Runs `tile` IR on the CPU. This is the reference for what a kernel means.
//
// Besides `tile`, it runs `arith` and `math` but for the scaling casts, calls,
// `ub.poison`, the sequential ops of `scf`, and the ops of `tensor` that make,
// index or reshape a tile. Encodings, hints and fast-math flags are ignored,
// and `approx` and `full` round to nearest. An MMA is summed in f64 and rounded
// once. Reductions and scans go in order from the first element and do not use
// their identity, so the maximum of NaNs is NaN. A fresh `alloca` and a broken
// `nsw` or `nuw` give unspecified values, not errors: a mask may discard them.
//
// Memory is sequentially consistent. Tile blocks run in grid order, and give
// way at a grid barrier and in an `scf.while` that reads atomically, so locks
// work whichever must go first. A `while` that repeats itself exactly is an
// error at once, and one that counts after 100,000 polls of unchanged memory.
// One that keeps changing memory, or never polls, runs until it is stopped.

#ifndef TILE_INTERPRETER_INTERPRETER_H
#define TILE_INTERPRETER_INTERPRETER_H

#include "TileDialect/Dialect/Tile/TileOps.h"

#include <array>
#include <variant>

namespace mlir::tile::interp {

/// The memory that a pointer parameter points to. Arrays may overlap.
struct Array {
  MutableArrayRef<char> bytes;
  bool isReadOnly = false;
  /// Whether the kernel sees it aligned as it is on the host. If not, it is
  /// aligned to any power of two.
  bool keepsAlignment = false;
};

/// The bits of a number, or an array.
using Argument = std::variant<uint64_t, Array>;

/// Runs `entry` once for each tile block of `grid`, with one argument for each
/// parameter. What the kernel prints goes to `output`. Undefined behaviour is
/// an error at the op that has it, and ends the launch.
LogicalResult interpret(EntryOp entry, std::array<uint32_t, 3> grid,
                        ArrayRef<Argument> arguments, raw_ostream &output);

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_INTERPRETER_H
