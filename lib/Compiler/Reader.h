// MLIR's bytecode reader trusts its input: one changed byte can make it crash,
// loop or ask for terabytes. Its parsers of linalg ops crash on slips such as
// `dimensions = [d1]`. So a program of its own reads such input first:
//
//   tile-reader FILE ALLOW-UNREGISTERED-DIALECTS CALLER'S-DIALECT...
//
// It prints its errors, each as "LINE:COLUMN:MESSAGE" and a NUL, or else a
// module. The verdict is its last byte, since an exit status would not reach a
// host that ignores SIGCHLD.

#ifndef TILE_COMPILER_READER_H
#define TILE_COMPILER_READER_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile {

enum class Verdict : uint8_t {
  /// The text did no harm, or the input has a dialect that only the caller can
  /// read.
  AsIs = 1,
  /// The bytecode has been printed as text.
  Converted,
  Refused,
};

/// What to parse in place of `input`, which it may refer to. Null on failure.
std::unique_ptr<llvm::MemoryBuffer> runReader(llvm::MemoryBufferRef input,
                                              MLIRContext &context);

} // namespace mlir::tile

#endif // TILE_COMPILER_READER_H
