// The grid, synchronisation, and what a kernel states.

#include "Interpreter/Semantics.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

static LogicalResult setTriple(Operation *op, TileBlock &block,
                               std::array<uint32_t, 3> values) {
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
    block.set(result, {value});
  return success();
}

/// Whether the predicate of an `assume` holds of the element at a position.
using Fact = std::function<bool(int64_t position)>;

static Fact getFact(DivByAttr predicate, Type type, const Elements &values) {
  const int64_t run = predicate.getEvery().value_or(1);
  const int64_t axis = predicate.getAlong().value_or(0);
  const ArrayRef<int64_t> shape = getTileShape(type);
  const int64_t stride = shape.empty() ? 1 : computeStrides(shape)[axis];
  const int64_t side = shape.empty() ? 1 : shape[axis];
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(type));
  const uint64_t rise = pointer ? getStorageBits(pointer.getPointee()) / 8 : 1;
  const uint64_t mask = llvm::maxUIntN(getWidth(type));
  const uint64_t divisor = predicate.getDivisor();
  return [=, &values](int64_t position) {
    if (position / stride % side % run == 0)
      return values[position] % divisor == 0;
    return values[position] == ((values[position - stride] + rise) & mask);
  };
}

static Fact getFact(BoundedAttr predicate, Type type, const Elements &values) {
  const int64_t lower = predicate.getLower().value_or(INT64_MIN);
  const int64_t upper = predicate.getUpper().value_or(INT64_MAX);
  const unsigned width = getWidth(type);
  return [=, &values](int64_t position) {
    const int64_t value = llvm::SignExtend64(values[position], width);
    return lower <= value && value <= upper;
  };
}

static Fact getFact(SameElementsAttr predicate, Type type,
                    const Elements &values) {
  const SmallVector<int64_t> strides = computeStrides(getTileShape(type));
  return [=, &values](int64_t position) {
    SmallVector<int64_t> first = delinearize(position, strides);
    for (auto [coordinate, run] : llvm::zip(first, predicate.getRuns()))
      coordinate -= coordinate % run;
    return values[position] == values[linearize(first, strides)];
  };
}

static LogicalResult assume(AssumeOp op, TileBlock &block) {
  // A tensor view counts as a scalar, its base.
  const Type type = op.getValue().getType();
  const Elements &values = block.get(op.getValue());
  const Fact holds =
      llvm::TypeSwitch<Attribute, Fact>(op.getPredicate())
          .Case<DivByAttr, BoundedAttr, SameElementsAttr>(
              [&](auto predicate) { return getFact(predicate, type, values); });
  for (const int64_t position : llvm::seq(getElementCount(type))) {
    if (holds(position))
      continue;
    const uint64_t bits = values[position];
    return block.fail(op) << "is false: " << op.getPredicate()
                          << " does not hold of "
                          << (getElementTypeOrSelf(type).isIntOrIndex()
                                  ? std::to_string(llvm::SignExtend64(
                                        bits, getWidth(type)))
                                  : block.launch.memory.describe(bits))
                          << describeElement(type, position);
  }
  block.set(op, values);
  return success();
}

static LogicalResult checkAssertion(AssertOp op, TileBlock &block) {
  const Elements &conditions = block.get(op.getCondition());
  const auto *firstFalse = llvm::find(conditions, 0U);
  if (firstFalse == conditions.end())
    return success();
  return block.fail(op) << "failed"
                        << describeElement(op.getCondition().getType(),
                                           firstFalse - conditions.begin())
                        << ": " << op.getMessage();
}

void interp::addKernelOps(Semantics &semantics) {
  semantics.add(+[](GetTileBlockIdOp op, TileBlock &block) {
    return setTriple(op, block, block.id);
  });
  semantics.add(+[](GetNumTileBlocksOp op, TileBlock &block) {
    return setTriple(op, block, block.launch.grid);
  });
  semantics.add(assume);
  semantics.add(checkAssertion);

  // Memory is sequentially consistent here and no other kernel runs, so these
  // only hand on the order of their tokens.
  for (const StringRef name :
       {"tile.make_token", "tile.join_tokens", "tile.memory_fence_alias_tko",
        "tile.gdc_launch_dependents_tko", "tile.gdc_wait_tko"})
    semantics.add(name, [](Operation *op, TileBlock &block) {
      block.passToken(op);
      return success();
    });
  semantics.add(+[](GridBarrierOp op, TileBlock &block) {
    block.passToken(op);
    block.pause(TileBlock::State::AtBarrier, op);
    return success();
  });
}
