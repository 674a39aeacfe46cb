#ifndef FORMULA_PARSER_H
#define FORMULA_PARSER_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace formula {

/// One `func.func` on f32 scalars for each formula. Null, after a diagnostic,
/// if the text is malformed.
mlir::OwningOpRef<mlir::ModuleOp> parse(llvm::MemoryBufferRef source,
                                        mlir::MLIRContext &context);

} // namespace formula

#endif // FORMULA_PARSER_H
