// Checks and message pieces that several verifiers share.

#ifndef TILE_DIALECT_TILE_CHECKS_H
#define TILE_DIALECT_TILE_CHECKS_H

#include "TileDialect/Dialect/Tile/TileOps.h"

#include <string>

namespace mlir::tile {

using EmitError = function_ref<InFlightDiagnostic()>;

/// `[4, 8]`, for a message.
std::string describeList(ArrayRef<int64_t> list);

/// `a, b or c`, for a message.
std::string describeChoices(ArrayRef<StringRef> choices);

/// Checks that `type`, the type of `what`, has this shape. Encodings and
/// element types do not count.
LogicalResult verifyShape(Operation *op, const Twine &what, Type type,
                          ArrayRef<int64_t> expected);

/// Checks that `type`, the type of `what`, has this element type.
LogicalResult verifyElement(Operation *op, const Twine &what, Type type,
                            Type expected);

/// Checks that `op` has `expected` items of the kind `what`, a plural noun.
LogicalResult verifyCount(Operation *op, StringRef what, size_t found,
                          size_t expected, StringRef reason);

LogicalResult verifyAxis(EmitError emitError, int64_t axis, size_t rank);

/// Checks that `list` holds each of 0 to `rank` - 1 once.
LogicalResult verifyPermutation(EmitError emitError, StringRef what,
                                ArrayRef<int64_t> list, size_t rank);

LogicalResult verifyAlignment(Operation *op, int64_t alignmentBytes,
                              Type element);

/// Checks the names and kinds of hints. Their ranges are not checked, since a
/// hint that cannot be met is dropped later.
LogicalResult verifyHints(HintedOpInterface op, ArrayRef<Hint> allowed);

/// Checks that `found` is one of `allowed`; `what` names the attribute.
template <typename Enum>
LogicalResult verifyChoice(Operation *op, const Twine &what, Enum found,
                           ArrayRef<Enum> allowed) {
  if (llvm::is_contained(allowed, found))
    return success();
  auto names = llvm::map_to_vector(
      allowed, [](Enum choice) { return stringifyEnum(choice); });
  return op->emitOpError() << what << " must be " << describeChoices(names)
                           << ", but is " << stringifyEnum(found);
}

} // namespace mlir::tile

#endif // TILE_DIALECT_TILE_CHECKS_H
