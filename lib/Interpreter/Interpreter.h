// Runs `tile` IR on the CPU. This is the reference for what a kernel means.

#ifndef TILE_INTERPRETER_INTERPRETER_H
#define TILE_INTERPRETER_INTERPRETER_H

#include "TileDialect/Dialect/Tile/TileOps.h"

#include <array>
#include <variant>

namespace mlir::tile::interp {

/// The bits of a number, or the buffer that a pointer parameter points to.
using Argument = std::variant<uint64_t, MutableArrayRef<char>>;

/// Runs `entry` once for each tile block of `grid`, with one argument for each
/// parameter. What the kernel prints goes to `output`. Undefined behaviour is
/// an error at the op that has it, and ends the launch.
LogicalResult interpret(EntryOp entry, std::array<uint32_t, 3> grid,
                        ArrayRef<Argument> arguments, raw_ostream &output);

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_INTERPRETER_H
