// The steps of loading, for a tool that parses text by itself.

#ifndef TILE_COMPILER_INPUT_H
#define TILE_COMPILER_INPUT_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile {

/// The GPU that code is for unless something names another.
constexpr StringRef kDefaultArch = "sm_90a";

/// Starts the error for input that cannot be read.
InFlightDiagnostic refuseInput(StringRef name, MLIRContext &context);

/// Reads a file, or standard input for "-", up to the size limit. Text loses
/// its byte order mark. Null on failure.
std::unique_ptr<llvm::MemoryBuffer> readInput(StringRef path,
                                              MLIRContext &context);

/// Whether `input` is bytecode, of MLIR or of Tile IR.
bool isAnyBytecode(llvm::MemoryBufferRef input);

/// Checks that `text` is UTF-8 text which is safe to parse.
LogicalResult checkText(llvm::MemoryBufferRef text, MLIRContext &context);

/// The checks of `loadModule` that need a parsed module, for `text` that has
/// passed `checkText` and ends in a NUL. Its other faults are left for the
/// caller's parser to report.
LogicalResult checkByParsing(llvm::MemoryBufferRef text, MLIRContext &context);

/// The module in MLIR bytecode, as text that is safe to parse. Null on
/// failure. This is the only safe way to read such bytecode.
std::unique_ptr<llvm::MemoryBuffer>
convertBytecodeToText(llvm::MemoryBufferRef input, MLIRContext &context);

} // namespace mlir::tile

#endif // TILE_COMPILER_INPUT_H
