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

/// Checks that `text`, such as a type or a pipeline, is UTF-8 within the
/// limits.
LogicalResult checkText(llvm::MemoryBufferRef text, MLIRContext &context);

/// Checks that a module's `text`, which ends in a NUL, is safe to parse and to
/// verify. Its other faults are left for the caller's parser to report.
LogicalResult checkModuleText(llvm::MemoryBufferRef text, MLIRContext &context);

} // namespace mlir::tile

#endif // TILE_COMPILER_INPUT_H
