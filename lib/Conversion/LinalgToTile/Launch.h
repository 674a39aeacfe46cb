// Makes the `tile.entry` for one kernel of a sequence, and says how to launch
// it.

#ifndef TILE_CONVERSION_LINALGTOTILE_LAUNCH_H
#define TILE_CONVERSION_LINALGTOTILE_LAUNCH_H

#include "Conversion/LinalgToTile/Emitter.h"

namespace mlir::tile::from_linalg {

class Launch final : Parameters {
public:
  /// A number, or else the address of an element of a tensor.
  struct Argument {
    Expr number;
    Value tensor;
    /// What the aligned variant takes `number` to be a multiple of.
    int64_t wanted = 1;
    Value parameter;
  };

  /// `alignments` has the bytes for each tensor whose memory has strides of its
  /// own. Any other starts on 16 bytes.
  Launch(Graph &graph, const DenseMap<Value, int64_t> &alignments)
      : graph(graph), alignments(alignments) {}

  /// Fills `entry`, which is empty.
  LogicalResult emit(EntryOp entry, const Kernel &kernel, const Tiling &tiling,
                     const DenseMap<Value, Value> &overwritten);
  /// Makes `entry` or its copy take the arguments to be as they are wanted.
  void assumeAligned(EntryOp variant) const;

  SmallVector<Argument> arguments;
  std::array<Index, 3> grid{1, 1, 1};

private:
  Value getNumber(Expr node, int64_t wanted) override;
  Value getPointer(Value tensor, Index &offset) override;
  Argument &getArgument(Expr number, Value tensor, Type type, int64_t divisor);
  std::array<Exprs, 3> mapLoops(const Kernel &kernel, const Tiling &tiling);

  Graph &graph;
  const DenseMap<Value, int64_t> &alignments;
  EntryOp entry;
};

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_LAUNCH_H
