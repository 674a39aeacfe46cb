// How the interpreter holds values, and the loops over whole tiles.

#ifndef TILE_INTERPRETER_ELEMENTS_H
#define TILE_INTERPRETER_ELEMENTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::tile::interp {

/// A scalar or tile: the zero-extended bits of each element, in row-major
/// order. A view is its base, sizes and strides, and a token is its number.
using Elements = llvm::SmallVector<uint64_t, 1>;

/// `start + dot(coordinates, strides)` for each coordinate of `shape`.
Elements getPositions(llvm::ArrayRef<int64_t> shape,
                      llvm::ArrayRef<int64_t> strides, int64_t start = 0);

Elements gather(const Elements &source, const Elements &positions);

void scatter(const Elements &source, const Elements &positions,
             Elements &destination);

/// `sums += lhs * rhs` on batches of row-major matrices, where `lhs` has `rows`
/// rows and `rhs` has `columns` columns.
void multiplyMatrices(llvm::ArrayRef<double> lhs, llvm::ArrayRef<double> rhs,
                      llvm::MutableArrayRef<double> sums, size_t rows,
                      size_t columns);

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_ELEMENTS_H
