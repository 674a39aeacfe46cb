// What becomes of the buffers after a run.

#ifndef TILE_RUN_RESULTS_H
#define TILE_RUN_RESULTS_H

#include "Arguments.h"
#include "mlir/IR/Location.h"

namespace mlir::tile::run {

/// Prints a line such as `arg2 = [[0, 1], [2, 3]]`.
void printArray(size_t number, const Argument &argument);

/// Writes each array to `folder/argN.npy` or `folder/resultN.npy`, under the
/// first number that it has. Saves them all, or leaves things as they were.
LogicalResult saveArrays(StringRef folder, ArrayRef<Argument> arguments,
                         ArrayRef<Argument> results, Location loc);

} // namespace mlir::tile::run

#endif // TILE_RUN_RESULTS_H
