#include "Conversion/LinalgToTile/Tiling.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"

#include <cmath>
#include <set>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// 16 for each thread of four warps.
constexpr int64_t kElements = 2048;
/// A row up to this length stays in registers between its reductions.
constexpr int64_t kRowElements = 16384;
/// A sequential reduction has only its results to share among blocks.
constexpr int64_t kSequentialElements = 128;
/// Neighbours in memory that make an access efficient.
constexpr int64_t kRun = 64;
constexpr int64_t kDynamicRow = 512;
constexpr int64_t kDepthBytes = 128;

namespace {
struct MmaTile {
  int64_t rows, columns;
  /// The share of the tensor cores' rate that its loop reaches.
  double rate;
};
} // namespace

constexpr MmaTile kMmaTiles[] = {{128, 256, 1.0},
                                 {128, 128, 0.92},
                                 {128, 64, 0.7},
                                 {64, 128, 0.72},
                                 {64, 64, 0.5}};
/// What that rate loses for each halving of the tiles across a gathered
/// operand, whose addresses are computed anew for each.
constexpr double kGatherLoss = 0.88;
/// With so few waves of blocks, pairing them in clusters leaves more idle than
/// multicast saves.
constexpr double kFewWaves = 16;

bool Tiling::isWhole(Expr loop) const {
  return loop->index.getConstant().value_or(INT64_MAX) <= getSize(loop);
}

bool Tiling::isRagged(Expr loop) const {
  return loop->index.getDivisor() % getSize(loop) != 0;
}

Exprs Tiling::getAxes(ArrayRef<Expr> loops) const {
  return llvm::filter_to_vector<4>(order, [&](Expr loop) {
    return getSize(loop) > 1 && llvm::is_contained(loops, loop);
  });
}

bool from_linalg::usesTensorCores(Expr node) {
  return !isa<Float32Type, Float64Type>(node->operands[1]->type);
}

/// `wanted`, or less if a smaller power of two covers the loop.
static int64_t fit(int64_t wanted, Expr loop, int64_t least = 1) {
  int64_t extent = loop ? loop->index.getConstant().value_or(wanted) : 1;
  return std::min<int64_t>(wanted, llvm::PowerOf2Ceil(std::max(extent, least)));
}

static double countPoints(ArrayRef<Expr> loops) {
  double points = 1;
  for (Expr loop : loops)
    points *= loop->index.estimate();
  return points;
}

namespace {
class Chooser {
public:
  Chooser(const Kernel &kernel, Tiling &tiling);

  void tileAttention(Expr attention, ArrayRef<int64_t> wishes);
  void tileMma(Expr mma, ArrayRef<int64_t> wishes);
  void tileRest();

private:
  void set(Expr loop, int64_t size) {
    if (loop)
      tiling.sizes.try_emplace(loop, size);
  }
  void grant(const Exprs &loops, ArrayRef<int64_t> wishes) {
    for (auto [loop, wish] : llvm::zip(loops, wishes))
      if (wish > 0)
        set(loop, fit(wish, loop, 16));
  }
  void orderLoops();
  /// The loop of one side of an MMA that its tiles run along.
  Expr pickLoop(ArrayRef<Expr> loops) const;
  MmaTile chooseMmaTile(Expr mma, Expr rows, Expr columns) const;
  double countBlocks() const;
  void grow(Expr loop, int64_t limit, int64_t budget);

  const Kernel &kernel;
  Tiling &tiling;
  /// The largest first, and stores before loads.
  SmallVector<Expr> accesses;
  /// The least stride of each loop in a large access.
  DenseMap<Expr, double> steps;
  /// The sets of loops that tiles may have as axes.
  std::set<Exprs> nests;
};
} // namespace

/// Where it is not linear, the stride of an index's finest part.
static double estimateStride(Expr access, Expr loop) {
  Index stride = Index::of(access->operands[0]).getCoefficient(loop);
  return stride == 0 ? INT32_MAX : stride.estimate();
}

Chooser::Chooser(const Kernel &kernel, Tiling &tiling)
    : kernel(kernel), tiling(tiling), accesses(llvm::to_vector(kernel.stores)) {
  accesses.append(kernel.find(Node::Load));
  sortStably(accesses, [](Expr first, Expr second) {
    return countPoints(first->free) > countPoints(second->free);
  });
  for (Expr access : accesses)
    for (Expr loop : access->free) {
      // A small array is in the cache, however it is read.
      bool isLarge =
          countPoints(access->free) * 4 > countPoints(accesses[0]->free);
      if (isLarge || !steps.contains(loop))
        steps[loop] = std::min(steps.lookup_or(loop, INFINITY),
                               estimateStride(access, loop));
    }
  for (Expr node : getNodes(kernel.stores)) {
    Exprs nest = node->free;
    if (node->kind == Node::Reduce)
      nest.append(node->loops);
    nests.insert(nest);
  }
  orderLoops();
}

/// As in the memory of the largest access. With an MMA that is the store, so
/// that the accumulator needs no transposing.
void Chooser::orderLoops() {
  bool hasMma = !kernel.find({Node::Mma, Node::Attention}).empty();
  Expr leader = hasMma ? kernel.stores[0] : accesses[0];
  tiling.order = kernel.getAllLoops();
  auto getPlace = [&](Expr loop) {
    return leader->dependsOn(loop) ? estimateStride(leader, loop)
           : hasMma                ? 0
                                   : INFINITY;
  };
  sortStably(tiling.order,
             [&](Expr a, Expr b) { return getPlace(a) > getPlace(b); });
}

Expr Chooser::pickLoop(ArrayRef<Expr> loops) const {
  auto rate = [&](Expr loop) {
    return std::tuple(tiling.getSize(loop),
                      std::min<double>(loop->index.estimate(), kRun),
                      -steps.lookup_or(loop, INFINITY));
  };
  const Expr *best = llvm::max_element(
      loops, [&](Expr a, Expr b) { return rate(a) < rate(b); });
  return loops.empty() ? nullptr : *best;
}

void Chooser::tileAttention(Expr attention, ArrayRef<int64_t> wishes) {
  Expr scores = attention->operands[0];
  Expr values = attention->operands[1];
  auto getOwn = [&](Expr other) {
    return pickLoop(llvm::filter_to_vector(
        attention->free, [&](Expr loop) { return !other->dependsOn(loop); }));
  };
  tiling.rows = getOwn(values);
  Expr features = getOwn(scores);
  int64_t width = fit(kMaxHead, features, 16);
  if (features && !features->index.getConstant())
    width = kRun;
  bool isFast = usesTensorCores(attention);
  grant({tiling.rows, attention->loops[0]}, wishes);
  set(features, width);
  set(tiling.rows, fit(isFast ? 128 : 32, tiling.rows, 16));
  set(attention->loops[0],
      fit(isFast ? (width > 128 ? 64 : 128) : 32, attention->loops[0], 16));
  // The queries are loaded once.
  for (Expr mma : getNodes(scores))
    if (mma->kind == Node::Mma && mma->loops[0]->index.getConstant())
      set(pickLoop(mma->loops), fit(kMaxHead, pickLoop(mma->loops), 16));
  for (Expr loop : attention->free)
    set(loop, 1);
  for (Expr loop : {features, attention->loops[0]})
    if (loop) {
      llvm::erase(tiling.order, loop);
      tiling.order.push_back(loop);
    }
}

/// The one that is estimated to end first, in whole waves of blocks.
MmaTile Chooser::chooseMmaTile(Expr mma, Expr rows, Expr columns) const {
  if (!usesTensorCores(mma))
    return {64, 64};
  bool isStatic =
      llvm::all_of(mma->free, [](Expr x) { return x->index.getConstant(); });
  if (!isStatic || !rows || !columns)
    return {128, 128};
  // Narrow stores take long, and only smaller blocks can share an SM to hide
  // them.
  Expr store = kernel.stores[0];
  bool storesWide = getStride(store, rows).value_or(0).getDivisor() *
                        getStorageBits(store->operands[2]->type) % 128 ==
                    0;
  size_t accumulators = kernel.find(Node::Mma).size();
  bool gathersRows = llvm::any_of(getNodes(mma->operands), [&](Expr node) {
    return node->kind == Node::Load && node->dependsOn(rows) &&
           (!getStride(node, rows) || !isTrue(node->operands[1]));
  });
  auto getTime = [&](MmaTile tile) -> double {
    if (tile.columns > 128 && (accumulators > 1 || !storesWide))
      return INFINITY;
    double blocks = countPoints(mma->free);
    for (auto [loop, side] :
         {std::pair(rows, tile.rows), std::pair(columns, tile.columns)})
      blocks *=
          std::ceil(loop->index.estimate() / side) / loop->index.estimate();
    double rate =
        gathersRows ? tile.rate / std::pow(kGatherLoss, std::log2(tile.columns))
                    : tile.rate;
    return std::ceil(std::round(blocks) / kMultiprocessors) * tile.rows *
           tile.columns / rate;
  };
  return *llvm::min_element(
      kMmaTiles, [&](auto a, auto b) { return getTime(a) < getTime(b); });
}

void Chooser::tileMma(Expr mma, ArrayRef<int64_t> wishes) {
  MmaLoops loops(mma);
  Expr rows = pickLoop(loops.lhs);
  Expr columns = pickLoop(loops.rhs);
  if (llvm::find(tiling.order, rows) > llvm::find(tiling.order, columns))
    std::swap(rows, columns);
  Expr depth = pickLoop(loops.summed);
  grant({rows, columns, depth}, wishes);

  MmaTile tile = chooseMmaTile(mma, rows, columns);
  bool isFast = usesTensorCores(mma);
  int64_t bytes = getStorageBits(mma->operands[0]->type) / 8;
  set(rows, fit(tile.rows, rows, isFast ? 16 : 1));
  set(columns, fit(tile.columns, columns, 16));
  int64_t side = fit(isFast ? kDepthBytes / bytes : 16, depth, 32 / bytes);
  // A short depth is not padded by much.
  while (isFast && side > 32 / bytes &&
         llvm::alignTo(depth->index.estimate(), side) >
             1.15 * depth->index.estimate())
    side /= 2;
  set(depth, side);
  for (Expr loop : llvm::concat<const Expr>(mma->free, mma->loops))
    set(loop, 1);
  if (tiling.rows)
    return;
  std::tie(tiling.rows, tiling.columns) = std::pair(rows, columns);
  tiling.avoidsClusters = isFast && tile.rows == 128 && tile.columns == 128 &&
                          countBlocks() < kFewWaves * kMultiprocessors;
}

double Chooser::countBlocks() const {
  double blocks = 1;
  for (Expr loop : kernel.getParallelLoops())
    blocks *= std::ceil(loop->index.estimate() / tiling.getSize(loop));
  return blocks;
}

/// Doubles the size of `loop` while no tile has more than `budget` elements.
void Chooser::grow(Expr loop, int64_t limit, int64_t budget) {
  for (const Exprs &nest : nests) {
    if (!llvm::is_contained(nest, loop))
      continue;
    int64_t room = budget;
    for (Expr other : nest)
      room /= other == loop ? 1 : tiling.getSize(other);
    limit = std::min(limit, room);
  }
  int64_t size = tiling.getSize(loop);
  auto wastes = [&](int64_t larger) {
    std::optional<int64_t> extent = loop->index.getConstant();
    return extent && budget < kRowElements &&
           (larger > 32 || steps.lookup(loop) != 1) &&
           llvm::alignTo(*extent, larger) > 1.35 * *extent;
  };
  while (size < fit(limit, loop) && !wastes(2 * size))
    size *= 2;
  tiling.sizes[loop] = size;
}

void Chooser::tileRest() {
  int64_t budget = kElements;
  for (Expr fold : kernel.find(Node::Fold)) {
    budget = kSequentialElements;
    for (Expr loop : fold->loops)
      tiling.sizes[loop] = 1;
  }
  Exprs open =
      llvm::filter_to_vector<4>(llvm::reverse(tiling.order), [&](Expr x) {
        return !tiling.sizes.contains(x);
      });
  auto isContiguous = [&](Expr loop) { return steps.lookup(loop) == 1; };
  // The steps of a window reach the elements of its neighbours, so its tile
  // would only repeat those.
  SmallVector<Expr> reductions = kernel.find(Node::Reduce);
  llvm::erase_if(open, [&](Expr loop) {
    return loop->index.estimate() < 16 &&
           !llvm::is_contained(kernel.loops, loop) &&
           llvm::any_of(
               accesses,
               [&](Expr access) {
                 return access->dependsOn(loop) && getStride(access, loop) &&
                        !isInjective(access);
               });
  });
  Exprs contiguous = llvm::filter_to_vector<4>(open, isContiguous);
  Exprs parallel = kernel.getParallelLoops();
  auto isParallel = [&](Expr loop) {
    return llvm::is_contained(parallel, loop);
  };
  // A transposition needs a square, and a reduction pays for its shuffles once.
  bool reducesRows = !llvm::all_of(contiguous, isParallel);
  if ((contiguous.size() > 1 || reducesRows) && budget == kElements)
    budget = kRun * kRun;

  for (Expr loop : contiguous)
    grow(loop, isParallel(loop) && !reductions.empty() ? kRun / 2 : kRun,
         budget);
  for (Expr loop : contiguous)
    if (!isParallel(loop) && budget >= kElements &&
        loop->index.getConstant().value_or(INT64_MAX) <= kRowElements)
      grow(loop, kRowElements, kRowElements);
  sortStably(open,
             [&](Expr a, Expr b) { return isContiguous(a) > isContiguous(b); });
  for (Expr loop : open) {
    bool isStatic = loop->index.getConstant().has_value();
    if (!isParallel(loop)) {
      grow(loop, isStatic || parallel.empty() ? INT32_MAX : kDynamicRow,
           budget < kElements ? budget : kRun * kRun);
      continue;
    }
    // Smaller tiles fill more of the GPU, down to an element for each thread.
    grow(loop, INT32_MAX, kSequentialElements);
    int64_t limit = isStatic || open.size() == 1 ? budget : kDynamicRow;
    for (int64_t size = 2 * tiling.getSize(loop);
         size <= limit && (!isStatic || countBlocks() > 3 * kMultiprocessors);
         size *= 2)
      grow(loop, size, budget);
  }
}

Tiling from_linalg::chooseTiling(const Kernel &kernel,
                                 DenseMap<Expr, int64_t> given,
                                 ArrayRef<int64_t> mmaSizes) {
  Tiling tiling{.sizes = std::move(given)};
  Chooser chooser(kernel, tiling);
  const SmallVector<Expr> mmas = kernel.find({Node::Mma, Node::Attention});
  for (Expr node : llvm::reverse(mmas))
    if (node->kind == Node::Mma)
      chooser.tileMma(node, mmaSizes);
    else
      chooser.tileAttention(node, mmaSizes);
  chooser.tileRest();
  return tiling;
}
