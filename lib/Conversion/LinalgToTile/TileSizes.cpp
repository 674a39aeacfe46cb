#include "Conversion/LinalgToTile/TileSizes.h"
#include "Conversion/LinalgToTile/Reductions.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// 16 or 32 for each thread of four warps.
constexpr int64_t kElements = 2048;
constexpr int64_t kSquareSide = 64;
constexpr int64_t kRowSide = 256;
/// A sequential reduction has only its results to share among blocks.
constexpr int64_t kSequentialElements = 128;
constexpr int64_t kMaxElements = int64_t{1} << 24;

static bool holdsContraction(Block &body) {
  return llvm::any_of(body.getOps<linalg::GenericOp>(),
                      [](auto op) { return matchContraction(op).has_value(); });
}

/// `wanted`, or less if a smaller power of two covers the extent.
static int64_t fit(int64_t wanted, int64_t extent, int64_t least = 1) {
  if (ShapedType::isDynamic(extent))
    return wanted;
  return std::min<int64_t>(wanted, llvm::PowerOf2Ceil(std::max(extent, least)));
}

/// 128 x 128 x 128 bytes on tensor cores, and else 64 x 64 x 16.
static void completeContraction(linalg::GenericOp op,
                                const Contraction &contraction,
                                MutableArrayRef<int64_t> sizes) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  auto choose = [&](unsigned loop, int64_t wanted, int64_t least) {
    if (sizes[loop] == 0)
      sizes[loop] = fit(wanted, extents[loop], least);
  };
  // The least sizes are those of wgmma. f32 and f64 use no tensor cores.
  Type operand = contraction.lhs.getType();
  int64_t bytes = getStorageBits(operand) / 8;
  bool usesTensorCores = !operand.isF32() && !operand.isF64();
  choose(contraction.m, usesTensorCores ? 128 : 64, usesTensorCores ? 64 : 1);
  choose(contraction.n, usesTensorCores ? 128 : 64, 16);
  choose(contraction.k, usesTensorCores ? 128 / bytes : 16, 32 / bytes);
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
    if (sizes[loop] == 0 ||
        (kind == utils::IteratorType::reduction && loop != contraction.k))
      sizes[loop] = 1;
}

/// The loops that run along the last axis of an operand with the most axes.
static SetVector<unsigned> getContiguousLoops(linalg::GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  unsigned rank = 0;
  for (AffineMap map : maps)
    rank = std::max(rank, map.getNumResults());
  SetVector<unsigned> loops;
  for (AffineMap map : llvm::reverse(maps))
    if (rank > 0 && map.getNumResults() == rank)
      if (auto loop = dyn_cast<AffineDimExpr>(map.getResults().back()))
        loops.insert(loop.getPosition());
  return loops;
}

/// Shares `budget` elements among the loops of size 0, in `order`. Each first
/// gets at most `side`, and then what the others have left.
static void share(MutableArrayRef<int64_t> sizes, ArrayRef<int64_t> extents,
                  ArrayRef<unsigned> order, int64_t budget, int64_t side) {
  SmallVector<unsigned> open;
  for (unsigned loop : order) {
    if (sizes[loop] == 0)
      open.push_back(loop);
    sizes[loop] = std::max<int64_t>(sizes[loop], 1);
    budget = std::max<int64_t>(budget / sizes[loop], 1);
  }
  for (int64_t most : {side, kMaxElements})
    for (unsigned loop : open) {
      budget *= sizes[loop];
      sizes[loop] = fit(std::min(budget, most), extents[loop]);
      budget /= sizes[loop];
    }
}

void from_linalg::completeSizes(linalg::GenericOp op,
                                MutableArrayRef<int64_t> sizes) {
  if (std::optional<Contraction> contraction = matchContraction(op))
    return completeContraction(op, *contraction, sizes);

  SetVector<unsigned> order = getContiguousLoops(op);
  // A contraction that this op reads gets tiles of the same shape.
  bool isSquare = order.size() > 1 || holdsContraction(*op->getBlock());
  order.insert_range(llvm::reverse(llvm::seq(op.getNumLoops())));
  int64_t budget = isSquare ? kSquareSide * kSquareSide : kElements;
  SmallVector<unsigned> reduced;
  op.getReductionDims(reduced);
  if (!reduced.empty() && matchCombiners(op).empty()) {
    for (unsigned loop : reduced)
      sizes[loop] = 1;
    budget = kSequentialElements;
  }
  share(sizes, op.getStaticLoopRanges(), order.getArrayRef(), budget,
        isSquare ? kSquareSide : kRowSide);
}

namespace {
/// For each axis of a tensor or loop of an op, the output axis that it runs
/// along, or `kNoAxis`.
using Axes = SmallVector<int64_t>;
constexpr int64_t kNoAxis = -1;

/// Follows the outputs' axes back through their producers.
struct AxisTracer {
  void trace(Value tensor, const Axes &axes);

  OutputTiling &tiling;
  ArrayRef<int64_t> shape;
  Axes mainLoops;
  DenseSet<Operation *> seen;
};
} // namespace

void AxisTracer::trace(Value tensor, const Axes &axes) {
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  if (!op || !seen.insert(op).second)
    return;
  Axes loops(op.getNumLoops(), kNoAxis);
  AffineMap resultMap = op.getIndexingMapMatchingResult(cast<OpResult>(tensor));
  for (auto [position, axis] : llvm::enumerate(axes))
    loops[resultMap.getDimPosition(position)] = axis;

  bool reduces = op.getNumReductionLoops() > 0;
  bool hasAllAxes = llvm::all_of(llvm::enumerate(axes), [&](const auto &axis) {
    return axis.value() != kNoAxis ||
           cast<ShapedType>(tensor.getType()).getDimSize(axis.index()) == 1;
  });
  for (auto [axis, shares] : llvm::enumerate(tiling.sharesReduction))
    if (shape[axis] != 1 &&
        !llvm::is_contained(axes, static_cast<int64_t>(axis))) {
      hasAllAxes = false;
      shares |= reduces;
    }
  if (hasAllAxes && (!tiling.mainOp ||
                     (reduces && tiling.mainOp.getNumReductionLoops() == 0))) {
    tiling.mainOp = op;
    mainLoops = loops;
  }

  for (OpOperand &operand : op->getOpOperands())
    if (op.payloadUsesValueFromOperand(&operand))
      trace(operand.get(), llvm::map_to_vector(
                               op.getMatchingIndexingMap(&operand).getResults(),
                               [&](AffineExpr index) {
                                 auto loop = dyn_cast<AffineDimExpr>(index);
                                 return loop ? loops[loop.getPosition()]
                                             : kNoAxis;
                               }));
}

FailureOr<OutputTiling> from_linalg::tileOutputs(ArrayRef<Output> outputs,
                                                 ArrayRef<int64_t> requested) {
  auto type = cast<ShapedType>(outputs.front().tensor.getType());
  OutputTiling tiling;
  tiling.sizes.resize(type.getRank());
  tiling.sharesReduction.resize(type.getRank());
  AxisTracer tracer{tiling, type.getShape()};
  for (const Output &output : outputs)
    tracer.trace(output.tensor, llvm::to_vector(llvm::seq(type.getRank())));
  if (!tiling.mainOp) {
    share(tiling.sizes, type.getShape(),
          llvm::to_vector(llvm::reverse(llvm::seq<unsigned>(type.getRank()))),
          kElements, kRowSide);
    return tiling;
  }

  llvm::fill(tiling.sizes, 1);
  tiling.mainSizes.assign(requested);
  tiling.mainSizes.resize(tiling.mainOp.getNumLoops());
  completeSizes(tiling.mainOp, tiling.mainSizes);
  int64_t room = kMaxElements;
  for (auto [size, axis] :
       llvm::zip_equal(tiling.mainSizes, tracer.mainLoops)) {
    room /= size;
    if (axis != kNoAxis)
      tiling.sizes[axis] = size;
  }
  if (room == 0)
    return refuse(tiling.mainOp.getLoc())
           << "the tile sizes " << ArrayRef(tiling.mainSizes)
           << " multiply to more than 2^24";
  return tiling;
}
