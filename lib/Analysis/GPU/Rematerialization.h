// Which wide tiles need not wait in registers, as they can be made again from
// narrow ones.

#ifndef TILE_ANALYSIS_GPU_REMATERIALIZATION_H
#define TILE_ANALYSIS_GPU_REMATERIALIZATION_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile_gpu {

/// Whether whole tiles must wait for `op`: a reduction, an MMA or a loop. Up to
/// such an op, ptxas can take one element at a time.
bool endsPhase(Operation &op);

/// For one block. Tiles must have layouts.
class Rematerialization {
public:
  struct Recipe {
    /// The narrow tiles that it starts from.
    llvm::SmallSetVector<Value, 2> sources;
    /// In instructions for each element.
    int64_t cost = 0;
  };

  explicit Rematerialization(Block &block);

  /// Null if `tile` must be kept.
  const Recipe *getRecipe(Value tile) const;
  /// Whether `user`, an op of the block, is in a later phase than `tile`.
  bool waits(Value tile, Operation *user) const {
    return getPhase(tile) < phases.at(user);
  }
  /// Of the most that wait at the end of any phase.
  int64_t countSavedRegisters() const;

private:
  int64_t countRegisters(Value tile) const;
  bool isInvariant(Value value) const;
  int64_t getPhase(Value value) const;
  int64_t getLastPhase(Value value) const;
  void findRecipe(Value tile, int64_t depth = 0);

  Block &block;
  int64_t warps;
  int64_t lastPhase = 0;
  DenseMap<Operation *, int64_t> phases;
  /// The phase of the last use of each value that the block can see.
  DenseMap<Value, int64_t> lastUses;
  DenseSet<Value> visited;
  llvm::MapVector<Value, Recipe> recipes;
};

/// The most that any block of `kernel` saves.
int64_t countRematerializedRegisters(tile::EntryOp kernel);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_REMATERIALIZATION_H
