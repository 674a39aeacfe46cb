#ifndef TILE_TRANSFORMS_GPU_LATERTRIPS_H
#define TILE_TRANSFORMS_GPU_LATERTRIPS_H

#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile_gpu {

/// A later value of an index, and whether the program gets there.
struct Later {
  Value index;
  Value isReached;
};

/// The trip of `loop` that comes `trips` after this one.
inline Later skipTrips(tile::TileBuilder &b, scf::ForOp loop, int64_t trips) {
  Later later{loop.getInductionVar(), b.fill(b.getI1Type(), 1)};
  for (; trips > 0; --trips) {
    Value goesOn = arith::CmpIOp::create(
        b, arith::CmpIPredicate::ugt,
        arith::SubIOp::create(b, loop.getUpperBound(), later.index),
        loop.getStep());
    later = {arith::AddIOp::create(b, later.index, loop.getStep()),
             arith::AndIOp::create(b, later.isReached, goesOn)};
  }
  return later;
}

} // namespace mlir::tile_gpu

#endif // TILE_TRANSFORMS_GPU_LATERTRIPS_H
