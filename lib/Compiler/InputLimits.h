// Refuses input that would overflow the stack of MLIR's recursive parser,
// printer and verifier, or keep them busy for ever.

#ifndef TILE_COMPILER_INPUTLIMITS_H
#define TILE_COMPILER_INPUTLIMITS_H

#include "Support/Limits.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::tile {

/// How deep and how large an attribute or type is, with aliases written out.
struct InputExtent {
  static constexpr size_t kMaxDepth = 512;
  static constexpr size_t kMaxSize = size_t{1} << 24;

  size_t depth = 0;
  size_t size = 1;

  /// Adds a part that starts `offset` levels down.
  void include(InputExtent part, size_t offset) {
    depth = std::max(depth, offset + part.depth);
    size += part.size;
  }
  bool isExcessive() const { return depth > kMaxDepth || size > kMaxSize; }
  std::string describeExcess() const {
    if (depth > kMaxDepth)
      return "input is nested more than " + std::to_string(kMaxDepth) + " deep";
    return "an attribute or type expands to more than " +
           std::to_string(kMaxSize) + " parts";
  }
};

/// Checks MLIR text before it is parsed.
LogicalResult checkTextLimits(llvm::MemoryBufferRef text, MLIRContext &context);

/// The verifiers of `linalg.matmul` and `linalg.contract` read three indexing
/// maps, however many there are.
LogicalResult checkLinalgMapCount(Operation *op);

/// Checks how much inlining would add, without doing it.
LogicalResult checkCallLimits(ModuleOp module);

/// Checks how much data the PTX would have to spell out.
LogicalResult checkGlobalLimits(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_COMPILER_INPUTLIMITS_H
