#include "Conversion/LinalgToTile/Tiler.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// A producer is emitted once for each way that it is read, which can multiply.
constexpr int64_t kMaxEmittedOps = 10000;
constexpr int64_t kMaxLoopDepth = 32;

SmallVector<unsigned> from_linalg::getParallelLoops(linalg::GenericOp op) {
  SmallVector<unsigned> loops;
  op.getParallelDims(loops);
  return loops;
}

static SmallVector<int64_t> getSizes(const Spans &spans) {
  return llvm::map_to_vector(spans, [](const Span &span) { return span.size; });
}

static SmallVector<Value> getIndices(const Spans &spans) {
  return llvm::map_to_vector(spans,
                             [](const Span &span) { return span.index; });
}

static SmallVector<OpFoldResult> getOffsets(const Spans &spans) {
  return llvm::map_to_vector(
      spans, [](const Span &span) { return OpFoldResult(span.offset); });
}

SmallVector<int64_t>
Tiler::Iterations::getShape(ArrayRef<unsigned> axes) const {
  return llvm::map_to_vector(axes,
                             [&](unsigned loop) { return loops[loop].size; });
}

Tiler::Tiler(Program &program, Kernel &kernel, const OutputTiling &tiling)
    : program(program), kernel(kernel), tiling(tiling), b(kernel.getBuilder()),
      scratch(OpBuilder::atBlockEnd(&program.getBody())) {}

Span Tiler::makeSpan(Value index, int64_t size, Value extent) {
  Value offset = program.getBody().addArgument(b.getIndexType(), b.getLoc());
  return spanAtOffset[offset] = {index, size, extent, offset};
}

Value Tiler::countTiles(Value extent, int64_t size) {
  OpBuilder::InsertionGuard guard(b);
  kernel.leaveLoops();
  Value padded =
      b.createOrFold<arith::AddIOp>(extent, kernel.getConstant(size - 1));
  return b.createOrFold<arith::DivUIOp>(padded, kernel.getConstant(size));
}

Tiler::Tiles Tiler::remember(Value key, const Spans &spans, bool hoists,
                             function_ref<Tiles()> emit) {
  SmallVector<Value> indices = getIndices(spans);
  SmallVector<Value> fullKey = indices;
  fullKey.push_back(key);
  Block *outermost = &kernel.getEntry().front();
  for (Block *block = b.getBlock();; block = block->getParentOp()->getBlock()) {
    if (auto found = known[block].find(fullKey); found != known[block].end())
      return found->second;
    if (block == outermost)
      break;
  }

  OpBuilder::InsertionGuard guard(b);
  auto isDefinedHere = [&](Value index) {
    return index.getParentBlock() == b.getBlock();
  };
  // A branch keeps out the tile blocks that have nothing to do.
  while (hoists && b.getBlock() != outermost &&
         !isa<scf::IfOp>(b.getBlock()->getParentOp()) &&
         llvm::none_of(indices, isDefinedHere))
    b.setInsertionPoint(b.getBlock()->getParentOp());
  Location user = b.getLoc();
  Tiles tiles = emit();
  b.setLoc(user);
  return known[b.getBlock()][fullKey] = tiles;
}

Value Tiler::partition(const Array &array, const Spans &spans) {
  OpBuilder::InsertionGuard guard(b);
  kernel.leaveLoops();
  return MakePartitionViewOp::create(
      b,
      b.getType<PartitionViewType>(
          getSizes(spans), cast<TensorViewType>(array.memory.getType()),
          Padding::Zero, llvm::to_vector(llvm::seq(std::ssize(spans)))),
      array.memory);
}

Value Tiler::load(BlockArgument argument, const Spans &spans) {
  unsigned position = argument.getArgNumber();
  const Array &array = kernel.getArray(position);
  auto storesIt = [&](const Output &out) { return out.position == position; };
  bool isWritten = llvm::any_of(program.outputs, storesIt);
  if (isWritten && (llvm::none_of(outputs, storesIt) ||
                    getIndices(spans) != getIndices(outputSpans))) {
    refuse(b.getLoc()) << array.name
                       << " is overwritten, and this op reads parts of it that "
                          "another tile block may have written by then; write "
                          "to another memref, or use two functions";
    hasFailed = true;
  }
  // Hoisting lets the store see the token.
  return remember(argument, spans, /*hoists=*/isWritten, [&] {
    Type type = getTileType(getSizes(spans), getElementTypeOrSelf(argument));
    Operation *access =
        spans.empty()
            ? LoadPtrOp::create(b, array.memory, Value(), Value(), Value(),
                                MemoryOrder::Weak, nullptr, nullptr)
                  .getOperation()
            : LoadViewOp::create(b, type, b.getType<TokenType>(),
                                 partition(array, spans), getIndices(spans),
                                 nullptr, Value(), MemoryOrder::Weak, nullptr,
                                 nullptr);
    if (isWritten)
      loadTokens[position] = access->getResult(1);
    return Tiles{access->getResult(0)};
  })[0];
}

Spans Tiler::getOperandSpans(const Iterations &tile, OpOperand &operand) {
  linalg::GenericOp op = tile.op;
  ArrayRef<AffineExpr> indices =
      op.getMatchingIndexingMap(&operand).getResults();
  SmallVector<OpFoldResult> offsets;
  SmallVector<OpFoldResult> sizes;
  auto tileable = cast<TilingInterface>(op.getOperation());
  SmallVector<OpFoldResult> loopSizes =
      getAsIndexOpFoldResult(b.getContext(), getSizes(tile.loops));
  if (op.isDpsInit(&operand)) {
    (void)tileable.getResultTilePosition(
        scratch, op.getTiedOpResult(&operand).getResultNumber(),
        getOffsets(tile.loops), loopSizes, offsets, sizes);
  } else if (llvm::any_of(indices, llvm::IsaPred<AffineDimExpr>)) {
    Operation *tiled =
        tileable
            .getTiledImplementation(scratch, getOffsets(tile.loops), loopSizes)
            ->tiledOps.front();
    offsets = tiled->getOperand(operand.getOperandNumber())
                  .getDefiningOp<tensor::ExtractSliceOp>()
                  .getMixedOffsets();
    tiled->erase();
  }

  // Upstream takes the whole of an axis that has a constant index.
  Spans spans;
  for (auto [axis, index] : llvm::enumerate(indices)) {
    auto constant = dyn_cast<AffineConstantExpr>(index);
    spans.push_back(constant ? makeSpan(kernel.getConstant(constant.getValue()),
                                        1, kernel.getConstant(INT32_MAX))
                             : spanAtOffset.at(cast<Value>(offsets[axis])));
  }
  return spans;
}

void Tiler::checkLimits(linalg::GenericOp op) {
  emittedOps += std::ssize(op.getBody()->getOperations()) + op.getNumOperands();
  int64_t depth = 0;
  for (Operation *around = b.getBlock()->getParentOp(); !isa<EntryOp>(around);
       around = around->getParentOp())
    ++depth;
  if (emittedOps <= kMaxEmittedOps && depth <= kMaxLoopDepth)
    return;
  refuse(op.getLoc()) << "fusing the function takes more than "
                      << kMaxEmittedOps << " ops or " << kMaxLoopDepth
                      << " nested loops; split it";
  hasFailed = true;
}

Value Tiler::getResultTile(OpResult result, const Spans &spans) {
  auto op = cast<linalg::GenericOp>(result.getOwner());
  auto tileable = cast<TilingInterface>(op.getOperation());
  SmallVector<OpFoldResult> offsets;
  SmallVector<OpFoldResult> sizes;
  // `Program` has checked the result's map, which is all that can fail.
  (void)tileable.getIterationDomainTileFromResultTile(
      scratch, result.getResultNumber(), getOffsets(spans),
      getAsIndexOpFoldResult(b.getContext(), getSizes(spans)), offsets, sizes);

  Iterations tile{op};
  Spans parallelSpans;
  for (auto [kind, offset] :
       llvm::zip_equal(tileable.getLoopIteratorTypes(), offsets)) {
    if (kind == utils::IteratorType::parallel)
      parallelSpans.push_back(spanAtOffset.at(cast<Value>(offset)));
    tile.loops.push_back(kind == utils::IteratorType::parallel
                             ? parallelSpans.back()
                             : makeSpan(nullptr, 1, nullptr));
  }

  SmallVector<unsigned> parallel = getParallelLoops(op);
  bool reduces = op.getNumReductionLoops() > 0;
  Tiles results = remember(op.getResult(0), parallelSpans, reduces, [&] {
    b.setLoc(op.getLoc());
    checkLimits(op);
    return reduces
               ? emitReduction(tile)
               : evaluate(tile, op.getBody()->getTerminator()->getOperands(),
                          parallel);
  });

  AffineMap map = op.getIndexingMapMatchingResult(result);
  return arrange(
      results[result.getResultNumber()], parallel, tile,
      llvm::map_to_vector(llvm::seq(map.getNumResults()), [&](unsigned axis) {
        return map.getDimPosition(axis);
      }));
}

Value Tiler::getTile(Value tensor, const Spans &spans) {
  Type type = getTileType(getSizes(spans), getElementTypeOrSelf(tensor));
  if (hasFailed || tensor.getDefiningOp<tensor::EmptyOp>())
    return b.zero(type);
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    return load(argument, spans);
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return b.splat(type, splat.getSplatValue<TypedAttr>());
  return getResultTile(cast<OpResult>(tensor), spans);
}

LogicalResult Tiler::emitOutputs(ArrayRef<Output> stored, const Spans &spans) {
  outputs = stored;
  outputSpans = spans;
  // One output may read the array that another overwrites.
  Tiles tiles = llvm::map_to_vector(outputs, [&](const Output &output) {
    b.setLoc(output.loc);
    return getTile(output.tensor, spans);
  });
  for (auto [output, tile] : llvm::zip_equal(outputs, tiles)) {
    b.setLoc(output.loc);
    const Array &array = kernel.getArray(output.position);
    Value token = loadTokens.lookup(output.position);
    if (spans.empty())
      StorePtrOp::create(b, array.memory, tile, Value(), token,
                         MemoryOrder::Weak, nullptr, nullptr);
    else
      StoreViewOp::create(b, tile, partition(array, spans), getIndices(spans),
                          nullptr, token, MemoryOrder::Weak, nullptr, nullptr);
  }
  return failure(hasFailed);
}
