#include "Transforms/PieceLoop.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "Transforms/Channels.h"
#include "Transforms/Slicer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

/// The pieces of a loop's consumers are live together, and each is a quarter of
/// a tile that fits.
constexpr size_t kMaxCompanions = 4;

static Value getConsumedTile(Operation *consumer) {
  return isa<LoadViewOp>(consumer) ? consumer->getResult(0)
                                   : consumer->getOperand(0);
}

ArrayRef<int64_t> tile::getConsumedShape(Operation *consumer) {
  return getShapeOf(getConsumedTile(consumer));
}

bool tile::isOversizedConsumer(Operation *op, uint64_t maxElements) {
  bool isConsumer = isa<ReduceOp>(op)
                        ? !isOversized(op->getResult(0), maxElements)
                        : getMemoryOrder(op) && !isWeakLoad(op);
  return isConsumer && isOversized(getConsumedTile(op), maxElements);
}

static bool usesAny(Operation *op, const SetVector<Operation *> &producers) {
  return llvm::any_of(getInputs(op), [&](Value input) {
    return producers.contains(input.getDefiningOp());
  });
}

SmallVector<Operation *> tile::findCompanions(Operation *first,
                                              uint64_t maxElements) {
  auto count = [](Operation *op) {
    return ShapedType::getNumElements(getConsumedShape(op));
  };
  SmallVector<Operation *> companions{first};
  SetVector<Operation *> dependents;
  dependents.insert(first);
  for (Operation *op = first->getNextNode();
       op && companions.size() < kMaxCompanions; op = op->getNextNode()) {
    bool depends = usesAny(op, dependents);
    if (isOversizedConsumer(op, maxElements)) {
      bool givesTile = !isa<ReduceOp>(op) && op->getNumResults() > 1 &&
                       !op->getResult(0).use_empty();
      if (depends || givesTile || count(op) != count(first))
        break;
      companions.push_back(op);
      depends = true;
    } else if (hasChannels(op) ||
               !(isMemoryEffectFree(op) || isa<AllocaOp>(op) ||
                 getMemoryOrder(op) == MemoryOrder::Weak)) {
      // Another tile block may be waiting for a store ahead of this op.
      break;
    }
    if (depends)
      dependents.insert(op);
  }
  return companions;
}

/// Moves what needs the result of an earlier consumer behind the last one.
static void sinkDependents(const Cut &cut) {
  SetVector<Operation *> dependents;
  for (Operation *op = cut.consumers.front().first; op != cut.consumer;
       op = op->getNextNode())
    if (cut.consumers.contains(op) || usesAny(op, dependents))
      dependents.insert(op);
  // The store that takes an access's result stays behind its casts.
  if (usesAny(cut.consumer, dependents))
    return;
  for (Operation *op : llvm::reverse(dependents))
    if (!cut.consumers.contains(op))
      op->moveAfter(cut.consumer);
}

static void followAlso(OpOperand &token, ValueRange earlier) {
  SmallVector<Value> all(earlier);
  all.push_back(token.get());
  token.set(TileBuilder(token.getOwner()).join(all));
}

/// The shapes of piece to try: as near a square as can be, which suits MMAs
/// and transposes; whole rows, which pass through any reshape; whole columns.
static SmallVector<SmallVector<int64_t>> getPieceShapes(ArrayRef<int64_t> shape,
                                                        uint64_t maxElements) {
  int64_t limit =
      std::max<int64_t>(1, static_cast<int64_t>((maxElements + 1) / 4));
  auto isLong = [](int64_t side) { return side > 1; };
  SmallVector<int64_t> square(shape);
  SmallVector<int64_t> rows(shape);
  SmallVector<int64_t> columns(shape);
  while (ShapedType::getNumElements(square) > limit) {
    *llvm::max_element(square) /= 2;
    *llvm::find_if(rows, isLong) /= 2;
    *std::find_if(columns.rbegin(), columns.rend(), isLong) /= 2;
  }
  SmallVector<SmallVector<int64_t>> shapes{square};
  for (const SmallVector<int64_t> &other : {rows, columns})
    if (!llvm::is_contained(shapes, other))
      shapes.push_back(other);
  return shapes;
}

/// Reduces the partial results of one piece into `totals`. The pieces come in
/// order along the axis, so the combiner need not be commutative.
static SmallVector<Value> accumulate(TileBuilder &builder, Value counter,
                                     const TilePiece &piece, ReduceOp partial,
                                     ValueRange totals) {
  SmallVector<Value> indices = piece.buildIndices(builder, counter);
  Value isFirst = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                        indices[partial.getDim()],
                                        builder.fill(builder.getI32Type(), 0));
  indices.erase(indices.begin() + partial.getDim());
  SmallVector<Value> earlier;
  for (auto [total, part] : llvm::zip_equal(totals, partial.getResults()))
    earlier.push_back(
        builder.createOrFold<ExtractOp>(part.getType(), total, indices));
  SmallVector<Value> updated =
      combine(builder, partial, isFirst, earlier, partial.getResults());
  for (auto [total, part] : llvm::zip_equal(totals, updated))
    part = builder.createOrFold<InsertOp>(part, total, indices);
  return updated;
}

/// Carries a token that follows `tokens` of all iterations.
static void collectTokens(TileBuilder &builder, Cut &cut,
                          SmallVector<Value> tokens) {
  tokens.push_back(cut.carry(TileBuilder(cut.loop).join({})));
  cut.nextValues.push_back(builder.join(tokens));
}

/// Fills the loop. Gives the results of the consumers that its last carried
/// values replace; one more value follows them, the token of the loads.
static FailureOr<SmallVector<Value>> buildBody(Cut &cut, TileBuilder &builder) {
  Slicer slicer(cut, builder);
  SmallVector<Operation *> copies;
  for (auto &[consumer, piece] : cut.consumers) {
    bool isReduction = isa<ReduceOp>(consumer);
    Operation *copy = isReduction ? slicer.sliceCombining(consumer, piece)
                                  : slicer.sliceAccess(consumer, piece);
    if (!copy)
      return failure();
    if (!isReduction && copy->getNumResults() > 1)
      slicer.setPiece(consumer->getResult(0), piece, copy->getResult(0));
    copies.push_back(copy);
  }
  // All loads come first, for a store in place to follow.
  for (Operation *copy : copies)
    if (copy->use_empty())
      copy->moveBefore(cut.loop.getBody()->getTerminator());

  SmallVector<Value> replaced;
  for (auto [entry, copy] : llvm::zip_equal(cut.consumers, copies)) {
    auto &[consumer, piece] = entry;
    if (auto partial = dyn_cast<ReduceOp>(copy)) {
      SmallVector<Value> totals =
          slicer.carryTotals(consumer, getShapeOf(consumer->getResult(0)));
      llvm::append_range(cut.nextValues, accumulate(builder, cut.counter, piece,
                                                    partial, totals));
      llvm::append_range(replaced, consumer->getResults());
      continue;
    }
    for (OpOperand *follower : cut.followers)
      if (follower->getOwner() == consumer)
        followAlso(copy->getOpOperand(follower->getOperandNumber()),
                   cut.loadTokens);
    collectTokens(builder, cut, {copy->getResults().back()});
    replaced.push_back(consumer->getResults().back());
  }
  collectTokens(builder, cut, cut.loadTokens);
  return replaced;
}

static LogicalResult replaceWithLoop(Cut &cut) {
  int64_t pieces = ShapedType::getNumElements(cut.piece.getTileShape()) /
                   ShapedType::getNumElements(cut.piece.getShape());
  sinkDependents(cut);
  TileBuilder builder(cut.consumer);
  Type i32 = builder.getI32Type();
  Value bounds[] = {builder.fill(i32, 0), builder.fill(i32, pieces),
                    builder.fill(i32, 1)};
  cut.loop = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2]);
  builder.setInsertionPoint(cut.loop.getBody()->getTerminator());
  cut.counter = cut.loop.getInductionVar();
  if (cut.isBackward)
    cut.counter = arith::SubIOp::create(builder, builder.fill(i32, pieces - 1),
                                        cut.counter);
  FailureOr<SmallVector<Value>> replaced = buildBody(cut, builder);
  if (failed(replaced)) {
    cut.loop.erase();
    return failure();
  }

  appendOperands(cut.loop.getBody()->getTerminator(), cut.nextValues);
  builder.setInsertionPoint(cut.consumer);
  auto loop = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2],
                                 cut.initialValues);
  loop.getRegion().takeBody(cut.loop.getRegion());
  cut.loop.erase();

  for (OpOperand *follower : cut.followers)
    if (!cut.consumers.contains(follower->getOwner()))
      followAlso(*follower, loop->getResults().back());
  for (auto [result, carried] : llvm::zip_equal(
           *replaced,
           loop->getResults().drop_back().take_back(replaced->size())))
    result.replaceAllUsesWith(carried);
  return success();
}

CutOutcome tile::buildPieceLoop(ArrayRef<Operation *> consumers,
                                uint64_t maxElements) {
  CutOutcome outcome;
  ArrayRef<int64_t> shape = getConsumedShape(consumers.back());
  for (ArrayRef<int64_t> pieceShape : getPieceShapes(shape, maxElements)) {
    for (bool isBackward : {false, true}) {
      Cut cut{consumers.back(), TilePiece::inRowMajorOrder(shape, pieceShape),
              maxElements};
      cut.isBackward = isBackward;
      for (Operation *consumer : consumers)
        cut.consumers[consumer] = cut.piece.reshape(getConsumedShape(consumer));
      if (!llvm::all_of(llvm::make_second_range(cut.consumers),
                        std::mem_fn(&TilePiece::isBox)))
        break;
      if (succeeded(replaceWithLoop(cut)))
        return {.pieceShape = llvm::to_vector(pieceShape)};
      outcome.obstacle = cut.obstacle;
      if (cut.blocker)
        outcome.blockers.push_back(cut.blocker);
      // Only a reverse scan gains by the other direction, and no reduction
      // allows it.
      auto scan = cut.blocker ? cut.blocker.getDefiningOp<ScanOp>() : ScanOp();
      if (!scan || !scan.getReverse() ||
          llvm::any_of(consumers, llvm::IsaPred<ReduceOp>))
        break;
    }
  }
  return outcome;
}
