// What a cache of compiled kernels must be keyed on, beside input and options.

#ifndef TILE_COMPILER_IDENTITY_H
#define TILE_COMPILER_IDENTITY_H

#include <string>

namespace mlir::tile {

/// Lines of `name: value` for the build, ptxas and libdevice.
std::string describeCompiler();

} // namespace mlir::tile

#endif // TILE_COMPILER_IDENTITY_H
