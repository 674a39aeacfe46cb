// The values of a kernel's parameters, as the command line gives them.

#ifndef TILE_RUN_ARGUMENTS_H
#define TILE_RUN_ARGUMENTS_H

#include "Npy.h"
#include "mlir/IR/Types.h"

namespace mlir::tile::run {

struct Argument {
  /// The parameter's type.
  Type type;
  /// A number, zero-extended.
  uint64_t bits = 0;
  /// What a pointer points to.
  std::optional<HostArray> array;
};

/// One argument for each of `parameters`, from `words`. A word that starts
/// with `@` gives several.
llvm::Expected<std::vector<Argument>>
parseArguments(ArrayRef<std::string> words, ArrayRef<Type> parameters);

/// Prints the array of a pointer argument on one line: `[[0, 1], [2, 3]]`.
void printArray(raw_ostream &stream, const Argument &argument);

} // namespace mlir::tile::run

#endif // TILE_RUN_ARGUMENTS_H
