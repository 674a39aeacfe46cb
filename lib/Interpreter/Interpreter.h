// Runs `tile` IR on the CPU. This is the reference for what a kernel means.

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
