#include "Interpreter/Elements.h"

using namespace llvm;
using namespace mlir::tile;

interp::Elements interp::getPositions(ArrayRef<int64_t> shape,
                                      ArrayRef<int64_t> strides,
                                      int64_t start) {
  Elements positions{static_cast<uint64_t>(start)};
  for (auto [side, stride] : zip_equal(shape, strides)) {
    Elements expanded;
    expanded.reserve(positions.size() * side);
    for (const uint64_t position : positions)
      for (int64_t coordinate = 0; coordinate < side; ++coordinate)
        expanded.push_back(position + (coordinate * stride));
    positions = std::move(expanded);
  }
  return positions;
}

interp::Elements interp::gather(const Elements &source,
                                const Elements &positions) {
  Elements result(positions);
  for (uint64_t &element : result)
    element = source[element];
  return result;
}

void interp::scatter(const Elements &source, const Elements &positions,
                     Elements &destination) {
  for (auto [element, position] : zip_equal(source, positions))
    destination[position] = element;
}

void interp::multiplyMatrices(ArrayRef<double> lhs, ArrayRef<double> rhs,
                              MutableArrayRef<double> sums, size_t rows,
                              size_t columns) {
  const size_t allRows = sums.size() / columns;
  const size_t depth = lhs.size() / allRows;
  for (size_t row = 0; row < allRows; ++row) {
    double *sumRow = &sums[row * columns];
    for (size_t k = 0; k < depth; ++k) {
      const double factor = lhs[(row * depth) + k];
      const double *rhsRow = &rhs[((row / rows * depth) + k) * columns];
      for (size_t column = 0; column < columns; ++column)
        sumRow[column] += factor * rhsRow[column];
    }
  }
}
