// One tile block while it runs. Its stack is explicit, so that it can pause
// while it waits for another.

#ifndef TILE_INTERPRETER_TILEBLOCK_H
#define TILE_INTERPRETER_TILEBLOCK_H

#include "Interpreter/AccessOrder.h"
#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile::interp {

class Semantics;

/// What the tile blocks of a launch share.
struct Launch {
  const Semantics &semantics;
  std::array<uint32_t, 3> grid;
  raw_ostream &output;
  Memory memory;
  SymbolTableCollection symbols;
  /// The address of each `tile.global` used so far.
  DenseMap<Operation *, uint64_t> globals{0};
};

class TileBlock {
public:
  enum class State : uint8_t {
    Running,
    /// Paused in a loop that reads what other tile blocks may write.
    Polling,
    /// Paused in a loop that repeats itself exactly until memory changes.
    Stuck,
    AtBarrier,
    Finished,
  };

  /// A block of IR that is being run.
  struct Frame {
    Block::iterator next;
    SmallVector<uint64_t, 0> allocas;
    /// The memory's version and the number of polls when the frame began.
    uint64_t memoryVersion;
    uint64_t polls;
  };

  TileBlock(Launch &launch, std::array<uint32_t, 3> id, EntryOp entry,
            ArrayRef<Elements> arguments);

  /// Runs until the state is no longer `Running`.
  LogicalResult resume();
  /// Runs the combiner of a reduction or scan, and replaces `values`, its
  /// arguments, with what it yields.
  LogicalResult runCombiner(Block &body, SmallVectorImpl<Elements> &values);

  /// The reference is valid until the next `set`.
  const Elements &get(Value value) const;
  uint64_t getScalar(Value value) const { return get(value).front(); }
  SmallVector<Elements> getAll(ValueRange values) const;
  void set(Value value, Elements elements);
  void setAll(ValueRange values, SmallVector<Elements> elements);
  /// Sets the last result of `op` to a token that follows its token operands.
  void passToken(Operation *op);

  /// Starts on `body`; after the matching `leave`, the current block goes on.
  void enter(Block &body, SmallVector<Elements> arguments = {});
  void leave();
  Frame &getFrame() { return frames.back(); }

  /// A call has values of its own, so that functions may be recursive.
  LogicalResult beginCall(Operation *call);
  /// Gives the call that ends.
  Operation *endCall();

  /// An error at `op`, with notes on the tile block and the calls under way.
  InFlightDiagnostic fail(Operation *op) const;

  void pause(State reason, Operation *op);
  State getState() const { return state; }
  Operation *getPausedOp() const { return pausedOp; }

  Launch &launch;
  const std::array<uint32_t, 3> id;
  AccessOrder order;
  /// The number of reads so far that were not weak.
  uint64_t polls = 0;
  /// For each `scf.while` under way, the frame of its "before" region, as it
  /// was when this iteration began.
  SmallVector<Frame> iterations;

private:
  struct Call {
    Operation *op = nullptr;
    DenseMap<Value, Elements> values{0};
  };

  LogicalResult step();

  std::vector<Frame> frames;
  SmallVector<Call, 1> calls;
  State state = State::Running;
  Operation *pausedOp = nullptr;
};

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_TILEBLOCK_H
