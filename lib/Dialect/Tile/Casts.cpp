// CastOpInterface: the pairs of types that each cast joins.

#include "TileDialect/Dialect/Tile/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

static bool isAddress(Type type) { return type.isSignlessInteger(64); }
static bool isFloat(Type type) { return isa<FloatType>(type); }
static bool isInteger(Type type) { return type.isSignlessInteger(); }
static bool isNumber(Type type) { return type.isSignlessIntOrFloat(); }
static bool isPointer(Type type) { return isa<PointerType>(type); }

/// Whether there is one input and one output, of one shape and such elements.
static bool joins(TypeRange inputs, TypeRange outputs, bool (*isFrom)(Type),
                  bool (*isTo)(Type)) {
  if (inputs.size() != 1 || outputs.size() != 1)
    return false;
  Type from = inputs.front(), to = outputs.front();
  return isScalarOrTile(from) && isScalarOrTile(to) &&
         succeeded(verifyCompatibleShape(from, to)) &&
         isFrom(getElementTypeOrSelf(from)) && isTo(getElementTypeOrSelf(to));
}

bool IntToPtrOp::areCastCompatible(TypeRange inputs, TypeRange outputs) {
  return joins(inputs, outputs, isAddress, isPointer);
}

bool PtrToIntOp::areCastCompatible(TypeRange inputs, TypeRange outputs) {
  return joins(inputs, outputs, isPointer, isAddress);
}

bool PtrToPtrOp::areCastCompatible(TypeRange inputs, TypeRange outputs) {
  return joins(inputs, outputs, isPointer, isPointer);
}

bool FToFOp::areCastCompatible(TypeRange inputs, TypeRange outputs) {
  return joins(inputs, outputs, isFloat, isFloat);
}

bool FToIOp::areCastCompatible(TypeRange inputs, TypeRange outputs) {
  return joins(inputs, outputs, isFloat, isInteger);
}

bool IToFOp::areCastCompatible(TypeRange inputs, TypeRange outputs) {
  return joins(inputs, outputs, isInteger, isFloat);
}

static unsigned getElementBits(Type type) {
  return getValueBits(getElementTypeOrSelf(type));
}

bool BitcastOp::areCastCompatible(TypeRange inputs, TypeRange outputs) {
  return joins(inputs, outputs, isNumber, isNumber) &&
         getElementBits(inputs.front()) == getElementBits(outputs.front());
}

LogicalResult tile::verifySameValueBits(Operation *op) {
  unsigned sourceBits = getElementBits(op->getOperand(0).getType());
  unsigned resultBits = getElementBits(op->getResult(0).getType());
  if (sourceBits != resultBits)
    return op->emitOpError() << "the result must have " << sourceBits
                             << "-bit elements like the source, but has "
                             << resultBits << "-bit ones";
  return success();
}
