// What tileiras says about itself.

#ifndef TILE_TOOLS_TILEIRAS_VERSION_H
#define TILE_TOOLS_TILEIRAS_VERSION_H

#include "llvm/Support/raw_ostream.h"

namespace mlir::tile {

/// Clients key their caches of cubins on this text alone, so it identifies the
/// build and everything in the environment that changes the output.
void printTileirasVersion(llvm::raw_ostream &out);

/// One `major.minor` line for each bytecode version that can be read.
void printBytecodeVersions(llvm::raw_ostream &out);

/// The end of `--help`. FlashInfer uses cuTile only if it finds `=sm_XY` there.
std::string describeGPUs();

} // namespace mlir::tile

#endif // TILE_TOOLS_TILEIRAS_VERSION_H
