// Makes Tile's dialects and passes known to a tool.

#ifndef TILEDIALECT_COMPILER_REGISTRATION_H
#define TILEDIALECT_COMPILER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::tile {

/// Adds every dialect that can occur at some stage of compilation.
void registerDialects(DialectRegistry &registry);

/// Registers Tile's passes and pipelines under their command-line names.
void registerPasses();

} // namespace mlir::tile

#endif // TILEDIALECT_COMPILER_REGISTRATION_H
