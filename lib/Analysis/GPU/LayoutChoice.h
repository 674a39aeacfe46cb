// Chooses a register layout for every tile of a kernel.
//
// First, layouts spread forwards from the ops that care: MMAs, and loads,
// which want to coalesce. Each tile inherits the weightiest such opinion among
// its operands. Then demands spread backwards from the users. A tile with no
// opinion, such as an index or a broadcast, is made once for each layout that
// is demanded of it. Any other tile is made once, and converted where a demand
// differs. Nothing is repaired afterwards.

#ifndef TILE_ANALYSIS_GPU_LAYOUTCHOICE_H
#define TILE_ANALYSIS_GPU_LAYOUTCHOICE_H

#include "Analysis/Channels.h"
#include "TileDialect/Dialect/TileGPU/TileGPU.h"

#include <variant>

namespace mlir::tile_gpu {

class LayoutChoice {
public:
  /// Every global access must have its AccessAttr.
  explicit LayoutChoice(tile::EntryOp kernel);

  /// The layouts in which `op` works, one for each copy of it to make. They are
  /// those of its result, or for a reduce or a store of its operands.
  ArrayRef<Layout> getLayouts(Operation *op) const;
  /// The layout of a carried block argument or result.
  const Layout &getCarriedLayout(Value reader) const {
    return carried.at(reader);
  }
  Layout getOperandLayout(OpOperand &operand, const Layout &working) const;
  static Layout getResultLayout(Operation *op, const Layout &working);

private:
  struct Opinion {
    Layout layout;
    int64_t weight;
  };

  using Step = std::variant<Operation *, tile::Channel>;

  /// The index bits along which some tile of a size is reduced, or is a
  /// broadcast of data. Warps that differ in one must share what they hold.
  struct Crossings {
    Bits reduced = 0;
    /// For each bit, the elements of the smaller tiles.
    std::array<int64_t, 32> elements{};
  };

  void noteCrossing(Operation *op);
  Layout avoidCrossings(Operation *access, Layout layout) const;
  void spreadOpinions(tile::EntryOp kernel);
  void passOn(const Step &step);
  std::optional<Opinion> formOpinion(Operation *op) const;
  std::optional<Opinion> getWeightiest(ValueRange values) const;
  void offer(Value value, const Opinion &opinion);
  Layout getNaturalLayout(Value value) const;
  bool canProduce(Value value, const Layout &layout, int &budget) const;

  void spreadDemands(Region &region, bool isFinal);
  void decideCarried(const tile::Channel &value, bool isFinal);
  SmallVector<Layout, 1> choose(Operation *op, bool isFinal) const;
  void demand(Value value, const Layout &layout);

  /// By the number of elements, which reshapes keep.
  DenseMap<int64_t, Crossings> crossings;
  DenseMap<Value, Opinion> opinions;
  /// Element-wise ops that do not take the layout of their weightiest operand.
  DenseMap<Operation *, Layout> unified;
  DenseMap<Value, SmallVector<Layout, 1>> demands;
  DenseMap<Value, Layout> carried;
  DenseMap<Operation *, SmallVector<Layout, 1>> chosen;
  /// The values with a new opinion that their users have not seen.
  SmallVector<Value> changed;
  /// The first load of each shape whose elements have under 64 bits.
  DenseMap<ArrayRef<int64_t>, Operation *> shortLoads;
  bool keepsRowsInWarps = false;
};

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_LAYOUTCHOICE_H
