// Which tensors must be in memory whatever is fused, and in which memory.

#ifndef TILE_CONVERSION_LINALGTOTILE_STORAGE_H
#define TILE_CONVERSION_LINALGTOTILE_STORAGE_H

#include "Conversion/LinalgToTile/Kernel.h"
#include "Conversion/LinalgToTile/Shapes.h"

namespace mlir::tile::from_linalg {

struct Storage {
  /// Adds the copies that this takes to the program.
  Storage(Program &program, Shapes &shapes, func::FuncOp source);

  /// Gives the op of `tensor` a kernel of its own, which ends "since `reason`".
  void pin(Value tensor, StringRef reason);
  /// Lets `fresh` stand for `old`, here and in the program.
  void replace(Value old, Value fresh);

  /// The ops that end a kernel, and why.
  DenseMap<Operation *, StringRef> pinned;
  /// The ops whose results the host passes on. These are row-major, and made
  /// anew in each call.
  DenseSet<Operation *> exposed;
  /// Those of them that are only returned, which any kernel may store in
  /// passing.
  DenseSet<Operation *> returned;
  /// The ops that change the memory of their destination.
  DenseSet<Operation *> updates;
  /// For the last contents of a memref argument, that argument.
  llvm::MapVector<Value, Value> writeBacks;

private:
  void expose(Value tensor, StringRef reason);
  /// Lets `use` have memory that nothing else reads.
  void makeExclusive(OpOperand &use);
  void placeOutputs(Program &program, func::FuncOp source);

  Shapes &shapes;
  DenseSet<OpOperand *> exclusive;
};

/// The tensor whose memory, if it is row-major, also serves `tensor`.
Value skipReshapes(Value tensor);

/// Puts the channels of convolutions last, where the tensor cores want them.
void layOutConvolutions(Program &program, Shapes &shapes, Storage &storage);

/// Makes `op` reduce in parts, and then over those, if `kernel`, which is the
/// op alone, would leave most of the GPU idle. Returns whether it did.
bool splitReduction(linalg::GenericOp op, const Kernel &kernel,
                    Storage &storage);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_STORAGE_H
