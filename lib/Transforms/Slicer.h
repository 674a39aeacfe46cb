// Computes one piece of a tile from pieces of what the tile is made of.

#ifndef TILE_TRANSFORMS_SLICER_H
#define TILE_TRANSFORMS_SLICER_H

#include "Transforms/TilePiece.h"
#include "llvm/ADT/MapVector.h"

#include <map>
#include <string>

namespace mlir::tile {

inline bool isOversized(Value value, uint64_t maxElements) {
  return isScalarOrTile(value.getType()) &&
         static_cast<uint64_t>(getElementCount(value.getType())) > maxElements;
}

/// Whether a fact about a tile is one about each element alone.
bool holdsOfEachElement(Attribute predicate);

/// Whether `store` writes each element only where `load` read that element,
/// and no address twice. Pieces then cannot disturb each other.
bool writesInPlace(Operation *store, Operation *load);

/// Whether a loop or branch only computes, and reads memory that stays as it
/// is.
bool isRepeatable(Operation *op);

/// Applies the combiner of a reduction or scan to tiles, element by element.
/// Where the scalar `isFirst` holds, the result is `later` alone: an identity
/// in place of `earlier` would hide that all elements are NaN.
SmallVector<Value> combine(TileBuilder &builder, Operation *op, Value isFirst,
                           ValueRange earlier, ValueRange later);

/// The state of one attempt to replace consumers with a loop over pieces.
struct Cut {
  /// The last of the consumers. The loop takes its place.
  Operation *consumer;
  /// The piece of its own tile that the consumer takes in each iteration.
  TilePiece piece;
  uint64_t maxElements;
  /// The number of the piece.
  Value counter;
  /// The loop, if it holds nothing but the pieces.
  scf::ForOp loop;
  /// Whether the counter runs down.
  bool isBackward = false;
  /// All the consumers with their pieces, in program order.
  llvm::MapVector<Operation *, TilePiece> consumers;

  /// The tokens of the loads in the loop that some later op must follow.
  SmallVector<Value> loadTokens;
  /// The operands that held the tokens of the loads which those repeat.
  SetVector<OpOperand *> followers;
  /// What the loop carries. It gets its operands and results only at the end.
  SmallVector<Value> initialValues;
  SmallVector<Value> nextValues;
  /// Why the attempt failed.
  std::string obstacle;
  /// The tile that had no piece, or null if no single one is at fault.
  Value blocker;
  /// How many producers deep the slicing is.
  int depth = 0;
  bool isTooDeep = false;
  /// How many ops have been copied.
  int64_t copies = 0;

  /// A new value that the loop carries. The caller appends its next value.
  Value carry(Value initial) {
    initialValues.push_back(initial);
    return loop.getBody()->addArgument(initial.getType(), initial.getLoc());
  }
};

/// Builds pieces at the end of one block. A failure gives null and sets the
/// cut's obstacle; the caller then erases the loop with all that was built.
class Slicer {
public:
  Slicer(Cut &cut, const TileBuilder &builder) : cut(cut), builder(builder) {}

  /// A scalar, token or view is its own piece.
  Value slice(Value value, const TilePiece &piece);

  /// A copy of a load, store or atomic that works on `piece`.
  Operation *sliceAccess(Operation *access, const TilePiece &piece);

  /// A copy of a reduction or scan that works on `piece` of its inputs.
  Operation *sliceCombining(Operation *op, const TilePiece &piece);

  /// The view and the indices of `piece` of the tile at `address`.
  FailureOr<SmallVector<Value>> sliceViewAddress(ValueRange address,
                                                 const TilePiece &piece);

  /// Gives the piece of a tile that must not be computed again.
  void setPiece(Value value, const TilePiece &piece, Value part) {
    built[value][piece] = part;
  }

  /// The identities of a reduction or scan, as tiles of `shape` that the loop
  /// carries. The caller appends their next values to the cut.
  SmallVector<Value> carryTotals(Operation *op, ArrayRef<int64_t> shape);

private:
  Value recompute(OpResult value, const TilePiece &piece);
  Value sliceShapeOp(Operation *op, const TilePiece &piece);
  Value sliceIota(IotaOp op, const TilePiece &piece);
  Value extract(Value value, const TilePiece &piece);
  Value sliceLoad(Operation *load, const TilePiece &piece);
  Operation *sliceMma(Operation *op, const TilePiece &piece);
  Value sliceScan(OpResult value, const TilePiece &piece);
  Value sliceRegions(OpResult value, const TilePiece &piece);
  /// A copy of `op` on these pieces of its operands, with tiles of `shape` as
  /// its results. A null piece keeps the operand.
  Operation *copy(Operation *op, ArrayRef<const TilePiece *> pieces,
                  ArrayRef<int64_t> shape);
  std::nullptr_t refuse(Operation *op, const Twine &reason);

  Cut &cut;
  TileBuilder builder;
  DenseMap<Value, std::map<TilePiece, Value>> built;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_SLICER_H
