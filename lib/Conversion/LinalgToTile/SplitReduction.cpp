// A long reduction with few results runs in parts, on more blocks, and another
// kernel combines those. Unlike atomic sums, that gives the same bits each
// time.

#include "Conversion/LinalgToTile/Storage.h"
#include "Conversion/LinalgToTile/Tiling.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// The least that a part is worth: in elements of a block, or the depth of an
/// MMA.
constexpr double kPartElements = 8192, kPartDepth = 512;
constexpr int64_t kMinParts = 4;
/// What a dynamic reduction is taken to be.
constexpr double kDynamicLength = 1 << 20;
constexpr int64_t kSide = 64;

static double estimate(ArrayRef<Expr> loops) {
  return getProduct(llvm::map_to_vector(loops, [](Expr x) { return x->index; }))
      .estimate();
}

static int64_t countParts(Expr reduction, bool isAlongRows) {
  double blocks = estimate(reduction->free);
  double length = estimate(reduction->loops);
  if (reduction->kind == Node::Mma) {
    MmaLoops loops(reduction);
    for (double side : {estimate(loops.lhs), estimate(loops.rhs)})
      blocks *= std::ceil(side / kSide) / side;
    return std::min(2 * kMultiprocessors / blocks, length / kPartDepth);
  }
  if (llvm::any_of(reduction->loops,
                   [](Expr x) { return !x->index.getConstant(); }))
    length = kDynamicLength;
  // A block takes one row, or a run of columns.
  double results = isAlongRows ? 1 : std::min(blocks, kSide / 2.0);
  blocks /= results;
  if (blocks > (isAlongRows ? kMultiprocessors / 4 : kMultiprocessors))
    return 1;
  return std::min(4 * kMultiprocessors / blocks,
                  length * results / kPartElements);
}

bool from_linalg::splitReduction(linalg::GenericOp op, const Kernel &kernel,
                                 Storage &storage) {
  SmallVector<Expr> reductions =
      kernel.find({Node::Reduce, Node::Mma, Node::Fold});
  if (reductions.size() != 1 || reductions[0]->kind == Node::Fold ||
      kernel.stores.size() != 1 || estimate(reductions[0]->free) == 0)
    return false;
  Expr reduction = reductions[0];
  auto result = cast<OpResult>(kernel.stores[0]->value);
  bool isAlongRows = llvm::any_of(kernel.find(Node::Load), [&](Expr load) {
    return llvm::any_of(reduction->loops,
                        [&](Expr x) { return getStride(load, x) == 1; });
  });
  int64_t parts = countParts(reduction, isAlongRows);
  if (parts < kMinParts)
    return false;

  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  auto getRange = [&](unsigned loop) {
    return ShapedType::isDynamic(ranges[loop]) ? parts
                                               : std::min(ranges[loop], parts);
  };
  // The outermost loop that is long enough.
  unsigned *split = llvm::max_element(
      loops, [&](auto a, auto b) { return getRange(a) < getRange(b); });
  int64_t range = ranges[*split];
  parts = getRange(*split);
  bool isInnermost = split == &loops.back();
  int64_t even = parts;
  while (even > 1 &&
         (range < 0 || range % (even * (isInnermost ? kSide : 1)) != 0))
    --even;
  bool isEven = even >= kMinParts && even * 2 >= parts;
  if (!isEven && reduction->kind == Node::Mma)
    return false;
  parts = isEven ? even : parts;

  // A part is one stretch if they come out even. Otherwise they take turns.
  GenericBuilder b(op);
  Sizes all = b.getExtents(op);
  Value length = b.index(all[*split]);
  int64_t stretch = isEven         ? range / parts
                    : !isInnermost ? 1
                    : isAlongRows  ? kSide * kSide / 2
                                   : kSide;
  all[*split] = b.getIndexAttr(stretch);
  Sizes extents{getAsOpFoldResult(
      b.createOrFold<arith::CeilDivSIOp>(length, b.index(parts * stretch)))};
  for (unsigned loop : loops)
    extents.push_back(all[loop]);
  Sizes sizes = b.getSizes(op.getOutputs()[result.getResultNumber()]);
  sizes.insert(sizes.begin(), b.getIndexAttr(parts));

  Combiner combiner = *matchCombiner(result);
  OperationName name = combiner.op->getName();
  Type type = reduction->type;
  Value zero = b.index(0);
  Value partials = b.reduce(
      name, sizes, extents, type, [&](const Values &at, const Values &along) {
        auto indices =
            getLoopIndices<Value>(result, ArrayRef(at).drop_front(), zero);
        for (auto [loop, index] :
             llvm::zip_equal(loops, ArrayRef(along).drop_front()))
          indices[loop] = index;
        Value turn = arith::AddIOp::create(
            b, arith::MulIOp::create(b, along[0], b.index(parts)), at[0]);
        indices[*split] = arith::AddIOp::create(
            b, arith::MulIOp::create(b, turn, b.index(stretch)),
            indices[*split]);
        auto getTerm = [&] {
          IRMapping known;
          b.inlineBody(op, indices, known);
          return b.convert(known.lookupOrDefault(combiner.term), type);
        };
        if (isEven)
          return getTerm();
        Value exists = arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                             indices[*split], length);
        return b.when(exists, getTerm, b.constant(getNeutral(name, type)));
      });
  storage.pin(partials, "its reduction is split over blocks");
  Value totals = b.reduce(name, Sizes(ArrayRef(sizes).drop_front()), {sizes[0]},
                          type, [&](const Values &at, Values part) {
                            part.append(at);
                            return b.extract(partials, part);
                          });

  Value initial = op.getOutputs()[result.getResultNumber()];
  Value last = b.fold(initial, {}, [&](const Values &at, auto &&, Value soFar) {
    Value total = b.extract(totals, at);
    return b.convert(b.apply(name, total, b.convert(soFar, type)),
                     soFar.getType());
  });
  storage.replace(result, last);
  return true;
}
