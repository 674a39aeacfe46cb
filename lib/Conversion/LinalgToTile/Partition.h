// Decides which ops share a kernel.
//
// Views and other ops that cost nothing are fused wherever they are read. Going
// forwards, each MMA takes the element-wise ops after it as its epilogue, and a
// softmax between two MMAs joins them. Then, going backwards, each other op
// joins the kernels that read it unless that would repeat real work or idle the
// GPU.

#ifndef TILE_CONVERSION_LINALGTOTILE_PARTITION_H
#define TILE_CONVERSION_LINALGTOTILE_PARTITION_H

#include "Conversion/LinalgToTile/Storage.h"

#include <deque>

namespace mlir::tile::from_linalg {

constexpr StringLiteral kPartitionPass = "tile-partition-linalg";

/// The ops of one kernel.
struct Group {
  /// The last of them. The kernel is launched in its place.
  Operation *root;
  /// Completes "the result is stored, since".
  StringRef reason;
  /// The others, but for those that are free.
  SetVector<Operation *> fused;
  /// Those of them that are stored too.
  SmallVector<Operation *> stored;
  Kernel kernel;
  /// Whether it reads only constants, and so runs once, when the function
  /// loads.
  bool isConstant = false;
};

class Partition {
public:
  Partition(Program &program, Shapes &shapes, Storage &storage);

  /// Null unless a kernel ends in `op`.
  Group *getGroup(Operation *op) const { return roots.lookup(op); }
  /// Whether a kernel of each call reads the results of `op`.
  bool isReadInCalls(Operation *op) const;

private:
  /// What an op is when only the free ops before it are fused.
  struct Summary {
    Kernel kernel;
    /// In program order.
    unsigned position = 0;
    /// In instructions for each element.
    int64_t cost = 0;
    /// How many free ops lead up to it, itself included; 0 if it is not free.
    unsigned freeDepth = 0;
    bool hasMma = false;
    bool reduces = false;
    bool asserts = false;
    /// Whether constants are all that it depends on.
    bool isConstant = false;
    /// Whether it and all that it depends on are element-wise.
    bool isElementwiseThroughout = false;
    SetVector<Operation *> users;
  };
  struct Read {
    Group *group;
    Expr load;
  };

  // Summaries.cpp
  Kernel fuse(const Group &group);
  void summarize();
  void summarize(Operation *op);
  bool isStored(Operation *op) const;
  void findAttention(Operation *first);
  void findEpilogue(Operation *mma);
  bool isEpilogue(Operation *op, const SetVector<Operation *> &before,
                  Operation *mma);

  // Partition.cpp
  void build(Group &group);
  void addGroup(Operation *root, StringRef reason);
  SmallVector<Read> findReads(Operation *op) const;
  /// Why `op` cannot be computed for this read; empty if it can.
  StringRef findObstacle(Operation *op, const Read &read);
  StringRef findOperandObstacle(Operation *op, const Read &read);
  StringRef findReductionObstacle(Operation *op, const Read &read);
  bool storeInPassing(Operation *op, ArrayRef<Read> reads);
  bool isRepeatable(Operation *op);
  void place(Operation *op);
  bool protectWriteBacks();

  Program &program;
  Shapes &shapes;
  Storage &storage;
  llvm::MapVector<Operation *, Summary> summaries;
  /// The ops between the MMAs of an attention, with the first of those.
  DenseSet<Operation *> inAttention;
  /// The second MMAs.
  DenseSet<Operation *> attentions;
  /// For each op of an epilogue, its MMAs.
  DenseMap<Operation *, SmallVector<Operation *, 2>> epilogues;
  DenseSet<Operation *> epilogueEnds;
  std::deque<Group> groups;
  DenseMap<Operation *, Group *> roots;
  DenseMap<Operation *, SetVector<Group *>> readers;
};

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_PARTITION_H
