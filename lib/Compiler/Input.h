// The steps of loading, for a tool that parses text by itself.

#ifndef TILE_COMPILER_INPUT_H
#define TILE_COMPILER_INPUT_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile {

/// The GPU that code is for unless something names another.
constexpr StringRef kDefaultArch = "sm_90a";

/// Reads a file, or standard input for "-", up to the size limit. Text loses
/// its byte order mark. Null on failure.
std::unique_ptr<llvm::MemoryBuffer> readInput(StringRef path,
                                              MLIRContext &context);

/// Whether `input` is bytecode, of MLIR or of Tile IR.
bool isAnyBytecode(llvm::MemoryBufferRef input);

/// Checks that `text` is UTF-8 text which is safe to parse.
LogicalResult checkText(llvm::MemoryBufferRef text, MLIRContext &context);

} // namespace mlir::tile

#endif // TILE_COMPILER_INPUT_H
