// Computes any one tile of any tensor of a program.
//
// A tile of an argument is a load. For a tile of a `linalg.generic`, upstream's
// tiling interface tells which iterations make it and which tiles of the
// operands they read, and those are computed in turn. So every producer is
// fused into its consumer, and nothing in between reaches memory.
//
// Tiles are whole even at an array's edge. What lies past it is arbitrary, and
// is masked where it could matter: in reductions and in divisors.

#ifndef TILE_CONVERSION_LINALGTOTILE_TILER_H
#define TILE_CONVERSION_LINALGTOTILE_TILER_H

#include "Conversion/LinalgToTile/Kernel.h"
#include "Conversion/LinalgToTile/Reductions.h"
#include "Conversion/LinalgToTile/TileSizes.h"

namespace mlir::tile::from_linalg {

/// Where a tile lies along one axis or loop: at `index * size`, of `extent`.
struct Span {
  Value index;
  int64_t size = 1;
  Value extent;
  /// Stands for `index * size` in the program, for the tiling interface.
  Value offset;
};
using Spans = SmallVector<Span>;

class Tiler {
public:
  Tiler(Program &program, Kernel &kernel, const OutputTiling &tiling);

  Span makeSpan(Value index, int64_t size, Value extent);
  Value countTiles(Value extent, int64_t size);

  /// Computes and stores one tile of each output.
  LogicalResult emitOutputs(ArrayRef<Output> outputs, const Spans &spans);

private:
  /// One tile of the iterations of `op`.
  struct Iterations {
    linalg::GenericOp op;
    Spans loops;

    SmallVector<int64_t> getShape(ArrayRef<unsigned> axes) const;
  };
  using Tiles = SmallVector<Value>;
  using Step = function_ref<Tiles(ValueRange carried)>;

  // Tiler.cpp
  Value getTile(Value tensor, const Spans &spans);
  Value getResultTile(OpResult result, const Spans &spans);
  /// Counts one more tile of `op`.
  void checkLimits(linalg::GenericOp op);
  Value load(BlockArgument argument, const Spans &spans);
  Value partition(const Array &array, const Spans &spans);
  Spans getOperandSpans(const Iterations &tile, OpOperand &operand);
  /// The tiles that `emit` gave for `key` in this block or one around it, or
  /// else new ones. `hoists` puts those outside the loops that `spans` lack.
  Tiles remember(Value key, const Spans &spans, bool hoists,
                 function_ref<Tiles()> emit);

  // TileBodies.cpp. `axes` names the loop that each axis of a tile runs along.
  Value arrange(Value value, ArrayRef<unsigned> from, const Iterations &tile,
                ArrayRef<unsigned> axes);
  Value getOperandTile(const Iterations &tile, OpOperand &operand,
                       ArrayRef<unsigned> axes);
  Value getCoordinates(const Iterations &tile, unsigned loop,
                       ArrayRef<unsigned> axes);
  /// `value` where all of `loops` are in range, and `otherwise` elsewhere.
  Value mask(Value value, Value otherwise, const Iterations &tile,
             ArrayRef<unsigned> loops, ArrayRef<unsigned> axes);
  /// Tiles of values of the body. `soFar` replaces the initial results.
  Tiles evaluate(const Iterations &tile, ValueRange wanted,
                 ArrayRef<unsigned> axes, ValueRange soFar = {});

  // TileReductions.cpp. Results run along the parallel loops, in order.
  Tiles emitReduction(Iterations &tile);
  Tiles emitLoops(Iterations &tile, ArrayRef<unsigned> loops,
                  ValueRange initial, Step step);
  Tiles getInitialTiles(const Iterations &tile, ArrayRef<unsigned> axes);
  Value emitContraction(Iterations &tile, const Contraction &contraction);
  Tiles emitUnordered(Iterations &tile, ArrayRef<Combiner> combiners);

  Program &program;
  Kernel &kernel;
  const OutputTiling &tiling;
  TileBuilder &b;
  /// Takes the ops that the tiling interface makes.
  OpBuilder scratch;
  DenseMap<Value, Span> spanAtOffset;
  DenseMap<Block *, DenseMap<SmallVector<Value>, Tiles>> known;
  /// What is being stored, and the token of each load that a store overwrites.
  ArrayRef<Output> outputs;
  Spans outputSpans;
  DenseMap<unsigned, Value> loadTokens;
  int64_t emittedOps = 0;
  /// After an error, tiles are zeros.
  bool hasFailed = false;
};

SmallVector<unsigned> getParallelLoops(linalg::GenericOp op);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_TILER_H
