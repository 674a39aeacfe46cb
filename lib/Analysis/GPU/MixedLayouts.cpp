#include "Analysis/GPU/MixedLayouts.h"
#include "Analysis/GPU/LayoutNeeds.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// Element-wise ops of one block that use each other's results.
class Group {
public:
  Group(SetVector<Operation *> members,
        function_ref<const Layout *(Value)> findLayout);

  /// If all members work in `common`; with null, if each keeps its layout.
  int64_t countConvertedBytes(const Layout *common) const;

  SetVector<Operation *> ops;
  SmallVector<Layout, 2> layouts;

private:
  const Layout &getLayoutOf(Value tile, const Layout *common) const {
    return common && ops.contains(tile.getDefiningOp()) ? *common
                                                        : *findLayout(tile);
  }
  bool canTake(Operation *user, Value tile, const Layout *common) const;

  /// The members' operands and results, unless any layout will do for them.
  SetVector<Value> tiles;
  function_ref<const Layout *(Value)> findLayout;
};
} // namespace

Group::Group(SetVector<Operation *> members,
             function_ref<const Layout *(Value)> findLayout)
    : ops(std::move(members)), findLayout(findLayout) {
  for (Operation *op : ops) {
    for (Value tile :
         llvm::concat<Value>(op->getOperands(), op->getResults())) {
      const Layout *layout = findLayout(tile);
      if (layout && tiles.insert(tile) && !llvm::is_contained(layouts, *layout))
        layouts.push_back(*layout);
    }
  }
}

bool Group::canTake(Operation *user, Value tile, const Layout *common) const {
  const Layout &layout = getLayoutOf(tile, common);
  if (ops.contains(user))
    return layout == getLayoutOf(user->getResult(0), common);
  if (!ops.contains(tile.getDefiningOp()) || isa<tile::ReduceOp, StageOp>(user))
    return true;
  return getPointers(user) ? suitsAccess(user, layout)
                           : layout == *findLayout(tile);
}

int64_t Group::countConvertedBytes(const Layout *common) const {
  int64_t bytes = 0;
  for (Value tile : tiles) {
    if (llvm::all_of(tile.getUsers(), [&](Operation *user) {
          return canTake(user, tile, common);
        }))
      continue;
    // A tile is converted before it is widened.
    auto widen = tile.getDefiningOp<arith::ExtFOp>();
    bytes += getBytes((widen ? widen.getIn() : tile).getType());
  }
  return bytes;
}

DenseMap<Operation *, Layout>
tile_gpu::unifyMixedLayouts(tile::EntryOp kernel,
                            function_ref<const Layout *(Value)> findLayout) {
  llvm::EquivalenceClasses<Operation *> classes;
  kernel.walk([&](Operation *op) {
    if (!op->hasTrait<OpTrait::Elementwise>() || op->getNumResults() != 1 ||
        !findLayout(op->getResult(0)))
      return;
    classes.insert(op);
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp();
          classes.contains(source) && source->getBlock() == op->getBlock())
        classes.unionSets(source, op);
  });

  DenseMap<Operation *, Layout> unified;
  for (const auto *each : classes) {
    if (!each->isLeader())
      continue;
    const Group group({llvm::from_range, classes.members(*each)}, findLayout);
    if (group.layouts.size() != 2)
      continue;
    const Layout &best =
        *llvm::min_element(group.layouts, [&](auto &a, auto &b) {
          return group.countConvertedBytes(&a) < group.countConvertedBytes(&b);
        });
    if (2 * group.countConvertedBytes(&best) <
        group.countConvertedBytes(nullptr))
      for (Operation *op : group.ops)
        unified.try_emplace(op, best);
  }
  return unified;
}
