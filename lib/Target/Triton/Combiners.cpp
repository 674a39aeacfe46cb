// Ops that hold a function of scalars: reductions, scans and maps.

#include "Analysis/AccessHints.h"
#include "Target/Triton/Conversions.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

static SmallVector<Type> getElementTypes(TypeRange types) {
  return llvm::map_to_vector(
      types, [](Type type) { return getElementTypeOrSelf(type); });
}

static LogicalResult checkFunction(Operation *op, TypeRange parameters,
                                   TypeRange results) {
  Block &body = op->getRegion(0).front();
  if (!results.empty() && body.getArgumentTypes() == parameters &&
      body.back().getOperandTypes() == results)
    return success();
  return op->emitOpError() << "needs a function from (" << parameters
                           << ") to (" << results << ")";
}

namespace {
/// Builds the combiner of a `tile.reduce` or `tile.scan` from Triton's
/// function.
class Combiner {
public:
  Combiner(TileBuilder &b, Operation *source)
      : b(b), function(source->getRegion(0).front()) {}

  /// Gives the arguments for a new input: later, then earlier elements.
  std::pair<Value, Value> addInput(Value tile) {
    inputs.push_back(tile);
    Type element = getElementTypeOrSelf(tile);
    return {function.addArgument(element, b.getLoc()),
            function.addArgument(element, b.getLoc())};
  }

  Block &getFunction() { return function; }

  /// Takes over the function, whose first arguments are no longer used.
  template <typename Op>
  Replacement build(Values yielded, int64_t axis, bool isReversed = false);

private:
  SmallVector<StringAttr> carryAssertions(Values &yielded);

  TileBuilder &b;
  Block &function;
  Values inputs;
};
} // namespace

/// A combiner has no effects, so each assertion becomes an input of its own
/// that says whether it has held so far.
SmallVector<StringAttr> Combiner::carryAssertions(Values &yielded) {
  SmallVector<StringAttr> messages;
  TileBuilder atEnd(&function.back());
  for (auto assertion :
       llvm::make_early_inc_range(function.getOps<AssertOp>())) {
    auto [later, earlier] =
        addInput(b.fill(getMaskType(inputs.front().getType()), 1));
    yielded.push_back(
        arith::AndIOp::create(atEnd, assertion.getCondition(),
                              arith::AndIOp::create(atEnd, later, earlier)));
    messages.push_back(assertion.getMessageAttr());
    assertion.erase();
  }
  return messages;
}

template <typename Op>
Replacement Combiner::build(Values yielded, int64_t axis, bool isReversed) {
  const size_t count = inputs.size();
  function.eraseArguments(0, function.getNumArguments() - (2 * count));
  const SmallVector<StringAttr> messages = carryAssertions(yielded);
  Operation *end = &function.back();
  IRRewriter(end).replaceOpWithNewOp<YieldOp>(end, yielded);

  SmallVector<int64_t> shape(getShapeOf(inputs.front()));
  if constexpr (std::is_same_v<Op, ReduceOp>)
    shape.erase(shape.begin() + axis);
  SmallVector<Type> types;
  // Triton has no identities, and nothing in Tile combines one with an element.
  SmallVector<Attribute> identities;
  for (Type element : getElementTypes(ValueRange(inputs).getTypes())) {
    types.push_back(getTileType(shape, element));
    identities.push_back(b.getZeroAttr(element));
  }
  auto op = Op::create(b, types, inputs, axis, b.getArrayAttr(identities));
  if constexpr (std::is_same_v<Op, ScanOp>)
    op.setReverse(isReversed);
  op.getCombiner().takeBody(*function.getParent());
  if (failed(verify(op)))
    return failure();
  for (auto [held, message] :
       llvm::zip_equal(op.getResults().drop_front(count), messages))
    AssertOp::create(b, held, message);
  return Values(op.getResults().take_front(count));
}

template <typename To, typename From>
static Replacement convertCombining(TileBuilder &b, From op, bool isReversed) {
  const SmallVector<Type> elements = getElementTypes(op.getSrcs().getTypes());
  SmallVector<Type> parameters = elements;
  parameters.append(elements);
  if (failed(checkFunction(op, parameters, elements)))
    return failure();
  if (op.getAxis() >= getShapeOf(op.getSrcs().front()).size())
    return op.emitOpError() << "has no axis " << op.getAxis();
  Combiner combiner(b, op);
  Block &function = combiner.getFunction();
  for (auto [number, input] : llvm::enumerate(op.getSrcs())) {
    auto [later, earlier] = combiner.addInput(input);
    function.getArgument(number).replaceAllUsesWith(earlier);
    function.getArgument(elements.size() + number).replaceAllUsesWith(later);
  }
  return combiner.build<To>(function.back().getOperands(), op.getAxis(),
                            isReversed);
}

static Replacement convertReduce(TileBuilder &b, tt::ReduceOp op) {
  Replacement results = convertCombining<ReduceOp>(b, op, /*isReversed=*/false);
  if (succeeded(results))
    results->front().getDefiningOp()->setAttr(kAnyOrderAttr, b.getUnitAttr());
  return results;
}

static Replacement convertScan(TileBuilder &b, tt::ScanOp op) {
  return convertCombining<ScanOp>(b, op, op.getReverse());
}

/// Only a combiner can branch and loop for each element. So this reduces pairs
/// of equal elements, with (_, _), (x, _) -> (x, f(x)), which is associative.
static Replacement convertMap(TileBuilder &b, tt::MapOp op) {
  const int64_t pack = op.getPack();
  if (failed(checkPack(op, pack)) || failed(checkElementwise(op)))
    return failure();
  auto repeat = [&](TypeRange types) {
    SmallVector<Type> repeated;
    for (Type element : getElementTypes(types))
      repeated.append(pack, element);
    return repeated;
  };
  const SmallVector<Type> results = repeat(op.getResultTypes());
  if (op.getSrcs().empty())
    return op.emitOpError("needs an operand");
  if (failed(checkFunction(op, repeat(op.getOperandTypes()), results)))
    return failure();

  Combiner combiner(b, op);
  Block &function = combiner.getFunction();
  Values yielded;
  SmallVector<int64_t> shape;
  for (Value source : op.getSrcs())
    for (Value hand : deal(b, source, pack)) {
      shape.assign(getShapeOf(hand));
      shape.push_back(1);
      hand = b.reshape(hand, shape);
      shape.back() = 2;
      Value later = combiner.addInput(b.broadcast(hand, shape)).first;
      function.getArgument(yielded.size()).replaceAllUsesWith(later);
      yielded.push_back(later);
    }
  for (Type element : results)
    combiner.addInput(b.zero(getTileType(shape, element)));
  llvm::append_range(yielded, function.back().getOperands());
  const Replacement reduced =
      combiner.build<ReduceOp>(yielded, std::ssize(shape) - 1);
  if (failed(reduced))
    return failure();
  const ArrayRef<Value> hands = ArrayRef(*reduced).take_back(results.size());
  return llvm::map_to_vector<2>(op.getResults(), [&](OpResult result) {
    return collect(b, hands.slice(result.getResultNumber() * pack, pack),
                   getShapeOf(result));
  });
}

void triton::addCombiners(Conversions &conversions) {
  conversions.add(convertMap);
  conversions.add(convertReduce);
  conversions.add(convertScan);
}
