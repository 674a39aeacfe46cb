// Gathers what passes tell MLIR's remark engine.

#ifndef TILE_COMPILER_REMARKCOLLECTOR_H
#define TILE_COMPILER_REMARKCOLLECTOR_H

#include "TileDialect/Compiler/Compile.h"

namespace mlir::tile {

/// Owns the remark engine of a context for as long as it lives.
class RemarkCollector {
public:
  explicit RemarkCollector(MLIRContext &context);
  RemarkCollector(const RemarkCollector &) = delete;
  RemarkCollector &operator=(const RemarkCollector &) = delete;
  ~RemarkCollector();

  const std::vector<CompileRemark> &getRemarks() const { return remarks; }

private:
  MLIRContext &context;
  std::vector<CompileRemark> remarks;
};

} // namespace mlir::tile

#endif // TILE_COMPILER_REMARKCOLLECTOR_H
