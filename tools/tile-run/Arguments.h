// The values of a kernel's parameters, as the command line gives them.

#ifndef TILE_RUN_ARGUMENTS_H
#define TILE_RUN_ARGUMENTS_H

#include "Elements.h"

namespace mlir::tile::run {

struct Argument {
  /// The parameter's type.
  Type type;
  /// A number, zero-extended.
  uint64_t bits = 0;
  /// What a pointer points to, which later launches may share.
  std::shared_ptr<HostArray> array;
  /// With its number, the name that messages and files give it.
  StringRef stem = "arg";

  Elements getElements() const;
};

/// One argument for each of `parameters`, from `words`. A word that starts
/// with `@` gives several, and `argN` shares the array of `earlier[N]`.
llvm::Expected<std::vector<Argument>>
parseArguments(ArrayRef<std::string> words, ArrayRef<Type> parameters,
               ArrayRef<Argument> earlier);

/// A `.npy` file, `zeros:4x4xbf16` or `iota:10xi32`.
llvm::Expected<HostArray> parseArray(StringRef word, Type element);

/// For a function's argument, where a number is an array of rank 0.
llvm::Expected<Argument> parseArrayOrNumber(StringRef word, Type element);

/// An array of zeros.
llvm::Expected<Argument> makeArrayArgument(Type element, bool isUnsigned,
                                           ArrayRef<int64_t> shape);

/// For a number that is none of them: "is no buffer; there are: arg0, arg3".
std::string describeNonBuffer(ArrayRef<Argument> arguments);

} // namespace mlir::tile::run

#endif // TILE_RUN_ARGUMENTS_H
