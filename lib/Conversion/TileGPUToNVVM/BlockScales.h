// The scales of a block-scaled mma.sync (PTX ISA, "Block Scaling for
// mma.sync").

#ifndef TILE_CONVERSION_TILEGPUTONVVM_BLOCKSCALES_H
#define TILE_CONVERSION_TILEGPUTONVVM_BLOCKSCALES_H

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"

namespace mlir::tile_gpu {

class BlockScales {
public:
  BlockScales(KernelEmitter &b, MmaSyncOp op);

  /// The instruction for one step along K of the piece of the accumulator whose
  /// two rows start at the indices `rows`. Gives a struct of four sums.
  Value multiply(Type result, Registers lhs, Registers rhs, ValueRange acc,
                 std::array<Bits, 2> rows, int64_t step);

private:
  Value getWord(unsigned side, Bits accIndex, int64_t step);
  Value applySign(Value codes, Value scales, unsigned half);

  KernelEmitter &b;
  MmaSyncOp op;
  int64_t runsPerStep;
  DenseMap<std::pair<unsigned, Bits>, Value> words;
  DenseMap<std::pair<Value, Value>, Value> signedCodes;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTONVVM_BLOCKSCALES_H
