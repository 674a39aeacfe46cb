// What the interpreter needs to know of element types. Functions that take a
// type accept a tile's type for that of its elements.

#ifndef TILE_INTERPRETER_NUMBERS_H
#define TILE_INTERPRETER_NUMBERS_H

#include "Interpreter/FloatFormat.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"

namespace mlir::tile::interp {

/// The bits of a number's value; 64 for an index or a pointer.
unsigned getWidth(Type type);

FloatFormat getFormat(Type type);

llvm::RoundingMode getRoundingMode(Rounding rounding);

/// The leading bits of this stand for an unspecified value. In every float type
/// they are finite, since real kernels discard padding by multiplying it by 0.
constexpr uint64_t kPoisonBits = 0xDEADBEEFDEADBEEF;

uint64_t getPoison(Type type);

/// The elements of an integer, float or dense attribute; none for another.
std::optional<Elements> getConstant(Attribute attribute);

/// "[1, 2]" for the element at a row-major position in a tile.
std::string describeCoordinates(Type type, int64_t position);

/// " in element [1, 2]"; nothing for a scalar.
std::string describeElement(Type type, int64_t position);

/// Prints "[[0, 1], [2, 3]]", given a way to print the element at a position.
void printNested(raw_ostream &stream, ArrayRef<int64_t> shape,
                 function_ref<void(int64_t)> printElement, int64_t slice = 0);

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_NUMBERS_H
