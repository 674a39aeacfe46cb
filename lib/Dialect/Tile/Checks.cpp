#include "Dialect/Tile/Checks.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::tile;

std::string tile::describeList(ArrayRef<int64_t> list) {
  return llvm::interleaved_array(list).str();
}

std::string tile::describeChoices(ArrayRef<StringRef> choices) {
  if (choices.size() == 1)
    return choices.front().str();
  return llvm::join(choices.drop_back(), ", ") + " or " + choices.back().str();
}

LogicalResult tile::verifySupportedTypes(Operation *op) {
  auto emitError = [&] { return op->emitOpError(); };
  // What is no tile at all is left to the op's own constraints.
  auto isSupported = [&](Type type) {
    return !isScalarOrTile(type) || succeeded(verifyTileType(emitError, type));
  };
  return success(llvm::all_of(op->getOperandTypes(), isSupported) &&
                 llvm::all_of(op->getResultTypes(), isSupported));
}

LogicalResult tile::verifyShape(Operation *op, const Twine &what, Type type,
                                ArrayRef<int64_t> expected) {
  if (getTileShape(type) == expected)
    return success();
  return op->emitOpError() << what << " must have shape "
                           << describeList(expected) << ", but has "
                           << describeList(getTileShape(type));
}

LogicalResult tile::verifyElement(Operation *op, const Twine &what, Type type,
                                  Type expected) {
  if (getElementTypeOrSelf(type) == expected)
    return success();
  return op->emitOpError() << what << " must have element type " << expected
                           << ", but has " << getElementTypeOrSelf(type);
}

LogicalResult tile::verifyCount(Operation *op, StringRef what, size_t found,
                                size_t expected, StringRef reason) {
  if (found == expected)
    return success();
  return op->emitOpError() << "the number of " << what << " must be "
                           << expected << " (" << reason << "), but is "
                           << found;
}

LogicalResult tile::verifyAxis(EmitError emitError, int64_t axis, size_t rank) {
  if (axis >= 0 && axis < static_cast<int64_t>(rank))
    return success();
  return emitError() << "axis " << axis << " does not exist in a tile of rank "
                     << rank;
}

LogicalResult tile::verifyPermutation(EmitError emitError, StringRef what,
                                      ArrayRef<int64_t> list, size_t rank) {
  if (list.size() == rank && isPermutationVector(list))
    return success();
  return emitError() << what << " must name each of " << rank
                     << " axes once, but is " << describeList(list);
}

LogicalResult tile::verifyAlignment(Operation *op, int64_t alignmentBytes,
                                    Type element) {
  int64_t elementBytes = llvm::divideCeil(getStorageBits(element), 8);
  if (alignmentBytes >= elementBytes && llvm::isPowerOf2_64(alignmentBytes))
    return success();
  return op->emitOpError() << "alignment must be a power of two of at least "
                           << elementBytes << ", but is " << alignmentBytes;
}

LogicalResult tile::verifyHints(HintedOpInterface op, ArrayRef<Hint> allowed) {
  DictionaryAttr hints = op.getOptimizationHintsAttr();
  if (!hints)
    return success();
  auto names = llvm::map_to_vector(allowed, stringifyHint);
  for (NamedAttribute hint : hints) {
    StringRef name = hint.getName();
    if (!llvm::is_contained(names, name))
      return op->emitOpError() << "a hint must be " << describeChoices(names)
                               << ", but is '" << name << "'";
    Attribute value = hint.getValue();
    if (symbolizeHint(name) == Hint::AllowTma) {
      if (!isa<BoolAttr>(value))
        return op->emitOpError()
               << "hint 'allow_tma' must be true or false, but is " << value;
      continue;
    }
    auto integer = dyn_cast<IntegerAttr>(value);
    if (!integer || isa<BoolAttr>(value) ||
        !integer.getType().isSignlessIntOrIndex() ||
        integer.getValue().getBitWidth() > 64)
      return op->emitOpError()
             << "hint '" << name
             << "' must be a signless integer of at most 64 bits, but is "
             << value;
  }
  return success();
}
