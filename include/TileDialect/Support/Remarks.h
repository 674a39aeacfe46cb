// Explains the compiler's decisions through MLIR's remark engine.

#ifndef TILEDIALECT_SUPPORT_REMARKS_H
#define TILEDIALECT_SUPPORT_REMARKS_H

#include "mlir/IR/Location.h"
#include "mlir/Support/LLVM.h"

namespace mlir::tile {

/// On a module: no remark is made on what it holds.
constexpr StringLiteral kNoRemarksAttr = "tile.no_remarks";

/// The innermost file position in `loc`, or `loc` itself if it has none.
Location getSourceLocation(Location loc);

/// Says what `pass` did to `op`. `name` identifies the kind of decision.
void remarkPassed(Operation *op, StringRef pass, StringRef name,
                  const Twine &message);

/// Says what `pass` did not do to `op`, and why.
void remarkMissed(Operation *op, StringRef pass, StringRef name,
                  const Twine &message);

} // namespace mlir::tile

#endif // TILEDIALECT_SUPPORT_REMARKS_H
