// Restates torch-mlir's own ops as `linalg.generic`s. Only a scatter that
// atomic updates can do stays.

#include "Conversion/LinalgToTile/Graph.h"
#include "Conversion/LinalgToTile/Program.h"
#include "Conversion/LinalgToTile/TMTensor.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;
using arith::CmpIPredicate;

/// Each round of a scan combines this many results of the round before.
constexpr int64_t kScanRadix = 8;
constexpr int64_t kDynamicScanRounds = 5;

/// `list` with `element` at `axis`, which counts from the end if it is
/// negative.
template <typename List>
static List with(List list, int64_t axis, typename List::value_type element) {
  list[axis < 0 ? list.size() + axis : axis] = element;
  return list;
}

static LogicalResult decomposeAttention(tm_tensor::AttentionOp op,
                                        PatternRewriter &rewriter) {
  GenericBuilder b(op, rewriter.getListener());
  Value query = op->getOperand(0), key = op->getOperand(1),
        value = op->getOperand(2);
  Type element = getElementTypeOrSelf(op->getResult(0));
  Type wide = element.isF64() ? element : b.getF32Type();
  auto real = [&](double number) {
    return b.constant(b.getFloatAttr(wide, number));
  };
  auto read = [&](Value tensor, const Values &at) {
    return b.convert(b.extract(tensor, at), wide);
  };
  Sizes sizes = b.getSizes(query);
  OpFoldResult depth = sizes.back();
  OpFoldResult keys = b.getSizes(key).end()[-2];
  Sizes square = with(sizes, -1, keys);
  Sizes column = with(sizes, -1, b.getIndexAttr(1));
  Value first = b.index(0);

  Value scale =
      op.getScale() ? real(op.getScale()->convertToDouble()) : nullptr;
  if (std::optional<int64_t> fixed = getConstantIntValue(depth);
      fixed && !scale)
    scale = real(1 / std::sqrt(*fixed));
  else if (!scale)
    scale = math::RsqrtOp::create(
        b, b.convert(b.convert(b.index(depth), b.getI64Type()), wide));
  Value products = b.reduce<arith::AddFOp>(
      square, {depth}, wide, [&](const Values &at, const Values &along) {
        Value lhs = read(query, with(at, -1, along[0]));
        return arith::MulFOp::create(
            b, lhs, read(key, with(with(at, -2, at.back()), -1, along[0])));
      });
  Value scores = b.generate(square, wide, [&](const Values &at) -> Value {
    Value score = arith::MulFOp::create(b, read(products, at), scale);
    if (op.getInputs().size() < 4)
      return score;
    Value mask = b.extract(op->getOperand(3), at);
    if (mask.getType().isInteger())
      return arith::SelectOp::create(b, mask, score, real(-INFINITY));
    return arith::AddFOp::create(b, score, b.convert(mask, wide));
  });
  Value top = b.reduce<arith::MaximumFOp>(
      column, {keys}, wide, [&](const Values &at, const Values &along) {
        return read(scores, with(at, -1, along[0]));
      });
  Value powers = b.generate(square, wide, [&](const Values &at) {
    Value score = read(scores, at);
    return math::ExpOp::create(
        b, arith::SubFOp::create(b, score, read(top, with(at, -1, first))));
  });
  Value total = b.reduce<arith::AddFOp>(
      column, {keys}, wide, [&](const Values &at, const Values &along) {
        return read(powers, with(at, -1, along[0]));
      });
  // A row with no key to see gives zeros, as in PyTorch.
  Value weights =
      b.generate(square, getElementTypeOrSelf(value), [&](const Values &at) {
        Value isEmpty = arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ,
                                              read(top, with(at, -1, first)),
                                              real(-INFINITY));
        Value power = read(powers, at);
        Value weight =
            arith::DivFOp::create(b, power, read(total, with(at, -1, first)));
        return b.convert(arith::SelectOp::create(b, isEmpty, real(0), weight),
                         getElementTypeOrSelf(value));
      });
  sizes.back() = b.getSizes(value).back();
  Value mixed = b.reduce<arith::AddFOp>(
      sizes, {keys}, wide, [&](const Values &at, const Values &along) {
        Value lhs = read(weights, with(at, -1, along[0]));
        return arith::MulFOp::create(b, lhs,
                                     read(value, with(at, -2, along[0])));
      });
  replaceWithCasts(rewriter, op,
                   b.generate(sizes, element, [&](const Values &at) {
                     return b.convert(b.extract(mixed, at), element);
                   }));
  return success();
}

/// Round by round, each element takes in the ones 1, 8, 64, ... places before
/// it.
static LogicalResult decomposeScan(tm_tensor::ScanOp op,
                                   PatternRewriter &rewriter) {
  Block &body = op.getBody().front();
  Operation *combiner = body.back().getOperand(0).getDefiningOp();
  Value sums = op.getInputs()[0];
  Type element = getElementTypeOrSelf(sums);
  if (!op.getInclusive() || !combiner ||
      !getNeutral(combiner->getName(), element) ||
      !llvm::all_of(body.getArguments(), [&](Value x) {
        return llvm::is_contained(combiner->getOperands(), x);
      }))
    return rewriter.notifyMatchFailure(op, "it cannot be regrouped");
  GenericBuilder b(op, rewriter.getListener());
  Type wide = element.isF16() || element.isBF16() ? b.getF32Type() : element;
  auto axis = static_cast<int64_t>(op.getDimension());
  Sizes sizes = b.getSizes(sums);
  std::optional<int64_t> length = getConstantIntValue(sizes[axis]);
  bool isLast = false;
  for (int64_t round = 0, step = 1; !isLast; ++round, step *= kScanRadix) {
    isLast =
        length ? *length <= step * kScanRadix : round == kDynamicScanRounds;
    Value count = isLast ? b.createOrFold<arith::CeilDivSIOp>(
                               b.index(sizes[axis]), b.index(step))
                         : b.index(kScanRadix);
    sums = b.reduce(
        combiner->getName(), sizes, {getAsOpFoldResult(count)}, wide,
        [&](auto at, auto back) {
          Value place = arith::SubIOp::create(
              b, at[axis], arith::MulIOp::create(b, back[0], b.index(step)));
          Value exists =
              arith::CmpIOp::create(b, CmpIPredicate::sge, place, b.index(0));
          Value earlier =
              b.convert(b.extract(sums, with(at, axis, place)), wide);
          return arith::SelectOp::create(
              b, exists, earlier,
              b.constant(getNeutral(combiner->getName(), wide)));
        });
  }
  Value all = b.generate(sizes, element, [&](const Values &at) {
    return b.convert(b.extract(sums, at), element);
  });
  Value last =
      b.generate(b.getSizes(op.getOutputs()[1]), element, [&](Values at) {
        at.insert(at.begin() + axis,
                  arith::SubIOp::create(b, b.index(sizes[axis]), b.index(1)));
        return b.extract(all, at);
      });
  replaceWithCasts(rewriter, op, {all, last});
  return success();
}

/// Each element looks through all the updates, in order.
static LogicalResult decomposeScatter(tm_tensor::ScatterOp op,
                                      PatternRewriter &rewriter) {
  if (getAtomicMode(op))
    return rewriter.notifyMatchFailure(op, "it becomes atomic updates");
  GenericBuilder b(op, rewriter.getListener());
  Value updates = op.getInputs()[0];
  Sizes slice = b.getSizes(updates);
  rewriter.replaceOp(
      op,
      b.fold(
          op.getOutputs()[0], {slice[0]},
          [&](Values at, Values from, Value soFar) {
            for (auto [column, axis] : llvm::enumerate(op.getDimensionMap())) {
              Value start =
                  b.extract(op.getInputs()[1],
                            {from[0], b.index(static_cast<int64_t>(column))});
              at[axis] = arith::SubIOp::create(
                  b, at[axis], b.convert(start, b.getIndexType()));
            }
            Value isReached = b.constant(b.getBoolAttr(true));
            for (auto [axis, distance] : llvm::enumerate(at)) {
              bool isInSlice = axis + slice.size() > at.size();
              Value size = isInSlice ? b.index(slice[from.size()]) : b.index(1);
              isReached = arith::AndIOp::create(
                  b, isReached,
                  arith::CmpIOp::create(b, CmpIPredicate::ult, distance, size));
              if (isInSlice)
                from.push_back(distance);
            }
            return b.when(
                isReached,
                [&] {
                  return b.inlineBody(op.getBody().front(),
                                      {b.extract(updates, from), soFar})[0];
                },
                soFar);
          }));
  return success();
}

/// Each element counts those that go before it, which keeps equal ones in
/// order.
static LogicalResult decomposeSort(tm_tensor::SortOp op,
                                   PatternRewriter &rewriter) {
  GenericBuilder b(op, rewriter.getListener());
  auto axis = static_cast<int64_t>(op.getDimension());
  Sizes sizes = b.getSizes(op.getOutputs()[0]);
  Type i32 = b.getI32Type();
  // A NaN is in no order, so it compares with a number as 1 does with 0.
  auto readPair = [&](Value tensor, const Values &first, const Values &second) {
    Values pair{b.extract(tensor, first), b.extract(tensor, second)};
    Type type = pair[0].getType();
    if (!isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type))
      return pair;
    auto holdsNaN = [&](Value x, Value y) -> Value {
      return arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, x, y);
    };
    Value isUnordered = holdsNaN(pair[0], pair[1]);
    for (Value &element : pair)
      element = arith::SelectOp::create(
          b, isUnordered,
          arith::UIToFPOp::create(b, type, holdsNaN(element, element)),
          element);
    return pair;
  };
  auto areInOrder = [&](const Values &first, const Values &second) {
    Values elements;
    for (Value output : op.getOutputs())
      elements.append(readPair(output, first, second));
    return b.inlineBody(op.getBody().front(), elements)[0];
  };
  Value places = b.reduce<arith::AddIOp>(
      sizes, {sizes[axis]}, i32, [&](auto at, auto other) {
        Value ahead = areInOrder(with(at, axis, other[0]), at);
        Value differ = arith::XOrIOp::create(
            b, ahead, areInOrder(at, with(at, axis, other[0])));
        Value wasAhead =
            arith::CmpIOp::create(b, CmpIPredicate::slt, other[0], at[axis]);
        return arith::ExtUIOp::create(
            b, i32, arith::SelectOp::create(b, differ, ahead, wasAhead));
      });
  Value origins = b.reduce<arith::MaxSIOp>(
      sizes, {sizes[axis]}, i32, [&](auto at, auto other) {
        Value place = b.extract(places, with(at, axis, other[0]));
        Value goesHere = arith::CmpIOp::create(b, CmpIPredicate::eq, place,
                                               b.convert(at[axis], i32));
        Value origin = b.convert(other[0], i32);
        return arith::SelectOp::create(b, goesHere, origin,
                                       b.constant(b.getZeroAttr(i32)));
      });
  Values sorted;
  for (Value output : op.getOutputs())
    sorted.push_back(
        b.generate(sizes, getElementTypeOrSelf(output), [&](const Values &at) {
          return b.extract(output, with(at, axis,
                                        b.convert(b.extract(origins, at),
                                                  b.getIndexType())));
        }));
  replaceWithCasts(rewriter, op, sorted);
  return success();
}

void from_linalg::populateTMTensorDecompositions(RewritePatternSet &patterns) {
  patterns.add(decomposeAttention);
  patterns.add(decomposeScan);
  patterns.add(decomposeScatter);
  patterns.add(decomposeSort);
}
